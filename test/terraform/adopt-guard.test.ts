import { join } from 'node:path';
import * as cdktf from 'cdktf';
import { adoptExisting } from '../../lib/cdktf';
import { emptyCluster } from '../../lib/model/snapshot';
import { guardKey, parseGuardKey } from '../../lib/terraform/adopt/guard';
import { scratch } from '../support/scratch';

const live = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'theirs', namespace: 'default' } };
const cluster = { ...emptyCluster(), objects: [...emptyCluster().objects, live] };

const TYPES = {
  kubernetes_config_map: {
    attributes: { metadata: [live.metadata] },
    named: (name: string) => ({ metadata: { name } }),
  },
  kubernetes_manifest: {
    attributes: { manifest: { value: live, type: [] } },
    named: (name: string) => ({ manifest: { ...live, metadata: { ...live.metadata, name } } }),
  },
};

describe.each(Object.entries(TYPES))('an imported %s', (type, { attributes, named }) => {
  const address = `${type}.it`;
  const adopting = (overrides: Record<string, object>, isInState = true) => {
    const key = guardKey('write', address, cluster.cluster.id);
    const resources = [
      { mode: 'managed', type, name: 'it', instances: isInState ? [{ attributes }] : [] },
      { mode: 'managed', type: 'terraform_data', name: 'brownfield_guard', instances: [{ index_key: key }] },
    ];
    const stack = new cdktf.TerraformStack(new cdktf.App({ outdir: scratch() }), 'shop');
    new cdktf.LocalBackend(stack, { path: join(scratch({ state: { resources } }), 'state') });
    for (const [path, body] of Object.entries(overrides)) stack.addOverride(path, body);
    return adoptExisting(stack, { cluster });
  };

  test('stays protected while it is declared', async () => {
    const { resources } = await adopting({ [`resource.${address}`]: named('theirs') });
    expect(resources).toMatchObject([{ reason: 'imported earlier', treatment: 'applied' }]);
  });

  test.each([
    ['now names ConfigMap', { [`resource.${address}`]: named('other') }],
    ['no longer known', { [`resource.${address}`]: named('${var.name}') }],
    ['no longer declared', { [`resource.${address}`]: { ...named('theirs'), count: 0 } }],
    ['no longer declared', {}],
    ['moves to', { [`resource.${type}.new`]: named('theirs'), moved: [{ from: address, to: `${type}.new` }] }],
  ])('blocks the stack: %s (%#)', async (why, overrides) => {
    await expect(adopting(overrides)).rejects.toThrow(
      new RegExp(`${address} \\(ConfigMap default/theirs\\).*${why}.*terraform state (rm|mv) .*brownfield_guard`, 's'),
    );
  });

  test('that left the state without its guard blocks it too', async () => {
    await expect(adopting({}, false)).rejects.toThrow('neither the state nor the configuration');
  });
});

test("an address may hold the words of a guard's key", () => {
  const address = 'kubernetes_manifest.each["a in b"]';
  expect(parseGuardKey(guardKey('keep', address, undefined))).toMatchObject({ intent: 'keep', address });
});

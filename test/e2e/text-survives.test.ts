import fc from 'fast-check';
import { parseYaml } from '../../lib/kubernetes/yaml/read';
import { toYaml } from '../../lib/kubernetes/yaml/write';
import { awkwardText, SCALARS } from '../support/awkward-text';
import { configMap, objectOf, widget, widgetCrd } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { APPLY, manifestProject } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
  await cluster.create(
    widgetCrd({ v1: objectOf({ map: { type: 'object', additionalProperties: { type: 'string' } } }) }),
  );
});

test('a scalar means to us what it means to kubectl', async () => {
  const text = `apiVersion: example.com/v1\nkind: Widget\nmetadata: { name: x }\nspec:\n${SCALARS.map((scalar) => `  - ${scalar}\n`).join('')}  - { on: 1, 0644: 2 }\n`;
  const read = JSON.parse(
    await succeed(cluster.tryKubectl(['label', '--local', '-f', '-', 'a=b', '-o', 'json'], text)),
  );
  expect((parseYaml(text, 'x')[0].value as any).spec).toEqual(read.spec);
});

const UNDELIVERABLE = /[\u007F\u0085]/;

test.each(['\u007F', '\u0085'])(
  'the plan names a character that server-side apply by kubectl does not deliver: %j',
  async (character) => {
    const object = configMap('undeliverable', { text: `a${character}b` });
    const { stdout } = await cluster.tryKubectl(
      ['apply', '--server-side', '--dry-run=server', '-f', '-', '-o', 'jsonpath={.data.text}'],
      toYaml(object),
    );
    expect(stdout).not.toBe(object.data.text);
    const project = manifestProject(cluster, [object]);
    expect((await project.plan()).problems).toMatchObject([{ severity: 'warning', code: 'character-not-deliverable' }]);
    expect((await project.plan('--target', 'terraform')).status).toBe(2);
  },
);

// One seeded sample is sent whole, since a deploy for each case would take hours.
test.each(['yaml', 'terraform', 'apply'])(
  'awkward strings and keys arrive as the same bytes through %s',
  async (way) => {
    const pairs = fc
      .sample(fc.tuple(awkwardText, awkwardText), 600)
      .filter((pair) => way === 'apply' || !UNDELIVERABLE.test(pair.join()));
    const data = Object.fromEntries([
      ...pairs.map(([, value], index) => [`key-${index}`, value]),
      ...['0644', 'on', '1e3', 'constructor', '_', '-'].map((key) => [key, key]),
    ]);
    const map = Object.fromEntries(pairs);
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: way }, stringData: data };
    const project = manifestProject(cluster, [configMap(way, data), widget(way, { map }), secret]);
    if (way === 'apply') await project.run(...APPLY);
    else await project.deployToFixedPoint(way as any);

    const sorted = (object: object) => Object.entries(object).sort();
    expect(sorted((await cluster.get('configmap', way)).data)).toEqual(sorted(data));
    expect(sorted((await cluster.get('widget', way)).spec.map)).toEqual(sorted(map));
    expect(sorted((await cluster.get('secret', way)).data)).toEqual(
      sorted(data).map(([key, value]) => [key, Buffer.from(value).toString('base64')]),
    );
  },
);

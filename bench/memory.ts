import assert from 'node:assert/strict';
import pMap from 'p-map';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { listOf, scratch } from '../test/support/scratch';
import { envOf } from './clusters';
import { brownfield, prepare, peakMegabytes } from './measure';

const NAMESPACES = ['team-0', 'team-1', 'team-2', 'team-3'];
const MAX_MEGABYTES = 200;

/** Four ConfigMaps of ours, one in each of four namespaces that also hold large ones of others. */
export async function configMapMemory(): Promise<string> {
  const cluster = await ControlPlane.start({ standIn: false });
  await cluster.create(...NAMESPACES.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })));
  const configMap = (namespace: string | undefined, name: string, text: string): object => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace },
    data: { text },
  });
  const cwd = scratch({
    'brownfield.yaml': { name: 'bench', addons: [{ use: 'manifests', with: { paths: ['ours.json'] } }] },
    'ours.json': listOf(...NAMESPACES.map((namespace) => configMap(namespace, 'ours', 'small'))),
  });
  const where = { cwd, env: envOf(cluster) };
  await prepare({ ...where, argv: brownfield('apply', '--yes') });

  const figures: string[] = [];
  let created = 0;
  for (const total of [200, 2000]) {
    const create = (index: number): Promise<unknown> => {
      const namespace = NAMESPACES[index % NAMESPACES.length];
      const large = configMap(namespace, `theirs-${index}`, 'x'.repeat(950_000));
      return cluster.call('POST', `/api/v1/namespaces/${namespace ?? ''}/configmaps`, large);
    };
    const indexes = Array.from({ length: total - created }, (_, offset) => created + offset);
    await pMap(indexes, async (index) => void (await create(index)), { concurrency: 4 });
    created = total;
    const check = (stdout: string): void => assert.match(stdout, /No changes: 5 unchanged/);
    const megabytes = await peakMegabytes({ ...where, argv: brownfield('plan'), check });
    figures.push(`${megabytes} MB beside ${total} (${megabytes <= MAX_MEGABYTES ? 'met' : 'MISSED'})`);
  }
  return `Peak memory of a live plan of 4 ConfigMaps, beside others of 950 kB, with a target of ${MAX_MEGABYTES} MB: ${figures.join(', ')}.`;
}

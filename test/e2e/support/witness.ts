import { omit } from '../../../lib/kubernetes/objects/object';
import type { ControlPlane } from './control-plane';

/** Remembers objects, to show later that they are the same ones, with the same content and none of their labels gone. The label "tier" is the one that tests add and take away. */
export async function witness(cluster: ControlPlane, ...queries: string[][]) {
  const read = async () => {
    const answers = await Promise.all(queries.map((query) => cluster.get(...query)));
    const objects = answers.flatMap((answer) => answer?.items ?? answer ?? []);
    return new Map(
      objects.map(({ kind, metadata: { namespace = '', name, uid, labels = {}, deletionTimestamp }, spec, data }) => [
        `${kind} ${namespace}/${name}`,
        { content: { uid, spec, data, deletionTimestamp }, labels },
      ]),
    );
  };
  const before = await read();
  expect(before.size).toBeGreaterThanOrEqual(queries.length);
  return async function expectIntact() {
    const after = await read();
    for (const [name, { content, labels }] of before) {
      expect({ name, ...after.get(name)?.content }).toEqual({ name, ...content });
      expect(after.get(name)?.labels).toMatchObject(omit(labels, ['tier']));
    }
  };
}

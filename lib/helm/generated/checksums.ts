import { digestOf } from '../../kubernetes/objects/digest';
import { at, type FieldPath, type KubeObject, textAt, withValueAt } from '../../kubernetes/objects/object';
import { usedBy } from '../../kubernetes/objects/uses';
import type { HelmContext } from '../chart/context';
import { hashable } from '../chart/inputs';
import { identify, type Item, namespaceOf } from '../chart/items';

// A chart restarts pods by an annotation that holds a checksum of their Secret. If that Secret has a generated key, the
// checksum differs on every render: written, it would restart them each time, and kept, never.

const POD_ANNOTATIONS = 'spec template metadata annotations';

/** The generated annotations of a workload's pods that are there only to restart them. */
export function checksumPaths({ object, generated }: Item): FieldPath[] {
  if (!['Deployment', 'StatefulSet', 'DaemonSet'].includes(object.kind)) return [];
  return generated.filter((path) => {
    const [key, value] = [String(path.at(-1)), textAt(object, ...path) ?? ''];
    const isChecksum = /checksum|hash|sha|digest/i.test(key) && /^[\da-f]{8,}$/.test(value);
    return path.slice(0, -1).join(' ') === POD_ANNOTATIONS && (isChecksum || /\brollme$/i.test(key));
  });
}

/**
 * The workload, with checksums that change when one of the chart's ConfigMaps or Secrets that it uses does.
 * @param changesOf The count of changes to an item's secret values, which are never hashed.
 */
export function withSteadyChecksums(
  context: HelmContext,
  workload: KubeObject,
  paths: readonly FieldPath[],
  items: readonly Item[],
  changesOf: (item: Item) => string | undefined,
): KubeObject {
  const used = usedBy(withValueAt(workload, ['metadata', 'namespace'], namespaceOf(context, workload)));
  const inputs = items
    .filter(({ object }) => ['ConfigMap', 'Secret'].includes(object.kind) && used.includes(identify(context, object)))
    // Labels carry the chart's version, which is no reason to restart.
    .map((item) => [hashable(context, withValueAt(item.stable, ['metadata'], undefined)), changesOf(item)]);
  const checksum = digestOf(inputs.map((input) => digestOf(input)).sort(), 64);
  return paths.reduce(
    (object, path) => withValueAt(object, path, checksum.slice(0, String(at(object, ...path)).length)),
    workload,
  );
}

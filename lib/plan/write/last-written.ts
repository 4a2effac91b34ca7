import type { LiveObject } from '../../cluster/snapshot';
import { controllerFilledPaths } from '../../kubernetes/normalize';
import { at, filterEntries, type KubeObject, type StringMap, withValueAt } from '../../kubernetes/object';
import type { Managers } from '../diff/managers';

/** A CRD of ours as we last wrote it, for the outputs, which must go on holding it. Applying it changes nothing. */
export function asLastWritten(live: LiveObject, managers: Managers): KubeObject {
  const ours = (map: 'labels' | 'annotations'): StringMap =>
    filterEntries(live.metadata[map], (key) => !managers.takerOf(['f:metadata', `f:${map}`, `f:${key}`]));
  const { apiVersion, kind, metadata } = live;
  const object = {
    apiVersion,
    kind,
    metadata: { name: metadata.name, labels: ours('labels'), annotations: ours('annotations') },
    spec: at(live, 'spec'),
  };
  const injected = controllerFilledPaths(object).filter((path) => !managers.isOurs(path.map((step) => `f:${step}`)));
  return injected.reduce((rest, path) => withValueAt(rest, path, undefined), object);
}

import { declaredDigest } from '../../cluster/owners/declared-digest';
import { controllerFilledPaths } from '../../kubernetes/objects/normalize';
import { filterEntries, type KubeObject, type StringMap, withValueAt } from '../../kubernetes/objects/object';
import type { Manage } from '../../model/decision';
import type { Declaration } from '../../model/declaration';
import { KEPT_OVER_ANNOTATION } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import type { Write } from '../../model/step';
import type { Managers } from '../diff/managers';
import { preconditionOn, withoutPlaceholders } from '.';
import type { WriteContext } from './context';
import { staysForced } from './forcing';

/** Whether a CRD was kept in place of this very declaration. Once the workloads have gone back, little else may show it. */
export function isKeptOver({ object }: Declaration, live: LiveObject): boolean {
  return live.metadata.annotations?.[KEPT_OVER_ANNOTATION] === declaredDigest(object);
}

/** For a CRD that stays as we last wrote it. The outputs must go on holding it, and it gains only the mark of that. */
export function keepingWrite(
  declaration: Declaration,
  { entry }: Manage,
  live: LiveObject,
  managers: Managers,
  { consumer }: WriteContext,
): Write {
  const mark = ['metadata', 'annotations', KEPT_OVER_ANNOTATION];
  return {
    method: 'apply',
    isNeeded: !isKeptOver(declaration, live),
    body: withValueAt(withoutPlaceholders(asLastWritten(live, managers)), mark, declaredDigest(declaration.object)),
    force: consumer.keepsState && staysForced(entry),
    forcedFields: [],
    leftToControllers: [],
    removedLabels: [],
    precondition: preconditionOn(live, true),
  };
}

function asLastWritten({ apiVersion, kind, metadata, spec }: LiveObject, managers: Managers): KubeObject {
  const ours = (map: 'labels' | 'annotations'): StringMap =>
    filterEntries(metadata[map], (key) => !managers.takerOf(['f:metadata', `f:${map}`, `f:${key}`]));
  const object = {
    apiVersion,
    kind,
    metadata: { name: metadata.name, labels: ours('labels'), annotations: ours('annotations') },
    spec,
  };
  const injected = controllerFilledPaths(object).filter((path) => !managers.isOurs(path.map((step) => `f:${step}`)));
  return injected.reduce((rest, path) => withValueAt(rest, path, undefined), object);
}

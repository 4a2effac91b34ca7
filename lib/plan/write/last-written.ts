import { declaredDigest } from '../../cluster/declared-digest';
import { KEPT_OVER_ANNOTATION } from '../../cluster/marks';
import type { LiveObject } from '../../cluster/snapshot';
import { controllerFilledPaths } from '../../kubernetes/normalize';
import { filterEntries, type KubeObject, type StringMap, withValueAt } from '../../kubernetes/object';
import type { Manage } from '../decide/decision';
import type { Declaration } from '../declaration';
import type { Managers } from '../diff/managers';
import type { Write } from '../step';
import { preconditionOn, withoutPlaceholders, type WriteContext } from '.';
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
    force: consumer === 'terraform' && staysForced(entry),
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

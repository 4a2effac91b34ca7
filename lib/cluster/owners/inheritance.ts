import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import { holds } from '../../kubernetes/schemas/field-set';
import type { FieldSet, HelmRelease } from '../../model/snapshot';
import { HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE } from './owner-marks';

export function isOfRelease({ metadata: { annotations } }: KubeObject, { name, namespace }: HelmRelease): boolean {
  return annotations?.[HELM_RELEASE_NAME] === name && annotations[HELM_RELEASE_NAMESPACE] === namespace;
}

/** What Helm adds to each object of a release. */
export const RELEASE_MARKS: Fields = {
  'f:metadata': {
    'f:labels': { 'f:app.kubernetes.io/managed-by': {} },
    'f:annotations': { [`f:${HELM_RELEASE_NAME}`]: {}, [`f:${HELM_RELEASE_NAMESPACE}`]: {} },
  },
};

/** Helm's library writes under the name of whatever program it is part of. */
export function isReleaseManager({ manager, fields, subresource }: FieldSet): boolean {
  const isMarking =
    holds(fields, ['f:metadata', 'f:annotations', `f:${HELM_RELEASE_NAME}`]) && manager !== 'before-first-apply';
  return subresource === undefined && (/^helm\d?$/.test(manager) || isMarking);
}

/** For people: the tool, and the release as an owner. */
export function describeInheritance({ namespace, name }: HelmRelease): { tool: string; owner: string } {
  return { tool: 'Helm', owner: `Helm release ${namespace}/${name}` };
}

/** The label or annotation that names an object's chart, with its version. */
export const CHART_KEY = /^(helm\.sh\/)?chart$/;

/** Whoever writes back a whole copy of an object comes to hold Helm's marks too. */
export function isReleaseItself(set: FieldSet): boolean {
  return isReleaseManager(set) && !/^(kubectl|velero)/.test(set.manager);
}

import { formatKey, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import { holds } from '../../kubernetes/schemas/field-set';
import { PLATFORM_LABEL } from '../../model/marks';
import type { FieldSet, HelmRelease, Snapshot } from '../../model/snapshot';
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

/** Whether Helm itself is seen to have the release. */
export function isGivenBack(release: HelmRelease, { helmReleases }: Snapshot): boolean {
  return helmReleases.some(({ name, namespace }) => name === release.name && namespace === release.namespace);
}

/** For people: the tool, and the release as an owner. */
export function describeInheritance({ namespace, name }: HelmRelease): { tool: string; owner: string } {
  return { tool: 'Helm', owner: `Helm release ${namespace}/${name}` };
}

/** The label or annotation that names an object's chart, with its version. */
export const CHART_KEY = /^(helm\.sh\/)?chart$/;

/** The ConfigMap in which an addon records the state of its release. */
export function releaseRecordKey({ name, namespace }: HelmRelease): ObjectKey {
  return formatKey({ kind: 'ConfigMap', namespace, name: `${RECORD_PREFIX}${name}` });
}

/** Whether that ConfigMap was left by `brownfield forget`, so that no platform manages the release. */
export function isForgotten({ metadata }: KubeObject): boolean {
  return metadata.labels?.[PLATFORM_LABEL] === undefined;
}

/** Undefined for any other key. */
export function releaseRecordedIn(key: ObjectKey): HelmRelease | undefined {
  const { kind, namespace = '', name } = parseKey(key);
  return kind === 'ConfigMap' && name.startsWith(RECORD_PREFIX)
    ? { namespace, name: name.slice(RECORD_PREFIX.length) }
    : undefined;
}

const RECORD_PREFIX = 'brownfield.helm.';

/** Whoever writes back a whole copy of an object comes to hold Helm's marks too. */
export function isReleaseItself(set: FieldSet): boolean {
  return isReleaseManager(set) && !/^(kubectl|velero)/.test(set.manager);
}

/** Whether an addon id is that of a helm addon, which is one release and nothing else. */
export function isIdOfRelease(addonId: string): boolean {
  return addonId.startsWith('helm:');
}

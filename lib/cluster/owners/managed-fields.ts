import { CRD, kindOf } from '../../kubernetes/objects/identity';
import {
  at,
  type Fields,
  fieldsAt,
  isEmpty,
  isFields,
  type KubeObject,
  listAt,
  mapStrings,
  omit,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';
import { parseStrictJson } from '../../kubernetes/yaml/json';
import type { FieldSet, LiveObject } from '../../model/snapshot';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/**
 * - `installer`: it applied a whole manifest, as kubectl, Helm or a GitOps tool does.
 * - `editor`: a person changed single fields.
 * - `unknown`: a script or a program that we cannot place.
 */
export type ManagerKind = 'installer' | 'editor' | 'controller' | 'unknown';

/** Managers name themselves, so this goes by the names that the tools send. The first match counts. */
const MANAGERS: readonly (readonly [RegExp, ManagerKind])[] = [
  [/^kubectl(-client-side-apply|-create|-last-applied)?$|^before-first-apply$|^helm$|^brownfield-/, 'installer'],
  [/^(kustomize|helm|argocd(-application)?)-controller$|^(kapp|velero|pulumi|terraform|HashiCorp)/i, 'installer'],
  [/^(kubectl-|k9s|oc$|dashboard|headlamp|lens|Mozilla|curl)/i, 'editor'],
  [
    /controller|operator|manager|inject|scaler|webhook|enforcer|reconciler|rotator|^(kube-|k3s$|keda|hpa|vpa)/i,
    'controller',
  ],
];

export function kindOfManager({ manager, subresource }: FieldSet): ManagerKind {
  const kind = MANAGERS.find(([pattern]) => pattern.test(manager))?.[1] ?? 'unknown';
  if (subresource !== 'scale') return kind;
  return kind === 'editor' || manager === 'kubectl' ? 'editor' : 'controller';
}

export function isWrittenOnlyByControllers(live: LiveObject): boolean {
  const { fieldSets = [], labels, annotations } = live.metadata;
  if (fieldSets.length > 0) return fieldSets.every((set) => kindOfManager(set) === 'controller');
  // An object that was made empty has no managedFields, and edits to it are not recorded. So it must still be empty.
  return [omit(live, ['apiVersion', 'kind', 'metadata', 'secrets']), labels, annotations].every(isEmpty);
}

export function fieldSetsIn(object: KubeObject): FieldSet[] {
  return listAt(object, 'metadata', 'managedFields')
    .filter((entry) => at(entry, 'subresource') !== 'status')
    .map((entry) => ({
      manager: textAt(entry, 'manager') ?? '',
      applied: at(entry, 'operation') === 'Apply' || undefined,
      apiVersion: textAt(entry, 'manager')?.startsWith('brownfield-') ? textAt(entry, 'apiVersion') : undefined,
      subresource: textAt(entry, 'subresource'),
      fields: fieldsAt(entry, 'fieldsV1'),
    }));
}

/** List items are told apart by their values, so those stay where the live object shows them anyway. */
export function lastAppliedShape(object: KubeObject): Fields | undefined {
  const text = object.metadata.annotations?.[LAST_APPLIED];
  const manifest = text === undefined ? undefined : parseStrictJson(text.trim());
  if (!isFields(manifest)) return undefined;
  const shown = new Set<string>();
  const relevant = (one: Fields): Fields =>
    kindOf(object) === CRD ? withValueAt(one, ['spec', 'versions'], undefined) : one;
  const content = (one: Fields): Fields => ({
    ...omit(relevant(one), ['apiVersion', 'kind', 'status']),
    metadata: { annotations: omit(fieldsAt(one, 'metadata', 'annotations'), [LAST_APPLIED]) },
  });
  mapStrings(content(object), (value) => shown.add(value));
  return fieldsAt(mapStrings(content(manifest), (value) => (shown.has(value) ? value : '')));
}

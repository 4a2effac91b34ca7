import { memoized } from '../../support/collections';
import type { KubeObject } from './object';

/** A kind and its API group, as kubectl spells them: `Service`, `Deployment.apps`. */
export type KindId = string;

/** `KindId/namespace/name`, or `KindId/name`. The API version is no part of an object's identity. */
export type ObjectKey = string;

export interface Identity {
  readonly kind: KindId;
  readonly namespace?: string;
  readonly name: string;
}

export const NAMESPACE: KindId = 'Namespace';
export const CRD: KindId = 'CustomResourceDefinition.apiextensions.k8s.io';

export const splitApiVersion: (apiVersion: string) => Readonly<{ group: string; version: string }> = memoized(
  (apiVersion) => {
    const slash = apiVersion.indexOf('/');
    return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
  },
);

export function joinApiVersion(group: string, version: string): string {
  return group ? `${group}/${version}` : version;
}

export function joinKindId(kind: string, group: string): KindId {
  return group ? `${kind}.${group}` : kind;
}

export const splitKindId: (id: KindId) => Readonly<{ kind: string; group: string }> = memoized((id) => {
  const dot = id.indexOf('.');
  return dot < 0 ? { kind: id, group: '' } : { kind: id.slice(0, dot), group: id.slice(dot + 1) };
});

export function kindOf(object: Pick<KubeObject, 'apiVersion' | 'kind'>): KindId {
  return kindsIn(object.apiVersion)(object.kind);
}

// A kind is mostly used as the key of a map, and one that is joined anew must be hashed anew.
const kindsIn: (apiVersion: string) => (kind: string) => KindId = memoized((apiVersion) =>
  memoized((kind) => joinKindId(kind, splitApiVersion(apiVersion).group)),
);

function identityOf(object: KubeObject): Identity {
  return { kind: kindOf(object), namespace: object.metadata.namespace, name: object.metadata.name };
}

export function formatKey({ kind, namespace, name }: Identity): ObjectKey {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}

export function keyOf(object: KubeObject): ObjectKey {
  return formatKey(identityOf(object));
}

export const parseKey: (key: ObjectKey) => Identity = memoized((key) => {
  const [first, last] = [key.indexOf('/'), key.lastIndexOf('/')];
  const [kind, name] = [key.slice(0, Math.max(first, 0)), key.slice(last + 1)];
  return first === last ? { kind, name } : { kind, namespace: key.slice(first + 1, last), name };
});

/** `Deployment kube-system/traefik`, for people. */
export function describeKey(key: ObjectKey): string {
  const { kind, namespace, name } = parseKey(key);
  return `${splitKindId(kind).kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function describeObject(object: KubeObject): string {
  return describeKey(keyOf(object));
}

/** Whether a user's `Deployment/shop/web` or `deployment.apps/shop/web` names this object. */
export function matchesKey(typed: string, key: ObjectKey): boolean {
  const wanted = parseKey(typed);
  const { kind, namespace, name } = parseKey(key);
  return wanted.name === name && wanted.namespace === namespace && matchesKind(wanted.kind, kind);
}

function matchesKind(typed: string, kind: KindId): boolean {
  return [kind, splitKindId(kind).kind].some((spelling) => spelling.toLowerCase() === typed.toLowerCase());
}

/** What a user may have meant by a key that matches none: a namesake of that kind, or else in that namespace, or else any. */
export function namesakeOf(typed: string, keys: readonly ObjectKey[]): string | undefined {
  const wanted = parseKey(typed);
  const namesakes = keys.map(parseKey).filter(({ name }) => name === wanted.name);
  const ofKind = namesakes.find(({ kind }) => matchesKind(wanted.kind, kind));
  if (ofKind) return formatKey({ ...ofKind, kind: wanted.kind });
  const other = namesakes.find(({ namespace }) => namespace === wanted.namespace) ?? namesakes[0];
  return other && formatKey(other);
}

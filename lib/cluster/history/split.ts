import { CRD, type KindId, kindOf, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import { type KubeObject, mapValues } from '../../kubernetes/objects/object';
import type { Declared, Desired } from '../../model/desired';
import { error } from '../../model/problem';
import type { RevisionContent } from '../../model/revision';
import { valuesOfSecret } from '../../secrets/classifier';
import { holdsSecretInput } from '../../secrets/inputs/stand-ins';
import { secretInputsIn } from '../../secrets/text/known';
import { listOf } from '../../support/text';

// Passwords turn up in ConfigMaps and pod specs too. So each object is stored in its own namespace, and whoever may read
// one namespace's Secrets learns nothing of another's. The inventory's namespace has the outline, which orders them.

/** What one namespace holds of a revision. */
export interface Share {
  /** Only in the inventory's namespace. Where an item is in another, that namespace's name stands in its place. */
  readonly outline?: RevisionContent;
  /** In the order in which the outline names this namespace. */
  readonly items: unknown[];
  /** The secret inputs among them, so that they stay masked where there is no config. */
  inputs: readonly string[];
}

/** These say who may do what, and have no place for a password. Tenants' namespaces often get nothing else. */
const POLICY_KINDS: readonly KindId[] = [
  ...[NAMESPACE, CRD, 'ServiceAccount', 'LimitRange', 'ResourceQuota', 'NetworkPolicy.networking.k8s.io'],
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) => `${kind}.rbac.authorization.k8s.io`),
];

/** @param namespace The item's own, if it has one. */
type Replace = <Item>(item: Item, about: { addon?: string; namespace?: string; isPrior?: boolean }) => Item | undefined;

/**
 * By namespace.
 * @param exists What was there before must be stored at once, so it cannot go to a namespace that is yet to be made.
 */
export function splitByNamespace(
  content: RevisionContent,
  home: string,
  exists: (namespace: string) => boolean,
): Map<string, Share> {
  // What has no namespace may still repeat a value of its addon's Secrets, as a webhook does.
  const withSecrets = new Map<string | undefined, string | undefined>();
  replaceItems(content, (item, { addon, namespace }) => {
    if (isSecret(item) && !withSecrets.has(addon)) withSecrets.set(addon, namespace);
    return item;
  });
  const items = new Map<string, unknown[]>([[home, []]]);
  const outline = replaceItems(content, <Item>(item: Item, { addon, namespace, isPrior }: Parameters<Replace>[1]) => {
    const object = objectIn(item);
    const kind = object && kindOf(object);
    const isPolicy = kind === CRD || (POLICY_KINDS.includes(kind ?? '') && !holdsSecretInput(object));
    const borrowed = withSecrets.get(addon) ?? home;
    const place = isPolicy ? home : (namespace ?? (isPrior && !exists(borrowed) ? home : borrowed));
    if (!items.get(place)?.push(item)) items.set(place, [item]);
    return place as Item;
  });
  const shares = new Map(
    [...items].map(([namespace, own]): [string, Share] => [
      namespace,
      { outline: namespace === home ? outline : undefined, items: own, inputs: [] },
    ]),
  );
  addSecretInputs([...shares.values()]);
  return shares;
}

/** An input stays with the Secrets that hold it, if any does: elsewhere, its text may be there by chance. */
function addSecretInputs(shares: readonly Share[]): void {
  const ofSecrets = shares.map(({ items }) =>
    secretInputsIn(() => items.filter(isSecret).flatMap((item) => valuesOfSecret(objectIn(item)))),
  );
  const placed = new Set(ofSecrets.flat());
  shares.forEach((share, index) => {
    const elsewhere = secretInputsIn(() => share.items.filter((item) => !isOfKind(item, CRD)));
    share.inputs = [...(ofSecrets[index] ?? []), ...elsewhere.filter((input) => !placed.has(input))];
  });
}

/** What was in a namespace that is not among the shares is left out, and each addon that lacks something has an error. */
export function joinShares(
  outline: RevisionContent,
  shares: ReadonlyMap<string, Share>,
  revision: number,
): RevisionContent {
  const queues = new Map([...shares].map(([namespace, { items }]) => [namespace, items.values()]));
  const lacking = new Map<string | undefined, Set<string>>();
  const content = replaceItems(outline, <Item>(place: Item, { addon, isPrior }: Parameters<Replace>[1]) => {
    const queue = queues.get(place as string);
    if (!queue && !isPrior) lacking.set(addon, new Set(lacking.get(addon)).add(place as string));
    return queue?.next().value as Item | undefined;
  });
  const withError = <One extends Declared>(declared: One, addon: string): One => {
    const namespaces = lacking.get(addon);
    if (!namespaces) return declared;
    const problem = error(
      'revision-incomplete',
      `What revision ${revision} stored of ${addon} in the namespace ${listOf([...namespaces])} is gone, or cannot be read.`,
      'Check that you may "get" Secrets there. Otherwise choose another revision, or name the other addons with --addon.',
    );
    return { ...declared, problems: [...declared.problems, { ...problem, addon }] };
  };
  const { desired } = content;
  if (!desired) return content;
  const addons = desired.addons.map((addon) => withError(addon, addon.outcome.name));
  return { ...content, desired: { ...desired, addons, own: withError(desired.own, desired.platform.name) } };
}

/** Visits all that may hold a secret, always in the same order. An item that is replaced by undefined is dropped. */
function replaceItems(content: RevisionContent, replace: Replace): RevisionContent {
  const inList = <Item>(items: readonly Item[], addon: string): Item[] =>
    items.flatMap((item) => replace(item, { addon, namespace: objectIn(item)?.metadata.namespace }) ?? []);
  const inDeclared = <One extends Declared>(declared: One, addon: string): One => ({
    ...declared,
    declarations: inList(declared.declarations, addon),
    inOtherScope: mapValues(declared.inOtherScope ?? {}, (item, key) =>
      replace(item, { addon, namespace: parseKey(key).namespace ?? objectIn(item)?.metadata.namespace }),
    ),
  });
  const inDesired = (desired: Desired): Desired => ({
    ...desired,
    addons: desired.addons.map(({ outcome, rollbackHooks = [], ...addon }) => ({
      ...inDeclared(addon, outcome.name),
      rollbackHooks: inList(rollbackHooks, outcome.name),
      outcome: { ...outcome, terraform: inList(outcome.terraform, outcome.name) },
    })),
    own: inDeclared(desired.own, desired.platform.name),
  });
  return {
    ...content,
    desired: content.desired && inDesired(content.desired),
    before: content.before.flatMap((prior) => {
      const about = { addon: prior.entry?.addon, namespace: objectIn(prior)?.metadata.namespace, isPrior: true };
      return replace(prior, about) ?? [];
    }),
  };
}

function objectIn(item: unknown): KubeObject | undefined {
  return (item as { object?: KubeObject }).object;
}

function isSecret(item: unknown): boolean {
  return isOfKind(item, 'Secret');
}

function isOfKind(item: unknown, kind: KindId): boolean {
  const object = objectIn(item);
  return object !== undefined && kindOf(object) === kind;
}

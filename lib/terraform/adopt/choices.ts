import type { PlatformRoot } from '../../constructs/platform-root';
import { keyOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { at, fieldsAt, isEmpty, listAt } from '../../kubernetes/objects/object';
import { ON_EXISTING, type OnExisting } from '../../model/declaration';
import { ruleFor } from '../../render/objects/declarations';
import { unique } from '../../support/collections';
import type { Decided } from './decided';
import type { Policy } from './types';

/** The local value in which the root module's file remembers them. */
export const CHOICES = 'brownfield_choices';

/** What the user chose, and for which clusters: leave to overwrite an object in one is none for its namesake. */
export interface Choices {
  readonly clusters: readonly string[];
  readonly onExisting?: OnExisting;
  readonly objects: Readonly<Record<string, OnExisting>>;
}

export function holdFor({ clusters }: Choices, decisions: readonly Decided[]): boolean {
  return clustersOf(decisions).every((id) => clusters.includes(id));
}

function clustersOf(decisions: readonly Decided[]): string[] {
  return unique(decisions.flatMap(({ clusterId }) => clusterId ?? [])).sort();
}

function keysOf(decisions: readonly Decided[]): ObjectKey[] {
  return decisions.flatMap(({ object }) => (object ? keyOf(object) : [])).sort();
}

/** Undefined if there is nothing to remember. A choice about an object that is no longer declared is forgotten. */
export function choicesOf(platform: PlatformRoot, decisions: readonly Decided[]): Choices | undefined {
  const rules = keysOf(decisions).flatMap((key) => {
    const onExisting = ruleFor(platform, key)?.onExisting;
    return onExisting ? [[key, onExisting] as const] : [];
  });
  const { onExisting } = platform.settings;
  const objects = Object.fromEntries(rules);
  if (onExisting === 'auto' && isEmpty(objects)) return undefined;
  return { clusters: clustersOf(decisions), onExisting, objects };
}

export function readChoices(stored: unknown): Choices | undefined {
  const policyIn = (value: unknown): OnExisting | undefined => ON_EXISTING.find((policy) => policy === value);
  if (stored === undefined) return undefined;
  const rules = Object.entries(fieldsAt(stored, 'objects')).map(([key, value]) => [key, policyIn(value) ?? 'auto']);
  return {
    clusters: listAt(stored, 'clusters').map(String),
    onExisting: policyIn(at(stored, 'onExisting')),
    objects: Object.fromEntries(rules) as Choices['objects'],
  };
}

/** What is given now comes first, and so wins. */
export function withChoices(
  { onExisting, objects = {} }: Policy,
  earlier: Choices,
  decisions: readonly Decided[],
): Policy {
  const declared: string[] = keysOf(decisions);
  const kept = Object.entries(earlier.objects).filter(([key]) => declared.includes(key) && !(key in objects));
  return {
    onExisting: onExisting ?? earlier.onExisting,
    objects: { ...objects, ...Object.fromEntries(kept.map(([key, policy]) => [key, { onExisting: policy }])) },
  };
}

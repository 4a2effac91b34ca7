import {
  type AddonContext,
  asFormerlyHashed,
  at,
  digestOf,
  holdsSecretInput,
  type KubeObject,
  sameJson,
  WITHHELD,
  withoutSecretInputs,
  withValueAt,
} from '../../addon';
import { isSecret, withLiveValues } from './generated';
import { type Item, liveOf } from './items';
import type { HelmOptions } from './options';
import { CHANGES_ANNOTATION } from './secrets';

type Context = AddonContext<HelmOptions>;

// No digest covers a secret input. Where one lands outside a Secret, its changes are counted as a Secret's are.

/** A chart that was given no input keeps its revision, even if it happens to print another addon's. */
export function hashable(context: Context, stable: unknown): unknown {
  return mayHaveInputs(context) ? withoutSecretInputs(stable) : stable;
}

/**
 * Tells one revision of a chart from the next.
 * @param stored That of the last revision. If release 0.1 made it of the same objects, it stays, or hooks would run.
 */
export function revisionDigest(context: Context, items: readonly Item[], stored: string | undefined): string {
  // Sorted, since Helm's versions print the same objects in different orders.
  const digestBy = (mask: (stable: unknown) => unknown): string =>
    digestOf(items.map(({ stable }) => digestOf(mask(stable))).sort());
  const digest = digestBy((stable) => hashable(context, stable));
  if (!stored || stored === digest) return digest;
  return [asFormerlyHashed, (stable: unknown): unknown => stable].some((mask) => digestBy(mask) === stored)
    ? stored
    : digest;
}

function mayHaveInputs({ options }: Context): boolean {
  return options.valueFiles.length > 0 || options.privateFiles !== undefined || holdsSecretInput(options.values);
}

/** Whether the chart now gives another secret input than the live object has. */
export function hasChangedInput(context: Context, { object, generated }: Item): boolean {
  const live = !isSecret(object) && holdsSecretInput(object) ? liveOf(context, object) : undefined;
  if (!live) return false;
  const stable = withLiveValues(object, live, generated);
  return pathsOfInputs(stable).some((path) => {
    const present = at(withLiveValues(stable, live, [path]), ...path);
    return typeof present === 'string' && !present.includes(WITHHELD) && !sameJson(present, at(stable, ...path));
  });
}

/** The highest count that any of the objects carries. */
export function inputChanges(context: Context, items: readonly Item[]): number {
  return Math.max(0, ...items.map((item) => Number(countOn(context, item)) || 0));
}

export function withInputChanges(context: Context, item: Item, object: KubeObject, changes: number): KubeObject {
  const count = hasChangedInput(context, item) ? String(changes) : countOn(context, item);
  return withValueAt(object, ['metadata', 'annotations', CHANGES_ANNOTATION], count);
}

function countOn(context: Context, { object }: Item): string | undefined {
  if (isSecret(object) || !holdsSecretInput(object)) return undefined;
  return liveOf(context, object)?.metadata.annotations?.[CHANGES_ANNOTATION];
}

function pathsOfInputs(value: unknown): (string | number)[][] {
  if (typeof value !== 'object' || value === null) return holdsSecretInput(value) ? [[]] : [];
  return Object.entries(value).flatMap(([key, child]) =>
    pathsOfInputs(child).map((path) => [Array.isArray(value) ? Number(key) : key, ...path]),
  );
}

import { WITHHELD } from '../../cluster/snapshot/withheld';
import { digestOf } from '../../kubernetes/objects/digest';
import {
  at,
  filterEntries,
  isFields,
  isList,
  type KubeObject,
  mapValues,
  withValueAt,
} from '../../kubernetes/objects/object';
import { asFormerlyHashed, holdsSecretInput, withoutSecretInputs } from '../../secrets/inputs/stand-ins';
import { isSecret, liveAt } from '../generated/paths';
import type { HelmContext } from './context';
import { type Item, liveOfItem } from './items';
import { CHANGES_ANNOTATION, WORDING_ANNOTATION } from './marks';

// A revision's digest covers no secret input, and no text with a generated part. Outside a Secret, changes to those are
// counted as a Secret's are.

/** A chart that was given no input keeps its revision, even if it happens to print another addon's. */
export function hashable(context: HelmContext, stable: unknown): unknown {
  return mayHaveInputs(context) ? withoutSecretInputs(stable) : stable;
}

/**
 * Tells one revision of a chart from the next.
 * @param stored That of the last revision. If an earlier release made it of the same objects, it stays, or hooks would run.
 */
export function revisionDigest(context: HelmContext, items: readonly Item[], stored: string | undefined): string {
  // Sorted, since Helm's versions print the same objects in different orders.
  const digestBy = (form: (item: Item) => unknown): string =>
    digestOf(items.map((item) => digestOf(form(item))).sort());
  const digest = digestBy(({ stable, verbatim, object }) =>
    hashable(context, withoutIdleNulls(stable, verbatim, object)),
  );
  if (!stored || stored === digest) return digest;
  const masks = [
    (stable: unknown): unknown => hashable(context, stable),
    asFormerlyHashed,
    (stable: unknown): unknown => stable,
  ];
  return masks.some((mask) => digestBy(({ stable }) => mask(stable)) === stored) ? stored : digest;
}

/** Helm 3 prints the nulls among a chart's default values, and Helm 4 does not. */
function withoutIdleNulls(stable: unknown, verbatim: unknown, applied: unknown): unknown {
  if (verbatim === applied) return stable;
  const below = (child: unknown, step: string | number): unknown =>
    withoutIdleNulls(child, at(verbatim, step), at(applied, step));
  if (isList(stable)) return stable.map(below);
  if (!isFields(stable)) return stable;
  const isIdle = (key: string): boolean => at(verbatim, key) === null && at(applied, key) === undefined;
  return mapValues(
    filterEntries(stable, (key) => !isIdle(key)),
    below,
  );
}

function mayHaveInputs({ options }: HelmContext): boolean {
  return options.valueFiles.length > 0 || options.privateFiles !== undefined || holdsSecretInput(options.values);
}

/** Whether the chart now gives another secret input, or other text around a generated value, than the live object has. */
export function hasChangedInput(context: HelmContext, item: Item): boolean {
  const { object, newWording } = item;
  const mayDiffer = !isSecret(object) && (newWording !== undefined || holdsSecretInput(object));
  const live = mayDiffer ? liveOfItem(context, item) : undefined;
  if (!live) return false;
  if (newWording !== undefined && newWording !== live.metadata.annotations?.[WORDING_ANNOTATION]) return true;
  return pathsOfInputs(object).some((path) => {
    const present = liveAt(object, live, path);
    return typeof present === 'string' && !present.includes(WITHHELD) && present !== at(object, ...path);
  });
}

/** The highest count that any of the objects carries. */
export function inputChanges(context: HelmContext, items: readonly Item[]): number {
  return Math.max(0, ...items.map((item) => Number(marksOn(context, item)[CHANGES_ANNOTATION]) || 0));
}

export function withInputChanges(context: HelmContext, item: Item, object: KubeObject, changes: number): KubeObject {
  const marks = marksOn(context, item);
  const count = hasChangedInput(context, item) ? String(changes) : marks[CHANGES_ANNOTATION];
  const counted = withValueAt(object, ['metadata', 'annotations', CHANGES_ANNOTATION], count);
  return withValueAt(
    counted,
    ['metadata', 'annotations', WORDING_ANNOTATION],
    item.newWording ?? marks[WORDING_ANNOTATION],
  );
}

function marksOn(context: HelmContext, item: Item): Readonly<Record<string, string | undefined>> {
  const { object } = item;
  const annotations = (isSecret(object) ? undefined : liveOfItem(context, item)?.metadata.annotations) ?? {};
  return WORDING_ANNOTATION in annotations || holdsSecretInput(object) ? annotations : {};
}

function pathsOfInputs(value: unknown): (string | number)[][] {
  if (typeof value !== 'object' || value === null) return holdsSecretInput(value) ? [[]] : [];
  return Object.entries(value).flatMap(([key, child]) =>
    pathsOfInputs(child).map((path) => [Array.isArray(value) ? Number(key) : key, ...path]),
  );
}

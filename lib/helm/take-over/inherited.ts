import type { InheritedRelease } from '../../constructs/contract';
import { formatPath, isWithin } from '../../kubernetes/objects/field-path';
import { normalize } from '../../kubernetes/objects/normalize';
import {
  at,
  type FieldPath,
  fieldsAt,
  type KubeObject,
  mapStrings,
  withValueAt,
} from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { keyAt } from '../../secrets/inputs/value-keys';
import { listOf } from '../../support/text';
import { customized, type HelmContext } from '../chart/context';
import { identify, type Item, namespaceOf } from '../chart/items';
import { releaseOf } from '../chart/options';
import { type ChartObject, readManifest } from '../chart/output';
import type { ReleaseRecord } from '../chart/record';
import type { LiveSecrets } from '../chart/secrets';
import { generatedPaths } from '../generated/paths';

/**
 * Whether the chart renders what Helm last applied, generated values aside. Taking it over is then no upgrade.
 * @param atOtherTime The same objects, rendered at another time.
 * @returns The fields that differ only by the time, which Helm does not record exactly. Undefined if more differs.
 */
export function sameAsInherited(
  context: HelmContext,
  { manifest }: InheritedRelease,
  items: readonly Item[],
  generatedIn: (item: Item) => readonly FieldPath[],
  atOtherTime: readonly ChartObject[] = [],
): ReleaseRecord['kept'] | undefined {
  const applied = new Map(
    readManifest(manifest).map(({ object }) => [identify(context, object), withEncodedData(object)]),
  );
  const ordinary = items.filter(({ hooks, isBundledCrd }) => hooks.length === 0 && !isBundledCrd);
  const ids = new Set(ordinary.map(({ object }) => identify(context, object)));
  if ([...applied.keys()].some((id) => !ids.has(id))) return undefined;

  const kept: Record<string, FieldPath[]> = {};
  for (const item of ordinary) {
    const id = identify(context, item.object);
    const [ours, helms] = [withEncodedData(item.object), applied.get(id)];
    const generated = generatedIn(item).map(formatPath);
    const differing = generatedPaths(ours, helms).filter((path) => !generated.includes(formatPath(path)));
    const other = atOtherTime.find(({ object }) => identify(context, object) === id)?.object;
    const isTime = (path: FieldPath): boolean =>
      other !== undefined && differsOnlyByTime([ours, helms, withEncodedData(other)].map((one) => at(one, ...path)));
    const timed = differing.filter(isTime);
    const others = differing.filter((path) => !timed.includes(path));
    if (others.length > 0 && !arePatched(context, item.object, helms, others, [...generatedIn(item), ...timed]))
      return undefined;
    if (timed.length > 0) kept[id] = timed;
  }
  return kept;
}

/**
 * Whether the addon's patches make these fields what Helm applied, as they do in place of a post-renderer.
 * @param varying Where the chart never renders the same twice.
 */
function arePatched(
  context: HelmContext,
  object: KubeObject,
  helms: KubeObject | undefined,
  paths: readonly FieldPath[],
  varying: readonly FieldPath[],
): boolean {
  // They are the same object, whether or not each spells out the release's namespace.
  const placed = (one: KubeObject | undefined): KubeObject | undefined =>
    one && withValueAt(withEncodedData(normalize(one)), ['metadata', 'namespace'], namespaceOf(context, one));
  const patched = placed(customized(context, object));
  // A patch may move the items of a list. So an item goes by its name, and a list counts as a whole.
  const varyingKeys = varying.map((path) => keyAt(withEncodedData(object), path));
  const overlap = (one: FieldPath, other: FieldPath): boolean => {
    const end = one.findIndex((step, index) => typeof step === 'number' || step !== other[index]);
    return end < 0 || end >= other.length || typeof one[end] === 'number';
  };
  return generatedPaths(patched, placed(helms))
    .filter((path) => !varyingKeys.some((key) => isWithin(keyAt(patched, path), key)))
    .every((remaining) => !paths.some((path) => overlap(path, remaining)));
}

/** Whether each word that Helm has otherwise is one that changes with the time. */
function differsOnlyByTime(values: readonly unknown[]): boolean {
  if (!values.every((value) => typeof value === 'string' || typeof value === 'number')) return false;
  const [ours = [], helms = [], other = []] = values.map((value) => String(value).split(/[^\dA-Za-z]/));
  return (
    ours.length === helms.length &&
    ours.length === other.length &&
    ours.every((word, index) => word === helms[index] || word !== other[index])
  );
}

/** What the chart renders now. */
interface Rendered {
  readonly items: readonly Item[];
  /** As a first install. */
  readonly firstItems: readonly Item[];
  readonly generatedIn: (item: Item) => readonly FieldPath[];
  readonly secrets: LiveSecrets;
  readonly userValues: () => Promise<string[]>;
}

/** Shorter text turns up inside other text by chance. */
const SHORTEST_VALUE = 4;

/**
 * For a take-over that is also an upgrade, by a config that does not say which revision it was made for. Two signs show
 * that it is outdated or another cluster's: it renders an earlier revision, or it replaces a value in a Secret.
 */
export async function blockIfNotMadeFor(
  context: HelmContext,
  inherited: InheritedRelease,
  rendered: Rendered,
): Promise<void> {
  if (!inherited.unconfirmed) return;
  const release = `${context.options.namespace}/${releaseOf(context.options)}`;
  const remedy = `Check the kubeconfig and its context. If "import" wrote the files, bring them up to date: brownfield import helm ${release}. If the change is meant, add "importedFrom: { revision: ${inherited.revision} }" beside "use".`;
  const undone = (await inherited.unconfirmed.earlier()).findLast((earlier) =>
    sameAsInherited(
      context,
      earlier,
      earlier.revision > 1 ? rendered.items : rendered.firstItems,
      rendered.generatedIn,
    ),
  );
  if (undone) {
    const message = `The addon ${context.name} renders revision ${undone.revision} of the Helm release ${release}, which is at revision ${inherited.revision}. Taking it over would undo what changed since.`;
    context.block('import-outdated', message, remedy);
    return;
  }
  const replaced = await secretsGivenOtherValues(context, inherited, rendered);
  if (replaced.length > 0) {
    const message = `The addon ${context.name} has other values than Helm was given for ${release}. Taking it over would overwrite the Secret ${listOf(replaced)}.`;
    context.block('import-outdated', message, remedy);
  }
}

/** A Secret that changes only because a new chart words it differently is none of them. */
async function secretsGivenOtherValues(
  context: HelmContext,
  { manifest, unconfirmed }: InheritedRelease,
  { items, secrets, userValues }: Rendered,
): Promise<string[]> {
  const helms: string[] = [];
  mapStrings(unconfirmed?.values, (text) => helms.push(text));
  const ours = await userValues();
  const onlyIn = (one: readonly string[], other: readonly string[]): string[] =>
    one.filter((text) => text.length >= SHORTEST_VALUE && !other.includes(text));
  const [dropped, added] = [onlyIn(helms, ours), onlyIn(ours, helms)];
  const textOf = (secret: KubeObject | undefined): string =>
    Object.values(fieldsAt(secret && withEncodedData(secret), 'data'))
      .map((value) => Buffer.from(String(value), 'base64').toString())
      .join('\n');
  const applied = new Map(readManifest(manifest).map(({ object }) => [identify(context, object), object]));
  return items
    .filter((item) => secrets.isChanged(item))
    .filter(({ object }) => {
      const [before, after] = [textOf(applied.get(identify(context, object))), textOf(object)];
      return dropped.some((text) => before.includes(text)) || added.some((text) => after.includes(text));
    })
    .map(({ object }) => object.metadata.name);
}

import { RELEASE_MARKS } from '../../cluster/owners/inheritance';
import { kindOfManager, LAST_APPLIED } from '../../cluster/owners/managed-fields';
import { formatPath } from '../../kubernetes/objects/field-path';
import { kindOf } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import {
  type FieldPath,
  type Fields,
  fieldsAt,
  filterEntries,
  isList,
  type KubeObject,
  listAt,
  mapValues,
  omit,
  pick,
  startsWithPath,
  withMetadata,
  withValueAt,
} from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { isDefaultAt } from '../../kubernetes/schemas/defaults';
import { counterpart, fieldSetOf, holds, rootField, unionOf } from '../../kubernetes/schemas/field-set';
import type { Schema } from '../../kubernetes/schemas/schema';
import { childSchema, isAtomic } from '../../kubernetes/schemas/structure';
import type { Consumer } from '../../model/consumer';
import {
  DELIVERY_ANNOTATIONS,
  fieldManagers,
  NO_PRUNE_ANNOTATIONS,
  OUR_ANNOTATIONS,
  PLATFORM_LABEL,
  TRACKING_KEYS,
} from '../../model/marks';
import type { FieldSet, LiveObject } from '../../model/snapshot';
import type { Handover } from '../../model/step';
import { unique } from '../../support/collections';
import type { WriteContext } from '../write/context';
import { displacedFields, fieldsLeftOut, type Removal } from './removals';
import { isOnlyAccountField } from './service-account';
import type { Sides } from './sides';

/** What a write removes, and what must happen first so that it does. */
export interface Dropped {
  readonly removals: readonly Removal[];
  readonly handover?: Handover;
}

export const NOTHING_DROPPED: Dropped = { removals: [] };

/** How an object came to be what it is. */
interface History {
  readonly isAdopted: boolean;
  readonly isNewDeclaration: boolean;
  /** For one that is taken over from a release: what its last revision applied. */
  readonly inherited?: KubeObject;
  /** What we have declared without sending it, and so do not hold. */
  readonly unsent: Fields;
}

/** kubectl's output repeats others' entries in these, so holding one there does not mean that we declared it. */
const REPEATED = ['metadata', 'data', 'binaryData'];

/**
 * The fields that were declared before, by us or by the manifest that is adopted, and no longer are. Whoever installed
 * the object may hold them too, and gives them up. What people and controllers hold stays.
 */
export function droppedFields(
  body: KubeObject,
  sides: Sides,
  { isAdopted, isNewDeclaration, inherited, unsent }: History,
  { platform, consumer }: WriteContext,
): Dropped {
  const { live, schema, managers, isOurs } = sides;
  const names = fieldManagers(platform);
  const root = rootField(schema);
  const isInstaller = (set: FieldSet): boolean => kindOfManager(set) === 'installer';
  const wasDeclared = ({ manager, fields }: FieldSet): Fields =>
    isAdopted && manager !== names.objects
      ? omit(
          fields,
          REPEATED.map((name) => `f:${name}`),
        )
      : fields;
  const manifests = isOurs ? [...managers.ours.map(wasDeclared), unsent] : adoptedManifest(sides);
  const ofRelease = inherited && fieldSetOf(contentOf(inherited), schema);
  const before = ofRelease ?? (isNewDeclaration ? unionOf(manifests) : {});
  const staying = managers.others.filter(
    (set) => !isInstaller(set) || (isOurs && !isAdopted && !ofRelease && set.manager !== 'before-first-apply'),
  );

  const isKept = ({ path: [top, map, key] }: Removal): boolean =>
    (top === 'metadata' &&
      (isMark(key) || !['labels', 'annotations'].includes(String(map)) || (isAdopted && map === 'labels'))) ||
    (!isOurs && kindOf(live) === 'Secret' && top === 'data') ||
    (isAdopted && consumer.dropsClientSideFields && REPEATED.includes(String(top)));
  const displaced = displacedFields(body, live, root);
  const left = fieldsLeftOut(
    before,
    staying.map(({ fields }) => fields),
    withMapsOfMetadata(body),
    live,
    root,
  ).filter((one) => !isKept(one) && !displaced.some(({ path }) => startsWithPath(one.path, path)));
  // A default only returns. Terraform comes to hold many, since it sends them back with each update.
  const removals = [
    ...left.filter(
      ({ path, live: value }) =>
        !isBuiltIn(kindOf(body)) || !isDefaultAt(path, value) || isAllocatedByUser(path, body, consumer),
    ),
    ...displaced,
  ];

  const writer = consumer.hasOurFieldManager ? [names.objects] : managers.ours.map(({ manager }) => manager);
  const all = [...managers.ours, ...managers.others].filter(({ manager }) => !writer.includes(manager));
  const previousManagers = all.filter((set) =>
    removals.some(({ id, isDisplaced }) => holds(set.fields, id) && (isDisplaced ?? !staying.includes(set))),
  );
  const staleCopy =
    !isOurs && consumer.movesFields && live.metadata.lastApplied
      ? [['f:metadata', 'f:annotations', `f:${LAST_APPLIED}`]]
      : [];
  const isOursToRemove = ({ id, isDisplaced }: Removal): boolean => !isDisplaced && managers.isOurs(id);
  const needsNoHandover =
    !ofRelease && previousManagers.length === 0 && staleCopy.length === 0 && removals.every(isOursToRemove);
  if (!managers.isKnown || needsNoHandover) return { removals };

  const subtrees = removals.map(({ id, live: value, schema: own }) =>
    withValueAt(
      {},
      id,
      unionOf([fieldSetOf(value, own), ...previousManagers.map(({ fields }) => fieldsAt(fields, ...id))]),
    ),
  );
  const copies = all.filter(({ fields }) => staleCopy.some((id) => holds(fields, id)));
  const handover: Handover = {
    fields: unionOf([
      ...(ofRelease ? [ofRelease, RELEASE_MARKS] : []),
      ...subtrees,
      ...staleCopy.map((id) => withValueAt({}, id, {})),
    ]),
    from: unique([...previousManagers, ...copies].map(({ manager }) => manager)),
    dissolved: ofRelease && managers.ours.map(({ manager }) => manager).filter((manager) => manager !== names.objects),
    outcome: outcomeOf(body, live, removals, schema),
  };
  return { removals, handover };
}

function contentOf(manifest: KubeObject): Fields {
  const content = omit(withEncodedData(manifest), ['apiVersion', 'kind', 'status']);
  return { ...content, metadata: pick(manifest.metadata, ['labels', 'annotations']) };
}

/** Client-side apply keeps a copy of its manifest. After a server-side apply, the field set is the manifest's. */
function adoptedManifest({ live, schema, managers }: Sides): Fields[] {
  const applied = managers.others.filter((set) => set.applied && !set.subresource && set.manager === 'kubectl');
  const { lastApplied } = live.metadata;
  return [...applied.map(({ fields }) => fields), ...(lastApplied ? [fieldSetOf(lastApplied, schema)] : [])];
}

/** The marks will be in these maps, so neither is ever dropped whole. */
function withMapsOfMetadata(body: KubeObject): KubeObject {
  return withMetadata(body, { labels: body.metadata.labels ?? {}, annotations: body.metadata.annotations ?? {} });
}

/** Added by us, or by the tool that applies our output, and so never declared. */
function isMark(key: unknown): boolean {
  const ours = [PLATFORM_LABEL, ...OUR_ANNOTATIONS, ...DELIVERY_ANNOTATIONS, ...Object.keys(NO_PRUNE_ANNOTATIONS)];
  return [...ours, ...TRACKING_KEYS].includes(String(key));
}

/** These have no one default, so dropping a declared one may well change it. */
function isAllocatedByUser(path: FieldPath, body: KubeObject, consumer: Consumer): boolean {
  if (consumer.resendsLiveFields) return false;
  return ['imagePullPolicy', 'targetPort'].includes(String(path.at(-1))) || isOnlyAccountField(path, body);
}

function outcomeOf(body: KubeObject, live: LiveObject, removals: readonly Removal[], schema: Schema): KubeObject {
  const removed = new Set(removals.map(({ path }) => formatPath(path)));
  const without = (value: unknown, path: FieldPath): unknown => {
    const stays = (step: string | number): boolean => !removed.has(formatPath([...path, step]));
    if (!removals.some((one) => startsWithPath(one.path, path))) return value;
    if (isList(value)) return value.flatMap((item, index) => (stays(index) ? [without(item, [...path, index])] : []));
    return mapValues(filterEntries(fieldsAt(value), stays), (inner, key) => without(inner, [...path, key]));
  };
  const metadata = pick(live.metadata, ['name', 'namespace', 'labels', 'annotations', 'finalizers', 'ownerReferences']);
  return merged(without({ ...omit(live, ['status']), metadata }, []), body, schema) as KubeObject;
}

function merged(live: unknown, desired: unknown, schema: Schema): unknown {
  if (live === undefined || isAtomic(desired, schema)) return desired;
  const mergeChild = (child: unknown, step: string | number): unknown =>
    merged(counterpart(live, desired, step, schema), child, childSchema(schema, step));
  if (!isList(desired)) return { ...fieldsAt(live), ...mapValues(fieldsAt(desired), mergeChild) };
  return [
    ...desired.map(mergeChild),
    ...listAt(live).filter((_, index) => counterpart(desired, live, index, schema) === undefined),
  ];
}

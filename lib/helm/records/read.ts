import { gunzipSync, gzipSync } from 'node:zlib';
import { Unknown } from '../../cluster/snapshot/cluster';
import type { Lister, Listing } from '../../cluster/snapshot/source';
import { describeObject, kindOf } from '../../kubernetes/objects/identity';
import { type Fields, fieldsAt, type KubeObject, textAt } from '../../kubernetes/objects/object';
import { asText, items } from '../../kubernetes/views/tolerant';
import { PLATFORM_LABEL } from '../../model/marks';
import type { HelmRelease } from '../../model/snapshot';
import { groupBy } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import { HOOK_ANNOTATION } from '../hooks/marks';
import { parseRelease } from '../values/integers';

// Helm keeps each revision of a release in a Secret or a ConfigMap, and finds them by the label "owner".

const RECORD_PREFIX = 'sh.helm.release.';

/** The `owner` of the records of a release that a platform has taken over. Helm no longer sees those. */
export const HIDDEN_OWNER = 'brownfield';
/** On those records: the platform's name. */
export const TAKEN_OVER_BY = 'brownfield/taken-over-by';
/** An annotation on one that was deleted and restored: the UID by which an import knows it. */
export const FIRST_UID = 'brownfield/first-uid';
/** On the record that `eject` writes: the platform's name. Helm copies it to later revisions. */
export const EJECTED_FROM = 'brownfield/ejected-from';

/** The description of that record. */
export const EJECTED = 'Ejected from brownfield';

export interface HelmRecord {
  readonly object: KubeObject;
  readonly revision: number;
  /** Undefined while it is Helm's. */
  readonly takenOverBy?: string;
}

/** The fields that we read of what Helm stores in a record. */
export interface ReleaseBody {
  readonly info?: { readonly status?: string; readonly description?: string; readonly last_deployed?: string };
  /** Where it runs. Flux may keep its records in another. */
  readonly namespace?: string;
  readonly manifest?: string;
  readonly hooks?: readonly { readonly path?: string; readonly manifest?: string }[];
  /** The user's values. */
  readonly config?: Fields;
  readonly chart?: {
    readonly metadata?: Fields;
    readonly values?: Fields;
    /** As base64. */
    readonly schema?: string;
    readonly templates?: readonly StoredFile[];
    readonly files?: readonly StoredFile[];
  };
}

export interface StoredFile {
  readonly name?: string;
  /** As base64. */
  readonly data?: string;
}

/** One revision of a release. It holds the user's values, so it must stay in memory. */
export interface StoredRelease extends HelmRelease {
  readonly revision: number;
  readonly status: string;
  /** What `helm get manifest` prints. */
  readonly manifest: string;
  /** What `helm get hooks` prints. */
  readonly hooks: string;
  /** What Helm was given. */
  readonly values: Fields;
  /** All that Helm stored. */
  readonly body: ReleaseBody & Fields;
}

/**
 * The records of a release, Helm's and those that were taken over, oldest first. They are read without their bodies.
 * @throws Unknown
 */
export async function recordsOf({ name, namespace }: HelmRelease, list: Lister): Promise<HelmRecord[]> {
  const listings = await listRecords(name, namespace, list);
  return asRecords(
    listings.flatMap((listing) => resourcesIn(listing, `The records of the Helm release ${namespace}/${name}`)),
  );
}

/**
 * The same for a release that runs in a namespace, wherever its records lie.
 * @param mayBeIt Tells by another namespace's newest record whether that is worth reading.
 * @throws Unknown
 */
export async function findRecords(
  release: HelmRelease,
  list: Lister,
  mayBeIt: (newest: HelmRecord) => boolean = (): boolean => true,
): Promise<HelmRecord[]> {
  const own = await recordsOf(release, list);
  if (own.length > 0 && !isUninstalled(own.at(-1))) return own;
  const everywhere = await listRecords(release.name, undefined, list);
  const all = asRecords(everywhere.flatMap((listing) => ('resources' in listing ? listing.resources : [])));
  for (const history of groupBy(all, ({ object }) => object.metadata.namespace).values()) {
    const newest = history.at(-1);
    if (!newest || isUninstalled(newest) || !mayBeIt(newest)) continue;
    // Another team's release of that name, which we may not be able to read, must not stop ours.
    const stored = await readIfPossible(newest, list);
    if (stored?.namespace === release.namespace) return history;
  }
  return own;
}

export function firstUidOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[FIRST_UID] ?? textAt(metadata, 'uid');
}

export function isUninstalled(record: HelmRecord | undefined): boolean {
  return record?.object.metadata.labels?.status === 'uninstalled';
}

function listRecords(name: string, namespace: string | undefined, list: Lister): Promise<Listing[]> {
  return Promise.all(
    ['Secret', 'ConfigMap'].map((kind) => list({ kind, namespace, label: `name=${name}`, isMetadataOnly: true })),
  );
}

function asRecords(objects: readonly KubeObject[]): HelmRecord[] {
  return objects
    .filter(({ metadata: { labels } }) => labels?.owner === 'helm' || labels?.owner === HIDDEN_OWNER)
    .map((object) => {
      const { owner, version, [TAKEN_OVER_BY]: platform = '' } = object.metadata.labels ?? {};
      return { object, revision: Number(version), takenOverBy: owner === 'helm' ? undefined : platform };
    })
    .sort((left, right) => left.revision - right.revision);
}

/** @throws Unknown */
export async function readRelease({ object, revision }: HelmRecord, list: Lister): Promise<StoredRelease> {
  const { name, namespace = '', labels } = object.metadata;
  const [whole] = resourcesIn(await list({ kind: kindOf(object), namespace, name }), describeObject(object));
  const body = decodeRecord(whole ?? object);
  if (!body) {
    throw new BrownfieldError(
      `${describeObject(object)} is not a Helm release record that can be read.`,
      'Check that "helm get manifest" works for that release.',
    );
  }
  const hooks = items(body.hooks).map(
    (hook) => `---\n# Source: ${asText(hook.path) ?? ''}\n${asText(hook.manifest) ?? ''}\n`,
  );
  return {
    name: labels?.name ?? '',
    namespace: asText(body.namespace) ?? namespace,
    revision,
    status: asText(body.info?.status) ?? 'unknown',
    manifest: asText(body.manifest) ?? '',
    hooks: hooks.join(''),
    values: fieldsAt(body.config),
    body,
  };
}

/** Undefined if the record may not be read, or is damaged. */
export function readIfPossible(record: HelmRecord, list: Lister): Promise<StoredRelease | undefined> {
  return readRelease(record, list).catch((cause: unknown) => {
    if (Unknown.is(cause) || BrownfieldError.is(cause)) return undefined;
    throw cause;
  });
}

/** Helm stores gzipped JSON as base64, and a Secret encodes that once more. Undefined if it is damaged. */
export function decodeRecord(record: KubeObject): (ReleaseBody & Fields) | undefined {
  const stored = textAt(record, 'data', 'release') ?? '';
  try {
    const bytes = Buffer.from(record.kind === 'Secret' ? Buffer.from(stored, 'base64').toString() : stored, 'base64');
    return parseRelease(gunzipSync(bytes, { maxOutputLength: LIMITS.snapshotBytes }).toString());
  } catch {
    return undefined;
  }
}

/** The `data.release` of a record of this kind. */
export function encodeRecord(body: Fields, kind: string): string {
  const encoded = gzipSync(JSON.stringify(body)).toString('base64');
  return kind === 'Secret' ? Buffer.from(encoded).toString('base64') : encoded;
}

export function recordName(release: string, revision: number): string {
  return `${RECORD_PREFIX}v1.${release}.v${revision}`;
}

/** A record, or a hook that Helm made. These carry none of the marks of a release's other objects. */
export function isHelmsOwn({ metadata: { name, labels, annotations } }: KubeObject): boolean {
  const isHook = annotations?.[HOOK_ANNOTATION] !== undefined && labels?.[PLATFORM_LABEL] === undefined;
  return isHook || name.startsWith(RECORD_PREFIX);
}

/** @throws Unknown */
export function resourcesIn(listing: Listing, what: string): readonly KubeObject[] {
  if ('unread' in listing) throw new Unknown(what, listing.unread);
  return listing.resources;
}

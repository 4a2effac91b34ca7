import { at, isFields, isList, type KubeObject } from '../../kubernetes/objects/object';
import type { PlatformIdentity } from '../../model/inventory';
import { REVISION_LABEL } from '../../model/marks';
import { type Revision, REVISION_VERSION } from '../../model/revision';
import type { Table } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { parseBody } from '../client/replies';

// A revision is a set of Secrets. The first, its head, is in the inventory's namespace, and names the others.

/** On a head: the revision's number. */
export const HEAD_LABEL = 'brownfield/revision';
/** On each part: the inventory's namespace, which tells platforms of one name apart. */
const HOME_LABEL = 'brownfield/revision-home';
export const SUMMARY_ANNOTATION = 'brownfield/revision-summary';
export const CONTENT_KEY = 'content.json.gz';
const SECRET_TYPE = 'brownfield/revision';
/** In one namespace. No revision that can be read comes near it. */
const MOST_PARTS = 1000;

/** A revision, and where its content is. */
export interface StoredRevision extends Revision {
  /** In the names of its parts. Two platforms may share a name, and a namespace. */
  readonly token: string;
  /** By namespace, how many Secrets hold its content. */
  readonly parts: Table<number>;
}

/** One of a revision's Secrets. */
export interface Part {
  readonly namespace: string;
  readonly name: string;
}

export function headName(platform: string, revision: number): string {
  return `brownfield.revision.${platform}.${revision}`;
}

/** In the order of the content. */
export function partsIn(namespace: string, platform: PlatformIdentity, stored: StoredRevision): Part[] {
  const head = headName(platform.name, stored.revision);
  return Array.from({ length: stored.parts[namespace] ?? 0 }, (_, index) => ({
    namespace,
    name: namespace === platform.inventoryNamespace && index === 0 ? head : `${head}.${stored.token}-${index}`,
  }));
}

/** Selects all Secrets of a platform's revisions, in any namespace. */
export function partsSelector({ name, inventoryNamespace }: PlatformIdentity): string {
  return `${REVISION_LABEL}=${name},${HOME_LABEL}=${inventoryNamespace}`;
}

export function partSecret(platform: PlatformIdentity, { namespace, name }: Part, content: Buffer): KubeObject {
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      name,
      namespace,
      labels: { [REVISION_LABEL]: platform.name, [HOME_LABEL]: platform.inventoryNamespace },
    },
    type: SECRET_TYPE,
    immutable: true,
    data: { [CONTENT_KEY]: content.toString('base64') },
  };
}

export function formatSummary(stored: StoredRevision): string {
  return JSON.stringify({ version: REVISION_VERSION, ...stored });
}

/** Undefined for a head that someone has edited beyond use. */
export function parseSummary(head: KubeObject): StoredRevision | undefined {
  const summary = parseBody(head.metadata.annotations?.[SUMMARY_ANNOTATION] ?? '');
  const version = at(summary, 'version');
  if (typeof version === 'number' && version > REVISION_VERSION) {
    throw new BrownfieldError(
      `The revision in Secret ${head.metadata.namespace ?? ''}/${head.metadata.name} has version ${version}, which this brownfield cannot read.`,
      'Upgrade brownfield.',
    );
  }
  const number = Number(head.metadata.labels?.[HEAD_LABEL]);
  return version === REVISION_VERSION && isWhole(summary, number) ? (summary as StoredRevision) : undefined;
}

type Check = (value: unknown) => boolean;
const isText: Check = (value) => typeof value === 'string';
const isBelow =
  (limit: number): Check =>
  (value) =>
    Number.isInteger(value) && (value as number) >= 0 && (value as number) < limit;
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const each =
  (check: Check): Check =>
  (value) =>
    isList(value) && value.every(check);
const eachValue =
  (check: Check): Check =>
  (value) =>
    isFields(value) && Object.values(value).every(check);
const has =
  (checks: Table<Check>): Check =>
  (value) =>
    isFields(value) && Object.entries(checks).every(([field, check]) => check(value[field]));
const isResult: Check = (value) => ['unfinished', 'succeeded', 'failed'].includes(value as string);

/** As far as those who read it depend on. A schema library would slow every run that writes. */
function isWhole(summary: unknown, number: number): boolean {
  return has({
    revision: (value) => value === number,
    time: isText,
    user: optional(isText),
    commit: optional(has({ id: isText })),
    command: isText,
    result: isResult,
    only: optional(each(isText)),
    // Following it must come to an end.
    previous: optional(isBelow(number)),
    addons: each(has({ name: isText })),
    counts: eachValue(isBelow(Infinity)),
    inherited: optional(each(has({ addon: isText, command: isText, result: isResult, time: optional(isText) }))),
    token: isText,
    parts: eachValue(isBelow(MOST_PARTS)),
  })(summary);
}

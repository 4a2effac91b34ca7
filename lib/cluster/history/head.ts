import { at, isFields, isList, type KubeObject, textAt } from '../../kubernetes/objects/object';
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
  const isWhole =
    version === REVISION_VERSION &&
    String(at(summary, 'revision')) === head.metadata.labels?.[HEAD_LABEL] &&
    ['time', 'command', 'result', 'token'].every((field) => textAt(summary, field) !== undefined) &&
    ['parts', 'counts'].every((field) => isFields(at(summary, field))) &&
    isList(at(summary, 'addons'));
  return isWhole ? (summary as StoredRevision) : undefined;
}

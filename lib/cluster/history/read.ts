import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import { parseWithReferences } from '../../kubernetes/objects/reference';
import { declarationsOf } from '../../model/desired';
import type { PlatformIdentity } from '../../model/inventory';
import { REVISION_LABEL } from '../../model/marks';
import type { RevisionContent } from '../../model/revision';
import { registerSecretsOf } from '../../secrets/classifier';
import { registerPrivateValues } from '../../secrets/text/known';
import { BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import { type ApiClient, hasStatus, resourcePath } from '../client/api';
import { listMetadata } from '../client/lister';
import { CONTENT_KEY, HEAD_LABEL, parseSummary, type Part, partsIn, type StoredRevision } from './head';
import { joinShares, type Share } from './split';

export interface History {
  /** Oldest first. */
  readonly revisions: readonly StoredRevision[];
  /** The highest number in use, also by a head that cannot be read. */
  readonly lastNumber: number;
}

/** A revision with its content. */
export interface OpenRevision extends StoredRevision, RevisionContent {
  /** The namespaces whose part is gone, or may not be read. What was stored there is left out. */
  readonly unread: readonly string[];
}

/**
 * The revisions under a platform's name. It reads no content.
 * @throws ApiError
 */
export async function readHistory(api: ApiClient, { name, inventoryNamespace }: PlatformIdentity): Promise<History> {
  const labelSelector = `${REVISION_LABEL}=${name},${HEAD_LABEL}`;
  const path = resourcePath('v1', 'secrets', inventoryNamespace);
  const heads = (await listMetadata(api, path, { labelSelector })) as KubeObject[];
  return {
    revisions: heads.flatMap((head) => parseSummary(head) ?? []).sort((one, other) => one.revision - other.revision),
    lastNumber: Math.max(0, ...heads.map(({ metadata }) => Number(metadata.labels?.[HEAD_LABEL]) || 0)),
  };
}

/** Reads a revision's content. From then on, the secrets in it are masked in all that is printed. */
export async function openRevision(
  api: ApiClient,
  platform: PlatformIdentity,
  stored: StoredRevision,
): Promise<OpenRevision> {
  const namespaces = Object.keys(stored.parts);
  const read = await Promise.all(
    namespaces.map(async (namespace) => {
      const share = await readShare(api, partsIn(namespace, platform, stored));
      return share ? [[namespace, share] as const] : [];
    }),
  );
  const shares = new Map(read.flat());
  const outline = shares.get(platform.inventoryNamespace)?.outline;
  if (!outline) {
    throw new BrownfieldError(
      `The content of revision ${stored.revision} is gone from the namespace ${platform.inventoryNamespace}, or cannot be read.`,
      'Check that you may "get" Secrets there. Otherwise choose another revision: "brownfield history" lists them.',
    );
  }
  const content = joinShares(outline, shares, stored.revision);
  registerPrivateValues([...shares.values()].flatMap(({ inputs }) => inputs));
  const declared = content.desired ? declarationsOf(content.desired) : [];
  registerSecretsOf([...declared, ...content.before].map(({ object }) => object));
  return { ...stored, ...content, unread: namespaces.filter((namespace) => !shares.has(namespace)) };
}

/** Undefined unless it is whole. */
async function readShare(api: ApiClient, parts: readonly Part[]): Promise<Share | undefined> {
  const pieces = await Promise.all(parts.map((part) => readPart(api, part)));
  try {
    const bytes = await promisify(gunzip)(Buffer.concat(pieces), { maxOutputLength: LIMITS.revisionBytes });
    return parseWithReferences(bytes.toString()) as Share;
  } catch {
    return undefined;
  }
}

/** Empty if it is gone, or may not be read. */
async function readPart(api: ApiClient, { namespace, name }: Part): Promise<Buffer> {
  try {
    const secret = await api.request(resourcePath('v1', 'secrets', namespace, name));
    return Buffer.from(textAt(secret, 'data', CONTENT_KEY) ?? '', 'base64');
  } catch (cause) {
    if (hasStatus(cause, 404) || hasStatus(cause, 403)) return Buffer.alloc(0);
    throw cause;
  }
}

import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';
import { ApiError, type ApiRequest, hasStatus, resourcePath, type WritingClient } from '../../cluster/client/api';
import {
  formatSummary,
  HEAD_LABEL,
  headName,
  type Part,
  partSecret,
  partsIn,
  type StoredRevision,
  SUMMARY_ANNOTATION,
} from '../../cluster/history/head';
import type { Share } from '../../cluster/history/split';
import { type KubeObject, withMetadata } from '../../kubernetes/objects/object';
import { stringifyWithReferences } from '../../kubernetes/objects/reference';
import type { PlatformIdentity } from '../../model/inventory';
import { fieldManagers } from '../../model/marks';

/** A Secret holds 1 MiB. */
const PART_BYTES = 1_000_000;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';

/** A namespace's share of a revision, compressed and cut to fit Secrets. */
export async function piecesOf(share: Share): Promise<Buffer[]> {
  const bytes = await promisify(gzip)(stringifyWithReferences(share), {
    level: constants.Z_BEST_SPEED,
    chunkSize: PART_BYTES,
  });
  const count = Math.ceil(bytes.length / PART_BYTES);
  return Array.from({ length: count }, (_, index) => bytes.subarray(index * PART_BYTES, (index + 1) * PART_BYTES));
}

/** The requests on the Secrets of one platform's revisions. Those that create return the server's refusal, if any. */
export class RevisionStore {
  private readonly api: WritingClient;
  private readonly platform: PlatformIdentity;

  constructor(api: WritingClient, platform: PlatformIdentity) {
    this.api = api;
    this.platform = platform;
  }

  /** Asks whether a revision could be stored in a namespace. */
  dryRun(namespace: string): Promise<ApiError | undefined> {
    const part = { namespace, name: headName(this.platform.name, 0) };
    return this.create(partSecret(this.platform, part, Buffer.alloc(1)), { dryRun: 'All' });
  }

  /** It comes first and names all other parts, so a run that is killed leaves none that is not on record. */
  createHead(stored: StoredRevision, piece: Buffer): Promise<ApiError | undefined> {
    const secret = partSecret(this.platform, this.headOf(stored), piece);
    return this.create(
      withMetadata(secret, {
        labels: { ...secret.metadata.labels, [HEAD_LABEL]: String(stored.revision) },
        annotations: { [SUMMARY_ANNOTATION]: formatSummary(stored) },
      }),
    );
  }

  /** All of a namespace's pieces but the head. */
  async createParts(
    stored: StoredRevision,
    namespace: string,
    pieces: readonly Buffer[],
  ): Promise<ApiError | undefined> {
    const refusals = await Promise.all(
      partsIn(namespace, this.platform, stored).map(async (part, index) =>
        part.name === this.headOf(stored).name
          ? undefined
          : this.create(partSecret(this.platform, part, pieces[index] as Buffer)),
      ),
    );
    return refusals.find((refusal) => refusal !== undefined);
  }

  async updateSummary(stored: StoredRevision): Promise<void> {
    const body = { metadata: { annotations: { [SUMMARY_ANNOTATION]: formatSummary(stored) } } };
    await this.send(this.headOf(stored), { method: 'PATCH', contentType: 'application/merge-patch+json', body });
  }

  /** The head goes last, for the same reason that it came first. */
  async remove(stored: StoredRevision): Promise<void> {
    const head = this.headOf(stored);
    const parts = Object.keys(stored.parts).flatMap((namespace) => partsIn(namespace, this.platform, stored));
    const remove = (part: Part): Promise<unknown> =>
      this.send(part, { method: 'DELETE' }).catch((cause: unknown) => {
        // Where we may not delete, we most likely could not create either.
        if (!hasStatus(cause, 404) && !(hasStatus(cause, 403) && part !== head)) throw cause;
      });
    await Promise.all(parts.filter(({ name }) => name !== head.name).map(remove));
    await remove(head);
  }

  private headOf({ revision }: StoredRevision): Part {
    return { namespace: this.platform.inventoryNamespace, name: headName(this.platform.name, revision) };
  }

  private async create(body: KubeObject, query?: ApiRequest['query']): Promise<ApiError | undefined> {
    try {
      await this.send({ namespace: body.metadata.namespace }, { method: 'POST', body, query });
      return undefined;
    } catch (cause) {
      if (cause instanceof ApiError) return cause;
      throw cause;
    }
  }

  private send({ namespace, name }: Partial<Part>, request: ApiRequest): Promise<unknown> {
    const query = { ...request.query, fieldManager: fieldManagers(this.platform.name).marks };
    return this.api.request(resourcePath('v1', 'secrets', namespace, name), {
      ...request,
      query,
      accept: METADATA_ONLY,
    });
  }
}

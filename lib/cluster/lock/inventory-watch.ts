import pLimit from 'p-limit';
import { fieldsAt, omit, sameJson } from '../../kubernetes/objects/object';
import { inventoryName, type PlatformIdentity } from '../../model/inventory';
import { type ApiRequest, hasStatus, resourcePath, type WritingClient } from '../client/api';

/** Notices when anyone but this run changes the inventory. That is how runs find each other where there is no Lease. */
export class InventoryWatch {
  readonly path: string;
  readonly subject: string;
  private readonly api: WritingClient;
  /** A check must not fall between our own write and its answer. */
  private readonly oneAtATime = pLimit(1);
  private expected: unknown;
  private seenAt = -Infinity;

  constructor(api: WritingClient, { name, inventoryNamespace }: PlatformIdentity) {
    this.api = api;
    this.path = resourcePath('v1', 'configmaps', inventoryNamespace, inventoryName(name));
    this.subject = `ConfigMap ${inventoryNamespace}/${inventoryName(name)}`;
  }

  /** Call it before planning. */
  async start(): Promise<void> {
    this.expected = await this.read();
  }

  /** @param maxAgeMs An earlier check that is no older is enough, so that many writes share one. */
  isAsExpected(maxAgeMs: number): Promise<boolean> {
    const earliest = performance.now() - maxAgeMs;
    return this.oneAtATime(async () => {
      if (this.seenAt > earliest) return true;
      const askedAt = performance.now();
      const isSame = sameJson(await this.read(), this.expected);
      this.seenAt = isSame ? askedAt : -Infinity;
      return isSame;
    });
  }

  /** Sends this run's own write of the inventory, and expects its result from then on. */
  write(request: ApiRequest): Promise<unknown> {
    return this.oneAtATime(async () => {
      const reply = await this.api.request(this.path, request);
      this.expected = request.method === 'DELETE' ? 'absent' : listingIn(reply);
      return reply;
    });
  }

  private async read(): Promise<unknown> {
    try {
      return listingIn(await this.api.request(this.path));
    } catch (error) {
      if (hasStatus(error, 404)) return 'absent';
      // The plan says which permission is missing.
      if (hasStatus(error, 403)) return 'forbidden';
      throw error;
    }
  }
}

/** These say nothing of what is managed, and our Terraform drops or adds them. */
function listingIn(configMap: unknown): unknown {
  return omit(fieldsAt(configMap, 'data'), ['answers', 'chartVersions', 'inTerraform']);
}

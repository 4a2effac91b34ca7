import { type ApiError, type ApiRequest, resourcePath, type WritingClient } from '../../cluster/client/api';
import { kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { restoringManager } from '../../model/marks';
import type { Create, Patch } from '../../model/operation';
import type { Snapshot } from '../../model/snapshot';
import { restoreRequest } from '../write/restore';
import { Writer } from '../write/writer';
import { dryRunning, errorOf } from './requests';

/** Sends the requests of `restore` as dry runs. */
export class RestoreDryRunner {
  private readonly api: WritingClient;
  private readonly platform: string;
  private readonly served: Snapshot['served'];

  constructor(api: WritingClient, platform: string, served: Snapshot['served']) {
    this.api = dryRunning(api);
    this.platform = platform;
    this.served = served;
  }

  /** The server's refusal, or else the object as it would be stored. */
  async restore(object: KubeObject, live?: KubeObject): Promise<{ refusal?: ApiError; answer?: KubeObject }> {
    const { name, namespace } = object.metadata;
    const plural = this.served[kindOf(object)]?.plural ?? object.kind;
    const send = (item: string | undefined, request: ApiRequest): Promise<unknown> =>
      this.api.request(resourcePath(object.apiVersion, plural, namespace, item), request);
    const writing = send(live && name, restoreRequest(object, live, restoringManager(this.platform)));
    const refusal = await errorOf(writing);
    if (refusal) return { refusal };
    // A new object's managedFields follow in a patch. The server checks the right to that before it looks for the object.
    const patch = { method: 'PATCH', contentType: 'application/merge-patch+json', body: {} } as const;
    const ofPatch = live ? undefined : await errorOf(send(name, patch));
    return ofPatch?.status === 403 ? { refusal: ofPatch } : { answer: (await writing) as KubeObject };
  }

  refusalOf(operation: Create | Patch): Promise<ApiError | undefined> {
    const writer = new Writer(this.api, this.platform).learnKinds(this.served);
    return errorOf(
      operation.kind === 'create'
        ? writer.create(operation.object, operation.manager)
        : writer.patch(operation.target, operation.patch, operation.precondition, operation.manager),
    );
  }
}

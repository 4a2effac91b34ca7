// A write that got no answer can still arrive, minutes later. Its precondition fails once a newer run has changed the
// object. But a newer run that wants the object just as it is would write nothing, so it moves the version on purpose.

import { at, fieldsAt, listAt, textAt } from '../../kubernetes/objects/object';
import { ApiError, type ApiRequest, hasStatus, type WritingClient } from './api';
import { parseBody } from './replies';

/** On the Lease: a JSON object of URL paths, each with the resourceVersion that its write expects. */
export const UNANSWERED_ANNOTATION = 'brownfield/unanswered-writes';
const TOUCH_ANNOTATION = 'brownfield/touched';
const OBJECT_PATH = /^\/(api|apis\/[\w.-]+)\/\w+(\/namespaces\/[\w-]+)?\/[\w-]+\/[^/?#\s]+$/;

/** The writes of this run, and of those before it, that may still arrive. */
export class UnansweredWrites {
  private readonly versions = new Map<string, string>();

  /** Undefined if there are none. */
  get annotation(): string | undefined {
    return this.versions.size === 0 ? undefined : JSON.stringify(Object.fromEntries(this.versions));
  }

  inherit(annotation: string = ''): void {
    for (const [path, version] of Object.entries(fieldsAt(parseBody(annotation))))
      if (OBJECT_PATH.test(path) && typeof version === 'string') this.versions.set(path, version);
  }

  add(path: string, { body }: ApiRequest): void {
    const operation = listAt(body).find((one) => at(one, 'path') === '/metadata/resourceVersion');
    const version =
      textAt(body, 'metadata', 'resourceVersion') ??
      textAt(body, 'preconditions', 'resourceVersion') ??
      textAt(operation, 'value');
    if (version !== undefined && OBJECT_PATH.test(path)) this.versions.set(path, version);
  }

  remove(path: string): void {
    this.versions.delete(path);
  }

  /** Makes each of them fail if it still arrives, by adding an annotation to its object and taking it off again. */
  async cancel(api: WritingClient, progress: (message: string) => void): Promise<void> {
    for (const [path, resourceVersion] of this.versions) {
      const patch = (metadata: object): Promise<unknown> =>
        api.request(path, {
          method: 'PATCH',
          contentType: 'application/merge-patch+json',
          query: { fieldManager: 'brownfield-lock' },
          body: { metadata },
        });
      try {
        if (textAt(await api.request(path), 'metadata', 'resourceVersion') === resourceVersion) {
          await patch({ resourceVersion, annotations: { [TOUCH_ANNOTATION]: 'true' } });
          await patch({ annotations: { [TOUCH_ANNOTATION]: null } });
        }
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (!hasStatus(error, 404) && !hasStatus(error, 409))
          progress(
            `warning: An earlier write to ${path} got no answer, and cannot be cancelled (HTTP ${error.status}).`,
          );
      }
      this.versions.delete(path);
    }
  }
}

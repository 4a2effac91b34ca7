import { EventEmitter, once, setMaxListeners } from 'node:events';
import { type ApiClient, resourcePath } from '../../cluster/client/api';
import { METADATA_OF_ONE } from '../../cluster/client/lister';
import { at, type KubeObject, textAt } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';

/** An object as it was when it was last read. */
export interface Seen {
  /** The URL path of its kind, in all namespaces. */
  readonly collection: string;
  readonly uid: string;
  readonly resourceVersion?: string;
}

export function seenOf(object: KubeObject, plural: string): Seen {
  const [uid = '', resourceVersion] = ['uid', 'resourceVersion'].map((field) => textAt(object, 'metadata', field));
  return { collection: resourcePath(object.apiVersion, plural), uid, resourceVersion };
}

const DELETED = 'deleted';

/**
 * Watches the versions of a platform's objects, with one request for each kind. They only say when to read an object
 * again, so a watch that is refused, breaks or lags makes a wait slower, and never wrong.
 */
export class Watches {
  private readonly api: Pick<ApiClient, 'watch'>;
  private readonly labelSelector: string;
  private readonly closing = new AbortController();
  /** By collection, and then by uid. */
  private readonly versions = new Map<string, Map<string, string | undefined>>();
  private readonly passedOn = new Map<string, string | undefined>();
  /** Emits an object's uid when its version is reported. */
  private readonly reports = new EventEmitter();

  constructor(api: Pick<ApiClient, 'watch'>, platform: string) {
    this.api = api;
    this.labelSelector = `${PLATFORM_LABEL}=${platform}`;
    setMaxListeners(0, this.reports, this.closing.signal);
  }

  /** Whether the server has last reported this very version. */
  isCurrent({ collection, uid, resourceVersion }: Seen): boolean {
    return resourceVersion !== undefined && this.versionsIn(collection).get(uid) === resourceVersion;
  }

  /**
   * Settles once another version is reported. One report counts once, so a watch that lags causes no busy loop.
   * @throws once the signal is aborted
   */
  async untilChanged({ collection, uid, resourceVersion }: Seen, signal: AbortSignal): Promise<void> {
    const versions = this.versionsIn(collection);
    while ([undefined, resourceVersion, this.passedOn.get(uid)].includes(versions.get(uid)))
      await once(this.reports, uid, { signal });
    this.passedOn.set(uid, versions.get(uid));
  }

  close(): void {
    this.closing.abort();
  }

  private versionsIn(collection: string): Map<string, string | undefined> {
    let versions = this.versions.get(collection);
    if (!versions) {
      this.versions.set(collection, (versions = new Map<string, string | undefined>()));
      void this.follow(collection, versions);
    }
    return versions;
  }

  private async follow(collection: string, versions: Map<string, string | undefined>): Promise<void> {
    const request = { query: { labelSelector: this.labelSelector }, accept: METADATA_OF_ONE };
    for await (const event of this.api.watch?.(collection, request, this.closing.signal) ?? []) {
      const [uid, version] = ['uid', 'resourceVersion'].map((field) => textAt(event, 'object', 'metadata', field));
      if (uid === undefined) continue;
      versions.set(uid, at(event, 'type') === 'DELETED' ? DELETED : version);
      this.reports.emit(uid);
    }
    versions.clear();
  }
}

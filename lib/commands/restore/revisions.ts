import type { StoredRevision } from '../../cluster/history/head';
import type { OpenRevision } from '../../cluster/history/read';
import { BrownfieldError } from '../../support/errors';

/** A platform's revisions. Each one's content is read when it is first asked for. */
export class Revisions {
  readonly newestFirst: readonly StoredRevision[];
  private readonly read: (stored: StoredRevision) => Promise<OpenRevision>;
  private readonly opened = new Map<number, Promise<OpenRevision>>();

  constructor(oldestFirst: readonly StoredRevision[], read: Revisions['read']) {
    this.newestFirst = oldestFirst.toReversed();
    this.read = read;
  }

  /** One whose content is gone is empty, and lists all its namespaces as unread. */
  open(stored: StoredRevision): Promise<OpenRevision> {
    const opening =
      this.opened.get(stored.revision) ??
      this.read(stored).catch((cause: unknown) => {
        if (!BrownfieldError.is(cause)) throw cause;
        return { ...stored, before: [], created: [], unread: Object.keys(stored.parts) };
      });
    this.opened.set(stored.revision, opening);
    return opening;
  }

  openAll(): Promise<OpenRevision[]> {
    return Promise.all(this.newestFirst.map((stored) => this.open(stored)));
  }
}

import { randomBytes } from 'node:crypto';
import { ApiError, hasStatus, type WritingClient } from '../../cluster/client/api';
import type { StoredRevision } from '../../cluster/history/head';
import { type History, readHistory } from '../../cluster/history/read';
import { splitByNamespace } from '../../cluster/history/split';
import { clusterOf, unlessUnknown } from '../../cluster/snapshot/cluster';
import { formatKey, NAMESPACE } from '../../kubernetes/objects/identity';
import type { OutputTarget } from '../../model/declaration';
import { inventoryName, type PlatformIdentity } from '../../model/inventory';
import type { Basis, ExecutablePlan } from '../../model/operation';
import { hasChanges } from '../../model/plan';
import { error, type Problem } from '../../model/problem';
import type { Commit, RevisionResult, WritingCommand } from '../../model/revision';
import { BrownfieldError, messageOf } from '../../support/errors';
import { commitAt, whoAmI } from './author';
import { type Change, changesIn, changesOfSteps } from './changes';
import { toStore } from './content';
import { readPriorObjects } from './prior-objects';
import { isGone, neededNamespaces, notRead, notStored } from './refusals';
import { expiredAmong } from './retention';
import { piecesOf, RevisionStore } from './store';
import { summaryOf } from './summary';

export interface RecorderProps {
  readonly api: WritingClient;
  readonly progress: (message: string) => void;
  readonly platform: PlatformIdentity;
  readonly command: WritingCommand;
  readonly target: OutputTarget;
  /** With 0, none is stored. */
  readonly keep: number;
  /** False stores none for this run, and leaves the others alone. */
  readonly history?: boolean;
  /** The config's folder, if there is a config. */
  readonly directory?: string;
}

/** Records how the run ended. It never throws, since the run's own outcome matters more. */
export type Finish = (result: RevisionResult) => Promise<void>;

/** Stores a run's revisions. */
export class Recorder {
  /** The number of the last that it has stored. Until then, the run has written nothing. */
  revision?: number;
  private readonly props: RecorderProps;
  private readonly store: RevisionStore;
  /** Read while the dry run was under way, for the next revision. */
  private listing?: Promise<History | ApiError>;
  private author?: Promise<[string | undefined, Commit | undefined]>;

  constructor(props: RecorderProps) {
    this.props = props;
    this.store = new RevisionStore(props.api, props.platform);
  }

  /** For another command within the same run. */
  for(command: WritingCommand): Recorder {
    return new Recorder({ ...this.props, command });
  }

  async user(): Promise<string | undefined> {
    return (await this.readAuthor())[0];
  }

  /** The errors of a plan that destroys something, if its revision could not be stored. Nothing is written. */
  async check(basis: Basis): Promise<Problem[]> {
    return hasChanges(basis.plan) ? this.checkChanges(changesOfSteps(basis)) : [];
  }

  /** The same for a plan without steps. */
  async checkPlan(plan: ExecutablePlan): Promise<Problem[]> {
    return plan.operations.length > 0 ? this.checkChanges(changesIn(plan, '')) : [];
  }

  private async checkChanges(changes: readonly Change[]): Promise<Problem[]> {
    const { keep, history, platform } = this.props;
    if (keep === 0 || history === false) return [];
    // Now, while the dry run is under way. If this fails, so does `begin`.
    this.readAuthor().catch(() => undefined);
    const listing = (this.listing = this.list());
    listing.catch(() => undefined);
    const needed = neededNamespaces(changes, platform);
    const refusals = await Promise.all(
      needed.map(async (namespace) => {
        const isHome = namespace === platform.inventoryNamespace;
        const refusal = (await this.store.dryRun(namespace)) ?? (isHome ? await listing : undefined);
        return refusal instanceof ApiError && !isGone(refusal) ? [notStored(namespace, refusal)] : [];
      }),
    );
    return refusals.flat().map(({ fault, remedy }) => error('history-not-stored', fault, remedy));
  }

  /**
   * @param mayWrite It reads meanwhile, and writes only once this is fulfilled.
   * @throws BrownfieldError if the run would destroy something that cannot be stored
   */
  async begin(plan: ExecutablePlan, mayWrite?: Promise<void>): Promise<Finish> {
    const { api, platform, keep, progress } = this.props;
    const { listing } = this;
    this.listing = undefined;
    const inventory = { kind: 'ConfigMap', namespace: platform.inventoryNamespace, name: inventoryName(platform.name) };
    const changes = changesIn(plan, formatKey(inventory));
    const changesSomething =
      changes.length > 0 ||
      (plan.givenUp ?? plan.notes?.hooksOf) !== undefined ||
      (plan.basis && hasChanges(plan.basis.plan));
    if (!changesSomething || this.props.history === false) return () => Promise.resolve();
    if (keep === 0) return () => this.quietly('Old revisions were not removed', () => this.removeExpired());

    const [history, { before, unread }] = await Promise.all([
      listing ?? this.list(),
      readPriorObjects(changes, plan, api),
      mayWrite,
    ]);
    const lost = unread.find(({ change }) => change.isDestructive);
    if (lost) throw notRead(lost.change, lost.why);
    const created = changes.filter(({ fate }) => fate === 'created').map(({ key }) => key);
    const { basis, givenUp } = plan;
    const content = {
      desired: basis && toStore(basis),
      before,
      created,
      givenUp,
      shared: basis?.plan.previousInventory.shared,
    };
    const exists = (namespace: string): boolean => namespaceExists(namespace, plan);
    const shares = [...splitByNamespace(content, platform.inventoryNamespace, exists)];
    const pieces = new Map(await Promise.all(shares.map(async ([at, share]) => [at, await piecesOf(share)] as const)));

    const needed = neededNamespaces(changes, platform);
    const refuse = (namespace: string, refusal: ApiError): void => {
      const failure = notStored(namespace, refusal);
      if (needed.includes(namespace)) throw failure;
      progress(`warning: ${failure.fault}\n${failure.remedy}`);
    };
    const stored = history instanceof ApiError ? history : await this.createHead(plan, changes, pieces, history);
    if (stored instanceof ApiError) {
      refuse(platform.inventoryNamespace, stored);
      return () => Promise.resolve();
    }

    // A namespace that this run creates has nothing to lose, and gets its part at the end.
    const later = [...pieces.keys()].filter((namespace) => !exists(namespace));
    const createParts = async (namespace: string): Promise<void> => {
      const refusal = await this.store.createParts(stored, namespace, pieces.get(namespace) ?? []);
      if (refusal && isGone(refusal)) later.push(namespace);
      else if (refusal) refuse(namespace, refusal);
    };
    for (const outcome of await Promise.allSettled([...pieces.keys()].filter(exists).map(createParts))) {
      if (outcome.status === 'fulfilled') continue;
      await this.quietly(`Revision ${stored.revision} was not removed again`, () => this.store.remove(stored));
      throw outcome.reason;
    }
    this.revision = stored.revision;
    const earlier = history instanceof ApiError ? [] : history.revisions;
    const expiredIf = (result: RevisionResult): StoredRevision[] =>
      expiredAmong([...earlier, { ...stored, result }], keep, Date.now());
    // Those that go however the run ends are removed beside it.
    const afterFailure = expiredIf('failed');
    const certain = expiredIf('succeeded').filter((one) => afterFailure.includes(one));
    const removing = this.remove(certain);
    removing.catch(() => undefined);
    return async (result) => {
      await this.quietly(`Revision ${stored.revision} stays on record as unfinished`, async () => {
        await Promise.all(later.splice(0).map(createParts));
        await this.store.updateSummary({ ...stored, result });
        const rest = expiredIf(result).filter((one) => !certain.includes(one));
        await this.quietly('Old revisions were not removed', () => Promise.all([removing, this.remove(rest)]));
      });
    };
  }

  private async createHead(
    plan: ExecutablePlan,
    changes: readonly Change[],
    pieces: ReadonlyMap<string, readonly Buffer[]>,
    history: History,
  ): Promise<StoredRevision | ApiError> {
    const { platform } = this.props;
    const [user, commit] = await this.readAuthor();
    const stored: StoredRevision = {
      ...summaryOf(plan, changes, history, { ...this.props, user, commit }),
      token: randomBytes(3).toString('hex'),
      parts: Object.fromEntries([...pieces].map(([namespace, { length }]) => [namespace, length])),
    };
    const refusal = await this.store.createHead(stored, pieces.get(platform.inventoryNamespace)?.[0] as Buffer);
    if (!hasStatus(refusal, 409)) return refusal ?? stored;
    throw new BrownfieldError(
      `Another run has just stored revision ${stored.revision} of ${platform.name}, so this run has changed nothing.`,
      'Check that your config is the latest, and run the command again.',
    );
  }

  private async removeExpired(): Promise<void> {
    const history = await this.list();
    if (!(history instanceof ApiError)) await this.remove(expiredAmong(history.revisions, this.props.keep, Date.now()));
  }

  private async remove(revisions: readonly StoredRevision[]): Promise<void> {
    await Promise.all(revisions.map((one) => this.store.remove(one)));
  }

  private list(): Promise<History | ApiError> {
    return readHistory(this.props.api, this.props.platform).catch((cause: unknown) => {
      if (cause instanceof ApiError) return cause;
      throw cause;
    });
  }

  private readAuthor(): Promise<[string | undefined, Commit | undefined]> {
    const { api, directory } = this.props;
    return (this.author ??= Promise.all([whoAmI(api), directory === undefined ? undefined : commitAt(directory)]));
  }

  private async quietly(consequence: string, work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (cause) {
      this.props.progress(`warning: ${consequence}: ${BrownfieldError.is(cause) ? cause.fault : messageOf(cause)}`);
    }
  }
}

function namespaceExists(name: string, { basis }: ExecutablePlan): boolean {
  if (!basis) return true;
  const cluster = clusterOf(basis.observed.snapshot);
  return unlessUnknown(
    () => cluster.get(NAMESPACE, name) !== undefined,
    () => true,
  );
}

import type { Lister } from '../../cluster/snapshot/source';
import { keyOf, kindOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { holdsData, isBuiltIn } from '../../kubernetes/objects/kinds';
import { at, type KubeObject, textAt, withMetadata, withValueAt } from '../../kubernetes/objects/object';
import type { DesiredAddon, RollbackHook } from '../../model/desired';
import { PLATFORM_LABEL } from '../../model/marks';
import {
  type Basis,
  type Delete,
  type ExecutablePlan,
  type Operation,
  type RunOnce,
  targetFor,
  writing,
} from '../../model/operation';
import { isDeleteStep, isInventoryStep, isManagedStep, type Step } from '../../model/step';
import { registerSecretsOf } from '../../secrets/classifier';
import { releaseRecordedIn } from '../records/own-objects';
import { HOOK_ANNOTATION, isDataHookKind, ROLLBACK_HOOK_ANNOTATION } from './marks';
import { makingWay, type WayMade } from './namesakes';
import { isRun } from './schedule';

const TTL = ['spec', 'ttlSecondsAfterFinished'];

/** Pre-rollback hooks come before the first ordinary write, and post-rollback hooks after the last deletion. */
export async function withRollbackHooks(
  executable: ExecutablePlan,
  addons: readonly DesiredAddon[],
  basis: Basis,
  list: Lister | undefined,
): Promise<ExecutablePlan> {
  if (addons.length === 0) return executable;
  const runner = new HookOperations(basis, list);
  const [before, after]: [Operation[], Operation[]] = [[], []];
  for (const addon of addons) before.push(...(await runner.on('pre-rollback', addon)));
  for (const addon of addons) after.push(...(await runner.on('post-rollback', addon)));
  // The early waves repair what may keep any pod from being created.
  const { operations } = executable;
  const start = operations.findLastIndex(({ kind }) => kind === 'early') + 1;
  return {
    ...executable,
    operations: [...operations.slice(0, start), ...before, ...operations.slice(start), ...after],
  };
}

class HookOperations {
  private readonly basis: Basis;
  private readonly steps: ReadonlyMap<ObjectKey, Step>;
  private readonly list: Lister | undefined;
  /** The keys that no namesake has any more, by the time of the next operation. */
  private readonly cleared = new Set<ObjectKey>();

  constructor(basis: Basis, list: Lister | undefined) {
    this.basis = basis;
    this.steps = new Map(basis.plan.steps.map((step) => [step.key, step]));
    this.list = list;
  }

  async on(event: RollbackHook['event'], addon: DesiredAddon): Promise<Operation[]> {
    const all = (addon.rollbackHooks ?? []).filter((hook) => hook.event === event);
    registerSecretsOf(all.map(({ object }) => object));
    const written: Step[] = [];
    const deletions: Delete[] = [];
    const hooks: RollbackHook[] = [];
    for (const hook of all) {
      const step = this.steps.get(keyOf(hook.object));
      if (isRun(hook.object)) {
        const way = await this.wayForRun(hook.object, addon);
        hooks.push({ ...hook, object: way.object });
        deletions.push(...way.deletions);
      } else if (!step || !isManagedStep(step)) {
        const way = await this.wayFor(hook, step);
        if (way) hooks.push(hook);
        deletions.push(...(way ?? []));
      } else if (event === 'pre-rollback') {
        // Terraform cannot create what exists.
        const isTerraforms = step.action === 'create' && this.basis.mode.consumer.usesTerraform;
        if (isTerraforms) hooks.push({ ...hook, isDeclaredLater: true });
        else written.push(step);
      }
    }
    const inventory = this.basis.plan.steps.filter(isInventoryStep);
    return [
      ...(written.length > 0 ? [writing([...inventory, ...written])] : []),
      ...deletions,
      ...(hooks.length > 0 ? [this.running(event, hooks, addon)] : []),
    ];
  }

  private async wayForRun(object: KubeObject, { outcome }: DesiredAddon): Promise<WayMade> {
    if (!this.list || this.cleared.has(keyOf(object))) return { object, deletions: [] };
    const steps = this.basis.plan.steps.filter(({ addon }) => addon === outcome.name);
    const [release] = steps.flatMap(({ key }) => releaseRecordedIn(key) ?? []);
    const way = await makingWay(marked(object, outcome.addonId, undefined), release, steps, this.list);
    if (way.deletions.length > 0) this.cleared.add(keyOf(object));
    return way;
  }

  /** The deletions that make way for a hook, as Helm's do. Undefined if its namesake is used as it is. */
  private async wayFor({ event, object }: RollbackHook, step: Step | undefined): Promise<Delete[] | undefined> {
    const key = keyOf(object);
    const isPruned = step !== undefined && isDeleteStep(step);
    if (this.cleared.has(key) || (isPruned && event === 'post-rollback')) return [];
    const listing = await this.list?.(parseKey(key));
    const [live] = listing && 'resources' in listing ? listing.resources : [];
    if (!live) return [];

    const { labels = {}, annotations = {} } = live.metadata;
    const isOurs = labels[PLATFORM_LABEL] === this.basis.plan.platform.name;
    const [isOurHook, isHelms] = [ROLLBACK_HOOK_ANNOTATION in annotations, HOOK_ANNOTATION in annotations];
    // The run stops at someone else's.
    if (!isOurs && (PLATFORM_LABEL in labels || !(isOurHook || isHelms))) return [];
    const kind = kindOf(live);
    const mayHoldData = holdsData(kind, live) || !isBuiltIn(kind) || (kind === 'Secret' && !isOurHook);
    if (isOurs && !isPruned) return undefined;
    if (mayHoldData) return isOurHook ? [] : undefined;
    this.cleared.add(key);
    const precondition = { expects: 'same-object', uid: textAt(live, 'metadata', 'uid') } as const;
    return [{ kind: 'delete', target: targetFor(live), precondition }];
  }

  private running(event: RollbackHook['event'], hooks: readonly RollbackHook[], addon: DesiredAddon): RunOnce {
    const { name, addonId } = addon.outcome;
    const record = this.basis.plan.steps
      .filter(isManagedStep)
      .find((step) => step.addon === name && releaseRecordedIn(step.key));
    const final = hooks.map((hook) => {
      // A Job that the cluster deleted would take its outcome with it.
      const expires = at(hook.object, ...TTL) !== undefined && isRun(hook.object);
      const object = isRun(hook.object) ? withValueAt(hook.object, TTL, undefined) : hook.object;
      const goes = expires || hook.deleteIfSucceeded === true || hook.isDeclaredLater === true;
      return { object: marked(object, addonId, record?.live), goes, deleteIfFailed: hook.deleteIfFailed };
    });
    const keysWhere = (test: (hook: (typeof final)[number]) => boolean | undefined): ObjectKey[] =>
      final.filter(test).map(({ object }) => keyOf(object));
    return {
      kind: 'run',
      role: `the ${event} hook`,
      objects: final.map(({ object }) => object),
      mark: ROLLBACK_HOOK_ANNOTATION,
      remedyForNamesake: 'Have its owner move it to another name, and run the command again. Or pass --no-hooks.',
      staying: keysWhere(({ goes }) => !goes),
      onFailure: { failed: keysWhere(({ deleteIfFailed }) => deleteIfFailed), earlier: keysWhere(({ goes }) => goes) },
    };
  }
}

/** As a dependant of the release's record, a hook that stays counts as the addon's, and goes with it. */
function marked(object: KubeObject, addonId: string, record: KubeObject | undefined): KubeObject {
  const { name, namespace } = record?.metadata ?? {};
  const uid = textAt(record, 'metadata', 'uid');
  const kind = kindOf(object);
  const isOwned =
    record && object.metadata.namespace === namespace && !isDataHookKind(kind) && !holdsData(kind, object);
  return withMetadata(object, {
    annotations: { ...object.metadata.annotations, [ROLLBACK_HOOK_ANNOTATION]: addonId },
    ...(isOwned ? { ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid }] } : {}),
  });
}

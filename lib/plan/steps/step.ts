import { type Unknown, unlessUnknown } from '../../cluster/snapshot/cluster';
import { forObject } from '../../kubernetes/objects/failure';
import { describeKey, kindOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { isSystemNamespace, podSpecPath } from '../../kubernetes/objects/kinds';
import { isNamespaceDefault } from '../../kubernetes/objects/namespace-defaults';
import { hasFinalizers, type KubeObject } from '../../kubernetes/objects/object';
import type { Consumer } from '../../model/consumer';
import type { Block } from '../../model/decision';
import { type Declaration, isFrozenHook } from '../../model/declaration';
import { type AddonIdentity, addonIdentityOf, type Entry } from '../../model/inventory';
import type { LiveObject } from '../../model/snapshot';
import {
  isDeleteStep,
  isManagedStep,
  type ManagedStep,
  type ReusedStep,
  type Step,
  type Write,
} from '../../model/step';
import { decide, decideAbsent } from '../decide';
import type { DecisionContext } from '../decide/context';
import type { Distinct } from '../decide/duplicates';
import { withIgnoredAsLive } from '../decide/namespace';
import { decideUndeclared } from '../decide/prune';
import { compareWithLive, type ComparisonContext } from '../diff';
import type { Comparison } from '../diff/comparison';
import type { PlannedCluster } from '../planned-cluster';
import { createWrite, labelWrite, markingWrite, preconditionOn, updateWrite } from '../write';
import { keepingWrite } from '../write/last-written';
import { mutationOf } from '../write/mutation';
import { waitFor } from '../write/wait';

export interface StepContext extends DecisionContext, ComparisonContext {
  /** On a live run: our own Secrets and those to adopt, with their values. */
  readonly secrets: ReadonlyMap<ObjectKey, LiveObject>;
}

/** The step for a declared object. Its `crd` and `wait` depend on the other steps, and are set by `inPlannedCluster`. */
export function declaredStep(key: ObjectKey, distinct: Distinct, context: StepContext): Step {
  return forObject(key, distinct.declaration.place, () => decideStep(key, distinct, context));
}

function decideStep(key: ObjectKey, { declaration: given, clash }: Distinct, context: StepContext): Step {
  const { object, addon } = given;
  const about = { key, apiVersion: object.apiVersion, addon };
  const decideIfKnown = (): Step => {
    const inspected = context.cluster.get(kindOf(object), object.metadata.name, object.metadata.namespace);
    if (clash) return { ...about, ...clash, missing: inspected ? undefined : object };
    if (!inspected) return createStep(key, given, context);

    const declaration = kindOf(object) === NAMESPACE ? withIgnoredAsLive(given, inspected) : given;
    const mayCompareValues = given.onExisting === 'adopt' || context.ownership.isOurs(inspected);
    const live = (mayCompareValues ? context.secrets.get(key) : undefined) ?? inspected;
    let made: Comparison | undefined;
    const comparison = (): Comparison => (made ??= compareWithLive(declaration, live, context));
    const decision = decide(
      { declaration, live, ownership: context.ownership, consumer: context.consumer, comparison },
      context,
    );
    switch (decision.action) {
      case 'blocked':
        return { ...about, ...decision, missing: undefined };
      case 'reuse':
        return { ...about, ...decision, standby: standbyFor(declaration, context) };
      case 'patch':
        return { ...about, ...decision, declaration, live, write: labelWrite(live, decision.labels, context) };
      default: {
        const step = { ...about, ...decision, declaration, crd: undefined, wait: 'never', live: inspected } as const;
        if (decision.isReplaced)
          return { ...step, write: createWrite(declaration, decision.entry, context), answers: [] };
        if (isFrozenHook(declaration) && context.ownership.isOurs(live))
          return { ...step, write: markingWrite(declaration, decision, live, context), answers: [] };
        const write = decision.staysAsWritten
          ? keepingWrite(declaration, decision, live, comparison().managers, context)
          : updateWrite(declaration, decision, live, comparison(), context);
        // A Secret's values go no further than the comparison.
        return { ...step, write, answers: comparison().answers };
      }
    }
  };
  return unlessUnknown(decideIfKnown, (unknown): Step => ({ ...about, ...undecidable(key, unknown), missing: object }));
}

function createStep(key: ObjectKey, declaration: Declaration, context: StepContext): ManagedStep {
  const { action, reason, isMissing, entry, labels } = decideAbsent(declaration, context);
  const { object, addon } = declaration;
  const creating = createWrite(declaration, entry, context);
  const write: Write = mayBeMadeByController(key, context)
    ? { ...creating, precondition: { expects: 'absent', orMadeByController: true } }
    : creating;
  return {
    key,
    apiVersion: object.apiVersion,
    addon,
    action,
    reason,
    isMissing,
    entry,
    labels,
    declaration,
    live: undefined,
    crd: undefined,
    write,
    answers: [],
    wait: 'never',
    mutation: undefined,
  };
}

/** Controllers fill a new namespace at once. A Secret's values are never written over, whoever made it. */
function mayBeMadeByController(key: ObjectKey, { cluster, declaredOfKind }: StepContext): boolean {
  const { kind, namespace } = parseKey(key);
  if (namespace === undefined || kind === 'Secret') return false;
  const isAmong = (all: readonly KubeObject[]): boolean => all.some(({ metadata }) => metadata.name === namespace);
  return isNamespaceDefault(key) || (isAmong(declaredOfKind(NAMESPACE)) && !isAmong(cluster.listKnown(NAMESPACE)));
}

export function skippedStep(key: ObjectKey, declaration: Declaration, context: StepContext): ReusedStep {
  const { object, addon, skip: reason = '' } = declaration;
  return {
    key,
    apiVersion: object.apiVersion,
    addon,
    action: 'skip',
    reason,
    standby: forObject(key, declaration.place, () => standbyFor(declaration, context)),
  };
}

function standbyFor(declaration: Declaration, context: StepContext): Write | undefined {
  const { object, addon } = declaration;
  const isSystem = kindOf(object) === NAMESPACE && isSystemNamespace(object.metadata.name);
  if (!context.consumer.keepsState || isSystem) return undefined;
  const entry: Entry = { ...addonIdentityOf(declaration), addon, order: 0, origin: 'created', flags: [] };
  return createWrite(declaration, entry, context);
}

/**
 * The step for an object that the inventory lists and the platform no longer declares. Undefined if nothing is to do.
 * @param installed The addons that stay installed.
 */
export function undeclaredStep(
  key: ObjectKey,
  listed: Entry | undefined,
  installed: readonly AddonIdentity[],
  context: StepContext,
): Step | undefined {
  return forObject(key, undefined, () => decideUndeclaredStep(key, listed, installed, context));
}

function decideUndeclaredStep(
  key: ObjectKey,
  listed: Entry | undefined,
  installed: readonly AddonIdentity[],
  context: StepContext,
): Step | undefined {
  const { kind, name, namespace } = parseKey(key);
  const addon = listed?.addon ?? LABELS_ADDON;
  const decideIfKnown = (): Step | undefined => {
    const live = context.cluster.get(kind, name, namespace);
    const decision = live && decideUndeclared(listed, live, context, installed);
    if (!decision) return undefined;
    const about = { key, apiVersion: live.apiVersion, addon };
    switch (decision.action) {
      case 'blocked':
        return { ...about, ...decision, missing: undefined };
      case 'release':
        return { ...about, ...decision, live };
      case 'patch':
        return {
          ...about,
          ...decision,
          declaration: undefined,
          live,
          write: labelWrite(live, decision.labels, context),
        };
      case 'delete': {
        const precondition = preconditionOn(live, decision.entry.flags.includes('ours-until-edited'));
        return { ...about, ...decision, live, precondition, crd: undefined, wait: 'by-default' };
      }
    }
  };
  return unlessUnknown(decideIfKnown, (unknown): Step => ({
    key,
    apiVersion: '',
    addon,
    ...undecidable(key, unknown),
    missing: undefined,
  }));
}

/** The inventory does not say which addon labelled someone else's namespace, so the plan shows it under this one. */
const LABELS_ADDON = 'namespaces';

/** Completes the steps with what only the whole plan can tell. */
export function inPlannedCluster(steps: readonly Step[], plannedCluster: PlannedCluster, consumer: Consumer): Step[] {
  const deletesWorkload = steps.some((step) => isDeleteStep(step) && podSpecPath(parseKey(step.key).kind));
  return steps.map((step) => {
    const crd = plannedCluster.knownCrdOf(parseKey(step.key).kind);
    if (isManagedStep(step))
      return {
        ...step,
        crd,
        wait: forObject(step.key, step.declaration.place, () => waitFor(step, plannedCluster)),
        mutation: mutationOf(step, plannedCluster, consumer),
      };
    if (!isDeleteStep(step)) return step;
    // That workload may be the controller that has to remove the finalizer.
    return { ...step, crd, wait: deletesWorkload && hasFinalizers(step.live) ? 'always' : step.wait };
  });
}

function undecidable(key: ObjectKey, unknown: Unknown): Block {
  const reason = `it cannot be planned, because ${unknown.message}`;
  return { action: 'blocked', reason, problems: [unknown.asProblem(() => `${describeKey(key)}: ${reason}.`)] };
}

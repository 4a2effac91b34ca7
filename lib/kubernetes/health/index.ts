// Source of the rules: kstatus (github.com/kubernetes-sigs/cli-utils, pkg/kstatus/status, core.go and generic.go).
// docs/plan-and-apply.md lists where these differ.
import { CRD, type KindId, kindOf } from '../objects/identity';
import { isBuiltIn } from '../objects/kinds';
import type { KubeObject } from '../objects/object';
import { type Condition, conditionsOf, type ObjectView, type ReasonAndMessage } from '../views/common';
import type { Pod } from '../views/pods';
import { asText } from '../views/tolerant';
import type { PodCounts, Workload } from '../views/workloads';

/** A message may quote the cluster, so mask it before it is printed. */
export type Health = { readonly state: 'ready' } | { readonly state: 'waiting' | 'failed'; readonly message: string };

/** Undefined or false if it does not apply. A text is the message. */
type Test = (object: KubeObject) => string | boolean | undefined;
type Amount = (object: KubeObject) => number;

/** The first rule that applies decides. If none does, the object is ready. */
type Rule = readonly [state: Health['state'], when: Test, message?: string];

const count =
  (field: keyof PodCounts): Amount =>
  ({ status }: Workload) =>
    status?.[field] ?? 0;

const inPhase =
  (phase: string): Test =>
  ({ status }: ObjectView) =>
    status?.phase === phase;

const fewer =
  (field: keyof PodCounts, wanted: Amount, what: string): Test =>
  (object) => {
    const actual = count(field)(object);
    return actual < wanted(object) && `${actual} of ${wanted(object)} ${what}`;
  };

const unless =
  (exception: Test, test: Test): Test =>
  (object) =>
    !exception(object) && test(object);

const condition =
  (type: string, status: string, reason?: string): Test =>
  (object) => {
    const found = conditionOf(object, type);
    if (found?.status !== status || (reason && found.reason !== reason)) return false;
    return withReason(`${type}=${status}`, found);
  };

/** Some controllers note the generation on each condition, and not on the status. */
const outdated =
  (type: string): Test =>
  (object) =>
    isBehind(conditionOf(object, type)?.observedGeneration, object);

const UNSEEN = 'its controller has not seen it yet';
const ALWAYS: Test = () => true;
const replicas: Amount = ({ spec }: Workload) => spec?.replicas ?? 1;
const desiredPods = count('desiredNumberScheduled');
const partition: Amount = ({ spec }: Workload) => spec?.updateStrategy?.rollingUpdate?.partition ?? 0;
const isOnDelete: Test = ({ spec }: Workload) => spec?.updateStrategy?.type === 'OnDelete';
const isPaused: Test = ({ spec }: Workload) => spec?.paused === true;
const isSuspended: Test = ({ spec }: Workload) => spec?.suspend === true;
const runsToCompletion: Test = ({ spec }: Pod) =>
  spec?.restartPolicy === 'Never' || spec?.restartPolicy === 'OnFailure';
const hasExtraPods: Test = (object) => count('replicas')(object) > replicas(object);

const EVERY_KIND: readonly Rule[] = [
  ['waiting', ({ metadata }) => Boolean(metadata.deletionTimestamp), 'being deleted'],
  ['waiting', (object: ObjectView) => isBehind(object.status?.observedGeneration, object), UNSEEN],
];

const CUSTOM_RESOURCE: readonly Rule[] = [
  ['waiting', condition('Reconciling', 'True')],
  ['failed', unless(outdated('Stalled'), condition('Stalled', 'True'))],
  ['waiting', condition('Stalled', 'True')],
  ['waiting', outdated('Ready'), UNSEEN],
  ['waiting', condition('Ready', 'False')],
  ['waiting', condition('Ready', 'Unknown')],
];

/** These controllers always report a generation, so without one the counts mean nothing. */
const OBSERVED: Rule = ['waiting', ({ status }: ObjectView) => status?.observedGeneration === undefined, UNSEEN];

const REPLICA_SET: readonly Rule[] = [
  OBSERVED,
  ['waiting', condition('ReplicaFailure', 'True')],
  ['waiting', fewer('availableReplicas', replicas, 'ready')],
  ['waiting', hasExtraPods, 'extra pods are stopping'],
];

/** Any other built-in kind is ready once it is written. */
const BUILT_IN: Readonly<Record<KindId, readonly Rule[]>> = {
  'Deployment.apps': [
    OBSERVED,
    ['failed', condition('Progressing', 'False', 'ProgressDeadlineExceeded')],
    ['waiting', fewer('availableReplicas', replicas, 'ready')],
    ['ready', isPaused],
    ['waiting', fewer('updatedReplicas', replicas, 'updated')],
    ['waiting', hasExtraPods, 'old pods are stopping'],
  ],
  'StatefulSet.apps': [
    // A person rolls it out, and may have to act before any pod can be ready.
    ['ready', isOnDelete],
    OBSERVED,
    ['waiting', fewer('readyReplicas', replicas, 'ready')],
    ['waiting', fewer('updatedReplicas', (object) => replicas(object) - partition(object), 'updated')],
    ['waiting', hasExtraPods, 'extra pods are stopping'],
  ],
  'DaemonSet.apps': [
    OBSERVED,
    ['waiting', fewer('numberAvailable', desiredPods, 'ready')],
    ['ready', isOnDelete],
    ['waiting', fewer('updatedNumberScheduled', desiredPods, 'updated')],
  ],
  'ReplicaSet.apps': REPLICA_SET,
  ReplicationController: REPLICA_SET,
  'Job.batch': [
    ['failed', condition('Failed', 'True')],
    // The outcome is final, and Failed follows once the pods have stopped.
    ['failed', condition('FailureTarget', 'True')],
    ['ready', condition('Complete', 'True')],
    ['ready', isSuspended],
    ['waiting', ALWAYS, 'not complete'],
  ],
  Pod: [
    ['ready', inPhase('Succeeded')],
    ['failed', ({ status }: Pod) => status?.phase === 'Failed' && withReason('phase Failed', status)],
    ['waiting', runsToCompletion, 'not complete'],
    ['ready', condition('Ready', 'True')],
    ['waiting', ALWAYS, 'not ready'],
  ],
  PersistentVolumeClaim: [
    ['ready', inPhase('Bound')],
    ['waiting', inPhase('Lost'), 'its volume is lost'],
    ['waiting', ALWAYS, 'not bound'],
  ],
  [CRD]: [
    ['failed', condition('NamesAccepted', 'False')],
    ['ready', condition('Established', 'True')],
    // No failure: its operator may yet fill in the CA bundle.
    ['waiting', condition('Established', 'False', 'InvalidCABundle')],
    ['waiting', ALWAYS, 'not established'],
  ],
};

/** Whether objects of this kind can be anything but ready. */
export function reportsHealth(kind: KindId): boolean {
  return rulesFor(kind) !== undefined;
}

export function healthOf(object: KubeObject): Health {
  const rules = rulesFor(kindOf(object));
  for (const [state, when, message] of rules ? [...EVERY_KIND, ...rules] : []) {
    const outcome = when(object);
    if (outcome) return state === 'ready' ? { state } : { state, message: message ?? String(outcome) };
  }
  return { state: 'ready' };
}

export function conditionOf(object: ObjectView, type: string): Condition | undefined {
  return conditionsOf(object).find((one) => one.type === type);
}

/** Adds the `reason` and `message` of a condition, an event or a container's state. */
export function withReason(subject: string, source: ReasonAndMessage): string {
  const reason = asText(source.reason);
  const message = asText(source.message)?.trim();
  return `${subject}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : ''}`;
}

function rulesFor(kind: KindId): readonly Rule[] | undefined {
  if (!isBuiltIn(kind)) return CUSTOM_RESOURCE;
  return Object.hasOwn(BUILT_IN, kind) ? BUILT_IN[kind] : undefined;
}

/** Some operators write the generation as text. One that writes a hash is never behind. */
function isBehind(observed: unknown, { metadata }: ObjectView): boolean {
  const isGiven = typeof observed === 'number' || (typeof observed === 'string' && observed !== '');
  return isGiven && Number(observed) < Number(metadata.generation);
}

// Source of the rules: kstatus (github.com/kubernetes-sigs/cli-utils, pkg/kstatus/status, core.go and generic.go).
// docs/health.md lists where these differ.
import { CRD, type KindId, kindOf } from './identity';
import { isBuiltIn } from './kinds';
import { at, type KubeObject, listAt, textAt } from './object';

/** A message may quote the cluster, so mask it before it is printed. */
export type Health = { readonly state: 'ready' } | { readonly state: 'waiting' | 'failed'; readonly message: string };

/** Undefined or false if it does not apply. A text is the message. */
type Test = (object: KubeObject) => string | boolean | undefined;
type Amount = (object: KubeObject) => number;

/** The first rule that applies decides. If none does, the object is ready. */
type Rule = readonly [state: Health['state'], when: Test, message?: string];

const is =
  (path: string, ...values: unknown[]): Test =>
  (object) =>
    values.includes(at(object, ...path.split('.')));

const amount = (path: string, fallback = 0): Amount => {
  const steps = path.split('.');
  return (object) => Number(at(object, ...steps) ?? fallback);
};

const fewer =
  (field: string, wanted: Amount, what: string): Test =>
  (object) => {
    const count = amount(`status.${field}`)(object);
    return count < wanted(object) && `${count} of ${wanted(object)} ${what}`;
  };

const unless =
  (exception: Test, test: Test): Test =>
  (object) =>
    !exception(object) && test(object);

const condition =
  (type: string, status: string, reason?: string): Test =>
  (object) => {
    const found = conditionOf(object, type);
    if (at(found, 'status') !== status || (reason && at(found, 'reason') !== reason)) return false;
    return withReason(`${type}=${status}`, found);
  };

/** Some controllers note the generation on each condition, and not on the status. */
const outdated =
  (type: string): Test =>
  (object) =>
    isBehind(at(conditionOf(object, type), 'observedGeneration'), object);

const UNSEEN = 'its controller has not seen it yet';
const ALWAYS: Test = () => true;
const replicas = amount('spec.replicas', 1);
const desiredPods = amount('status.desiredNumberScheduled');
const partition = amount('spec.updateStrategy.rollingUpdate.partition');
const isOnDelete = is('spec.updateStrategy.type', 'OnDelete');
const isPaused = is('spec.paused', true);
const hasExtraPods: Test = (object) => amount('status.replicas')(object) > replicas(object);

const EVERY_KIND: readonly Rule[] = [
  ['waiting', ({ metadata }) => Boolean(metadata.deletionTimestamp), 'being deleted'],
  ['waiting', (object) => isBehind(at(object, 'status', 'observedGeneration'), object), UNSEEN],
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
const OBSERVED: Rule = ['waiting', is('status.observedGeneration', undefined), UNSEEN];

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
    ['ready', is('spec.suspend', true)],
    ['waiting', ALWAYS, 'not complete'],
  ],
  Pod: [
    ['ready', is('status.phase', 'Succeeded')],
    ['failed', (pod) => is('status.phase', 'Failed')(pod) && withReason('phase Failed', pod.status)],
    ['waiting', is('spec.restartPolicy', 'Never', 'OnFailure'), 'not complete'],
    ['ready', condition('Ready', 'True')],
    ['waiting', ALWAYS, 'not ready'],
  ],
  PersistentVolumeClaim: [
    ['ready', is('status.phase', 'Bound')],
    ['waiting', is('status.phase', 'Lost'), 'its volume is lost'],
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

export function conditionOf(object: KubeObject, type: string): unknown {
  return listAt(object, 'status', 'conditions').find((one) => at(one, 'type') === type);
}

/** Adds the `reason` and `message` of a condition, an event or a container's state. */
export function withReason(subject: string, source: unknown): string {
  const [reason, message] = [textAt(source, 'reason'), textAt(source, 'message')?.trim()];
  return `${subject}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : ''}`;
}

function rulesFor(kind: KindId): readonly Rule[] | undefined {
  if (!isBuiltIn(kind)) return CUSTOM_RESOURCE;
  return Object.hasOwn(BUILT_IN, kind) ? BUILT_IN[kind] : undefined;
}

/** Some operators write the generation as text. One that writes a hash is never behind. */
function isBehind(observed: unknown, { metadata }: KubeObject): boolean {
  const isGiven = typeof observed === 'number' || (typeof observed === 'string' && observed !== '');
  return isGiven && Number(observed) < Number(metadata.generation);
}

import type { ApiClient } from '../../cluster/client/api';
import { Evidence } from '../../cluster/snapshot/evidence';
import { conditionOf, healthOf, withReason } from '../../kubernetes/health';
import { nodeOf, type PodTrouble, troubleOf } from '../../kubernetes/health/pods';
import { CRD, describeObject, type KindId, kindOf } from '../../kubernetes/objects/identity';
import { podSpecPath } from '../../kubernetes/objects/kinds';
import type { KubeObject, StringMap } from '../../kubernetes/objects/object';
import { claimNamesIn } from '../../kubernetes/objects/uses';
import type { KubeEvent } from '../../kubernetes/views/cluster';
import type { Pod } from '../../kubernetes/views/pods';
import { podSpecOf } from '../../kubernetes/views/workloads';
import { secretsIn, valuesOfSecret } from '../../secrets/classifier';
import { redactQuoted } from '../../secrets/text/mask';
import { unique } from '../../support/collections';
import { byText, countOf } from '../../support/text';
import { isStuck } from './stuck-pods';

/** Why an object is not ready. All of it is masked. */
export interface Explanation {
  /** The message of its health. */
  readonly message: string;
  /** A heading and indented lines, or nothing. */
  readonly details: readonly string[];
  /** For a DaemonSet: each node whose pod is not ready, and why. */
  readonly nodes: readonly { readonly name: string; readonly cause: string }[];
}

/** Our own words, and the cluster's, which must be masked. */
type Finding = readonly [label: string, quoted: string];

const MOST_EVENTS = 3;
const LONGEST_LINE = 500;
const CLAIM: KindId = 'PersistentVolumeClaim';

const REMEDIES: Readonly<Record<KindId, string>> = {
  'Job.batch': 'Fix the cause, delete the Job, and run the command again.',
  Pod: 'Fix the cause, delete the Pod, and run the command again.',
  'Deployment.apps':
    'Fix the cause and run the command again. If the fix leaves the Deployment unchanged, first run "kubectl rollout restart" on it.',
  [CRD]: 'Another CRD has one of its names. Change the name in yours, and run the command again.',
};

/** What to do about an object whose health is `failed`. */
export function remedyFor(object: KubeObject): string {
  return (
    REMEDIES[kindOf(object)] ??
    "Its controller has stopped trying. Fix the cause, which the controller's log may show, and run the command again."
  );
}

/** The message of an object's health, masked, on one line. It needs no request. */
export function summarize(object: KubeObject, secrets: readonly string[]): string {
  const health = healthOf(object);
  return health.state === 'ready' ? 'ready' : oneLine(redactQuoted(health.message, secrets));
}

/**
 * Asks the cluster why a live object is not ready. What cannot be read is noted, and never thrown.
 * @param knownSecrets Values to mask, beside those that the object's pod is given.
 */
export async function explain(
  api: ApiClient,
  object: KubeObject,
  knownSecrets: readonly string[],
): Promise<Explanation> {
  const evidence = new Evidence(api, object.metadata.namespace);
  const [pods, events] = await Promise.all([evidence.podsOf(object), eventsOf(object, evidence)]);
  const troubled = pods.flatMap((pod) => {
    const trouble = troubleOf(pod);
    return trouble ? [{ pod, trouble }] : [];
  });
  // Replicas mostly fail alike, so one stands for all: the newest that has a log to show, if any has.
  const shown = troubled.find(({ trouble }) => trouble.log) ?? troubled[0];
  const [podFindings, log, podSecrets] = await Promise.all([
    shown ? findingsOn(shown.pod, shown.trouble, evidence) : [],
    shown?.trouble.log ? evidence.endOfLog(shown.pod, shown.trouble.log) : '',
    evidence.secretsOf(shown ? [shown.pod] : []),
  ]);
  const podSpecs = [shown?.pod.spec, podSpecPath(kindOf(object)) ? podSpecOf(object) : object.spec];
  const secrets = [...knownSecrets, ...podSecrets.flatMap(valuesOfSecret), ...secretsIn(podSpecs, 'fixed')];

  const show = ([label, quoted]: Finding): string => `${label}: ${oneLine(redactQuoted(quoted, secrets))}`;
  const logLines = log.trim() ? redactQuoted(log, secrets).trimEnd().split('\n') : [];
  const lines = [
    ...unique([...replicaFailureOf(object), ...events, ...podFindings].map(show)),
    ...(logLines.length > 0 ? [`End of the log${shown?.trouble.log?.previous ? ' of the last run' : ''}:`] : []),
    ...logLines.map((line) => `  | ${shorten(line)}`),
    ...(troubled.length > 1 ? [`Also not ready: ${countOf(troubled.length - 1, 'other pod')}.`] : []),
    ...pods
      .filter((pod) => isStuck(pod, object))
      .map(
        ({ metadata: { name, namespace = '' } }) =>
          `Kubernetes will not replace the pod of the failed rollout by itself. Run: kubectl delete pod ${name} -n ${namespace}`,
      ),
    ...[...evidence.unread].map(([what, why]) => show([`Could not read ${what}`, why])),
  ];
  return {
    message: summarize(object, secrets),
    details: lines.length > 0 ? [`${describeObject(object)}:`, ...lines.map((line) => `  ${line}`)] : [],
    nodes: (kindOf(object) === 'DaemonSet.apps' ? troubled : [])
      .map(({ pod, trouble }) => ({ name: nodeOf(pod), cause: show([trouble.subject, trouble.state]) }))
      .sort((left, right) => byText(left.name, right.name)),
  };
}

/** A Deployment has no event for pods that were refused. It copies this condition from its ReplicaSet. */
function replicaFailureOf(object: KubeObject): Finding[] {
  const failure = kindOf(object) === 'Deployment.apps' ? conditionOf(object, 'ReplicaFailure') : undefined;
  return failure?.status === 'True' ? [['Condition', withReason('ReplicaFailure=True', failure)]] : [];
}

async function findingsOn(pod: Pod, { subject, state }: PodTrouble, evidence: Evidence): Promise<Finding[]> {
  const claims = pod.status?.phase === 'Pending' ? claimNamesIn(pod.spec) : [];
  const events = await Promise.all([
    warningsOn('Pod', { 'involvedObject.uid': String(pod.metadata.uid) }, evidence),
    ...claims.map((name) =>
      warningsOn(`${CLAIM} ${name}`, { 'involvedObject.kind': CLAIM, 'involvedObject.name': name }, evidence),
    ),
  ]);
  return [[subject, state], ...events.flat()];
}

async function eventsOf(object: KubeObject, evidence: Evidence): Promise<Finding[]> {
  const fields = { 'involvedObject.uid': String(object.metadata.uid) };
  // That a claim has no provisioner, or no volume to bind, is reported as a Normal event.
  if (kindOf(object) === CLAIM) return latest(object.kind, await evidence.events(fields));
  return kindOf(object) === 'Pod' ? [] : warningsOn(object.kind, fields, evidence);
}

async function warningsOn(subject: string, fields: StringMap, evidence: Evidence): Promise<Finding[]> {
  return latest(subject, await evidence.events({ ...fields, type: 'Warning' }));
}

/** The last event of each reason. */
function latest(subject: string, events: readonly KubeEvent[]): Finding[] {
  return events
    .filter((event, index) => !events.slice(index + 1).some((later) => later.reason === event.reason))
    .slice(-MOST_EVENTS)
    .map((event) => [`${subject} event`, withReason(event.type ?? 'Normal', event)]);
}

function oneLine(text: string): string {
  return shorten(text.replace(/\s+/g, ' '));
}

/** Only after masking: half a secret would not be recognised. */
function shorten(line: string): string {
  return line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}...` : line;
}

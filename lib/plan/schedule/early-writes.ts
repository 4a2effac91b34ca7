import { describeKey, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS } from '../../kubernetes/objects/kinds';
import { type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import { failingOpen, webhooksOf } from '../../kubernetes/objects/webhooks';
import { podSpecOf } from '../../kubernetes/views/workloads';
import { DIGEST_ANNOTATION } from '../../model/marks';
import { about, type Problem, warning } from '../../model/problem';
import type { Bypass, EarlyWave } from '../../model/schedule';
import type { LiveObject } from '../../model/snapshot';
import {
  type DeleteStep,
  isDeleteStep,
  isInventoryStep,
  isManagedStep,
  isWritingStep,
  type ManagedStep,
  needsWrite,
  type Step,
  type Write,
  type WritingStep,
} from '../../model/step';
import { listOf } from '../../support/text';
import { mismatches } from '../diff/compare';
import { preconditionOn } from '../write';
import { type Guards, isWebhookStep } from './guards';
import { rankOf, tierOf } from './tiers';

export interface EarlyWrites {
  readonly early: readonly EarlyWave[];
  readonly bypasses: readonly Bypass[];
  readonly problems: readonly Problem[];
}

type Request = WritingStep | DeleteStep;

/** Makes sure that no webhook of ours keeps out the change that repairs or removes it. */
export function earlyWritesOf(steps: readonly Step[], guards: Guards): EarlyWrites {
  const pending = steps.filter((step): step is Request => isDeleteStep(step) || needsWrite(step));
  const webhooks: ObjectKey[] = [];
  const bypasses: Bypass[] = [];
  for (const step of steps.filter(isWebhookStep)) {
    if (!(isDeleteStep(step) || isManagedStep(step)) || !step.live || step.action === 'adopt') continue;
    const { live } = step;
    const blockedNow = pending.filter((other) => guards.blocks(live, other));
    if (blockedNow.length === 0) continue;
    if (isDeleteStep(step)) {
      webhooks.push(step.key);
      continue;
    }
    const blockedAfter = blockedNow.filter((other) => guards.blocks(step.write.body, other));
    const blocksLess = blockedAfter.length < blockedNow.length || isRedirected(live, step.write.body);
    if (step.action === 'update' && blocksLess) webhooks.push(step.key);
    bypasses.push(...bypassFor(step, live, blockedAfter, steps));
  }
  const early = [
    { keys: webhooks, reason: 'webhooks that could refuse the rest are changed or removed first' },
    {
      keys: steps.filter(removesOldLabels).map(({ key }) => key),
      reason: 'only the old inventory records that the platform added these labels',
    },
  ];
  return { early: early.filter(({ keys }) => keys.length > 0), bypasses, problems: bypasses.map(bypassWarning) };
}

function isRedirected(live: KubeObject, desired: KubeObject): boolean {
  const clientOf = (configuration: KubeObject, name: string): KubeObject => ({
    ...desired,
    webhooks: webhooksOf(configuration).flatMap((hook) =>
      hook.name === name ? { name, clientConfig: hook.clientConfig } : [],
    ),
  });
  return webhooksOf(desired).some(({ name }) => mismatches(clientOf(desired, name), clientOf(live, name)).length > 0);
}

/** Whether the plan changes something that the addon's workloads run on, and so could be what repairs its server. */
export function mayRepair(addon: string, steps: readonly Step[]): boolean {
  const own = steps.filter(isManagedStep).filter((step) => step.addon === addon);
  const workloads = own.filter(({ key }) => CONTROLLERS.includes(parseKey(key).kind));
  const podSpecs = JSON.stringify(workloads.map(({ write }) => podSpecOf(write.body)));
  return own.filter(needsWrite).some((step) => {
    const { kind, name } = parseKey(step.key);
    const isNamedByPod = ['ConfigMap', 'Secret', 'ServiceAccount'].includes(kind) && podSpecs.includes(`"${name}"`);
    return (
      workloads.includes(step) || kind === 'Service' || kind.endsWith('.rbac.authorization.k8s.io') || isNamedByPod
    );
  });
}

function bypassFor(
  { key, addon, write }: ManagedStep,
  live: LiveObject,
  guarded: readonly Request[],
  steps: readonly Step[],
): Bypass[] {
  const isOnTheWay = (step: Request): boolean =>
    !isDeleteStep(step) && step.addon === addon && rankOf(tierOf(parseKey(step.key).kind)) <= rankOf('workloads');
  const admits = guarded.filter((step) => isOnTheWay(step) || isInventoryStep(step)).map((step) => step.key);
  if (admits.length === 0 || !mayRepair(addon, steps)) return [];
  const close: Write = { ...write, force: true, precondition: preconditionOn(live, false) };
  const body = withValueAt(failingOpen(write.body), ['metadata', 'annotations', DIGEST_ANNOTATION], 'bypassed');
  return [{ key, webhooks: webhooksOf(write.body).map(({ name }) => name), admits, open: { ...close, body }, close }];
}

function bypassWarning({ key, admits }: Bypass): Problem {
  const problem = warning(
    'webhook-guards-itself',
    `${describeKey(key)} intercepts writes to ${listOf(admits.map(describeKey), 3)}, which its own server may need in order to start. If it does not answer, "brownfield apply" sets its failurePolicy to Ignore for those writes, and then sets it back.`,
    'No action is needed. To avoid this, leave its own namespace out of the webhook with a namespaceSelector.',
  );
  return about({ key }, problem);
}

function removesOldLabels(step: Step): boolean {
  if (!needsWrite(step) || !isWritingStep(step) || !step.labels || step.action === 'adopt') return false;
  const present = step.live?.metadata.labels ?? {};
  const { ours, dropped } = step.labels;
  return dropped.length > 0 || Object.entries(ours).some(([key, value]) => key in present && present[key] !== value);
}

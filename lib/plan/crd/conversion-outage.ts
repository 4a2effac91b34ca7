import { type Cluster, kindDefinedBy } from '../../cluster/snapshot/cluster';
import { CRD, formatKey, keyOf, parseKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { type CustomResourceDefinition, hasConversionWebhook } from '../../kubernetes/views/extensions';
import type { Consumer } from '../../model/consumer';
import type { ConversionOutage } from '../../model/plan';
import { type Problem, warning } from '../../model/problem';
import { FORBIDDEN } from '../../model/snapshot';
import { needsWrite, type Step } from '../../model/step';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { mayRepair } from '../schedule/early-writes';

/** Sets aside what is blocked only because a conversion webhook is down, so that it does not block its own repair. */
export function postponeUnconverted(
  steps: readonly Step[],
  cluster: Cluster,
  consumer: Consumer,
): { steps: readonly Step[]; outage?: ConversionOutage } {
  const waitsFor = (crd: KubeObject, { key, action, problems = [] }: Step): boolean =>
    action === 'blocked' &&
    problems.every(({ code }) => code === 'unknown') &&
    (key === keyOf(crd) || parseKey(key).kind === kindDefinedBy(crd));
  const down = cluster
    .listKnown(CRD)
    .filter(
      (crd) => hasConversionWebhook(crd) && isUnreadable(crd, cluster) && steps.some((one) => waitsFor(crd, one)),
    );
  if (down.length === 0) return { steps };

  const crds = consumer.waits ? down.filter((crd) => repairersOf(crd, steps).length > 0) : [];
  const addons = unique(crds.flatMap((crd) => repairersOf(crd, steps)));
  const postponed = steps.filter((step) => crds.some((crd) => waitsFor(crd, step))).map(({ key }) => key);
  const marked = steps.map((step): Step => {
    if (!down.some((crd) => waitsFor(crd, step))) return step;
    const { key, apiVersion, addon, problems = [] } = step;
    if (!postponed.includes(key)) return { ...step, problems: problems.map((one) => ({ ...one, remedy: RESTORE_IT })) };
    const reason = 'it is planned once its conversion webhook answers again';
    return { key, apiVersion, addon, action: 'skip', reason, standby: undefined, problems: [warningOf(crds, addons)] };
  });
  return { steps: marked, outage: crds.length > 0 ? { crds, addons, postponed } : undefined };
}

const RESTORE_IT =
  'Its conversion webhook may be down. Repair that, and run the command again. If this platform runs its server, "brownfield apply" with the config that declares it puts it back.';

function isUnreadable(crd: KubeObject, { snapshot }: Cluster): boolean {
  const causes = [snapshot.unread[kindDefinedBy(crd)], snapshot.crdVerdicts?.[crd.metadata.name]?.unread];
  return causes.some((cause) => cause !== undefined && cause !== FORBIDDEN);
}

/** The addons of the CRD and of the Service that it calls. A URL does not tell, so then it may be any. */
function repairersOf(crd: KubeObject, steps: readonly Step[]): string[] {
  const { spec }: CustomResourceDefinition = crd;
  const { name, namespace } = spec?.conversion?.webhook?.clientConfig?.service ?? {};
  const service = name === undefined ? undefined : formatKey({ kind: 'Service', namespace, name });
  const related = steps.filter(({ key }) => service === undefined || key === service || key === keyOf(crd));
  return unique([
    ...unique(related.map(({ addon }) => addon)).filter((addon) => mayRepair(addon, steps)),
    ...related.filter((step) => step.key === keyOf(crd) && needsWrite(step)).map(({ addon }) => addon),
  ]);
}

function warningOf(crds: readonly KubeObject[], addons: readonly string[]): Problem {
  return warning(
    'conversion-down',
    `${listOf(crds.map(kindDefinedBy))} objects cannot be read while their conversion webhook is down. "brownfield apply" first applies ${listOf(addons)} and waits for the webhook. Then it shows a second plan, for the rest.`,
    'No action is needed.',
  );
}

import type { Owner } from '../cluster/owners/owners';
import { ownershipIn } from '../cluster/owners/ownership';
import type { Lister } from '../cluster/snapshot/source';
import { describeKey } from '../kubernetes/objects/identity';
import { at, type KubeObject } from '../kubernetes/objects/object';
import { ARGO_TRACKING_ID, fieldManagers, FLUX_NAME, FLUX_NAMESPACE, PLATFORM_LABEL } from '../model/marks';
import { error, type Problem } from '../model/problem';
import type { LiveObject } from '../model/snapshot';
import { isChange, isInventoryStep, type Step } from '../model/step';
import type { Planned } from '../render/flow';
import { groupBy } from '../support/collections';
import { listOf } from '../support/text';
import type { Run } from './run';

const MOST_NAMED = 5;

interface Delivered {
  readonly step: Step;
  readonly live: LiveObject;
  readonly owner: Owner;
}

/**
 * The plan, blocked if it changes what Flux or Argo CD applies from the platform's output. That would undo the change.
 * `plan` does not ask this, since it is also how such a platform is reviewed.
 */
export async function unlessDelivered<Result extends Planned>(planned: Result, run: Run): Promise<Result> {
  const { plan, desired, observed, cluster, source } = planned;
  if (run.evenIfDelivered) return planned;
  const ownership = ownershipIn(cluster, desired, observed.installation);
  const { name } = plan.platform;
  const appliesOurOutput = (live: LiveObject): boolean =>
    live.metadata.writers?.some(({ marked, manager }) => marked && manager !== fieldManagers(name).objects) === true;

  const delivered = plan.steps.filter(isChange).flatMap((step): Delivered[] => {
    const live = 'live' in step ? step.live : undefined;
    if (live?.metadata.labels?.[PLATFORM_LABEL] !== name) return [];
    const owner = ownership.deliveringToolOf(live);
    if (owner?.tool !== 'flux' && owner?.tool !== 'argocd') return [];
    // What we adopted, or took over from Flux's Helm, may still have the marks of its former owner.
    const isMarkedSince = ownership.originOf(live) === 'created' && !owner.name.includes('HelmRelease');
    return isMarkedSince || appliesOurOutput(live) ? [{ step, live, owner }] : [];
  });
  const groups = [...groupBy(delivered, ({ owner }) => owner.name).values()];
  const stopped = await Promise.all(groups.map(([first]) => hasStopped(first as Delivered, source.list)));
  const active = groups.filter((_, index) => !stopped[index]).flat();
  return active.length === 0
    ? planned
    : { ...planned, plan: { ...plan, problems: [...plan.problems, problemOf(active)] } };
}

/** Its marks outlive it. Where it cannot be seen, as when Argo CD runs in another cluster, it counts as running. */
async function hasStopped({ live, owner }: Delivered, list: Lister | undefined): Promise<boolean> {
  const { labels = {}, annotations = {} } = live.metadata;
  const read = async (kind: string): Promise<readonly KubeObject[] | undefined> => {
    const listing = await list?.({ kind });
    return listing && 'resources' in listing ? listing.resources : undefined;
  };
  const isServed = async (crd: string): Promise<boolean> => {
    const listing = await list?.({
      kind: 'CustomResourceDefinition.apiextensions.k8s.io',
      name: crd,
      isMetadataOnly: true,
    });
    return listing !== undefined && 'resources' in listing && listing.resources.length > 0;
  };
  if (owner.tool === 'flux') {
    if (!(FLUX_NAME in labels) || !(await isServed('kustomizations.kustomize.toolkit.fluxcd.io'))) return false;
    const isIt = ({ metadata }: KubeObject): boolean =>
      metadata.name === labels[FLUX_NAME] && metadata.namespace === labels[FLUX_NAMESPACE];
    const all = await read('Kustomization.kustomize.toolkit.fluxcd.io');
    return all?.filter(isIt).every((one) => at(one, 'spec', 'suspend') === true) ?? false;
  }
  // An Application outside Argo CD's own namespace is NAMESPACE_NAME.
  const application = annotations[ARGO_TRACKING_ID]?.split(':')[0]?.split('_').at(-1);
  if (!(await isServed('applications.argoproj.io'))) return false;
  const all = await read('Application.argoproj.io');
  return all?.every(({ metadata }) => application !== undefined && metadata.name !== application) ?? false;
}

function problemOf(delivered: readonly Delivered[]): Problem {
  const objects = delivered.filter(({ step }) => !isInventoryStep(step));
  const named = objects.length > 0 ? objects : delivered;
  const owners = [...groupBy(named, ({ owner }) => owner.name).keys()];
  const keys = named.map(({ step }) => describeKey(step.key));
  return error(
    'delivered-by-gitops',
    `This run would be undone: ${listOf(owners, MOST_NAMED)} now ${owners.length > 1 ? 'deliver' : 'delivers'} ${listOf(keys, MOST_NAMED)}.`,
    'Run "brownfield synth", and commit its output. To write directly, first suspend the Kustomization or delete the ApplicationSet. If it is stopped in a way that this cluster does not show, pass --even-if-delivered.',
  );
}

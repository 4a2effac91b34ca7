import { fieldSetsIn } from '../../cluster/owners/managed-fields';
import type { Lister } from '../../cluster/snapshot/source';
import type { KindId } from '../../kubernetes/objects/identity';
import { HELM_CHART } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { ObjectView, Status } from '../../kubernetes/views/common';
import type { HelmRelease, LiveObject } from '../../model/snapshot';
import { EJECTED_FROM, type HelmRecord, resourcesIn } from '../records/read';

/** Why a release cannot be taken over yet. */
export interface Obstacle {
  readonly reason: string;
  readonly steps: string;
}

/** Flux's HelmRelease. */
interface FluxRelease extends ObjectView {
  readonly spec?: {
    readonly releaseName?: string;
    readonly targetNamespace?: string;
    readonly storageNamespace?: string;
  };
  readonly status?: Status & { readonly history?: readonly { readonly name?: string }[] };
}

interface K3sHelmChart extends ObjectView {
  readonly spec?: { readonly targetNamespace?: string };
}

/** The user sets it on a release's newest record, to say that Terraform, Pulumi or Fleet no longer manages the release. */
const UNMANAGED_LABEL = 'brownfield/unmanaged';
const K3S_UNMANAGED = 'helmcharts.helm.cattle.io/unmanaged';
const FLUX_RELEASE: KindId = 'HelmRelease.helm.toolkit.fluxcd.io';

/** Tools that drive Helm's library, by their field managers, each with the way to make it let go. */
const DRIVERS: readonly (readonly [RegExp, string, string])[] = [
  [
    /^terraform-provider-helm/,
    'Terraform',
    'Replace its helm_release with a "removed" block that has destroy = false, and apply.',
  ],
  [/^pulumi/, 'Pulumi', 'Run "pulumi state delete" for its Release, and remove that from the program.'],
  [/^fleet-?agent/, 'Rancher Fleet', 'Set keepResources: true on its bundle, and remove the bundle.'],
];

/**
 * @param record The release's newest.
 * @param objects Those of its live objects that are at hand.
 * @throws Unknown
 */
export async function obstacleTo(
  record: HelmRecord,
  objects: readonly LiveObject[],
  list: Lister,
): Promise<Obstacle | undefined> {
  const { name = '', status = 'unknown' } = record.object.metadata.labels ?? {};
  const release = { name, namespace: record.object.metadata.namespace ?? '' };
  if (status === 'deployed')
    return (
      (await fluxObstacle(release, list)) ?? (await k3sObstacle(release, list)) ?? otherToolObstacle(record, objects)
    );

  const where = `${name} -n ${release.namespace}`;
  const steps = status.startsWith('pending')
    ? `Wait for Helm to finish. If it was killed, run "helm rollback ${where}", or for a first install "helm rollback ${name} 1 -n ${release.namespace}".`
    : `Repair it with "helm upgrade" or "helm rollback ${where}", until "helm status ${where}" says deployed.`;
  return { reason: `its last revision is ${status}, so its objects may not be what its record says`, steps };
}

/**
 * The platform that gave a release back to Helm, and the command that lets it take the release over once more.
 * @param platform Only this one counts.
 */
export function ejectionIn(
  records: readonly HelmRecord[],
  platform?: string,
): { readonly platform: string; readonly undo: string } | undefined {
  for (const { object, takenOverBy } of records.toReversed()) {
    const { namespace = '', labels: { name = '', [EJECTED_FROM]: from } = {} } = object.metadata;
    if (takenOverBy !== undefined || from === undefined || from !== (platform ?? from)) continue;
    const undo = `kubectl label ${object.kind.toLowerCase()} -n ${namespace} -l owner=helm,name=${name} ${EJECTED_FROM}-`;
    return { platform: from, undo };
  }
  return undefined;
}

async function fluxObstacle({ name, namespace }: HelmRelease, list: Lister): Promise<Obstacle | undefined> {
  const managesRelease = ({ metadata, spec, status }: FluxRelease): boolean => {
    const defaultName = spec?.targetNamespace ? `${spec.targetNamespace}-${metadata.name}` : metadata.name;
    // Flux shortens a long name, and then says so in the status.
    const names = [spec?.releaseName ?? defaultName, status?.history?.[0]?.name];
    return names.includes(name) && (spec?.storageNamespace ?? metadata.namespace) === namespace;
  };
  const found = (await listWherePermitted(FLUX_RELEASE, namespace, list)).find(managesRelease)?.metadata;
  return (
    found && {
      reason: `Flux would install it again, for the HelmRelease ${found.namespace ?? ''}/${found.name}`,
      steps: `Run "flux suspend helmrelease ${found.name} -n ${found.namespace ?? ''}", and then delete the HelmRelease, in Git too. Deleting it unsuspended uninstalls the release.`,
    }
  );
}

async function k3sObstacle({ name, namespace }: HelmRelease, list: Lister): Promise<Obstacle | undefined> {
  const managesRelease = (one: K3sHelmChart): boolean =>
    one.metadata.name === name &&
    (one.spec?.targetNamespace ?? one.metadata.namespace) === namespace &&
    one.metadata.annotations?.[K3S_UNMANAGED] === undefined;
  const found = (await listWherePermitted(HELM_CHART, namespace, list)).find(managesRelease)?.metadata;
  return (
    found && {
      reason: `k3s's Helm controller would install it again, for the HelmChart ${found.namespace ?? ''}/${name}`,
      steps: `Run "kubectl annotate helmchart ${name} -n ${found.namespace ?? ''} ${K3S_UNMANAGED}=true". If k3s ships that chart, also put a ${name}.yaml.skip file beside its manifest on every server.`,
    }
  );
}

function otherToolObstacle({ object }: HelmRecord, objects: readonly LiveObject[]): Obstacle | undefined {
  if (object.metadata.labels?.[UNMANAGED_LABEL] !== undefined) return undefined;
  const managers = [...fieldSetsIn(object), ...objects.flatMap(({ metadata }) => metadata.writers ?? [])].map(
    ({ manager }) => manager,
  );
  const [, tool, steps] = DRIVERS.find(([pattern]) => managers.some((manager) => pattern.test(manager))) ?? [];
  const label = `kubectl label ${object.kind.toLowerCase()} ${object.metadata.name} -n ${object.metadata.namespace ?? ''} ${UNMANAGED_LABEL}=true`;
  if (tool === undefined) return undefined;
  return {
    reason: `${tool} would install it again`,
    steps: `${steps ?? ''} Then record that you have done so with: ${label}`,
  };
}

/** In all namespaces or, if that cannot be read, in the release's. */
async function listWherePermitted(kind: KindId, namespace: string, list: Lister): Promise<readonly KubeObject[]> {
  const everywhere = await list({ kind });
  return resourcesIn(
    'resources' in everywhere ? everywhere : await list({ kind, namespace }),
    `${kind} objects in ${namespace}`,
  );
}

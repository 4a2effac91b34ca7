import { ownershipIn } from '../../cluster/owners/ownership';
import { clusterOf } from '../../cluster/snapshot/cluster';
import type { ClusterSource, WantedSecrets } from '../../cluster/snapshot/source';
import { chartRolesOf } from '../../helm/hooks/roles';
import { keyOf, kindOf } from '../../kubernetes/objects/identity';
import type { Consumer } from '../../model/consumer';
import type { Declaration } from '../../model/declaration';
import { declarationsOf, type Desired, wantedIn } from '../../model/desired';
import type { Installation, Observed } from '../../model/observed';
import { registerSecretsOf } from '../../secrets/classifier';
import { unique } from '../../support/collections';
import { withCrdVerdicts } from './crd-verdicts';
import { readInstallation } from './installation';
import { needsOfAdmission, needsOfDeclaration, needsOfInventory } from './needs';

/**
 * Reads all that planning needs of the cluster. What depends on a deletion is read once one is planned.
 * @param known If it has been read from this very source.
 */
export async function observe(
  desired: Desired,
  source: ClusterSource,
  consumer: Consumer,
  known?: Installation,
): Promise<Observed> {
  const installation = known ?? (await readInstallation(desired.platform, source, desired.reads)).installation;
  const wanted = wantedIn(desired);
  const needs = [
    ...wanted.flatMap(needsOfDeclaration),
    ...needsOfInventory(installation.inventory),
    ...needsOfAdmission(desired, installation.inventory, consumer),
  ];
  const wantedKeys = new Set(wanted.map(({ object }) => keyOf(object)));
  const [covered, secrets = []] = await Promise.all([
    source.cover(needs, wantedKeys),
    source.readSecrets?.(secretsAmong(wanted, desired)),
  ]);
  const values = Object.fromEntries(secrets);
  const declared = declarationsOf(desired).map(({ object }) => object);
  registerSecretsOf([...declared, ...covered.objects, ...Object.values(values)]);

  const cluster = clusterOf(covered);
  const ownership = ownershipIn(cluster, desired, installation);
  const { snapshot } = await withCrdVerdicts(cluster, source, wanted, ownership);
  return { snapshot, installation, secrets: values, chartRoles: chartRolesOf(ownership, cluster, wantedKeys) };
}

function secretsAmong(wanted: readonly Declaration[], { platform, inheritances }: Desired): WantedSecrets {
  const secrets = wanted.filter(({ object }) => kindOf(object) === 'Secret');
  const isTaken = ({ onExisting, object }: Declaration): boolean =>
    onExisting === 'adopt' || inheritances.some(({ manifests }) => keyOf(object) in manifests);
  return {
    platform: platform.name,
    namespaces: unique(secrets.map(({ object }) => object.metadata.namespace ?? '')),
    toAdopt: secrets.filter(isTaken).map(({ object }) => keyOf(object)),
  };
}

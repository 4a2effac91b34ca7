import { formatKey, joinApiVersion, keyOf, NAMESPACE, splitApiVersion } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import { error, type Problem } from '../../model/problem';
import { listOf } from '../../support/text';
import { apiCapability } from '../capabilities/api-capability';
import { whyRejected } from '../crd/needs';
import type { Check, Checked } from './check';

/** The cluster must serve the object's API, and a CRD must take it whole. */
export const servedApi: Check = (checked) => {
  const { object, kind, plannedCluster } = checked;
  const fromCrd = isBuiltIn(kind) ? undefined : crdProblems(checked);
  if (fromCrd) return fromCrd;

  const { group, version } = splitApiVersion(object.apiVersion);
  const served = plannedCluster.cluster.served(kind);
  if (served?.versions.includes(version) ?? (plannedCluster.cluster.snapshot.assumed && isBuiltIn(kind))) return [];
  if (!served && plannedCluster.isLateKind(kind)) return [];
  const remedy = served
    ? `Use ${listOf(served.versions.map((other) => joinApiVersion(group, other)))}.`
    : `Check the spelling of apiVersion and kind, or declare the addon or CRD that defines it. If an operator defines it at run time, give that addon "provides: ['${apiCapability(kind)}']".`;
  return [error('api-not-served', `the cluster does not serve ${object.kind} in ${object.apiVersion}`, remedy)];
};

function crdProblems({ object, kind, place, plannedCluster }: Checked): Problem[] | undefined {
  const crd = plannedCluster.crdOf(kind);
  if (!crd) return undefined;
  if (crd.metadata.deletionTimestamp) {
    return [
      error('being-deleted', `its CRD ${crd.metadata.name} is being deleted`, 'Wait until it is gone, and plan again.'),
    ];
  }
  const fault = whyRejected(object, crd);
  if (!fault) return [];
  const live = plannedCluster.isManaged(keyOf(crd)) ? undefined : plannedCluster.cluster.knownCrdOf(kind);
  const owner = live && plannedCluster.ownership.ownerOf(live);
  const whose = owner ? `, which ${owner.name} manages` : '';
  const remedy = `Correct it at ${place}, or have the CRD upgraded.`;
  return [error('schema-mismatch', `${fault} (CRD ${crd.metadata.name}${whose})`, remedy)];
}

export const namespaceExists: Check = ({ object, plannedCluster }) => {
  const name = object.metadata.namespace;
  if (name === undefined) return [];
  const namespace = plannedCluster.get(formatKey({ kind: NAMESPACE, name }));
  if (!namespace) {
    return [
      error(
        'missing-namespace',
        `the namespace ${name} does not exist`,
        plannedCluster.isRollback
          ? `Run "kubectl create namespace ${name}", and then this command again.`
          : 'Declare it, for example with the "namespaces" addon.',
      ),
    ];
  }
  if (!namespace.metadata.deletionTimestamp) return [];
  return [
    error(
      'being-deleted',
      `the namespace ${name} is being deleted`,
      'Wait until it is gone, declare it, and plan again.',
    ),
  ];
};

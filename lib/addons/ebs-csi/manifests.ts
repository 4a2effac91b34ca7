import { type KubeObject, listAt, withValueAt } from '../../addon';
import type { Credentials } from './aws';
import { CONTROLLER, CONTROLLER_ACCOUNT, NAMESPACE } from './names';
import type { Context } from './options';
import { PINS } from './pins';

export async function declareManifests(context: Context, credentials: Credentials): Promise<void> {
  const files = await Promise.all(PINS.map((pin) => context.fetchManifests(pin)));
  context.add(
    files.flat().map((placed) => ({ ...placed, object: adapt(placed.object, credentials) })),
    { namespace: NAMESPACE },
  );
}

function adapt(object: KubeObject, { irsaRole, stamp }: Credentials): KubeObject {
  const { kind, metadata } = object;
  if (kind.endsWith('RoleBinding')) {
    // The files leave namespaces to kustomize.
    const subjects = listAt(object, 'subjects').map((subject) => ({ ...(subject as object), namespace: NAMESPACE }));
    return { ...object, subjects };
  }
  if (kind === 'CSIDriver') {
    // Behind a feature gate that we cannot see. Without it the server drops the field, and no plan would be empty.
    const fields = Object.entries(object.spec as object);
    return {
      ...object,
      spec: Object.fromEntries(fields.filter(([key]) => key !== 'nodeAllocatableUpdatePeriodSeconds')),
    };
  }
  if (kind === 'ServiceAccount' && metadata.name === CONTROLLER_ACCOUNT && irsaRole) {
    return withValueAt(object, ['metadata', 'annotations', 'eks.amazonaws.com/role-arn'], irsaRole);
  }
  if (kind === 'Deployment' && metadata.name === CONTROLLER && stamp) {
    // EKS gives a pod its credentials only as it is created. This makes the pods wait for them, and roll on a change.
    return withValueAt(object, ['spec', 'template', 'metadata', 'annotations', 'brownfield/credentials'], stamp);
  }
  return object;
}

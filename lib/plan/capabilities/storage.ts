import type { Distribution } from '../../cluster/distribution';
import { CSI_DRIVER, isDefaultClass, STORAGE_CLASS } from '../../kubernetes/kinds';
import { type KubeObject, textAt } from '../../kubernetes/object';
import { byText } from '../../text';
import type { Scene } from '../world';
import { type Provision, workloadsRunning } from './provision';

/** Kubernetes forwards these in-tree provisioners to CSI drivers, and without the driver they do nothing. */
const MIGRATED: ReadonlyMap<string, string> = new Map([
  ['kubernetes.io/aws-ebs', 'ebs.csi.aws.com'],
  ['kubernetes.io/gce-pd', 'pd.csi.storage.gke.io'],
  ['kubernetes.io/azure-disk', 'disk.csi.azure.com'],
  ['kubernetes.io/azure-file', 'file.csi.azure.com'],
  ['kubernetes.io/cinder', 'cinder.csi.openstack.org'],
  ['kubernetes.io/vsphere-volume', 'csi.vsphere.vmware.com'],
]);

/** For these a running image is the proof, since their CSIDriver object outlives an uninstall. */
const DRIVER_IMAGES: ReadonlyMap<string, RegExp> = new Map([
  ['ebs.csi.aws.com', /aws-ebs-csi-driver/],
  ['driver.longhorn.io', /longhorn-manager$/],
  ['rancher.io/local-path', /local-path-provisioner$/],
]);

const AUTO_MODE_DRIVER = 'ebs.csi.eks.amazonaws.com';
const SHIP_A_DEFAULT_CLASS: readonly (Distribution | undefined)[] = [
  'k3s',
  'gke',
  'aks',
  'iks',
  'kind',
  'minikube',
  'gardener',
];

/** What provisions a class's volumes; undefined if nothing does. */
export function provisionerOf(scene: Scene, storageClass: KubeObject): Provision | undefined {
  const named = textAt(storageClass, 'provisioner') ?? '';
  const driver = MIGRATED.get(named) ?? named;
  const className = storageClass.metadata.name;
  const provision = {
    provider: `StorageClass ${className} (${driver})`,
    evidence: storageClass,
    facts: { className, provisioner: driver },
  };
  const image = DRIVER_IMAGES.get(driver);
  const isRegistered = scene.list(CSI_DRIVER).some(({ metadata }) => metadata.name === driver);

  if (image && workloadsRunning(scene, image).length > 0) return provision;
  if (image) return scene.isPromised(CSI_DRIVER, driver) ? provision : undefined;
  if (isRegistered) return provision;
  if (driver === AUTO_MODE_DRIVER) {
    return scene.list('Node').some(({ metadata }) => metadata.labels?.['eks.amazonaws.com/compute-type'] === 'auto')
      ? provision
      : undefined;
  }
  if (MIGRATED.has(named)) return undefined;
  const isStatic = driver === 'kubernetes.io/no-provisioner';
  return {
    ...provision,
    doubt: isStatic ? 'it binds only volumes that were made beforehand' : `nothing shows that its provisioner runs`,
  };
}

/** Of several default classes, Kubernetes takes the newest; a snapshot has no dates, so this takes the first by name. */
function defaultClassOf(scene: Scene): KubeObject | undefined {
  return scene
    .list(STORAGE_CLASS)
    .filter(isDefaultClass)
    .sort((left, right) => byText(left.metadata.name, right.metadata.name))[0];
}

export function findDefaultStorage(scene: Scene): Provision | undefined {
  const storageClass = defaultClassOf(scene);
  if (storageClass) return provisionerOf(scene, storageClass);
  if (!scene.isUnborn || !SHIP_A_DEFAULT_CLASS.includes(scene.distribution)) return undefined;
  return {
    provider: `The default class of ${scene.distribution ?? ''}`,
    facts: {},
    doubt: 'the cluster has not been inspected',
  };
}

/** Why a claim that names no class would stay pending. */
export function whyNoDefaultStorage(scene: Scene): string {
  const lifeless = scene.list(STORAGE_CLASS).filter((storageClass) => !provisionerOf(scene, storageClass));
  const faults = lifeless.map(({ metadata, provisioner }) => `${metadata.name} (${String(provisioner)}) has no driver`);
  return [...(defaultClassOf(scene) ? [] : ['there is no default StorageClass']), ...faults].join(', and ');
}

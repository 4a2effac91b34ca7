import type { KubeObject } from '../../addon';

export const NAMESPACE = 'kube-system';
export const CONTROLLER = 'ebs-csi-controller';
export const CONTROLLER_ACCOUNT = 'ebs-csi-controller-sa';

export const STANDARD_DRIVER = 'ebs.csi.aws.com';
export const AUTO_MODE_DRIVER = 'ebs.csi.eks.amazonaws.com';
export type Provisioner = typeof STANDARD_DRIVER | typeof AUTO_MODE_DRIVER;

export const CSI_DRIVER = 'CSIDriver.storage.k8s.io';
export const STORAGE_CLASS = 'StorageClass.storage.k8s.io';

/** Enough of a CSIDriver to say that EKS will register it. */
export function registration(name: Provisioner): KubeObject {
  return { apiVersion: 'storage.k8s.io/v1', kind: 'CSIDriver', metadata: { name } };
}

import type { Pin } from '../../addon';

const RELEASE = 'v1.64.0';
const BASE = `https://raw.githubusercontent.com/kubernetes-sigs/aws-ebs-csi-driver/${RELEASE}/deploy/kubernetes/base`;

/** The files that the release's kustomization lists. It has no single manifest. */
const HASHES: Readonly<Record<string, string>> = {
  'clusterrole-attacher': 'cc797a6977f410150650751421bef2d3ee14da31b18b69d7333f8ab24a543a7b',
  'clusterrole-csi-node': '85d21ca300c274783fe56dddb79bca80a85e9418318cfd4eedd97e97a078ec1d',
  'clusterrole-provisioner': '5dbf3b7db5e96f175292c1ae17b46acf2d213060ca6ebe6d6acd54cc998db8d2',
  'clusterrole-resizer': '935fc2d6ebb30ee7f7d98d62571cd99149ceed0460d24a510a7307765b48adc6',
  'clusterrole-snapshotter': '6dd5427072a7f45d302acc24c567b48542d8685dc5a374b94de3362feeaf0433',
  'clusterrolebinding-attacher': '99046c555443bc910376d7bd0aeb0334ec07932fc3fffe2b1c2029fead344d19',
  'clusterrolebinding-csi-node': '1fe7f0b32896c1b57d87db7f08b438db6e4c932e0068d047bb6c7743f4269346',
  'clusterrolebinding-provisioner': '65f664cf6417f40c45398bac91a6bdd02b56472dd43f8aa06c128c3e47127ea0',
  'clusterrolebinding-resizer': 'db66c955a3b01a2577fae28449ba9d855e0bf9d044020275e1b6b5f93652c494',
  'clusterrolebinding-snapshotter': '5b5a7a50004d8fb6a4d62d4157e6ce96706f3e573a76ad16cb25cdbc35a047a2',
  controller: 'b72f46c22f1a45c5aa1c2c6a7a888d96be83267bd768da6b7b74102812f6b9d6',
  csidriver: 'cda3a71ee5a2c6f5eccc1786aac99b9c0b406545b257d7959d1c85945f3dcd38',
  node: '3ab3cc815384202eb5bf8331d8f1dc8bf7f20b94ff3e32aef59f6e08a0ea78d7',
  'poddisruptionbudget-controller': '9dc4fbc0d6214954b90ee2e4a82082441ab1c5e6d3de8afb499f21c40fa04944',
  'role-leases': '671eda0f174b82d53cfe1464f06a06323d559c61cceb4d18e705beabb6a00a0d',
  'rolebinding-leases': 'a1c17a9fc63e46fdc54d5b4c18d0f0eade95e8f7e213322ba9164ef4c0c37f3b',
  'serviceaccount-csi-controller': '220692a597e986673ac099f659e7e52b1a98a4642e18322ec2f58a0fd9cbd6c4',
  'serviceaccount-csi-node': 'c7df4a9e08ac7218576ee38fa913ea8b5cbd8b3309aab55232385d42f530a9a0',
};

export const PINS: readonly Pin[] = Object.entries(HASHES).map(([file, sha256]) => ({
  url: `${BASE}/${file}.yaml`,
  sha256,
}));

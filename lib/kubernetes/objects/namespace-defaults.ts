import { type ObjectKey, parseKey } from './identity';

/** Whether Kubernetes itself makes this object in every namespace, and makes it again if it is deleted. */
export function isNamespaceDefault(key: ObjectKey): boolean {
  const { kind, name } = parseKey(key);
  return (kind === 'ServiceAccount' && name === 'default') || (kind === 'ConfigMap' && name === 'kube-root-ca.crt');
}

import { loadAll } from 'js-yaml';
import { isBuiltIn, isBuiltInNamespaced } from '../../../lib/kubernetes/objects/kinds';
import { kindOf } from '../../../lib/kubernetes/objects/identity';
import { parseImage } from '../../../lib/kubernetes/objects/image';
import { type CorpusEntry, textOf, type Version } from './corpus-files';

const WORKLOADS = ['Deployment', 'DaemonSet', 'StatefulSet'];
const RENAMED = /^(Deployment|DaemonSet|StatefulSet|(Cluster)?Role(Binding)?|\w+WebhookConfiguration)$/;

/** These have no workload, or no cluster-wide role. */
export const WITHOUT_ROLE = ['external-secrets-crds', 'grafana'];
/** Both run the Prometheus operator, so each is an equivalent of the other. */
export const TWINS = ['kube-prometheus', 'kube-prometheus-stack'];

export const isWorkload = ({ kind }: any) => WORKLOADS.includes(kind);

/** An entry's objects of Kubernetes' own kinds, each with its namespace, and without hooks. */
export function objectsOf({ name, namespace }: CorpusEntry, version: Version): any[] {
  return (loadAll(textOf(name, version), null, { json: true }) as any[])
    .flatMap((one) => one?.items ?? one ?? [])
    .filter((one) => isBuiltIn(kindOf(one)) && !one.metadata.annotations?.['helm.sh/hook'])
    .map((one) => (isBuiltInNamespaced(kindOf(one)) ? { ...one, metadata: { namespace, ...one.metadata } } : one));
}

/** The old version as someone else installed it: under other names, in the namespace their-NAME, and from a mirror. */
export function theirsOf(entry: CorpusEntry): any[] {
  const objects = objectsOf(entry, 'old').filter(
    ({ kind, metadata }) =>
      kind !== 'Namespace' && (isWorkload({ kind }) || [undefined, entry.namespace].includes(metadata.namespace)),
  );
  const moved = (key: string, value: any) => {
    if (typeof value !== 'string') return value;
    if (key === 'namespace') return `their-${entry.name}`;
    // Nothing answers them, and other entries must install beside them.
    if (key === 'failurePolicy') return 'Ignore';
    return key === 'image'
      ? `mirror.example.com/cache/${parseImage(value.replace('ko://', '')).repository}:1.0`
      : value;
  };
  return objects.map((object) => {
    const copy = JSON.parse(JSON.stringify(object), moved);
    if (RENAMED.test(copy.kind)) copy.metadata.name = `their-${entry.name.length}-${copy.metadata.name}`;
    if (copy.roleRef) copy.roleRef.name = `their-${entry.name.length}-${copy.roleRef.name}`;
    return copy;
  });
}

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import type { Run } from '../../apply/run';
import { at } from '../../kubernetes/objects/object';

type Environment = Record<string, string | undefined>;

// What hashicorp/kubernetes reads from the environment, after "KUBE_". Some of it overrides the provider block.
const CHOOSES_CLUSTER = ['HOST', 'CONFIG_PATH', 'CONFIG_PATHS', 'CTX', 'CTX_CLUSTER'];
const CONNECTS = [
  ...['CTX_AUTH_INFO', 'USER', 'USERNAME', 'PASSWORD', 'TOKEN', 'CLIENT_CERT_DATA', 'CLIENT_KEY_DATA'],
  ...['CLUSTER_CA_CERT_DATA', 'INSECURE', 'TLS_SERVER_NAME', 'PROXY_URL'],
];

/** Changes to the environment that keep Terraform on the run's cluster, or on the one that the config names. */
export function providerEnvironment({ connection: { kubeconfig }, terraform, api }: Run): Environment {
  const isConfigured = (key: string): boolean => Boolean(at(terraform, 'providers', 'kubernetes', key));
  const { context } = api.target;
  if (isConfigured('config_path') || isConfigured('config_paths')) {
    const isOurContext = process.env.KUBE_CTX === context && !isConfigured('config_context');
    return { ...unset(CHOOSES_CLUSTER), KUBE_CTX: isOurContext ? context : undefined };
  }
  // The credentials for a configured host may well come from the environment.
  if (isConfigured('host')) return unset(['HOST']);
  // With nothing to go by, the provider uses the pod's service account, as kubectl has.
  if (api.target.isInCluster) return unset([...CHOOSES_CLUSTER, ...CONNECTS]);
  // For kubectl, an empty KUBECONFIG is as good as none.
  const paths = ([kubeconfig, process.env.KUBECONFIG].find(Boolean) ?? join(homedir(), '.kube', 'config'))
    .split(delimiter)
    .filter((path) => existsSync(path))
    .map((path) => resolve(path));
  return { ...unset([...CHOOSES_CLUSTER, ...CONNECTS]), KUBE_CONFIG_PATHS: paths.join(delimiter), KUBE_CTX: context };
}

function unset(names: readonly string[]): Environment {
  return Object.fromEntries(names.map((name) => [`KUBE_${name}`, undefined]));
}

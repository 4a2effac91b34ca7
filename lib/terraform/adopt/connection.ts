import { homedir } from 'node:os';
import { delimiter, resolve } from 'node:path';
import type { KubeconfigOptions } from '../../cluster/client/kubeconfig';
import type { LiveOptions } from '../../cluster/snapshot/inspect';
import { type ClusterSource, snapshotSource } from '../../cluster/snapshot/source';
import { type Fields, listAt } from '../../kubernetes/objects/object';
import { asText } from '../../kubernetes/views/tolerant';
import { warning } from '../../model/problem';
import { emptyCluster, type Snapshot } from '../../model/snapshot';
import { groupBy } from '../../support/collections';
import { type Adoption, decideInstances } from './decide';
import type { Decided } from './decided';
import type { Instance, Provider } from './model';
import { bareObjectOf } from './objects';
import { firstBlock, providerNameOf } from './writers';

interface Run extends LiveOptions, Adoption {
  readonly cluster?: Snapshot;
  /** Where Terraform runs. */
  readonly directory: string;
}

/** Decides about each instance, on the cluster that its provider names. The cluster check proves that it is that one. */
export async function decideOnClusters(instances: readonly Instance[], run: Run): Promise<Decided[]> {
  // Loaded late, so that importing the library does not load the HTTP client.
  const { inspecting } = await import('../../cluster/snapshot/inspect.js');
  const decisions: Decided[] = [];
  const providers = groupBy(instances, (instance) => instance.provider);
  const main = [...providers.keys()].find(({ reference }) => reference === 'kubernetes');
  for (const [provider, own] of providers) {
    const decide = (source: ClusterSource): Promise<Decided[]> => decideInstances(own, source, run);
    const isChecked = own.some(({ block }) => providerNameOf(block.type) === 'kubernetes');
    const snapshot =
      run.cluster ?? (isChecked || own.some((one) => needsCluster(one, run)) ? undefined : emptyCluster());
    if (snapshot) {
      decisions.push(...(await decide(snapshotSource(snapshot))));
      continue;
    }
    const settings = { ...provider.settings, ...firstBlock(provider.settings.kubernetes) };
    const isOpaque = !isChecked && hidesItsCluster(settings);
    const options = { ...run, ...kubeconfigOf(isOpaque && main ? main.settings : settings, run) };
    const decided = await inspecting(options, decide);
    const isGuess = isOpaque && !main && (run.kubeconfig ?? run.context) === undefined;
    decisions.push(...(isGuess ? decided.map((one) => withGuessNoted(one, provider)) : decided));
  }
  return decisions;
}

function needsCluster(instance: Instance, { guarded }: Run): boolean {
  if (!instance.isInState) return bareObjectOf(instance) !== undefined;
  return [...guarded].some((key) => key.includes(` ${instance.address} `));
}

/** Whether it has a host, or settings that only Terraform can evaluate. */
function hidesItsCluster(settings: Fields): boolean {
  const isUnknown = (name: string): boolean => name in settings && settings[name] === undefined;
  const isBlockUnknown = 'kubernetes' in settings && typeof settings.kubernetes !== 'object';
  return 'host' in settings || isBlockUnknown || ['config_path', 'config_paths', 'config_context'].some(isUnknown);
}

function withGuessNoted(decided: Decided, { reference }: Provider): Decided {
  const message = `Cannot tell which cluster provider ${reference} reaches, so the kubeconfig's was read.`;
  const problem = warning('cluster-not-checked', message, 'Name its cluster with --kubeconfig and --context.');
  return { ...decided, problems: [...decided.problems, problem] };
}

/** As initializeConfiguration in the provider's kubernetes/provider.go. What the run names comes first. */
function kubeconfigOf(settings: Fields, run: Run): KubeconfigOptions {
  const setting = (name: string, variable: string): string | undefined =>
    [asText(settings[name]), process.env[variable]].find(Boolean);
  const candidates = [
    [setting('config_path', 'KUBE_CONFIG_PATH')],
    listAt(settings, 'config_paths').map(asText),
    process.env.KUBE_CONFIG_PATHS?.split(delimiter) ?? [],
  ];
  const paths = (candidates.find((list) => list.some(Boolean)) ?? []).flatMap((path) =>
    path ? resolve(run.directory, path.replace(/^~(?=$|[/\\])/, homedir)) : [],
  );
  const cluster = setting('config_context_cluster', 'KUBE_CTX_CLUSTER');
  const user = setting('config_context_auth_info', 'KUBE_CTX_AUTH_INFO');
  const isMerged = run.kubeconfig === undefined && paths.length > 1;
  const isOverridden = run.context === undefined && paths.length > 0 && (cluster ?? user) !== undefined;
  return {
    ...(isMerged ? { kubeconfigs: paths } : { kubeconfig: run.kubeconfig ?? paths[0] }),
    context: run.context ?? setting('config_context', 'KUBE_CTX'),
    contextOverrides: isOverridden ? { cluster, user } : undefined,
  };
}

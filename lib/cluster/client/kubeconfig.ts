import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { delimiter } from 'node:path';
import { at, listAt, textAt } from '../../kubernetes/objects/object';
import { redactQuoted } from '../../secrets/text/mask';
import { BrownfieldError } from '../../support/errors';
import { lazyGoCollector, run } from '../../support/process';

export interface KubeconfigOptions {
  /** @default KUBECONFIG, else ~/.kube/config */
  readonly kubeconfig?: string;
  /** @default the kubeconfig's current context */
  readonly context?: string;
  /**
   * Files to merge in place of KUBECONFIG's.
   * @internal
   */
  readonly kubeconfigs?: readonly string[];
  /**
   * Names in the kubeconfig, in place of those that the context has.
   * @internal
   */
  readonly contextOverrides?: { readonly cluster?: string; readonly user?: string };
  /**
   * The flags with which the running command needs no cluster.
   * @internal
   */
  readonly offlineFlags?: string;
}

/** The cluster that a kubeconfig points at. */
export interface Target {
  readonly context: string;
  readonly server: string;
  /** The context's own, if it names one. */
  readonly namespace?: string;
  /** The exec plugin that supplies the credentials. */
  readonly loginProgram?: string;
  /** There is no kubeconfig, and the credentials are those of the pod that we run in. */
  readonly isInCluster?: boolean;
}

const SERVICE_ACCOUNT_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

export function kubectlFlags(options: KubeconfigOptions): string[] {
  const { kubeconfig, context, contextOverrides } = options;
  const flags = Object.entries({ kubeconfig, context, ...contextOverrides });
  return flags.flatMap(([flag, value]) => (value ? `--${flag}=${value}` : []));
}

/** kubectl has no flag that takes several files. */
export function kubectlVariables(options: KubeconfigOptions): Record<string, string> {
  return options.kubeconfigs ? { KUBECONFIG: options.kubeconfigs.join(delimiter) } : {};
}

/** The part of a whole kubeconfig that the options name. `--minify` would ignore the overrides. */
function overridden(config: unknown, { context, contextOverrides }: KubeconfigOptions): unknown {
  const named = (list: string, name: unknown): unknown[] =>
    listAt(config, list).filter((one) => at(one, 'name') === name);
  const name = context ?? textAt(config, 'current-context');
  const own = at(named('contexts', name), 0, 'context');
  const { cluster = at(own, 'cluster'), user = at(own, 'user') } = contextOverrides ?? {};
  return {
    contexts: [{ name: own ? name : cluster, context: own }],
    clusters: named('clusters', cluster),
    users: named('users', user),
  };
}

/** Asks kubectl, which contacts nothing for this. Without this check it would fall back to localhost:8080. */
export async function resolveTarget(options: KubeconfigOptions): Promise<Target> {
  const { contextOverrides } = options;
  const view = ['config', 'view', ...(contextOverrides ? [] : ['--minify']), '--output=json'];
  const { ok, stdout, stderr } = await run('kubectl', [...kubectlFlags(options), ...view], {
    env: { ...lazyGoCollector(), ...kubectlVariables(options) },
  });
  const shown: unknown = ok ? JSON.parse(stdout) : undefined;
  const config = contextOverrides ? overridden(shown, options) : shown;
  const context = textAt(config, 'contexts', 0, 'name');
  const server = textAt(config, 'clusters', 0, 'cluster', 'server');
  const loginProgram = textAt(config, 'users', 0, 'user', 'exec', 'command');
  const namespace = textAt(config, 'contexts', 0, 'context', 'namespace');
  if (context && server) return { context, server: server.replace(/\/\/[^/]*@/, '//'), namespace, loginProgram };

  const hasNoContext = stderr.includes('current-context must exist');
  const namesNothing = ok ? !server && listAt(config, 'users').length === 0 : hasNoContext;
  // Whoever passes a kubeconfig or a context means that cluster, and not the one around them.
  const isChosen = kubectlFlags(options).length > 0 || options.kubeconfigs !== undefined;
  const surrounding = namesNothing && !isChosen ? inClusterTarget() : undefined;
  if (surrounding) return surrounding;

  const cause = hasNoContext
    ? 'there is no kubeconfig, or it has no current context'
    : redactQuoted(stderr.trim().replace(/^error: /, '')) || 'the context names no server';
  const offline = options.offlineFlags ? ` To work without a cluster, pass ${options.offlineFlags}.` : '';
  throw new BrownfieldError(
    `Cannot tell which cluster to read: ${cause}.`,
    options.context === undefined
      ? `Set KUBECONFIG, or pass --kubeconfig and --context.${offline}`
      : `Check the context's name against "kubectl config get-contexts", and check KUBECONFIG or --kubeconfig.${offline}`,
  );
}

/** On the same conditions as kubectl, which then uses the pod's service account by itself. */
function inClusterTarget(): Target | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port || !existsSync(SERVICE_ACCOUNT_TOKEN)) return undefined;
  return { context: 'in-cluster', server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`, isInCluster: true };
}

export function describeTarget({ context, server }: Target): string {
  return `context ${context} (${server})`;
}

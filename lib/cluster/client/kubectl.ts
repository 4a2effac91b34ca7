import { sharedByCopies } from '../../secrets/text/scope';
import { type KubeconfigOptions, kubectlFlags, kubectlVariables, resolveTarget, type Target } from './kubeconfig';
import { type Access, type KubectlProxy, startProxy } from './proxy';

export interface Kubectl {
  readonly target: Target;
  readonly proxy: KubectlProxy;
}

/** Undefined for one that failed. The connection that needs it starts another, and explains that. */
const startedAhead = sharedByCopies('kubectl.v1', () => new Map<string, Promise<Kubectl | undefined>>());

/** The kubeconfig's cluster, and a proxy to it that the caller must stop. */
export async function kubectlFor(options: KubeconfigOptions, access: Access): Promise<Kubectl> {
  return (await claim(keyOf(options, access))) ?? start(options, access);
}

/**
 * kubectl takes as long to start as brownfield does to load, so the two can overlap.
 * @returns Stops it, unless a connection has taken it.
 */
export function startKubectlAhead(options: KubeconfigOptions, access: Access): () => Promise<void> {
  const key = keyOf(options, access);
  startedAhead.set(
    key,
    start(options, access).catch(() => undefined),
  );
  return async () => (await claim(key))?.proxy.stop();
}

function claim(key: string): Promise<Kubectl | undefined> | undefined {
  const kubectl = startedAhead.get(key);
  startedAhead.delete(key);
  return kubectl;
}

/** All that kubectl goes by. A platform that is a program may change the environment as it loads. */
function keyOf(options: KubeconfigOptions, access: Access): string {
  return JSON.stringify([kubectlFlags(options), kubectlVariables(options), access, process.cwd(), process.env]);
}

async function start(options: KubeconfigOptions, access: Access): Promise<Kubectl> {
  // The proxy contacts nothing until it is asked to, so it can start while the kubeconfig is checked.
  const [target, proxy] = await Promise.allSettled([resolveTarget(options), startProxy(options, access)]);
  if (target.status === 'rejected') {
    if (proxy.status === 'fulfilled') proxy.value.stop();
    throw target.reason;
  }
  if (proxy.status === 'rejected') throw proxy.reason;
  return { target: target.value, proxy: proxy.value };
}

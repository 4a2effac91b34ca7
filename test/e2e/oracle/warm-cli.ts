import type * as Kubeconfig from '../../../lib/cluster/client/kubeconfig';
import type * as Proxy from '../../../lib/cluster/client/proxy';
import type { cli } from '../../support/cli';
import { later } from '../../support/scratch';

export type Cli = typeof cli;

const KUBECONFIG = '../../../lib/cluster/client/kubeconfig';
const PROXY = '../../../lib/cluster/client/proxy';

/**
 * The command line in this process, loaded anew because it remembers Helm's version. All its commands share one
 * kubectl, which saves a quarter of the time.
 */
export function warmCli(): Cli {
  jest.resetModules();
  const kubeconfig = jest.requireActual<typeof Kubeconfig>(KUBECONFIG);
  const proxy = jest.requireActual<typeof Proxy>(PROXY);
  let target: Promise<Kubeconfig.Target> | undefined;
  const proxies: Partial<Record<Proxy.Access, Promise<Proxy.KubectlProxy>>> = {};
  const resolveTarget: typeof kubeconfig.resolveTarget = (options) => (target ??= kubeconfig.resolveTarget(options));
  const startProxy: typeof proxy.startProxy = async (options, access) => ({
    ...(await (proxies[access] ??= proxy.startProxy(options, access))),
    stop: () => undefined,
  });
  jest.doMock(KUBECONFIG, () => ({ ...kubeconfig, resolveTarget }));
  jest.doMock(PROXY, () => ({ ...proxy, startProxy }));
  later(() => Promise.all(Object.values(proxies).map(async (one) => (await one).stop())));
  return jest.requireActual<{ cli: Cli }>('../../support/cli').cli;
}

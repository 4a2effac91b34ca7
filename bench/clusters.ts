import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { later, scratch } from '../test/support/scratch';
import type { Command, Side } from './measure';

type Environment = Record<string, string>;

export const ROUND_TRIP_MS = 100;

export const envOf = (cluster: ControlPlane): Environment => ({
  ...cluster.env,
  KUBECACHEDIR: join(cluster.folder, 'cache'),
});

/** The same through a front on loopback, which holds back all that passes by half a round trip. */
export async function distantEnvOf(cluster: ControlPlane): Promise<Environment> {
  const delay = (from: Socket, to: Socket): void => {
    from.on('data', (bytes) => setTimeout(() => to.write(bytes), ROUND_TRIP_MS / 2));
    from.on('close', () => setTimeout(() => to.end(), ROUND_TRIP_MS / 2)).on('error', () => undefined);
  };
  const front = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: '127.0.0.1', port: Number(new URL(cluster.server).port), noDelay: true });
    delay(client, server);
    delay(server, client);
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  later(() => front.close());
  const url = `https://127.0.0.1:${(front.address() as AddressInfo).port}`;
  return { ...envOf(cluster), KUBECONFIG: cluster.kubeconfigFor('distant', { token: 'admin-token' }, url) };
}

export type Reach = (cluster: ControlPlane) => Environment | Promise<Environment>;

/** Each run gets an empty cluster, whose start is not timed, and finds brownfield's cache empty. */
export function onEmptyCluster(commands: readonly Command[], reach: Reach = envOf, standIn: boolean = false): Side {
  return async (run) => {
    const cluster = await ControlPlane.start({ standIn });
    try {
      const env = { ...(await reach(cluster)), BROWNFIELD_CACHE: scratch() };
      return await run(commands.map((command) => ({ ...command, env })));
    } finally {
      await cluster.stop();
    }
  };
}

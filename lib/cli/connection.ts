import type { LiveOptions } from '../cluster/snapshot/inspect';
import type { ConnectionFlags } from './flags';
import { progressTo, type Terminal } from './terminal';

export function liveOptions({ kubeconfig, context, requestTimeout }: ConnectionFlags, terminal: Terminal): LiveOptions {
  return { kubeconfig, context, requestTimeoutSeconds: requestTimeout, onProgress: progressTo(terminal) };
}

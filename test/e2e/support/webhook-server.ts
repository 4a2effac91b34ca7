import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { later, scratch } from '../../support/scratch';
import type { ControlPlane } from './control-plane';
import { exec, succeed } from './exec';

const ADMISSION = '/apis/admissionregistration.k8s.io/v1';

/** One place in the cluster that tells the API server to call a Service. */
interface Caller {
  kind: string;
  name: string;
  /** The JSON pointer to its clientConfig. */
  pointer: string;
  service: { namespace: string; name: string; port: number };
}

/**
 * Plays the pods behind a cluster's webhooks, and the controller that injects their CA bundle. It admits everything,
 * and converts by changing apiVersion alone. It listens on each Service's own address, which is on loopback, so that
 * the configurations stay as declared but for caBundle. That takes the right to listen on port 443.
 */
export class WebhookServer {
  /** What it was asked to admit, each as "OPERATION Kind name". */
  readonly admitted: string[] = [];
  private readonly servers = new Map<string, Server>();
  private readonly cluster: ControlPlane;

  constructor(cluster: ControlPlane) {
    this.cluster = cluster;
    later(() => this.stop());
  }

  /** Answers for every webhook that the cluster has now. Call it again after an apply that adds some. */
  async standIn() {
    const callers = await callersIn(this.cluster);
    const identity = await certify(callers.map(({ service }) => `${service.name}.${service.namespace}.svc`));
    const { items: services } = await this.cluster.get('services', '-A');
    for (const { kind, name, pointer, service } of callers) {
      const address = services.find(
        ({ metadata }) => metadata.name === service.name && metadata.namespace === service.namespace,
      )?.spec.clusterIP;
      if (!address?.startsWith('127.')) throw new Error(`${kind} ${name} calls no Service on loopback`);
      (await this.listen(address, service.port)).setSecureContext(identity);
      const patch = [{ op: 'add', path: `${pointer}/caBundle`, value: identity.cert.toString('base64') }];
      await this.cluster.kubectl(
        'patch',
        kind,
        name,
        '--field-manager=ca-injector',
        '--type=json',
        '-p',
        JSON.stringify(patch),
      );
    }
  }

  /** Answers for each webhook soon after it is registered, as its pods would, until the work is done. */
  async answerDuring<Result>(start: () => Promise<Result>) {
    let answered = '';
    const answerNewOnes = async () => {
      const kinds = ['mutating', 'validating'].map((one) => `${ADMISSION}/${one}webhookconfigurations`);
      const lists = await Promise.all(kinds.map((path) => this.cluster.call('GET', path)));
      const registered = lists
        .flatMap(({ items }) => items.map(({ metadata, webhooks = [] }) => `${metadata.uid}/${webhooks.length}`))
        .join();
      if (registered !== answered) await this.standIn();
      answered = registered;
    };
    await answerNewOnes();
    const work = start();
    const done = Promise.allSettled([work]).then(() => true);
    // A webhook's Service may not be there yet.
    while (!(await Promise.race([done, sleep(300, false)]))) await answerNewOnes().catch(() => undefined);
    return work;
  }

  async stop() {
    for (const server of this.servers.values()) {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    }
    this.servers.clear();
  }

  private async listen(address: string, port: number) {
    let server = this.servers.get(`${address}:${port}`);
    if (!server) {
      server = createServer((request, response) => void this.answer(request, response).catch(() => response.destroy()));
      await once(server.listen(port, address), 'listening');
      this.servers.set(`${address}:${port}`, server);
    }
    return server;
  }

  private async answer(incoming: IncomingMessage, outgoing: ServerResponse) {
    const { apiVersion, kind, request }: any = await json(incoming);
    const response: any = { uid: request.uid };
    if (kind === 'ConversionReview') {
      response.result = { status: 'Success' };
      response.convertedObjects = request.objects.map((one) => ({ ...one, apiVersion: request.desiredAPIVersion }));
    } else {
      response.allowed = true;
      this.admitted.push(`${request.operation} ${request.kind.kind} ${request.name}`);
    }
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  }
}

async function callersIn(cluster: ControlPlane): Promise<Caller[]> {
  const { items } = await cluster.get('mutatingwebhookconfigurations,validatingwebhookconfigurations,crds');
  return items.flatMap(({ kind, metadata: { name }, webhooks = [], spec }) =>
    [
      ...webhooks.map((webhook, index) => [`/webhooks/${index}`, webhook]),
      ['/spec/conversion/webhook', spec?.conversion?.webhook],
    ].flatMap(([pointer, webhook]) => {
      const service = webhook?.clientConfig.service;
      return service ? { kind, name, pointer: `${pointer}/clientConfig`, service } : [];
    }),
  );
}

/** A self-signed certificate, which is its own CA bundle. */
export async function certify(hosts: string[]) {
  const cwd = scratch();
  const names = [...new Set(['localhost', ...hosts])].map((host) => `DNS:${host}`).join(',');
  const key = ['-nodes', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-keyout', 'tls.key'];
  const subject = ['-subj', '/CN=webhook', '-addext', `subjectAltName=${names}`];
  await succeed(exec('openssl', ['req', '-x509', ...key, ...subject, '-out', 'tls.crt'], { cwd }));
  return { key: readFileSync(join(cwd, 'tls.key')), cert: readFileSync(join(cwd, 'tls.crt')) };
}

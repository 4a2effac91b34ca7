import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { later } from '../../support/scratch';
import type { ControlPlane } from './control-plane';

export interface Asked {
  method: string;
  /** Without the query. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** Neither a read nor a dry run. */
  isWrite: boolean;
}

export interface Reply {
  status: number;
  headers?: OutgoingHttpHeaders;
  /** Any other object is sent as JSON. */
  body?: string | Buffer | object;
  /** The connection breaks halfway through the body. */
  isCutOff?: boolean;
}

/** `forward` sends the request on to the server. A fault may call it now, later, or never. */
export type Fault = (forward: () => Promise<Reply & { body: Buffer }>, asked: Asked) => Promise<Reply | 'drop'>;

/** The request never reaches the server. */
export const answer =
  (status: number, body: Reply['body'] = '', headers: Reply['headers'] = {}): Fault =>
  async () => ({ status, body, headers });
export const dropRequest: Fault = async () => 'drop';
/** The server carries the request out. */
export const dropReply: Fault = async (forward) => (await forward(), 'drop');
export const cutOffReply: Fault = async (forward) => ({ ...(await forward()), isCutOff: true });
export const replaceReply =
  (status: number, body: Reply['body'] = ''): Fault =>
  async (forward) => (await forward(), { status, body });
export const editReply =
  (edit: (body: any) => object): Fault =>
  async (forward) => {
    const reply = await forward();
    return { ...reply, body: edit(JSON.parse(reply.body.toString())) };
  };

/** Keeps requests from the server, also after their sender has given up, until `deliver` gives the server's replies. */
export function holdBack() {
  const held: (() => Promise<Reply>)[] = [];
  const fault: Fault = (forward) =>
    new Promise((resolve) => {
      held.push(() => {
        const reply = forward();
        resolve(reply);
        return reply;
      });
    });
  return { fault, held, deliver: () => Promise.all(held.splice(0).map((send) => send())) };
}

/** A front for a control plane, as a load balancer is. It passes on all that no rule matches. */
export class Gateway {
  static async start(cluster: ControlPlane) {
    const gateway = new Gateway(cluster);
    const server = createServer(
      { cert: readFileSync(cluster.certificate), key: readFileSync(cluster.certificate.replace(/crt$/, 'key')) },
      (incoming, response) => void gateway.serve(incoming, response).catch(() => response.destroy()),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    later(() => {
      server.close().closeAllConnections();
      gateway.agent.destroy();
    });
    const { port } = server.address() as AddressInfo;
    gateway.server = `https://127.0.0.1:${port}`;
    gateway.kubeconfig = cluster.kubeconfigFor(`gateway-${port}`, { token: 'admin-token' }, gateway.server);
    return gateway;
  }

  server = '';
  /** For "admin". */
  kubeconfig = '';
  /** Every request since the last `reset`. */
  asked: Asked[] = [];
  private rules: { matches: (asked: Asked) => boolean; fault: Fault; times: number; hits: number }[] = [];
  private readonly cluster: ControlPlane;
  private readonly agent: Agent;

  private constructor(cluster: ControlPlane) {
    this.cluster = cluster;
    this.agent = new Agent({ keepAlive: true, ca: readFileSync(cluster.certificate) });
  }

  /** For `project.env`. */
  get env() {
    return { KUBECONFIG: this.kubeconfig, KUBE_CONFIG_PATH: this.kubeconfig };
  }

  /**
   * Has the next `times` matching requests meet the fault. The rule that it returns counts its `hits`.
   * @param match A pattern is tried on "METHOD /path", and never matches a dry run.
   */
  on(match: RegExp | ((asked: Asked) => boolean), fault: Fault, times = 1) {
    const matches =
      typeof match === 'function'
        ? match
        : ({ method, path, isWrite }: Asked) => (isWrite || method === 'GET') && match.test(`${method} ${path}`);
    const rule = { matches, fault, times, hits: 0 };
    this.rules.push(rule);
    return rule;
  }

  reset() {
    this.rules = [];
    this.asked = [];
  }

  private async serve(incoming: IncomingMessage, response: ServerResponse) {
    const { method = 'GET', url = '/', headers } = incoming;
    const { pathname: path, searchParams: query } = new URL(url, this.server);
    const body = await buffer(incoming);
    const isDryRun = query.has('dryRun') || (method === 'DELETE' && body.includes('"dryRun"'));
    const asked = { method, path, query, headers, body, isWrite: method !== 'GET' && !isDryRun };
    this.asked.push(asked);
    const rule = this.rules.find(({ matches, times, hits }) => hits < times && matches(asked));
    if (rule) rule.hits++;
    const forward = () => this.forward(url, asked);
    const reply = await (rule ? rule.fault(forward, asked) : forward());
    if (reply === 'drop') return void response.destroy();

    const isJson = typeof reply.body === 'object' && !Buffer.isBuffer(reply.body);
    const bytes = Buffer.from(isJson ? JSON.stringify(reply.body) : ((reply.body ?? '') as string));
    response.writeHead(reply.status, {
      'content-type': isJson ? 'application/json' : 'text/plain',
      ...reply.headers,
      'content-length': bytes.length,
    });
    if (reply.isCutOff) response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
    else response.end(bytes);
  }

  private async forward(url: string, { method, headers, body }: Asked) {
    const sent = request(this.cluster.server + url, {
      method,
      agent: this.agent,
      headers: { ...headers, 'accept-encoding': 'identity' },
    });
    const [reply] = (await once(sent.end(body), 'response')) as [IncomingMessage];
    const kept = Object.entries(reply.headersDistinct).filter(([name]) => name !== 'transfer-encoding');
    return { status: reply.statusCode!, headers: Object.fromEntries(kept), body: await buffer(reply) };
  }
}

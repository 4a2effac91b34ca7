import { once } from 'node:events';
import { Agent, type ClientRequest, type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { toYamlSafeJson } from '../../kubernetes/yaml/write';
import { codeOf, messageOf } from '../../support/errors';
import type { Target } from './kubeconfig';
import type { KubectlProxy } from './proxy';
import { parseBody } from './replies';

export interface HttpRequest {
  /** @default GET */
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly query?: Readonly<Record<string, string>>;
  readonly accept?: string;
  readonly contentType?: string;
  readonly body?: unknown;
  /** It does not queue behind other requests. */
  readonly isUrgent?: boolean;
}

export interface Reply {
  readonly status: number;
  readonly headers: { readonly warning?: string; readonly 'retry-after'?: string };
  readonly text: string;
}

export interface NoReply {
  readonly cause: string;
  /** The connection was made and then broke, or could not be made. Undefined for other causes, such as a timeout. */
  readonly connection?: 'broken' | 'failed';
}

/** Enough for a plan's lists to go out in one round, however far away the server is. */
export const PARALLEL_REQUESTS = 32;
/** Time for a person to log in with a browser. */
const LOGIN_SECONDS = 300;
/** Go's words for a connection that was made, and then lost. */
const BROKEN =
  /connection reset|broken pipe|\bEOF\b|GOAWAY|connection lost|closed (idle|network) connection|stream error/;

/** Sends single requests through kubectl's proxy, each within a time limit. */
export class Transport {
  /** While this is set, a request may also take the time of a login. */
  isLoggingIn = false;
  private readonly target: Target;
  private readonly proxy: KubectlProxy;
  private readonly timeoutSeconds: number;
  private readonly agent = new Agent({ keepAlive: true, maxSockets: PARALLEL_REQUESTS });
  private readonly urgentAgent = new Agent();

  constructor(target: Target, proxy: KubectlProxy, timeoutSeconds: number) {
    this.target = target;
    this.proxy = proxy;
    this.timeoutSeconds = timeoutSeconds;
  }

  async send(path: string, options: HttpRequest): Promise<Reply | NoReply> {
    const outgoing = this.start(path, options);
    let failure: unknown;
    outgoing.on('error', (error) => (failure ??= error));
    this.limitTime(outgoing);
    try {
      const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
      const { statusCode: status = 0, headers } = response;
      const text = Buffer.concat((await response.toArray()) as Buffer[]).toString();
      // The proxy answers for itself, with a bare 500, when it cannot get through.
      return status === 500 && parseBody(text) === undefined
        ? await this.proxyFailure(text)
        : { status, headers, text };
    } catch (error) {
      return {
        cause: messageOf(failure ?? error),
        connection: codeOf(failure ?? error) === 'ECONNRESET' ? 'broken' : undefined,
      };
    }
  }

  /**
   * The lines of an answer as they arrive, with no time limit. They end when it is refused, breaks or is aborted.
   * @internal
   */
  async *lines(path: string, options: HttpRequest, signal: AbortSignal): AsyncGenerator<string> {
    const outgoing = this.start(path, { ...options, isUrgent: true }, signal).on('error', () => undefined);
    try {
      const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
      if (response.statusCode === 200) yield* createInterface({ input: response });
    } catch {
      // The caller cannot count on more lines in any case.
    } finally {
      outgoing.destroy();
    }
  }

  close(): void {
    this.agent.destroy();
    this.urgentAgent.destroy();
    this.proxy.stop();
  }

  private start(path: string, options: HttpRequest, signal?: AbortSignal): ClientRequest {
    const { method = 'GET', query, accept = 'application/json', contentType = 'application/json', body } = options;
    const payload = body === undefined ? undefined : Buffer.from(toYamlSafeJson(body));
    return request({
      ...this.proxy.address,
      agent: options.isUrgent ? this.urgentAgent : this.agent,
      method,
      path: `${this.proxy.pathPrefix}${path}${query ? `?${new URLSearchParams(query).toString()}` : ''}`,
      // Without an accept-encoding of ours, kubectl asks the server for gzip, and unpacks it.
      headers: { accept, ...(payload && { 'content-type': contentType, 'content-length': payload.length }) },
      signal,
    }).end(payload);
  }

  private limitTime(outgoing: ClientRequest): void {
    const { loginProgram } = this.target;
    let timer: NodeJS.Timeout | undefined;
    const fail = (cause: string): void => void outgoing.destroy(new Error(cause));
    const onTimeout = (sentAt: number): void => {
      // Credentials can also expire during a run.
      if (!loginProgram || !(this.isLoggingIn || this.proxy.hasPromptedSince(sentAt))) {
        fail(`no answer within ${this.timeoutSeconds} seconds`);
        return;
      }
      if (this.isLoggingIn)
        process.stderr.write(`Waiting for the login by ${loginProgram}, or for the cluster to answer.\n`);
      const cause = `the login by ${loginProgram} did not finish, or the cluster did not answer`;
      timer = setTimeout(fail, LOGIN_SECONDS * 1000, cause);
    };
    // Time spent waiting for a free connection does not count.
    outgoing.on('socket', () => (timer = setTimeout(onTimeout, this.timeoutSeconds * 1000, performance.now())));
    outgoing.on('close', () => clearTimeout(timer));
  }

  private async proxyFailure(answer: string): Promise<NoReply> {
    // kubectl's error stream may lag behind the answer. It has the cause, after whatever a login printed.
    const patience = this.target.loginProgram ? 20 : answer ? 0 : 2;
    for (let waits = 0; waits < patience && !this.proxy.lastError(); waits++) await sleep(50);
    const cause = answer.trim() || this.proxy.lastError();
    if (cause === undefined) return { cause: 'kubectl could not connect', connection: 'broken' };
    return { cause, connection: BROKEN.test(cause) ? 'broken' : 'failed' };
  }
}

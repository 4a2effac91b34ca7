import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { at, listAt, textAt } from '../../kubernetes/objects/object';
import { redactQuoted } from '../../secrets/text/mask';
import { during } from '../../support/activity';
import { BrownfieldError } from '../../support/errors';
import { describeTarget, type KubeconfigOptions, type Target } from './kubeconfig';
import { kubectlFor } from './kubectl';
import type { Access } from './proxy';
import { addressOf, isOwnRefusal, isPassing, isWhatWasAsked, parseBody, warningsIn } from './replies';
import { type HttpRequest, type NoReply, type Reply, Transport } from './transport';

export interface ConnectOptions extends KubeconfigOptions {
  /**
   * How long one request may take. A login by an exec plugin gets five minutes more.
   * @default 30
   */
  readonly requestTimeoutSeconds?: number;
  /** Told which cluster is being read, and what its API server warns of. Without it, warnings go to standard error. */
  readonly onProgress?: (message: string) => void;
}

export interface ApiRequest extends HttpRequest {
  /** The answer is plain text, such as a log, and is returned as it is. */
  readonly isText?: boolean;
  /** How often it may be repeated after a fault that may pass. */
  readonly retries?: number;
  /** Awaited before each attempt. It throws to keep the request from being sent. */
  readonly beforeSend?: () => Promise<void>;
}

/** One of the `details.causes` of a Status. Its message may quote the field's value. */
export interface StatusCause {
  readonly field?: string;
  readonly message: string;
}

/** The API server's refusal of one request. A read or a deletion gets 404 only if the object, or its whole kind, is absent. */
export class ApiError extends Error {
  readonly status: number;
  readonly causes: readonly StatusCause[];

  constructor(status: number, message: string, causes: readonly StatusCause[] = []) {
    super(message);
    this.causes = causes;
    this.status = status;
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** Neither a read nor a dry run. */
export function isWrite({ method = 'GET', query, body }: ApiRequest): boolean {
  // The server reads a deletion's options from the body alone.
  return method !== 'GET' && (method === 'DELETE' ? at(body, 'dryRun') : query?.dryRun) === undefined;
}

/** Up to this many namespaces are listed one by one; more, and the whole kind is. */
export const FEW_NAMESPACES = 3;

const PAGE_SIZE = 500;
const LIST_ATTEMPTS = 5;
/** As many as client-go makes. */
const RETRIES = 10;
const FIRST_PAUSE_SECONDS = 0.1;
const LONGEST_PAUSE_SECONDS = 1;
const LONGEST_RETRY_AFTER_SECONDS = 60;
/** A pause of this length would look like a hang. */
const REPORTED_PAUSE_SECONDS = 5;

export interface ReadRequest extends Omit<ApiRequest, 'method' | 'body'> {
  readonly method?: 'GET';
}

/** A connection through which nothing can be written. */
export interface ApiClient {
  readonly target: Target;
  readonly request: (path: string, options?: ReadRequest) => Promise<unknown>;
  readonly list: (path: string, options?: ReadRequest, shrink?: (item: unknown) => unknown) => Promise<unknown[]>;
  /** @internal */
  readonly watch?: Api['watch'];
}

/** For the executor, the lock and the dry run. */
export interface WritingClient extends ApiClient {
  readonly request: (path: string, options?: ApiRequest) => Promise<unknown>;
  /** Nothing that is sent through it is stored. */
  readonly isDryRun?: boolean;
  /** No Lease keeps other runs of the platform from writing at the same time. */
  readonly mayOverlap?: () => boolean;
}

/** An attempt that did not succeed. */
interface Failure {
  readonly error: Error;
  readonly isRepeatable: boolean;
  readonly retryAfterSeconds?: number;
}

/** A connection to one cluster's API, with the user's kubeconfig. */
export class Api {
  static async connect(options: ConnectOptions, access: Access): Promise<Api> {
    const { target, proxy } = await kubectlFor(options, access);
    const transport = new Transport(target, proxy, options.requestTimeoutSeconds ?? 30);
    const api = new Api(target, transport, options.onProgress);
    if (api.target.loginProgram) await api.logIn();
    return api;
  }

  readonly target: Target;
  private readonly transport: Pick<Transport, 'send' | 'lines' | 'close' | 'isLoggingIn'>;
  private readonly progress: (message: string) => void;
  private readonly warned = new Set<string>();
  private readonly closing = new AbortController();
  /** A server that was there a moment ago may only be restarting. */
  private hasAnswered = false;

  constructor(target: Target, transport: Api['transport'], progress: ConnectOptions['onProgress']) {
    this.target = target;
    this.transport = transport;
    this.progress = progress ?? ((message): void => void process.stderr.write(`${message}\n`));
    setMaxListeners(0, this.closing.signal);
  }

  /**
   * A read is repeated after a fault that may pass. A write is repeated only if it was turned away.
   * @throws ApiError if the server refuses, BrownfieldError if no answer of its own arrives
   */
  async request(path: string, options: ApiRequest = {}): Promise<unknown> {
    const { signal } = this.closing;
    for (let retry = 0; ; retry++) {
      await options.beforeSend?.();
      const outcome = await this.attempt(path, options);
      if ('body' in outcome) return outcome.body;
      if (!outcome.isRepeatable || retry >= (options.retries ?? RETRIES)) throw outcome.error;
      const seconds = outcome.retryAfterSeconds ?? Math.min(FIRST_PAUSE_SECONDS * 2 ** retry, LONGEST_PAUSE_SECONDS);
      if (seconds >= REPORTED_PAUSE_SECONDS)
        this.tellOnce(`The server is busy, and asks for a pause of ${seconds} seconds.`);
      await sleep(seconds * 1000, undefined, { signal }).catch(() => Promise.reject(outcome.error));
    }
  }

  /**
   * Every item of a collection, page by page.
   * @param shrink Applied as each page arrives, so that what it drops is never in memory for all items at once.
   */
  async list(
    path: string,
    options: ApiRequest = {},
    shrink: (item: unknown) => unknown = (item) => item,
  ): Promise<unknown[]> {
    let items: unknown[] = [];
    let token = '';
    for (let attempt = 1; ;) {
      try {
        const query = { ...options.query, limit: String(PAGE_SIZE), ...(token ? { continue: token } : {}) };
        const page = await during('Reading the cluster', () => this.request(path, { ...options, query }));
        items.push(...listAt(page, 'items').map(shrink));
        token = textAt(page, 'metadata', 'continue') ?? '';
        if (!token) return items;
      } catch (error) {
        // An expired token: pages of two different moments could miss an object, so start again.
        if (!hasStatus(error, 410) || attempt++ >= LIST_ATTEMPTS) throw error;
        [items, token] = [[], ''];
      }
    }
  }

  /**
   * A collection's objects, and then their changes. The events simply end if the watch is refused or breaks.
   * @internal
   */
  async *watch(path: string, options: ReadRequest, signal: AbortSignal): AsyncGenerator {
    const query = { ...options.query, watch: 'true' };
    for await (const line of this.transport.lines(path, { ...options, query }, signal)) yield parseBody(line);
  }

  close(): void {
    this.closing.abort();
    this.transport.close();
  }

  /** kubectl runs the plugin at the first request. That one goes alone, or a failed login is tried again for each. */
  private async logIn(): Promise<void> {
    this.transport.isLoggingIn = true;
    try {
      await this.request('/version');
    } catch (error) {
      if (error instanceof ApiError) return;
      this.close();
      throw error;
    } finally {
      this.transport.isLoggingIn = false;
    }
  }

  private async attempt(path: string, options: ApiRequest): Promise<{ body: unknown } | Failure> {
    const reply = await this.transport.send(path, options);
    if ('cause' in reply) return this.withoutReply(reply, path, options);
    this.hasAnswered = true;
    for (const text of warningsIn(reply.headers.warning))
      if (!isAboutOurOwnSearch(text, path, options)) this.tellOnce(text);

    const isSuccess = reply.status >= 200 && reply.status < 300;
    if (isSuccess && options.isText) return { body: reply.text };
    const body = parseBody(reply.text);
    if (isSuccess && isWhatWasAsked(options.method ?? 'GET', path, body)) return { body };
    return this.failureIn(reply, body, path, options);
  }

  private async failureIn(
    { status, headers }: Reply,
    body: unknown,
    path: string,
    options: ApiRequest,
  ): Promise<Failure> {
    if (status === 401) {
      const fault = `The cluster of ${describeTarget(this.target)} refused the credentials.`;
      return { error: new BrownfieldError(fault, 'Log in again.'), isRepeatable: false };
    }
    const isRead = !isWrite(options);
    const retryAfterSeconds = status === 429 || status >= 500 ? secondsIn(headers['retry-after']) : undefined;
    const isTurnedAway = status === 429 || retryAfterSeconds !== undefined;
    if (isOwnRefusal(options.method ?? 'GET', path, status, body)) {
      const error = new ApiError(status, textAt(body, 'message') ?? `HTTP ${status}`, causesIn(body));
      return { error, isRepeatable: isTurnedAway || (isRead && isPassing(status, body)), retryAfterSeconds };
    }

    const cause = `HTTP ${status}, with no Kubernetes answer`;
    if (status === 404 && (await this.isUnserved(path)))
      return { error: new ApiError(404, cause), isRepeatable: false };
    // These speak of one API or one kind, and not of the connection: an aggregated API is down, or a proxy has rules.
    const isOfOneApi = addressOf(path).apiVersion !== undefined && (status === 503 || (status === 403 && isRead));
    const remedy = "Something answers in the API server's place. Check the load balancer or proxy in front of it.";
    return {
      error: isOfOneApi
        ? new ApiError(status, cause)
        : this.cannotReach(`${path} gave ${cause}`, path, options, remedy),
      isRepeatable: isRead || isTurnedAway || status === 404,
      retryAfterSeconds,
    };
  }

  /** The server's 404 for a kind that it does not serve looks like anyone's, so discovery must bear it out. */
  private async isUnserved(path: string): Promise<boolean> {
    const { apiVersion, plural } = addressOf(path);
    if (!apiVersion?.includes('/')) return false;
    const versions = listAt(await this.request('/apis'), 'groups').flatMap((group) => listAt(group, 'versions'));
    if (!versions.some((version) => at(version, 'groupVersion') === apiVersion)) return true;
    if (plural === undefined) return false;
    const resources = listAt(await this.request(`/apis/${apiVersion}`), 'resources');
    return !resources.some((resource) => at(resource, 'name') === plural);
  }

  private withoutReply({ cause, connection }: NoReply, path: string, options: ApiRequest): Failure {
    const loginFault = /getting credentials: (?:exec: )?(.*?)(?:\\n|$)/m.exec(cause)?.[1];
    if (loginFault !== undefined) {
      const error = new BrownfieldError(
        `Cannot log in to the cluster of ${describeTarget(this.target)}: ${loginFault}.`,
        'See what the login printed above, and check that "kubectl version" logs in.',
      );
      return { error, isRepeatable: false };
    }
    const remedy =
      'Check that it is up, and that "kubectl version" reaches it. For a slow one, raise --request-timeout.';
    const isRestarting = this.hasAnswered && connection === 'failed';
    return {
      error: this.cannotReach(cause, path, options, remedy),
      isRepeatable: !isWrite(options) && (connection === 'broken' || isRestarting),
    };
  }

  private cannotReach(cause: string, path: string, options: ApiRequest, remedy: string): BrownfieldError {
    const doubt = ` The write to ${path} may or may not have arrived: run the command again to continue.`;
    return new BrownfieldError(
      `Cannot reach the cluster of ${describeTarget(this.target)}: ${redactQuoted(cause)}.`,
      isWrite(options) ? remedy + doubt : remedy,
    );
  }

  private tellOnce(text: string): void {
    if (this.warned.has(text)) return;
    this.warned.add(text);
    this.progress(`warning: ${redactQuoted(text)}`);
  }
}

/** The search for dependants lists kinds that the user never named, and can do nothing about. */
function isAboutOurOwnSearch(warning: string, path: string, { method = 'GET', accept }: ApiRequest): boolean {
  const isSearch = addressOf(path).plural === 'endpoints' || accept?.includes('PartialObjectMetadataList') === true;
  return method === 'GET' && isSearch && warning.includes('deprecated');
}

function secondsIn(retryAfter: string = ''): number | undefined {
  return /^\d+$/.test(retryAfter) ? Math.min(Number(retryAfter), LONGEST_RETRY_AFTER_SECONDS) : undefined;
}

function causesIn(status: unknown): StatusCause[] {
  return listAt(status, 'details', 'causes').map((cause) => ({
    field: textAt(cause, 'field'),
    message: textAt(cause, 'message') ?? '',
  }));
}

/** The URL path of a collection, or with `name` of one object. */
export function resourcePath(apiVersion: string, plural: string, namespace?: string, name?: string): string {
  const parts = [...(namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/${parts.map(encodeURIComponent).join('/')}`;
}

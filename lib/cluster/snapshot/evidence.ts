import { mayBelongTo, type PodTrouble } from '../../kubernetes/health/pods';
import { kindOf } from '../../kubernetes/objects/identity';
import { podSpecPath } from '../../kubernetes/objects/kinds';
import { fieldsAt, type KubeObject, listAt, type StringMap } from '../../kubernetes/objects/object';
import { type LabelSelector, selects } from '../../kubernetes/objects/selector';
import { secretNamesIn } from '../../kubernetes/objects/uses';
import type { KubeEvent } from '../../kubernetes/views/cluster';
import type { Pod } from '../../kubernetes/views/pods';
import { unique } from '../../support/collections';
import { messageOf } from '../../support/errors';
import { byText } from '../../support/text';
import { type ApiClient, hasStatus, type ReadRequest, resourcePath } from '../client/api';

const SECONDS_PER_READ = 5;
const MOST_LISTED = '500';
const LOG_LINES = 20;
const LOG_BYTES = 128 * 1024;

/** Reads what may explain a failure. No read throws or takes long, since the failure itself must be reported. */
export class Evidence {
  /** What could not be read, and why. */
  readonly unread = new Map<string, string>();
  private readonly api: ApiClient;
  private readonly namespace?: string;

  constructor(api: ApiClient, namespace: string | undefined) {
    this.api = api;
    this.namespace = namespace;
  }

  /** Newest first. */
  async podsOf(object: KubeObject): Promise<Pod[]> {
    const kind = kindOf(object);
    if (kind === 'Pod') return [object];
    if (!podSpecPath(kind)) return [];
    const given = fieldsAt(object, 'spec', 'selector');
    const selector = (kind === 'ReplicationController' ? { matchLabels: given } : given) as LabelSelector;
    const pods = (await this.list('pods', { labelSelector: asSelector(selector.matchLabels) })) as Pod[];
    const createdAt = (pod: Pod): string => pod.metadata.creationTimestamp ?? '';
    return pods
      .filter((pod) => selects(selector, pod.metadata.labels ?? {}) && mayBelongTo(pod, object))
      .sort((left, right) => byText(createdAt(right), createdAt(left)));
  }

  /** Oldest first. */
  async events(fields: StringMap): Promise<KubeEvent[]> {
    const seenAt = (event: KubeEvent): string =>
      event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? '';
    const events = (await this.list('events', { fieldSelector: asSelector(fields) })) as KubeEvent[];
    return events.sort((left, right) => byText(seenAt(left), seenAt(right)));
  }

  /** Those that exist. */
  async secretsOf(pods: readonly Pod[]): Promise<unknown[]> {
    const paths = unique(pods.flatMap(({ spec }) => secretNamesIn(spec))).map((name) =>
      resourcePath('v1', 'secrets', this.namespace, name),
    );
    const secrets = await Promise.all(paths.map((path) => this.read('the Secrets to mask', path)));
    return secrets.filter((secret) => secret !== undefined);
  }

  async endOfLog(pod: Pod, { container, previous }: NonNullable<PodTrouble['log']>): Promise<string> {
    const path = `${resourcePath('v1', 'pods', this.namespace, pod.metadata.name)}/log`;
    const query = { container, previous: `${previous}`, tailLines: `${LOG_LINES}`, limitBytes: `${LOG_BYTES}` };
    const text = await this.read('the log', path, { query, accept: '*/*', isText: true });
    if (typeof text !== 'string') return '';
    // A line that the limit cut may end in half a secret, which would not be recognised.
    return Buffer.byteLength(text) < LOG_BYTES ? text : text.slice(0, text.lastIndexOf('\n') + 1);
  }

  private async list(plural: string, selector: StringMap): Promise<unknown[]> {
    const query = { ...selector, limit: MOST_LISTED };
    return [...listAt(await this.read(plural, resourcePath('v1', plural, this.namespace), { query }), 'items')];
  }

  private async read(what: string, path: string, request?: ReadRequest): Promise<unknown> {
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<never>((_, reject) => {
      timer = setTimeout(reject, SECONDS_PER_READ * 1000, new Error(`no answer within ${SECONDS_PER_READ} seconds`));
    });
    try {
      return await Promise.race([this.api.request(path, request), overdue]);
    } catch (error) {
      // Only the first line: the remedy of an error here is not the remedy of the failure.
      if (request?.isText || !hasStatus(error, 404)) this.unread.set(what, messageOf(error).split('\n')[0] ?? '');
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}

function asSelector(fields: StringMap = {}): string {
  return Object.entries(fields)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

import { withDryRun } from '../../lib/apply/dry-run';
import { planAfresh } from '../../lib/apply/plan-afresh';
import type { Run } from '../../lib/apply/run';
import { ApiError, type ApiRequest } from '../../lib/cluster/client/api';
import { applying } from '../../lib/commands/apply/plan';
import { carryOut } from '../../lib/commands/carry-out';
import { destroying } from '../../lib/commands/destroy/operations';
import { planDestroy } from '../../lib/commands/destroy/plan';
import { describeObject, keyOf } from '../../lib/kubernetes/objects/identity';
import { fieldSetOf } from '../../lib/kubernetes/schemas/field-set';
import { schemaFor } from '../../lib/kubernetes/schemas/structure';
import { unlessBlocked } from '../../lib/plan/blocked';
import { namespace } from './objects';

const BUILT_IN = {
  v1: ['Namespace*', 'ConfigMap', 'Secret', 'Service', 'ServiceAccount'],
  'apps/v1': ['Deployment'],
  'batch/v1': ['Job'],
  'rbac.authorization.k8s.io/v1': ['RoleBinding'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition*'],
  'admissionregistration.k8s.io/v1': ['ValidatingWebhookConfiguration*'],
};

export interface Sent {
  verb: 'apply' | 'merge' | 'json-patch' | 'delete';
  key: string;
  /** Such as "Deployment default/web". */
  subject: string;
  body: any;
  force: boolean;
}

/** An API server in memory, with preconditions and finalizers. CRDs are established and workloads ready at once. */
export class FakeApi {
  readonly target = { context: 'fake', server: 'fake' };
  /** The writes that succeeded, in order. */
  readonly sent: Sent[] = [];
  /** Runs before each write, and may throw an ApiError. */
  admit: (write: Sent) => void = () => undefined;
  /** Every dry run, refused or not. */
  readonly dryRuns: (Sent & { method: string })[] = [];
  /** Runs for each dry run, and may throw an ApiError. */
  admitDryRun: (write: Sent) => void = () => undefined;
  /** The status that an object gets when it is written. */
  statusOf: (object: any) => unknown = readyStatus;
  private readonly stored = new Map<string, any>();
  private version = 1;

  constructor(...objects: any[]) {
    for (const object of [namespace('default'), namespace('kube-system'), ...objects]) this.put(object);
  }

  get log() {
    return this.sent.map(({ verb, subject }) => `${verb} ${subject}`);
  }

  get objects() {
    return [...this.stored.values()];
  }

  get(subject: string) {
    return [...this.stored.values()].find((object) => describeObject(object) === subject);
  }

  put(object: any, manager = 'someone') {
    const before = this.stored.get(keyOf(object))?.metadata;
    const fieldsV1 = fieldSetOf(JSON.parse(JSON.stringify(object)), schemaFor(object));
    const managedFields = [
      ...(before?.managedFields ?? []).filter((entry) => entry.manager !== manager),
      { manager, fieldsV1 },
    ];
    const metadata = {
      ...object.metadata,
      finalizers: object.metadata.finalizers ?? before?.finalizers,
      uid: before?.uid ?? `uid-${this.version}`,
      resourceVersion: String(++this.version),
      generation: 1,
      managedFields,
    };
    this.stored.set(keyOf(object), JSON.parse(JSON.stringify({ status: this.statusOf(object), ...object, metadata })));
  }

  remove(subject: string) {
    this.stored.delete(keyOf(this.get(subject)));
  }

  async list(path: string, options?: ApiRequest, shrink = (item: unknown) => item) {
    return ((await this.request(path, options)) as any).items.map(shrink);
  }

  async request(path: string, { method = 'GET', body, query = {}, contentType }: ApiRequest = {}): Promise<unknown> {
    await Promise.resolve();
    if (path === '/version') return { gitVersion: 'v1.34.0' };
    if (path === '/api' || path === '/apis') return this.discovery(path);
    const [, apiVersion, home, plural, name] =
      /^\/(?:api|apis)\/(v1|[^/]+\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?$/.exec(path)!;
    const kinds = this.kinds().filter((one) => one.apiVersion === apiVersion);
    if (plural === undefined) return { resources: kinds.map((one) => ({ ...one, name: one.plural })) };
    const kind = kinds.find((one) => one.plural === plural)?.kind;
    if (!kind) throw new ApiError(404, 'HTTP 404, with no Kubernetes answer');
    if (name === undefined) {
      const items = [...this.stored.values()].filter(
        (one) => one.kind === kind && (home ?? one.metadata.namespace) === one.metadata.namespace,
      );
      return { items: JSON.parse(JSON.stringify(items.filter((one) => isSelected(one, query.labelSelector)))) };
    }
    const identity = { apiVersion, kind, metadata: { name, namespace: home } };
    const live = this.stored.get(keyOf(identity));
    if (method === 'GET') {
      if (!live) throw new ApiError(404, 'not found');
      return live;
    }
    const patchType = /merge|json-patch/.exec(contentType ?? '')?.[0] as Sent['verb'] | undefined;
    const verb = method === 'DELETE' ? 'delete' : (patchType ?? 'apply');
    const write: Sent = {
      verb,
      key: keyOf(identity),
      subject: describeObject(identity),
      body,
      force: query.force === 'true',
    };
    // Like the real server, it reads a deletion's options from the body alone.
    if (verb === 'delete' ? (body as any).dryRun : query.dryRun) {
      const dryRun = { ...write, method };
      this.dryRuns.push(dryRun);
      this.admitDryRun(dryRun);
      return body;
    }
    this.admit(write);
    this.store(write, this.stored.get(write.key), query.fieldManager);
    this.sent.push(write);
    return this.stored.get(write.key) ?? {};
  }

  private store({ verb, key, body }: Sent, live: any, manager: string) {
    if (!live && verb !== 'apply') throw new ApiError(404, 'not found');
    if (verb === 'json-patch') {
      for (const { path, value } of body) live.metadata[path.replace('/metadata/', '')] = value;
      return;
    }
    const { uid, resourceVersion } = verb === 'delete' ? body.preconditions : body.metadata;
    if (uid !== undefined && uid !== live?.metadata.uid) throw new ApiError(409, 'uid mismatch');
    if (live && resourceVersion !== undefined && resourceVersion !== live.metadata.resourceVersion)
      throw new ApiError(409, 'the object has been modified');
    if (verb === 'apply') return this.put(body, manager);
    if (verb === 'delete' && live.metadata.finalizers?.length) return void (live.metadata.deletionTimestamp = 'now');
    if (verb === 'delete') return void this.stored.delete(key);
    const merged = (map: object, patch: object) =>
      Object.fromEntries(Object.entries({ ...map, ...patch }).filter(([, value]) => value !== null));
    const [labels, annotations] = ['labels', 'annotations'].map((map) =>
      merged(live.metadata[map], body.metadata[map]),
    );
    const data = body.data ? merged(live.data, body.data) : live.data;
    this.put({ ...live, data, metadata: { ...live.metadata, labels, annotations } }, manager);
  }

  private kinds() {
    const builtIn = Object.entries(BUILT_IN).flatMap(([apiVersion, names]) =>
      names.map((name) => {
        const kind = name.replace('*', '');
        return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: kind === name };
      }),
    );
    const crds = [...this.stored.values()].filter(({ kind }) => kind === 'CustomResourceDefinition');
    return [
      ...builtIn,
      ...crds.map(({ spec }) => ({
        apiVersion: `${spec.group}/v1`,
        ...spec.names,
        namespaced: spec.scope === 'Namespaced',
      })),
    ];
  }

  private discovery(root: string) {
    const items = this.kinds()
      .filter(({ apiVersion }) => (apiVersion === 'v1') === (root === '/api'))
      .map(({ apiVersion, kind, plural, namespaced }) => ({
        metadata: { name: apiVersion.replace(/\/?v1$/, '') },
        versions: [
          {
            version: 'v1',
            resources: [{ resource: plural, responseKind: { kind }, scope: namespaced ? 'Namespaced' : 'Cluster' }],
          },
        ],
      }));
    return { kind: 'APIGroupDiscoveryList', items };
  }
}

function isSelected({ metadata: { labels = {} } }: any, selector = '') {
  return [...selector.matchAll(/(!?)([^,= ]+)(?:=([^,]*)| notin \((.*?)\))?/g)].every(
    ([, not, key, value, excluded]) => {
      if (not) return !(key in labels);
      return excluded === undefined
        ? key in labels && labels[key] === (value ?? labels[key])
        : labels[key] !== excluded;
    },
  );
}

export function readyStatus({ kind }: any) {
  const condition = (type: string) => ({ conditions: [{ type, status: 'True' }] });
  if (kind === 'CustomResourceDefinition') return condition('Established');
  if (kind === 'Job') return condition('Complete');
  const counts = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  return kind === 'Deployment' ? counts : undefined;
}

export function runOn(api: FakeApi, options: Partial<Run> = {}): Run {
  return {
    api,
    connection: {},
    target: 'yaml',
    outdir: '.',
    wait: true,
    timeoutSeconds: 5,
    progress: () => undefined,
    ...options,
  };
}

export async function applyTo(api: FakeApi, platform: any, options: Partial<Run> = {}) {
  const run = runOn(api, options);
  const resolved = await withDryRun(await planAfresh(platform, run), run);
  unlessBlocked(resolved.plan);
  await carryOut(await applying(resolved, run), run, resolved);
  return resolved.plan;
}

export async function destroyOn(api: FakeApi, platform: any, options: Partial<Run> = {}) {
  const run = runOn(api, options);
  const agreed = await planDestroy(platform, run);
  unlessBlocked(agreed.plan);
  const { executable, fresh } = await destroying(agreed, run);
  await carryOut(executable, run, fresh);
}

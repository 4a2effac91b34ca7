import { createInterface } from 'node:readline';
import { ControlPlane } from '../support/control-plane';
import { eventually } from '../support/exec';
import type { Story } from './story';

const NAMESPACED = {
  ConfigMap: '/api/v1/configmaps',
  Secret: '/api/v1/secrets',
  Service: '/api/v1/services',
  ServiceAccount: '/api/v1/serviceaccounts',
  PersistentVolumeClaim: '/api/v1/persistentvolumeclaims',
  Pod: '/api/v1/pods',
  Job: '/apis/batch/v1/jobs',
  Deployment: '/apis/apps/v1/deployments',
  RoleBinding: '/apis/rbac.authorization.k8s.io/v1/rolebindings',
};
const within = (namespace: string, path: string) => path.replace(/\w+$/, `namespaces/${namespace}/$&`);
const isRecord = ({ metadata }: any) => /^(sh\.helm\.|brownfield)/.test(metadata.name);
const BACKGROUND = { propagationPolicy: 'Background', gracePeriodSeconds: 0 };
/** What serves many clients, and only costs time here. */
const FRUGAL = ['--watch-cache=false', '--enable-priority-and-fairness=false', '--audit-log-path='];

export interface Change {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly object: any;
}

/** A control plane on which each chart has a namespace, and every change there is seen. */
export class Stage {
  static async start() {
    const stage = new Stage(await ControlPlane.start({ serverFlags: FRUGAL }));
    const standard = { metadata: { name: 'standard' }, provisioner: 'kubernetes.io/host-path' };
    await stage.cluster.call('POST', '/apis/storage.k8s.io/v1/storageclasses', standard);
    await Promise.all(Object.values(NAMESPACED).map((path) => stage.watch(path)));
    return stage;
  }

  private readonly changes = new Map<string, Change[]>();
  private readonly failing = new Set<string>();

  private constructor(readonly cluster: ControlPlane) {}

  /** Gives `use` the story's namespace, and afterwards removes all that a chart or a tool may have left. */
  async inNamespace<Result>(story: Story, use: () => Promise<Result>) {
    const { id, versions } = story;
    const { cluster } = this;
    this.changes.set(id, []);
    if (!(await cluster.call('GET', `/api/v1/namespaces/${id}`)))
      await cluster.call('POST', '/api/v1/namespaces', { metadata: { name: id } });
    // No pod is admitted without it.
    if ('Pod' in pathsOf(story))
      await cluster.call('POST', within(id, NAMESPACED.ServiceAccount), { metadata: { name: 'default' } });
    for (const one of versions[0].others) await cluster.call('POST', within(id, NAMESPACED.ConfigMap), one);
    try {
      return await use();
    } finally {
      const paths = Object.values(pathsOf(story));
      await Promise.all(paths.map((path) => cluster.call('DELETE', path, BACKGROUND)));
      await eventually(async () => expect(await this.objectsOf(story)).toEqual([]));
      this.changes.delete(id);
    }
  }

  async withFailingJob<Result>(id: string, name: string, use: () => Promise<Result>) {
    const update = () => (this.cluster.standIn.failingJobs = new RegExp(`^(${[...this.failing].join('|')})(-\\d+)?$`));
    this.failing.add(`${id}/${name}`);
    update();
    try {
      return await use();
    } finally {
      this.failing.delete(`${id}/${name}`);
      update();
    }
  }

  /** The objects as they are now, and the changes that led there, in order. */
  look(story: Story) {
    return eventually(async () => {
      const objects = await this.objectsOf(story);
      const changes = this.changes.get(story.id)!.toSorted((a, b) => versionOf(a.object) - versionOf(b.object));
      const seen = new Map(changes.map(({ type, object }) => [object.metadata.uid, type === 'DELETED' ? 0 : object]));
      const watched = objects.filter(({ kind }) => kind in NAMESPACED);
      const versions = (some: any[]) => some.filter(Boolean).map(versionOf).sort();
      expect(versions([...seen.values()])).toEqual(versions(watched));
      expect(objects.filter(({ metadata }) => metadata.deletionTimestamp)).toEqual([]);
      return { objects, changes };
    });
  }

  private async objectsOf(story: Story) {
    const lists = Object.entries(pathsOf(story)).map(async ([kind, path]) => {
      const found = await this.cluster.call('GET', path);
      return (found ? (found.items ?? [found]) : []).map((object: any) => ({ ...object, kind }));
    });
    return (await Promise.all(lists)).flat().filter((object) => !isRecord(object));
  }

  private async watch(path: string) {
    const response = await this.cluster.open(`${path}?watch=1&resourceVersion=0&timeoutSeconds=86400`);
    const onChange = async ({ type, object }: Change) => {
      const { namespace, name, uid, deletionTimestamp, finalizers } = object.metadata;
      if (!isRecord(object)) this.changes.get(namespace)?.push({ type, object });
      // No controller runs that would remove them.
      if (type === 'MODIFIED' && deletionTimestamp && finalizers)
        await this.cluster.call('PATCH', `${within(namespace, path)}/${name}`, { metadata: { uid, finalizers: null } });
    };
    createInterface({ input: response })
      .on('line', (line) => onChange(JSON.parse(line)).catch(() => undefined))
      .on('error', () => undefined);
  }
}

/** By kind, where the story's objects are. If one of another kind turns up, the watch disagrees with `look`. */
function pathsOf({ id, versions }: Story) {
  const text = versions.flatMap(({ files }) => Object.values(files)).join();
  const paths = {
    ...Object.fromEntries(Object.entries(NAMESPACED).map(([kind, path]) => [kind, within(id, path)])),
    ValidatingWebhookConfiguration: `/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/${id}`,
    CustomResourceDefinition: `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com`,
    Widget: `/apis/${id}.example.com/v1/namespaces/${id}/widgets`,
  };
  const has = (kind: string) => new RegExp(`^kind: '?${kind}\\b`, 'm').test(text);
  const isUsed = (kind: string) => has(kind) || kind === 'Secret' || (kind === 'ServiceAccount' && has('Pod'));
  return Object.fromEntries(Object.entries(paths).filter(([kind]) => isUsed(kind)));
}

/** etcd counts all changes together, so this orders them across kinds. */
const versionOf = ({ metadata }: any) => Number(metadata.resourceVersion);

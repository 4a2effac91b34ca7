import { claim, configMap, deployment, endpoints, ownedBy, secret } from '../../support/objects';
import type { ControlPlane } from '../support/control-plane';

const KINDS = 'configmaps,secrets,services,endpoints,persistentvolumeclaims,deployments,storageclasses,databases';
const idOf = ({ kind, metadata }: any) => `${kind}/${metadata.name}`;
const contentOf = ({ data, subsets }: any) => ({ data, subsets });

/** Shares the namespace "default" with a platform, and remembers what it must never lose. */
export class Tenant {
  /** By id: its own objects, as it left them. */
  readonly own = new Map<string, any>();
  /** By the id of a platform's object: the UID, and the tenant's object that needs it. */
  readonly needs = new Map<string, { uid: string; by?: any }>();
  /** The UIDs of the ConfigMaps that hold a key of the tenant's. */
  private readonly keys = new Map<string, string>();
  private live = new Map<string, any>();
  private made = 0;

  constructor(private readonly cluster: ControlPlane) {}

  async look() {
    this.live = new Map((await this.cluster.get(KINDS)).items.map((one) => [idOf(one), one]));
  }

  /** The platform's live objects. */
  get platforms() {
    return [...this.live.values()].filter(
      (one) =>
        one.metadata.labels?.['brownfield/platform'] &&
        !this.own.has(idOf(one)) &&
        one.kind !== 'Endpoints' &&
        !one.metadata.deletionTimestamp,
    );
  }

  has(object: any) {
    return this.live.has(idOf(object));
  }

  isNeeded(object: any) {
    return this.needs.has(idOf(object));
  }

  /** Whether deleting the object would cost the tenant anything. */
  reliesOn(object: any) {
    const isOwner = [...this.own.values()].some(
      ({ metadata }) => metadata.ownerReferences?.[0].uid === object.metadata.uid,
    );
    return (
      isOwner || this.isNeeded(object) || this.keys.has(idOf(object)) || this.owns(endpoints(object.metadata.name))
    );
  }

  owns(object: any) {
    return this.own.has(idOf(object));
  }

  async create(object: any) {
    const created = JSON.parse(await this.cluster.send(['create', '-o', 'json'], object));
    this.own.set(idOf(created), created);
    return created;
  }

  /** As a reflector would: the marks of the original, and data of its own. */
  copy({ metadata: { labels, annotations } }: any, name: string) {
    return this.cluster
      .send(
        ['create', '-o', 'json', '--field-manager=reflector'],
        configMap(name, { key: 'theirs' }, { labels, annotations }),
      )
      .then((text) => this.own.set(`ConfigMap/${name}`, JSON.parse(text)));
  }

  /** Hangs data on an object, as its operator would. */
  async attach(owner: any, kind: 'claim' | 'secret' | 'configMap') {
    const name = `attached-${++this.made}`;
    const owned = ownedBy(owner);
    if (kind === 'claim') return this.create(claim(name, owned));
    if (kind === 'secret') return this.create(secret(name, undefined, owned));
    if (this.isNeeded(owner)) return;
    // Neither released nor left behind: it keeps its owner from being deleted.
    this.needs.set(idOf(owner), { uid: owner.metadata.uid, by: await this.create(configMap(name, undefined, owned)) });
  }

  async dependOn(object: any) {
    const { name, uid } = object.metadata;
    const userName = `user-${++this.made}`;
    if (this.isNeeded(object)) return;
    if (object.kind === 'Service' && !this.has(endpoints(name))) await this.create(endpoints(name));
    const user = {
      StorageClass: claim(userName, {}, name),
      ConfigMap: deployment(userName, { envFrom: [{ configMapRef: { name } }] }),
      Secret: deployment(userName, { envFrom: [{ secretRef: { name } }] }),
    }[object.kind];
    if (user) this.needs.set(idOf(object), { uid, by: await this.create(user) });
  }

  async addKeyTo({ metadata: { name, uid } }: any) {
    await this.cluster.kubectl('patch', 'configmap', name, '-p', '{"data": {"added": "theirs"}}');
    this.keys.set(`ConfigMap/${name}`, uid);
  }

  /** Unlike a key, a note does not keep the object from being deleted. */
  async leaveNoteOn({ kind, metadata: { name } }: any) {
    await this.cluster.kubectl('annotate', kind, name, `example.com/note=${++this.made}`, '--overwrite');
  }

  /** Removes one of its own objects, and so frees a name or an object of the platform. */
  async remove(object: any) {
    await this.cluster.kubectl('delete', object.kind, object.metadata.name, '--cascade=foreground');
    this.own.delete(idOf(object));
    for (const [id, { by }] of this.needs) if (idOf(by) === idOf(object)) this.needs.delete(id);
  }

  expectNothingLost() {
    const stateOf = (one: any) => ({ uid: one?.metadata.uid, deleting: one?.metadata.deletionTimestamp });
    for (const [id, object] of this.own) {
      const live = this.live.get(id);
      expect({ id, ...stateOf(live), ...contentOf(live ?? {}) }).toEqual({
        id,
        ...stateOf(object),
        ...contentOf(object),
      });
    }
    for (const [id, { uid }] of this.needs) expect({ id, ...stateOf(this.live.get(id)) }).toEqual({ id, uid });
    for (const [id, uid] of this.keys) {
      const live = this.live.get(id);
      expect({ id, ...stateOf(live), added: live?.data.added }).toEqual({ id, uid, added: 'theirs' });
    }
  }
}

import { gunzipSync } from 'node:zlib';
import type { ControlPlane } from '../support/control-plane';

const COLLECTIONS = {
  ConfigMap: '/api/v1/configmaps',
  Secret: '/api/v1/secrets',
  Service: '/api/v1/services',
  PersistentVolumeClaim: '/api/v1/persistentvolumeclaims',
  Deployment: '/apis/apps/v1/deployments',
  StorageClass: '/apis/storage.k8s.io/v1/storageclasses',
  Database: '/apis/example.com/v1/databases',
};
const BY_HAND = /^kubectl-(patch|set|annotate)$/;
const MARKS = /^(brownfield|meta\.helm\.sh|helm\.sh|[a-z.]*(kubernetes|argoproj|fluxcd|k14s)\.io)\//;

/** The cluster at one moment, as read without brownfield. */
export interface State {
  /** By the names that `restore` takes. brownfield's own records are left out. */
  objects: Map<string, any>;
  /** The summaries of one platform's revisions, oldest first. */
  revisions: any[];
}

export const nameOf = ({ kind, metadata }: any) => [kind, metadata.namespace, metadata.name].filter(Boolean).join('/');

export async function stateOf(cluster: ControlPlane, platformId: string): Promise<State> {
  const lists = Object.entries(COLLECTIONS).map(async ([kind, path]) =>
    (await cluster.call('GET', path)).items.map((item) => ({ kind, ...item })),
  );
  const all = (await Promise.all(lists)).flat();
  const objects = all.filter(
    ({ metadata }) =>
      !metadata.namespace?.startsWith('kube-') && !/^brownfield[.-]/.test(metadata.name) && !metadata.deletionTimestamp,
  );
  const revisions = all
    .flatMap(({ metadata }) => JSON.parse(metadata.annotations?.['brownfield/revision-summary'] ?? '[]'))
    .filter(({ id }) => id === platformId)
    .sort((one, other) => one.revision - other.revision);
  return { objects: new Map(objects.map((object) => [nameOf(object), object])), revisions };
}

/** Each part of an object that someone could miss, with its path. Marks and what the server assigns are left out. */
function partsOf({ kind, metadata, data, spec, type, provisioner }: any): [string[], unknown][] {
  if (type === 'helm.sh/release.v1') return [[['release'], releaseIn(data.release)]];
  const under = (path: string[], fields: object = {}) =>
    Object.entries(fields).flatMap(([key, value]): [string[], unknown][] =>
      value === undefined || MARKS.test(key) ? [] : [[[...path, key], value]],
    );
  return [
    ...under([], { kind, type, provisioner }),
    ...under(['data'], data),
    ...under(['spec'], { ...spec, clusterIP: undefined, clusterIPs: undefined }),
    ...['labels', 'annotations'].flatMap((map) => under(['metadata', map], metadata[map])),
  ];
}

/** A record's status and labels say whose the release is now, which only a take-over and `eject` change. */
function releaseIn(stored: string) {
  const packed = Buffer.from(Buffer.from(stored, 'base64').toString(), 'base64');
  return { ...JSON.parse(gunzipSync(packed).toString()), info: undefined };
}

/** Undefined for an object that is gone. */
export function contentOf(object: any, isLeftOut: (path: string[]) => boolean = () => false) {
  const parts = object && partsOf(object).filter(([path]) => !isLeftOut(path));
  return parts && Object.fromEntries(parts.map(([path, value]) => [path.join('.'), value]));
}

/** Tells the parts of an object that a person has set by hand. */
export function setByHandIn({ metadata }: any) {
  const sets = (metadata.managedFields ?? []).filter(({ manager }) => BY_HAND.test(manager));
  return (path: string[]) => sets.some(({ fieldsV1 }) => path.reduce((set, key) => set?.[`f:${key}`], fieldsV1));
}

/** Both as they are stored and as they are typed. */
export function secretValuesIn({ objects }: State): string[] {
  return [...objects.values()]
    .filter(({ kind }) => kind === 'Secret')
    .flatMap(({ data = {} }) => Object.values<string>(data))
    .flatMap((value) => [value, Buffer.from(value, 'base64').toString()]);
}

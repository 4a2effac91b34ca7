import type { Cluster } from '../../cluster/snapshot/cluster';
import { scoper } from '../../cluster/snapshot/scope';
import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { stageOf } from '../../kubernetes/objects/kinds';
import { normalize } from '../../kubernetes/objects/normalize';
import { at, filterEntries, type KubeObject, withMetadata } from '../../kubernetes/objects/object';
import { parseManifests } from '../../kubernetes/yaml/manifest';
import { parseYaml } from '../../kubernetes/yaml/read';
import type { HelmRelease } from '../../model/snapshot';
import { registerSecretsOf } from '../../secrets/classifier';
import { HOOK_ANNOTATION } from '../hooks/marks';
import { isRun } from '../hooks/schedule';
import type { StoredRelease } from './read';

/** The objects that a revision of a Helm release leaves in the cluster, as Helm sent them. */
export interface StoredObjects {
  readonly manifests: ReadonlyMap<ObjectKey, KubeObject>;
  /** Those of them that are hooks. */
  readonly hooks: ReadonlySet<ObjectKey>;
}

/** Without namespaces and CRDs, which are never deleted, and so are adopted by the usual rules. */
export function storedObjectsOf(stored: StoredRelease, cluster: Cluster): StoredObjects {
  const lasting = [...objectsOf(stored.hooks, stored, cluster)].flatMap(([key, hook]) =>
    isLastingHook(hook) ? [[key, withoutHookMarks(hook)] as const] : [],
  );
  const all = [...lasting, ...objectsOf(stored.manifest, stored, cluster)];
  return {
    manifests: new Map(all.filter(([key]) => stageOf(parseKey(key).kind) !== 'retained')),
    hooks: new Set(lasting.map(([key]) => key)),
  };
}

export function objectsOf(text: string, release: HelmRelease, cluster: Cluster): Map<ObjectKey, KubeObject> {
  const inScope = scoper(cluster, new Map());
  const objects = objectsAsPrinted(text, release).map((object) => inScope(normalize(object), release.namespace));
  registerSecretsOf(objects);
  return new Map(objects.map((object) => [keyOf(object), object]));
}

/** All that a revision's templates printed, every hook included. */
export function printedObjectsOf(stored: StoredRelease): KubeObject[] {
  return objectsAsPrinted(`${stored.manifest}\n${stored.hooks}`, stored);
}

function objectsAsPrinted(text: string, { name, namespace }: HelmRelease): KubeObject[] {
  const place = `the record of the Helm release ${namespace}/${name}`;
  return parseYaml(text, place, 'helm')
    .filter(({ value }) => at(value, 'metadata', 'name') !== undefined || at(value, 'items') !== undefined)
    .flatMap(({ value }) => parseManifests(JSON.stringify(value), place))
    .map(({ object }) => object);
}

/** An install or upgrade hook that does its work by existing, such as a Secret. Finished Jobs stay as they are. */
function isLastingHook(hook: KubeObject): boolean {
  return /(pre|post)-(install|upgrade)/i.test(hook.metadata.annotations?.[HOOK_ANNOTATION] ?? '') && !isRun(hook);
}

/** We declare a hook without them, which is no change to show. */
function withoutHookMarks(hook: KubeObject): KubeObject {
  return withMetadata(hook, {
    annotations: filterEntries(hook.metadata.annotations, (key) => !key.startsWith(HOOK_ANNOTATION)),
  });
}

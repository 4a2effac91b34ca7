import { ARGO_SYNC_OPTIONS, NO_PRUNE_ANNOTATIONS } from '../../cluster/marks';
import type { LiveObject } from '../../cluster/snapshot';
import { unique } from '../../collections';
import { kindOf, NAMESPACE } from '../../kubernetes/identity';
import { controllerFilledPaths } from '../../kubernetes/normalize';
import { at, fieldsAt, type KubeObject, omit, withMetadata, withValueAt } from '../../kubernetes/object';
import { isRedeclared } from '../../plan/write/marks';
import { isFrozen, type Step } from '../../plan/step';

/** The server's own, which it would put back anyway. */
const SERVER_KEYS = ['kubernetes.io/metadata.name', 'deployment.kubernetes.io/revision'];

/** What kubectl, Flux or Argo CD should apply for a step; undefined if nothing. */
export function manifestToApply(step: Step): KubeObject | undefined {
  const { action, live, manifest, labels, entry } = step;
  if (action === 'patch' && live) {
    const metadata = { name: live.metadata.name, labels: labels?.ours, annotations: NO_PRUNE_ANNOTATIONS };
    return overLive({ apiVersion: live.apiVersion, kind: live.kind, metadata }, live, labels?.dropped);
  }
  if (!manifest || isFrozen(step)) return undefined;
  if (!live) return manifest;
  const isShared = kindOf(manifest) === NAMESPACE || entry?.origin === 'adopted';
  const object = withControllerFields(manifest, step);
  return isShared ? overLive(object, live, labels?.dropped) : object;
}

/** Keeps what a controller has filled in, unless the declaration has changed. */
export function withControllerFields(manifest: KubeObject, { declaration, live }: Step): KubeObject {
  if (!declaration || !live || isRedeclared(declaration.object, live)) return manifest;
  return controllerFilledPaths(manifest)
    .filter((path) => at(manifest, ...path) !== undefined)
    .reduce((object, path) => withValueAt(object, path, at(live, ...path) ?? at(manifest, ...path)), manifest);
}

/**
 * kubectl takes over whatever a client-side apply once set, and strips what the manifest lacks, so the live labels,
 * annotations and ConfigMap keys are repeated. The uid makes the server refuse another object of the same name.
 */
function overLive(object: KubeObject, live: LiveObject, droppedLabels: readonly string[] = []): KubeObject {
  const syncOptions = [live, object].flatMap(
    ({ metadata }) => metadata.annotations?.[ARGO_SYNC_OPTIONS]?.split(',') ?? [],
  );
  const maps = object.kind === 'ConfigMap' ? ['data', 'binaryData'].filter((map) => map in live) : [];
  const data = Object.fromEntries(maps.map((map) => [map, { ...fieldsAt(live, map), ...fieldsAt(object, map) }]));
  return withMetadata(
    { ...object, ...data },
    {
      labels: { ...omit(live.metadata.labels, [...SERVER_KEYS, ...droppedLabels]), ...object.metadata.labels },
      annotations: {
        ...omit(live.metadata.annotations, SERVER_KEYS),
        ...object.metadata.annotations,
        [ARGO_SYNC_OPTIONS]: unique(syncOptions).join(','),
      },
      uid: live.metadata.uid,
    },
  );
}

import { parseKey } from '../../kubernetes/objects/identity';
import { type FieldPath, type KubeObject, textAt } from '../../kubernetes/objects/object';
import type { Revision } from '../hooks/schedule';
import { releaseRecordKey } from '../records/own-objects';
import type { HelmContext } from './context';
import { type Item, namespaceOf } from './items';
import { releaseOf } from './options';

/** What the ConfigMap `brownfield.helm.RELEASE` says of the last revision that was applied to its end. */
export interface ReleaseRecord extends Revision {
  /** Per object, the fields that stay as Helm left them until the next revision. */
  readonly kept: Readonly<Record<string, readonly FieldPath[]>>;
}

/** @param changes How often the values of its Secrets have changed. */
export function revisionId(digest: string, changes: number): string {
  return changes === 0 ? digest : `${digest}-${changes}`;
}

export function splitRevisionId(id: string): { digest: string; changes: number } {
  const [digest = '', changes] = id.split('-');
  return { digest, changes: Number(changes) || 0 };
}

export function hasRecord(context: HelmContext): boolean {
  return context.cluster.ours('ConfigMap', nameOf(context), context.options.namespace) !== undefined;
}

export async function readRecord(context: HelmContext, items: readonly Item[]): Promise<ReleaseRecord | undefined> {
  const { cluster, options } = context;
  const live = cluster.ours('ConfigMap', nameOf(context), options.namespace) ?? (await forgottenRecord(context, items));
  if (!live) return undefined;
  return {
    id: textAt(live, 'data', 'revision') ?? '',
    event: textAt(live, 'data', 'event') === 'install' ? 'install' : 'upgrade',
    kept: parseKept(textAt(live, 'data', 'kept')),
  };
}

/** What `brownfield forget` left of a chart that still runs. Its install hooks have run, whoever adopts it. */
async function forgottenRecord(context: HelmContext, items: readonly Item[]): Promise<KubeObject | undefined> {
  const { cluster, options } = context;
  const query = { apiVersion: 'v1', kind: 'ConfigMap', namespace: options.namespace, name: nameOf(context) };
  const record = cluster.get(query.kind, query.name, query.namespace);
  if (!record || cluster.isOurs(record) || cluster.ownerOf(record)) return undefined;
  for (const { object } of items.filter(({ hooks, isBundledCrd }) => hooks.length === 0 && !isBundledCrd)) {
    const { apiVersion, kind, metadata } = object;
    const found = await context.lookUp({
      apiVersion,
      kind,
      namespace: namespaceOf(context, object),
      name: metadata.name,
    });
    if (found.length > 0) return (await context.lookUp(query))[0]?.object;
  }
  return undefined;
}

export function recordConfigMap(context: HelmContext, { id, event, kept }: ReleaseRecord): KubeObject {
  const data = { revision: id, event, ...(Object.keys(kept).length > 0 ? { kept: JSON.stringify(kept) } : {}) };
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: nameOf(context), namespace: context.options.namespace },
    data,
  };
}

function nameOf({ options }: HelmContext): string {
  return parseKey(releaseRecordKey({ name: releaseOf(options), namespace: options.namespace })).name;
}

/** A text that is not ours keeps nothing, and the plan then shows those fields as changes. */
function parseKept(text: string | undefined): ReleaseRecord['kept'] {
  try {
    return JSON.parse(text ?? '{}') as ReleaseRecord['kept'];
  } catch {
    return {};
  }
}

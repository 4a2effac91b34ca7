import { parseKey } from '../../kubernetes/objects/identity';
import { at, type FieldPath, type KubeObject, listAt, textAt } from '../../kubernetes/objects/object';
import type { Revision } from '../hooks/schedule';
import { releaseRecordKey } from '../records/own-objects';
import { parseStamp, type RevisionStamp } from '../records/stamp';
import type { HelmContext } from './context';
import { type Item, namespaceOf } from './items';
import { releaseOf } from './options';

/** What the ConfigMap `brownfield.helm.RELEASE` says of the last revision that was applied to its end. */
export interface ReleaseRecord extends Revision, RevisionStamp {
  /** Per object, the fields that stay as Helm left them until the next revision. */
  readonly kept: Readonly<Record<string, readonly FieldPath[]>>;
  /** The chart's own objects that its `lookup` did not find, since this revision created them. */
  readonly unseen?: readonly string[];
}

interface LiveRecord extends ReleaseRecord {
  /** When it was written. */
  readonly writtenAt?: string;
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

export async function readRecord(context: HelmContext, items: readonly Item[]): Promise<LiveRecord | undefined> {
  const { cluster, options } = context;
  const live = cluster.ours('ConfigMap', nameOf(context), options.namespace) ?? (await forgottenRecord(context, items));
  const writes = listAt(live, 'metadata', 'writers').filter((writer) => at(writer, 'content') === true);
  return live && { ...parseRecord(live), writtenAt: parseStamp(writes[0]).time };
}

/** The record in the output that this one replaces. That of a reviewed plan has no id. */
export async function unappliedRecord(context: HelmContext): Promise<ReleaseRecord | undefined> {
  const written = await context.lastOutput('ConfigMap', nameOf(context), context.options.namespace);
  return written && parseRecord(written);
}

function parseRecord({ data }: KubeObject): ReleaseRecord {
  return {
    id: textAt(data, 'revision') ?? '',
    event: textAt(data, 'event') === 'install' ? 'install' : 'upgrade',
    kept: parseKept(textAt(data, 'kept')),
    unseen: textAt(data, 'unseen')?.split('\n'),
    ...parseStamp(data),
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

export function recordConfigMap(context: HelmContext, record: ReleaseRecord): KubeObject {
  const { id, event, kept, unseen = [], number = 1, newest, time } = record;
  const data = {
    revision: id,
    event,
    ...(Object.keys(kept).length > 0 ? { kept: JSON.stringify(kept) } : {}),
    ...(unseen.length > 0 ? { unseen: unseen.toSorted().join('\n') } : {}),
    ...(number > 1 ? { number: String(number) } : {}),
    ...(newest === undefined ? {} : { newest: String(newest) }),
    ...(time === undefined ? {} : { time }),
  };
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

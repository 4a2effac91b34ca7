import type { Lister } from '../../cluster/snapshot/source';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import { asText } from '../../kubernetes/views/tolerant';
import type { Plan } from '../../model/plan';
import type { InheritedRevision, RevisionResult } from '../../model/revision';
import { formatTime } from '../../support/text';
import { EJECTED, readIfPossible, type ReleaseBody } from './read';

const MOST_INHERITED = 10;
const CHART_VERSION = /^v?\d[\w.+-]{0,63}$/;

/** Helm's revisions of the releases that a plan takes over, oldest first. It reads nothing for any other plan. */
export async function inheritedRevisions(
  { inheritances }: Plan,
  list: Lister | undefined,
): Promise<InheritedRevision[]> {
  const all = inheritances.flatMap(({ addon, namespace, name, records }) =>
    records.slice(-MOST_INHERITED).map(async (record) => ({
      addon,
      release: `${namespace}/${name}`,
      ...summaryOf(record, list && (await readIfPossible({ object: record, revision: 0 }, list))?.body),
    })),
  );
  return (await Promise.all(all)).filter(({ revision }) => Number.isInteger(revision));
}

/** A description may quote the user's values, so none of its text is copied. */
export function summaryOf(record: KubeObject, body?: ReleaseBody): Omit<InheritedRevision, 'addon' | 'release'> {
  const { version: number, status = '' } = record.metadata.labels ?? {};
  const description = asText(body?.info?.description) ?? '';
  const version = textAt(body?.chart?.metadata, 'version') ?? '';
  const time = [body?.info?.last_deployed, textAt(record, 'metadata', 'creationTimestamp')]
    .map((text) => Date.parse(asText(text) ?? ''))
    .find((parsed) => !Number.isNaN(parsed));
  return {
    revision: Number(number),
    time: time === undefined ? undefined : formatTime(new Date(time)),
    command: commandOf(description, Number(number)),
    result: resultOf(status, description),
    version: CHART_VERSION.test(version) ? version : undefined,
  };
}

function commandOf(description: string, revision: number): string {
  if (description === EJECTED) return 'eject';
  if (description.startsWith('Rollback ')) return 'helm rollback';
  return revision === 1 || description === 'Install complete' ? 'helm install' : 'helm upgrade';
}

/** Helm may mark a failed revision as superseded later. */
function resultOf(status: string, description: string): RevisionResult {
  if (status === 'failed' || /^(Release|Upgrade|Rollback) "[^"]*" failed/.test(description)) return 'failed';
  return status.startsWith('pending') ? 'unfinished' : 'succeeded';
}

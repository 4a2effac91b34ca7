import type { ApiClient } from '../../cluster/client/api';
import { listKind } from '../../cluster/client/lister';
import type { ListQuery } from '../../cluster/snapshot/source';
import { keyOf, type ObjectKey, parseKey, splitApiVersion } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';
import type { ExecutablePlan } from '../../model/operation';
import type { PriorObject } from '../../model/revision';
import { groupBy } from '../../support/collections';
import type { Change } from './changes';

/** From this many objects of one kind and namespace, one list is quicker than a request for each. */
const MANY = 10;
/** But a list also brings those that do not change. A request costs about as much as this many of them. */
const LISTED_PER_REQUEST = 5;

/** Reads the objects again, whole: the question may have stood for long, and planning keeps only a part of each. */
export async function readPriorObjects(
  changes: readonly Change[],
  { platform, served, basis }: ExecutablePlan,
  api: ApiClient,
): Promise<{ before: PriorObject[]; unread: { change: Change; why: string }[] }> {
  const found = new Map<ObjectKey, KubeObject>();
  const unread: { change: Change; why: string }[] = [];
  const read = async ({ key, apiVersion }: Change, query: Partial<ListQuery>): Promise<string | undefined> => {
    const { kind, namespace } = parseKey(key);
    const listing = await listKind(api, served, {
      kind,
      namespace,
      version: splitApiVersion(apiVersion).version,
      ...query,
    });
    if ('unread' in listing) return listing.unread;
    for (const object of listing.resources) found.set(keyOf(object), object);
    return undefined;
  };
  const readOne = async (change: Change): Promise<void> => {
    const why = await read(change, { name: parseKey(change.key).name });
    if (why !== undefined) unread.push({ change, why });
  };
  const groups = groupBy(
    changes.filter(({ fate }) => fate !== 'created'),
    ({ key, apiVersion }) => `${apiVersion} ${withoutName(key)}`,
  );
  const isWorthListing = ({ key }: Change, count: number): boolean => {
    const start = withoutName(key);
    const alike = (): number => basis?.plan.steps.filter((step) => step.key.startsWith(start)).length ?? 0;
    return count >= MANY && count * LISTED_PER_REQUEST >= alike();
  };
  await Promise.all(
    [...groups.values()].map(async (group) => {
      if (group[0] && isWorthListing(group[0], group.length))
        await read(group[0], { label: `${PLATFORM_LABEL}=${platform}` });
      await Promise.all(group.filter(({ key }) => !found.has(key)).map(readOne));
    }),
  );
  const before = changes.flatMap(({ key, fate, entry, wasForeign, editors }): PriorObject[] => {
    const object = found.get(key);
    return object && fate !== 'created' ? [{ object, fate, entry, wasForeign, editors }] : [];
  });
  return { before, unread };
}

function withoutName(key: ObjectKey): string {
  return key.slice(0, -parseKey(key).name.length);
}

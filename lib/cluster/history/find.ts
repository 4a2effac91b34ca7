import type { KubeObject } from '../../kubernetes/objects/object';
import { DEFAULT_INVENTORY_NAMESPACE, type PlatformIdentity } from '../../model/inventory';
import { REVISION_LABEL } from '../../model/marks';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { type ApiClient, ApiError, hasStatus, resourcePath } from '../client/api';
import { describeTarget } from '../client/kubeconfig';
import { listMetadata } from '../client/lister';
import { HEAD_LABEL, type StoredRevision } from './head';
import { readHistory } from './read';

/** Where a platform has revisions. The inventory cannot tell, since `destroy` deletes it. */
export async function findHistories(api: ApiClient, name?: string): Promise<PlatformIdentity[]> {
  const labelSelector = `${name === undefined ? REVISION_LABEL : `${REVISION_LABEL}=${name}`},${HEAD_LABEL}`;
  const headsIn = (namespace?: string): Promise<unknown[] | undefined> =>
    listMetadata(api, resourcePath('v1', 'secrets', namespace), { labelSelector }).catch((cause: unknown) => {
      if (hasStatus(cause, 403)) return undefined;
      throw cause;
    });
  const usual = name === undefined ? [] : await headsIn(DEFAULT_INVENTORY_NAMESPACE);
  const heads = usual?.length ? usual : ((await headsIn()) ?? (await headsIn(api.target.namespace)) ?? []);
  const places = (heads as KubeObject[]).map(
    ({ metadata }) => `${metadata.namespace ?? ''}/${metadata.labels?.[REVISION_LABEL] ?? ''}`,
  );
  return unique(places).map((place) => {
    const [inventoryNamespace = '', found = ''] = place.split('/');
    return { name: found, inventoryNamespace };
  });
}

/**
 * One platform's revisions, oldest first. Another team may have had its name before a `destroy`.
 * @param platform Without an id, it is the platform of the newest revision that has one.
 */
export async function revisionsOf(api: ApiClient, platform: PlatformIdentity): Promise<StoredRevision[]> {
  try {
    const { revisions } = await readHistory(api, platform);
    const id = platform.id ?? revisions.findLast((one) => one.id !== undefined)?.id;
    return revisions.filter((one) => one.id === undefined || one.id === id);
  } catch (cause) {
    if (!(cause instanceof ApiError)) throw cause;
    throw new BrownfieldError(
      `The history of platform ${platform.name} cannot be read in ${describeTarget(api.target)}: ${cause.message}`,
      hasStatus(cause, 403)
        ? `Grant "get" and "list" on secrets in the namespace ${platform.inventoryNamespace}. If the inventory is elsewhere, pass --platform NAMESPACE/${platform.name}.`
        : 'Fix that, and run the command again.',
    );
  }
}

/** The error for a platform that has no revisions. It names those that have some. */
export async function noHistory(api: ApiClient, { name }: PlatformIdentity): Promise<BrownfieldError> {
  const others = (await findHistories(api)).map(describeHistory);
  return new BrownfieldError(
    `Platform ${name} has no revisions in ${describeTarget(api.target)}.`,
    `Only brownfield's own commands store one; kubectl, GitOps tools, Terraform and cdktf do not. If none of those applied it, check the name, the id and the context.${others.length > 0 ? ` This cluster has revisions of ${listOf(others, 10)}.` : ''}`,
  );
}

/** As `--platform` takes it. */
export function describeHistory({ name, inventoryNamespace }: PlatformIdentity): string {
  return inventoryNamespace === DEFAULT_INVENTORY_NAMESPACE ? name : `${inventoryNamespace}/${name}`;
}

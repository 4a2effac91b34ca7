import { kindDefinedBy, servedBy } from '../../cluster/snapshot/cluster';
import { redact, withValues } from '../../cluster/snapshot/redact';
import { type ClusterSource, listerOver } from '../../cluster/snapshot/source';
import { CRD, keyOf, kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';

/**
 * A live cluster, as it will be once some objects are written.
 * @param inventory As a snapshot has it.
 */
export function asRestored(
  source: Required<Omit<ClusterSource, 'isForSaving' | 'contextNamespace'>>,
  objects: readonly KubeObject[],
  inventory: readonly LiveObject[],
): ClusterSource {
  const replaced = new Set([...objects, ...inventory].map(keyOf));
  const others = <One extends KubeObject>(all: readonly One[]): One[] => all.filter((one) => !replaced.has(keyOf(one)));
  const crds = objects.filter((object) => kindOf(object) === CRD);
  return {
    async cover(needs, declared) {
      const snapshot = await source.cover(needs, declared);
      const restored = objects.map((object) => redact(object, declared?.has(keyOf(object)) ?? false));
      const added = crds.filter((crd) => !(kindDefinedBy(crd) in snapshot.served));
      return {
        ...snapshot,
        served: { ...snapshot.served, ...Object.fromEntries(crds.map((crd) => [kindDefinedBy(crd), servedBy(crd)])) },
        read: {
          ...snapshot.read,
          ...Object.fromEntries(added.map((crd) => [kindDefinedBy(crd), 'everywhere' as const])),
        },
        objects: [...others(snapshot.objects), ...restored, ...inventory],
      };
    },
    async list(query) {
      const [listing, own] = await Promise.all([source.list(query), listerOver([...objects, ...inventory])(query)]);
      if ('unread' in listing || 'unread' in own) return listing;
      return { resources: [...others(listing.resources), ...own.resources] };
    },
    resourcesOf: (crd, version) => source.resourcesOf(crd, version),
    async readSecrets(wanted) {
      const isWanted = (object: KubeObject): boolean =>
        kindOf(object) === 'Secret' &&
        (object.metadata.labels?.[PLATFORM_LABEL] === wanted.platform || wanted.toAdopt.includes(keyOf(object)));
      const secrets = [
        ...others([...(await source.readSecrets(wanted)).values()]),
        ...objects.filter(isWanted).map(withValues),
      ];
      return new Map(secrets.map((secret) => [keyOf(secret), secret]));
    },
  };
}

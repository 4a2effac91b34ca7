import { fieldsLeftOut } from '../../cluster/field-sets';
import type { LiveObject } from '../../cluster/snapshot';
import {
  at,
  filterEntries,
  formatPath,
  isEmpty,
  isFields,
  type KubeObject,
  type StringMap,
} from '../../kubernetes/object';
import type { Mismatch } from './compare';
import { isSensitive } from './difference';

/** Terraform sends the server's defaults back with each update, and so comes to hold them. They only return. */
const DEFAULTED = new Set<unknown>([
  ...[
    'progressDeadlineSeconds',
    'revisionHistoryLimit',
    'strategy',
    'updateStrategy',
    'podManagementPolicy',
    'rollingUpdate',
    'maxSurge',
    'maxUnavailable',
  ],
  ...[
    'dnsPolicy',
    'restartPolicy',
    'schedulerName',
    'terminationGracePeriodSeconds',
    'serviceAccount',
    'imagePullPolicy',
    'protocol',
    'defaultMode',
  ],
  ...[
    'terminationMessagePath',
    'terminationMessagePolicy',
    'successThreshold',
    'scheme',
    'targetPort',
    'apiVersion',
    'finalizers',
  ],
  ...['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy', 'internalTrafficPolicy', 'sessionAffinity'],
]);

/** The fields that applying this declaration would remove, or reset to their defaults. */
export function removals(declared: KubeObject, live: LiveObject): Mismatch[] {
  return (live.metadata.writers ?? [])
    .flatMap(({ alone }) => (alone ? fieldsLeftOut(alone, declared, live) : []))
    .filter(
      (path) => path[0] !== 'metadata' && !(path[0] === 'spec' && path.slice(-2).some((step) => DEFAULTED.has(step))),
    )
    .map((path) => ({
      path,
      declared: undefined,
      live: at(live, ...path),
      isSensitive: path.includes('env') || isSensitive(formatPath(path)),
    }))
    .filter(({ live: value }) => !isFields(value) || !isEmpty(value));
}

/** Labels that would go if we stopped sending them. On an adopted object we go on sending them: it may have had them first. */
export function labelsHeldAlone(live: LiveObject): StringMap {
  const writers = live.metadata.writers ?? [];
  return filterEntries(live.metadata.labels, (key) =>
    writers.some(({ alone }) => at(alone, 'f:metadata', 'f:labels', `f:${key}`) !== undefined),
  );
}

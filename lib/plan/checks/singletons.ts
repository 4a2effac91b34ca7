import { describeObject } from '../../kubernetes/objects/identity';
import { INGRESS_CLASS, isDefaultClass, STORAGE_CLASS, WEBHOOKS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { webhooksOf } from '../../kubernetes/objects/webhooks';
import { asText } from '../../kubernetes/views/tolerant';
import { error, warning } from '../../model/problem';
import { listOf } from '../../support/text';
import { backendOf } from '../decide/traffic';
import type { Check } from './check';

export const singleDefaultClass: Check = ({ object, kind, step, plannedCluster }) => {
  if (![STORAGE_CLASS, INGRESS_CLASS].includes(kind) || !isDefaultClass(object)) return [];
  const others = plannedCluster
    .list(kind)
    .filter((other) => isDefaultClass(other) && other.metadata.name !== object.metadata.name);
  if (others.length === 0) return [];

  const names = others.map(({ metadata: { name } }) => {
    const live = plannedCluster.cluster.get(kind, name);
    const owner = live && !plannedCluster.ownership.isOurs(live) ? plannedCluster.ownership.ownerOf(live) : undefined;
    return owner ? `${name} (${owner.name})` : name;
  });
  // If ours was the default first, the newcomer must not block this platform.
  const report = step.live && isDefaultClass(step.live) ? warning : error;
  return [
    report(
      'second-default-class',
      `it would be a second default, beside ${listOf(names)}`,
      'Remove the default mark from one of them.',
    ),
  ];
};

/** One server would judge each request twice. A second instance of a product has the same hooks, but its own server. */
export const singleWebhook: Check = ({ object, kind, step, plannedCluster }) => {
  if (!WEBHOOKS.includes(kind) || step.live) return [];
  const hooksOf = (configuration: KubeObject): string[] =>
    webhooksOf(configuration).map((hook) => `${asText(hook.name) ?? ''} ${backendOf(hook.clientConfig) ?? ''}`);
  const ours = hooksOf(object);
  return plannedCluster.cluster
    .list(kind)
    .filter((other) => !plannedCluster.ownership.isOurs(other) && hooksOf(other).some((hook) => ours.includes(hook)))
    .map((other) => {
      const owner = plannedCluster.ownership.ownerOf(other);
      const message = `${describeObject(other)}${owner ? ` of ${owner.name}` : ''} already holds the same webhook`;
      return error(
        'singleton-held',
        message,
        'Use the existing installation, or take it over. Uninstalling it may delete its CRDs, and all their resources.',
      );
    });
};

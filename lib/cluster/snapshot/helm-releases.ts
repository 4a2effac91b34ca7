import type { KubeObject } from '../../kubernetes/objects/object';
import type { HelmRelease } from '../../model/snapshot';
import { groupBy, unique } from '../../support/collections';
import { byText } from '../../support/text';
import { HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE } from '../owners/owner-marks';

/**
 * The releases that Helm has, going by the labels of their records and the marks on objects.
 * @param objects They show a release that runs in another namespace than its records lie in, as Flux allows.
 */
export function releasesAmong(records: readonly KubeObject[], objects: Iterable<KubeObject>): HelmRelease[] {
  const histories = groupBy(records, ({ metadata }) => `${metadata.namespace ?? ''}/${metadata.labels?.name ?? ''}`);
  const stored = new Map<string, HelmRelease>();
  for (const [id, history] of histories) {
    // Only the newest counts: an uninstall after a failed upgrade leaves an earlier one "deployed".
    const { namespace = '', labels } = history.reduce(newerOf).metadata;
    if (labels?.status !== 'uninstalled') stored.set(id, { namespace, name: labels?.name ?? '' });
  }
  if (stored.size === 0) return [];

  const running = new Map<string, HelmRelease>();
  for (const { metadata } of objects) {
    const { [HELM_RELEASE_NAME]: name, [HELM_RELEASE_NAMESPACE]: namespace } = metadata.annotations ?? {};
    if (name !== undefined && namespace !== undefined) running.set(`${namespace}/${name}`, { namespace, name });
  }
  const runningElsewhere = new Set([...stored].filter(([id]) => !running.has(id)).map(([, { name }]) => name));
  const displaced = [...running].filter(([id, { name }]) => !histories.has(id) && runningElsewhere.has(name));
  return [...stored, ...displaced].sort(([left], [right]) => byText(left, right)).map(([, release]) => release);
}

/** The namespaces of releases that marks on objects name, and of which there is no record. */
export function namespacesLackingRecords(records: readonly KubeObject[], objects: Iterable<KubeObject>): string[] {
  const recorded = new Set(records.map(({ metadata }) => `${metadata.namespace ?? ''}/${metadata.labels?.name ?? ''}`));
  return unique(
    [...objects].flatMap(({ metadata }) => {
      const { [HELM_RELEASE_NAME]: name, [HELM_RELEASE_NAMESPACE]: namespace } = metadata.annotations ?? {};
      return name && namespace && !recorded.has(`${namespace}/${name}`) ? namespace : [];
    }),
  );
}

function newerOf(one: KubeObject, other: KubeObject): KubeObject {
  return Number(other.metadata.labels?.version) > Number(one.metadata.labels?.version) ? other : one;
}

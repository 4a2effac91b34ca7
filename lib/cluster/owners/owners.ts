import { kindOf } from '../../kubernetes/objects/identity';
import { HELM_CHART } from '../../kubernetes/objects/kinds';
import type { StringMap } from '../../kubernetes/objects/object';
import { ownerReferencesOf } from '../../kubernetes/views/common';
import { asText } from '../../kubernetes/views/tolerant';
import type { LiveObject } from '../../model/snapshot';
import type { Cluster } from '../snapshot/cluster';
import { distributionOf } from '../snapshot/distribution';
import {
  HELM_RELEASE_NAME,
  HELM_RELEASE_NAMESPACE,
  INNER_TOOLS,
  type Mark,
  OUTER_TOOLS,
  type OwnerTool,
  RANCHER_OWNER_KIND,
  RANCHER_OWNER_NAME,
  type ToolMarks,
} from './owner-marks';

/** Something that would revert our changes to an object, or delete it. */
export interface Owner {
  readonly tool: OwnerTool;
  /** For people. */
  readonly name: string;
}

const OWNER_ANNOTATIONS: readonly string[] = [
  ...['brownfield/', HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE, RANCHER_OWNER_KIND, RANCHER_OWNER_NAME],
  ...[...OUTER_TOOLS, ...INNER_TOOLS].flatMap(({ marks }) => marks.flatMap(({ annotation }) => annotation ?? [])),
];

/** Whether an annotation tells whose object it is: one of our own, or another tool's mark. A snapshot must keep these. */
export function isOwnerAnnotation(key: string): boolean {
  return OWNER_ANNOTATIONS.some((pattern) => isKey(pattern, key));
}

/** Whether the tool applies whatever is in a repository, so that its mark on an object of ours is no rival claim. */
export function deliversOutput({ tool }: Pick<Owner, 'tool'>): boolean {
  return ['flux', 'argocd', 'kapp', 'config-sync', 'fleet'].includes(tool);
}

/** The GitOps tool that applies an object, whatever else has a claim to it. */
export function deliveringTool(object: LiveObject): Owner | undefined {
  const tools = [...OUTER_TOOLS, ...INNER_TOOLS].filter(deliversOutput);
  // Rancher's controllers leave Fleet's mark too, and only they name an owner.
  const isRanchers = object.metadata.annotations?.[RANCHER_OWNER_KIND] !== undefined;
  return markedBy(
    tools.filter(({ tool }) => tool !== 'fleet' || !isRanchers),
    object,
  );
}

/**
 * The tool that manages an object, going by its marks. Undefined for what kubectl or a chart's `crds/` made.
 * Marks stack, as when Flux drives Helm, and the outermost reconciler counts.
 * @throws Unknown
 */
export function managingTool(object: LiveObject, cluster: Cluster): Owner | undefined {
  return (
    markedBy(OUTER_TOOLS, object) ??
    controller(object) ??
    k3sHelmChart(object, cluster) ??
    k3sAddon(object, cluster) ??
    markedBy(INNER_TOOLS, object) ??
    helm(object, cluster)
  );
}

export function controllerOf(object: LiveObject): string | undefined {
  const owner = ownerReferencesOf(object).find((one) => one.controller === true);
  return owner ? `${asText(owner.kind) ?? ''} ${asText(owner.name) ?? ''}` : undefined;
}

function markedBy(tools: readonly ToolMarks[], object: LiveObject): Owner | undefined {
  const { labels, annotations, writers = [] } = object.metadata;
  const isWrittenOnlyByUs = writers.length > 0 && writers.every(({ manager }) => manager.startsWith('brownfield-'));
  for (const { tool, marks, areInManifests } of tools) {
    if (areInManifests && isWrittenOnlyByUs) continue;
    for (const mark of marks) {
      const value = valueOf(mark, object);
      if (value === undefined || mark.exceptOn === kindOf(object)) continue;
      const fill = (_: string, key: string): string => (key ? (labels?.[key] ?? annotations?.[key] ?? '') : value);
      return { tool, name: mark.name.replace(/\{(.*?)\}/g, fill) };
    }
  }
  return undefined;
}

/** Undefined if the object lacks the mark. */
function valueOf({ label, annotation, is, manager, ownerKind }: Mark, object: LiveObject): string | undefined {
  const { metadata } = object;
  if (manager) return metadata.writers?.find((writer) => manager.test(writer.manager))?.manager;
  if (ownerKind) return asText(ownerReferencesOf(object).find(({ kind }) => kind === ownerKind)?.name);
  const value = valueAt(label ? metadata.labels : metadata.annotations, label ?? annotation ?? '');
  if (value === undefined || !is) return value;
  const match = is.exec(value);
  return match ? (match[1] ?? value) : undefined;
}

function valueAt(map: StringMap | undefined, pattern: string): string | undefined {
  return Object.entries(map ?? {}).find(([key]) => isKey(pattern, key))?.[1];
}

function isKey(pattern: string, key: string): boolean {
  return /[/-]$/.test(pattern) ? key.startsWith(pattern) : key === pattern;
}

function controller(object: LiveObject): Owner | undefined {
  const owner = controllerOf(object);
  return owner === undefined ? undefined : { tool: 'controller', name: `the controller of ${owner}` };
}

function rancherName(cluster: Cluster): string {
  return distributionOf(cluster) === 'rke2' ? 'RKE2' : 'k3s';
}

// What k3s installs by chart carries only Helm's marks. A HelmChart named like the release gives it away. Where
// HelmCharts may not be listed, the owner is still found, as that release.
function k3sHelmChart({ metadata: { annotations } }: LiveObject, cluster: Cluster): Owner | undefined {
  const release = annotations?.[HELM_RELEASE_NAME];
  if (!release) return undefined;
  const charts = cluster.isForbidden(HELM_CHART) ? cluster.listKnown(HELM_CHART) : cluster.list(HELM_CHART);
  const chart = charts.find(({ metadata }) => metadata.name === release)?.metadata;
  return chart && { tool: 'k3s', name: `${rancherName(cluster)} (HelmChart ${chart.namespace ?? ''}/${chart.name})` };
}

function k3sAddon({ metadata: { annotations } }: LiveObject, cluster: Cluster): Owner | undefined {
  const ownerKind = annotations?.[RANCHER_OWNER_KIND];
  if (!ownerKind) return undefined;
  const name = annotations[RANCHER_OWNER_NAME] ?? '';
  return ownerKind === 'k3s.cattle.io/v1, Kind=Addon'
    ? { tool: 'k3s', name: `${rancherName(cluster)} (Addon ${name})` }
    : { tool: 'k3s', name: `a Rancher controller (${ownerKind.replace(/.*Kind=/, '')} ${name})` };
}

// Charts write the managed-by label themselves. Only the annotations come from a real install.
function helm({ metadata: { annotations } }: LiveObject, cluster: Cluster): Owner | undefined {
  const name = annotations?.[HELM_RELEASE_NAME];
  const namespace = annotations?.[HELM_RELEASE_NAMESPACE];
  if (name === undefined || namespace === undefined || !cluster.hasHelmRelease(name, namespace)) return undefined;
  return { tool: 'helm', name: `Helm release ${namespace}/${name}` };
}

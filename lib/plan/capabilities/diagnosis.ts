import { managingTool } from '../../cluster/owners/owners';
import { type Cluster, unlessUnknown } from '../../cluster/snapshot/cluster';
import type { Distribution } from '../../cluster/snapshot/distribution';
import { describeObject, keyOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { INGRESS_CLASS, isDefaultClass, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { KubeNode } from '../../kubernetes/views/cluster';
import { PLATFORM_LABEL } from '../../model/marks';
import { about, type Problem, warning } from '../../model/problem';
import { listOf } from '../../support/text';
import { type ClusterState, stateWithoutPlatform } from '../planned-cluster';
import { findableCapabilities, findIn, remedyForMissing } from '.';
import { controllerOfClass } from './ingress';
import type { KnownAddons } from './knowledge';
import { isScaledToZero, withPausedWorkloads } from './provision';
import { provisionerOf, whyNoDefaultStorage } from './storage';

export interface CapabilityState {
  readonly name: string;
  readonly status: 'present' | 'uncertain' | 'missing' | 'unknown';
  readonly provider?: string;
  readonly owner?: string;
  readonly reason?: string;
  readonly remedy?: string;
}

/** What `brownfield doctor --json` prints. */
export interface Diagnosis {
  readonly version: 1;
  readonly kubernetes?: string;
  readonly distribution?: Distribution;
  readonly nodes: readonly { readonly name: string; readonly os?: string }[];
  readonly capabilities: readonly CapabilityState[];
  readonly problems: readonly Problem[];
}

/** An addon of the user's config. */
export interface DeclaredProvider {
  readonly name: string;
  readonly provides: readonly string[];
  readonly isEnabled: boolean;
}

/** What a cluster has and lacks. What is declared changes only the remedies. */
export function diagnose(
  cluster: Cluster,
  knownAddons: KnownAddons,
  declared: readonly DeclaredProvider[] = [],
): Diagnosis {
  const state = stateWithoutPlatform(cluster, knownAddons);
  const unread = Object.entries(cluster.snapshot.unread).map(([what, why]) =>
    warning('unknown', `${what} could not be read: ${why}.`, 'Fix that, or use credentials that may list it.'),
  );
  return {
    version: 1,
    kubernetes: cluster.snapshot.cluster.version,
    distribution: state.distribution,
    nodes: cluster
      .listKnown('Node')
      .map((node: KubeNode) => ({ name: node.metadata.name, os: node.status?.nodeInfo?.osImage })),
    capabilities: findableCapabilities(knownAddons).map((name) => stateOf(name, state, cluster, declared)),
    problems: [
      ...unread,
      ...[classProblems, stuckNamespaces].flatMap((find) =>
        unlessUnknown(
          () => find(state, cluster),
          () => [],
        ),
      ),
    ],
  };
}

function stateOf(
  name: string,
  state: ClusterState,
  cluster: Cluster,
  declared: readonly DeclaredProvider[],
): CapabilityState {
  return unlessUnknown(
    (): CapabilityState => {
      const found = findIn(state, name);
      if (!found)
        return { name, status: 'missing', reason: whyMissing(name, state), remedy: remedyFor(name, state, declared) };
      const { provider, evidence, doubt } = found;
      return {
        name,
        status: doubt ? 'uncertain' : 'present',
        provider,
        owner: evidence && ownerName(evidence, cluster),
        reason: doubt,
      };
    },
    ({ message, remedy }): CapabilityState => ({ name, status: 'unknown', reason: message, remedy }),
  );
}

function whyMissing(name: string, state: ClusterState): string | undefined {
  const paused = unlessUnknown(() => findIn(withPausedWorkloads(state), name)?.evidence);
  if (paused && isScaledToZero(paused)) return `${describeObject(paused)} is scaled to zero`;
  return name === 'default-storage' ? whyNoDefaultStorage(state) : undefined;
}

function remedyFor(name: string, state: ClusterState, declared: readonly DeclaredProvider[]): string {
  const providers = declared.filter(({ provides }) => provides.includes(name));
  const provider = providers.find(({ isEnabled }) => isEnabled) ?? providers[0];
  if (!provider) return remedyForMissing(name, state);
  return `The addon ${provider.name} of your config provides it once it is ${provider.isEnabled ? '' : 'enabled and '}applied.`;
}

function ownerName(object: KubeObject, cluster: Cluster): string {
  const platform = object.metadata.labels?.[PLATFORM_LABEL];
  return platform
    ? `brownfield platform ${platform}`
    : unlessUnknown(
        () => managingTool(object, cluster)?.name ?? 'nobody',
        () => 'unknown',
      );
}

function classProblems(state: ClusterState): Problem[] {
  const kinds = [
    [STORAGE_CLASS, provisionerOf, 'driver'],
    [INGRESS_CLASS, controllerOfClass, 'running controller'],
  ] as const;
  return kinds.flatMap(([kind, backerOf, backer]) => {
    const defaults = state.list(kind).filter(isDefaultClass);
    return [
      ...(defaults.length > 1
        ? [
            warning(
              'second-default-class',
              `${listOf(defaults.map(describeObject))} are all marked as the default.`,
              'Remove the mark from all but one.',
            ),
          ]
        : []),
      ...state
        .list(kind)
        .filter((one) => !backerOf(state, one))
        .map((one) =>
          about(
            { key: keyOf(one) },
            warning(
              'class-without-backend',
              `${describeObject(one)} has no ${backer}.`,
              'Install one, or do not use that class.',
            ),
          ),
        ),
    ];
  });
}

function stuckNamespaces(_: ClusterState, cluster: Cluster): Problem[] {
  const stuck = cluster.list(NAMESPACE).filter(({ metadata }) => metadata.deletionTimestamp);
  return stuck.map((one) =>
    about(
      { key: keyOf(one) },
      warning(
        'being-deleted',
        `${describeObject(one)} is being deleted.`,
        'If it stays that way, "kubectl describe" shows what is blocking it.',
      ),
    ),
  );
}

import { type AddonContext, at, type ClusterFacts, listAt, listOf, type Provision } from '../../addon';
import type { OperatorPods } from './network-policies';
import { type EckOptions, managedBy } from './options';

const IMAGE = ['eck/eck-operator'];
const NAMESPACES_FLAG = '--namespaces=';

export interface OperatorFacts extends OperatorPods, Readonly<Record<string, unknown>> {
  readonly version?: string;
  /** Undefined if its flags do not say: a configuration file may. */
  readonly managedNamespaces?: readonly string[];
}

/** Operators may share a cluster's namespaces out between them, so one that serves ours is preferred. */
export function findOperator(cluster: ClusterFacts, options: EckOptions): Provision | undefined {
  const found = cluster.running(IMAGE).map(({ workload, container, version }) => {
    const { namespace = 'default' } = workload.metadata;
    const listed = listAt(container, 'args')
      .map(String)
      .filter((flag) => flag.startsWith(NAMESPACES_FLAG))
      .flatMap((flag) => flag.slice(NAMESPACES_FLAG.length).split(','))
      .filter(Boolean);
    const facts: OperatorFacts = {
      version,
      namespace,
      selector: at(workload, 'spec', 'selector'),
      managedNamespaces: listed.length > 0 ? listed : undefined,
    };
    return {
      provider: `the Elastic operator${version ? ` ${version}` : ''} in ${namespace}`,
      evidence: workload,
      facts,
    };
  });
  return found.find(({ facts }) => unserved(facts, options).length === 0) ?? found[0];
}

function unserved({ namespace, managedNamespaces }: OperatorFacts, options: EckOptions): string[] {
  return managedNamespaces
    ? managedBy(options).filter((name) => ![namespace, ...managedNamespaces].includes(name))
    : [];
}

/** Someone else's operator is never reconfigured, so the plan says what it would have to do. */
export function checkOperator(context: AddonContext<EckOptions>, provider: string, facts: OperatorFacts): void {
  const { options } = context;
  const missing = unserved(facts, options);
  if (missing.length > 0) {
    context.block(
      'namespaces-not-managed',
      `The addon ${context.name} reuses ${provider}, which does not manage ${listOf(missing)}.`,
      "Add them to that operator's namespaces, or take them out of managedNamespaces.",
    );
  }
  const managed = managedBy(options);
  const unseen = [
    ...(managed.length > 0 && !facts.managedNamespaces ? [`manages ${listOf(managed)}`] : []),
    ...(managed.length === 0 && facts.managedNamespaces ? ['manages every namespace that you need'] : []),
    ...(options.softMultiTenancy ? ['has enforce-rbac-on-refs on'] : []),
    ...(options.rbac === 'namespaces' ? ['has no rights in other namespaces'] : []),
  ];
  if (unseen.length > 0) {
    context.warn(
      'operator-settings-unchecked',
      `The addon ${context.name} reuses ${provider} as it is, and does not change its settings.`,
      `Check that it ${listOf(unseen)}.`,
    );
  }
}

import { Api, type ConnectOptions } from '../cluster/api';
import { type ClusterSource, Inspector, type Need, snapshotSource } from '../cluster/inspector';
import { describeTarget } from '../cluster/kubeconfig';
import { emptyCluster, type Snapshot } from '../cluster/snapshot';
import { writeOutput } from '../emit/output';
import { yamlOutput } from '../emit/yaml';
import type { Delivery } from '../emit/yaml/delivery';
import { BrownfieldError } from '../errors';
import { WEBHOOKS } from '../kubernetes/kinds';
import type { OutputTarget } from '../plan/declaration';
import { type PlanReport, reportOf } from '../plan/report';
import { isBlocked, isError, type Plan } from '../plan/step';
import type { PlatformRoot } from './platform-root';
import { resolve } from './resolve';

export interface LiveOptions extends ConnectOptions {
  /** Told which cluster is being read. */
  readonly onProgress?: (message: string) => void;
}

export interface ClusterOptions extends LiveOptions {
  /**
   * From `inspect`, `readSnapshot` or `emptyCluster`.
   * @default the kubeconfig's cluster is read
   */
  readonly cluster?: Snapshot;
}

export interface PlanOptions extends ClusterOptions {
  /**
   * Some addons declare more for Terraform, such as an IAM role.
   * @default "yaml"
   */
  readonly target?: OutputTarget;
}

export interface SynthYamlOptions extends ClusterOptions {
  /** @default where `cdk8s synth` expects it: CDK8S_OUTDIR, else "dist" */
  readonly outdir?: string;
  /** What to add for Flux or Argo CD. */
  readonly delivery?: Delivery;
}

/** The plan has errors, so nothing was written. */
export class BlockedError extends BrownfieldError {
  readonly plan: PlanReport;

  constructor(report: PlanReport) {
    const errors = report.problems.filter(isError).map(({ message, remedy }) => `\n- ${message}\n  ${remedy}`);
    super(`The plan of ${report.platform} is blocked:${errors.join('')}`, 'Nothing was written.');
    this.plan = report;
  }
}

/** Kinds that most declarations use. A snapshot has them even if it was taken for none. */
const COMMON_KINDS = [
  ...[
    'ConfigMap',
    'Secret',
    'ServiceAccount',
    'LimitRange',
    'ResourceQuota',
    'PersistentVolume',
    'PersistentVolumeClaim',
    'Job.batch',
    'CronJob.batch',
  ],
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) => `${kind}.rbac.authorization.k8s.io`),
  ...[
    'Ingress.networking.k8s.io',
    'NetworkPolicy.networking.k8s.io',
    'PodDisruptionBudget.policy',
    'PriorityClass.scheduling.k8s.io',
  ],
  ...[...WEBHOOKS, 'HelmChartConfig.helm.cattle.io'],
];

async function readingCluster<Result>(options: LiveOptions, use: (api: Api) => Promise<Result>): Promise<Result> {
  const api = await Api.connect(options, 'read');
  try {
    options.onProgress?.(`Reading ${describeTarget(api.target)}`);
    return await use(api);
  } finally {
    api.close();
  }
}

/** Only enough to tell what the cluster provides. */
export function inspectBasics(options: LiveOptions): Promise<Snapshot> {
  return readingCluster(options, (api) => new Inspector(api).cover([]));
}

/** Takes a snapshot of the kubeconfig's cluster that covers whatever the platform declares. It only reads. */
export function inspect(platform?: PlatformRoot, options: LiveOptions = {}): Promise<Snapshot> {
  return readingCluster(options, async (api) => {
    const inspector = new Inspector(api, true);
    const common = await inspector.cover(COMMON_KINDS.map((kind): Need => ({ kind })));
    return platform
      ? (await resolve(platform, inspector, { target: 'yaml', portable: false })).cluster.snapshot
      : common;
  });
}

export async function planFor(platform: PlatformRoot, options: PlanOptions, portable: boolean = false): Promise<Plan> {
  const from = async (source: ClusterSource): Promise<Plan> =>
    (await resolve(platform, source, { target: options.target ?? 'yaml', portable })).plan;
  const snapshot = portable ? emptyCluster() : options.cluster;
  return snapshot ? from(snapshotSource(snapshot)) : readingCluster(options, (api) => from(new Inspector(api)));
}

export function unlessBlocked(made: Plan): Plan {
  if (isBlocked(made)) throw new BlockedError(reportOf(made));
  return made;
}

/** Compares a platform with a cluster. A blocked plan is returned, not thrown. */
export async function plan(platform: PlatformRoot, options: PlanOptions = {}): Promise<PlanReport> {
  return reportOf(await planFor(platform, options));
}

/**
 * Plans, and writes a folder of manifests for each stage.
 * @throws BlockedError
 */
export async function synthYaml(platform: PlatformRoot, options: SynthYamlOptions = {}): Promise<PlanReport> {
  const made = unlessBlocked(await planFor(platform, { ...options, target: 'yaml' }));
  writeOutput(options.outdir ?? process.env.CDK8S_OUTDIR ?? 'dist', yamlOutput(made, options.delivery));
  return reportOf(made);
}

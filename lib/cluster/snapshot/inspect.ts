import { AUTOSCALER, WEBHOOKS } from '../../kubernetes/objects/kinds';
import type { Need, Snapshot } from '../../model/snapshot';
import { amongOwnSecrets } from '../../secrets/text/scope';
import { Api, type ConnectOptions } from '../client/api';
import { describeTarget } from '../client/kubeconfig';
import { withSurveyOfAllPlatforms } from '../dependants/take-survey';
import { Inspector } from './inspector';
import { forSaving, type Inspected } from './saving';

export interface LiveOptions extends ConnectOptions {
  /** Told which cluster is being read, and of warnings. Without it, those go to standard error. */
  readonly onProgress?: (message: string) => void;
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
  ...[...WEBHOOKS, AUTOSCALER, 'HelmChartConfig.helm.cattle.io'],
];

/** @param wholeKinds Read each kind in all namespaces, and not only where `use` needs it. */
export async function inspecting<Result>(
  options: LiveOptions,
  use: (inspector: Inspector) => Promise<Result>,
  wholeKinds: boolean = false,
): Promise<Result> {
  const api = await Api.connect(options, 'read');
  try {
    options.onProgress?.(`Reading ${describeTarget(api.target)}`);
    return await use(new Inspector(api, wholeKinds));
  } finally {
    api.close();
  }
}

/** A snapshot to keep: the common kinds, in all namespaces, and whatever `more` goes on to read. */
export function takeSnapshot(
  options: LiveOptions,
  more?: (inspector: Inspector) => Promise<Inspected>,
): Promise<Snapshot> {
  const read = async (inspector: Inspector): Promise<Snapshot> => {
    const common = await inspector.cover(COMMON_KINDS.map((kind): Need => ({ kind })));
    const inspected = (await more?.(inspector)) ?? { snapshot: common };
    const snapshot = await withSurveyOfAllPlatforms(inspected.snapshot, inspector.list);
    return amongOwnSecrets(() => forSaving({ ...inspected, snapshot }));
  };
  return inspecting(options, read, true);
}

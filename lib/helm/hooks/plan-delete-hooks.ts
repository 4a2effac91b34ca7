import { isGivenBack, releaseRecordKey } from '../../cluster/owners/inheritance';
import type { Cluster } from '../../cluster/snapshot/cluster';
import type { DueDeleteHooks, PlanMode } from '../../model/plan';
import { about, type Problem, warning } from '../../model/problem';
import { isDeleteStep, type Step } from '../../model/step';
import { HOOK_NAMES_ANNOTATION, releaseWithHooksIn, RUN_HOOKS_LABEL } from './delete-hooks-secret';

export interface DeleteHookInput {
  readonly cluster: Cluster;
  readonly mode: PlanMode;
  /** `deleteHooks` of the addons that the config still holds. It wins over the value that was last applied. */
  readonly choices: ReadonlyMap<string, boolean>;
}

/** Names the delete hooks of each release that is uninstalled, and decides whether they run. */
export function planDeleteHooks(
  steps: readonly Step[],
  { cluster, mode, choices }: DeleteHookInput,
): { due: DueDeleteHooks[]; problems: Problem[] } {
  const due: DueDeleteHooks[] = [];
  const problems: Problem[] = [];
  for (const secret of steps.filter(isDeleteStep)) {
    const release = releaseWithHooksIn(secret.key);
    if (!release) continue;
    const record = steps.find(({ key }) => key === releaseRecordKey(release));
    if (isGivenBack(release, cluster.snapshot) || (record && !isDeleteStep(record))) continue;

    const { labels, annotations } = secret.live.metadata;
    const names = annotations?.[HOOK_NAMES_ANNOTATION] ?? 'their names are not in this snapshot';
    const isAllowed = choices.get(secret.addon) ?? labels?.[RUN_HOOKS_LABEL] === 'true';
    if (isAllowed && mode.consumer.runsOperations) {
      due.push({ secret, includesPreDelete: record !== undefined });
      const already = record ? '' : ' Only the post-delete hooks have yet to run.';
      problems.push(
        about(
          { addon: secret.addon },
          warning(
            'delete-hooks-run',
            `Removing ${secret.addon} runs its chart's delete hooks, and brownfield cannot check what they destroy: ${names}.${already}`,
            'To remove it without them, keep its entry, with "enabled: false" and "deleteHooks: false".',
          ),
        ),
      );
    } else {
      problems.push(
        about(
          { addon: secret.addon },
          warning(
            'hooks-not-run',
            `Removing ${secret.addon} does not run its chart's delete hooks: ${names}.`,
            'To run them, keep its entry, with "enabled: false" and "deleteHooks: true", and use "brownfield apply".',
          ),
        ),
      );
    }
  }
  return { due, problems };
}

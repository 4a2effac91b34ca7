import type { Basis } from '../../model/operation';
import { about, type Problem, warning } from '../../model/problem';
import type { HelmRelease, Snapshot } from '../../model/snapshot';
import { type DeleteStep, isDeleteStep } from '../../model/step';
import { lookUp } from '../../support/collections';
import { releaseRecordKey, releaseWithHooksIn } from '../records/own-objects';
import { HOOK_NAMES_ANNOTATION, RUN_HOOKS_LABEL } from './delete-hooks-secret';

/** The delete hooks of one release, which this plan runs. */
export interface DueDeleteHooks {
  /** Deletes the Secret that holds them. It is its addon's last step, and the post-delete hooks run just before it. */
  readonly secret: DeleteStep;
  /** False once the release's record is gone, which is the first thing to go after those hooks have succeeded. */
  readonly includesPreDelete: boolean;
}

/** Names the delete hooks of each release that a plan uninstalls, and decides whether they run. */
export function planDeleteHooks({ plan: { steps }, desired, observed, mode }: Basis): {
  due: DueDeleteHooks[];
  problems: Problem[];
} {
  const due: DueDeleteHooks[] = [];
  const problems: Problem[] = [];
  for (const secret of steps.filter(isDeleteStep)) {
    const release = releaseWithHooksIn(secret.key);
    if (!release) continue;
    const record = steps.find(({ key }) => key === releaseRecordKey(release));
    if (isGivenBack(release, observed.snapshot) || (record && !isDeleteStep(record))) continue;

    const { labels, annotations } = secret.live.metadata;
    const names = annotations?.[HOOK_NAMES_ANNOTATION] ?? 'their names are not in this snapshot';
    // What the config says now wins over the value that was last applied.
    const isAllowed = lookUp(desired.removals.deleteHooks, secret.addon) ?? labels?.[RUN_HOOKS_LABEL] === 'true';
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

/** Whether Helm itself is seen to have the release. */
function isGivenBack(release: HelmRelease, { helmReleases }: Snapshot): boolean {
  return helmReleases.some(({ name, namespace }) => name === release.name && namespace === release.namespace);
}

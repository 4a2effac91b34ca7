import type { Owner } from '../../cluster/owners/owners';
import type { Ownership } from '../../cluster/owners/ownership';
import { describeKey, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { Consumer } from '../../model/consumer';
import { NO_PRUNE_BY_TOOL } from '../../model/marks';
import { about, error, type Problem, warning } from '../../model/problem';
import type { LiveObject } from '../../model/snapshot';
import type { BlockedStep, DeleteStep, ReleaseStep, Step } from '../../model/step';
import { release } from '../decide/prune';

export function blockedDeletion({ key, apiVersion, addon }: Step, reason: string, problem: Problem): BlockedStep {
  return { key, apiVersion, addon, action: 'blocked', reason, problems: [problem], missing: undefined };
}

/** Leaves an object in place that would otherwise be deleted. */
export function keptDeletion(
  step: DeleteStep,
  why: string,
  ownership: Ownership,
  consumer: Consumer,
): ReleaseStep | BlockedStep {
  const { key, apiVersion, addon, live, entry } = step;
  const pruner = consumer.prunesUnchecked ? ownership.deliveringToolOf(live) : undefined;
  if (!pruner || isProtectedFrom(pruner, live)) return { key, apiVersion, addon, live, ...release(entry, why) };

  const [annotation = '', value = ''] = NO_PRUNE_BY_TOOL[pruner.tool] ?? [];
  const reason = `${pruner.name} would prune it once it leaves the output, but ${why}`;
  const command = `kubectl annotate --overwrite ${forKubectl(key)} ${annotation}=${value}`;
  return blockedDeletion(
    step,
    reason,
    error('would-be-pruned', `${describeKey(key)}: ${reason}.`, `Protect it, and synthesize again: ${command}`),
  );
}

/** A warning if the tool that applies our output will not carry out a deletion. */
export function notPruned({ key, addon, live }: DeleteStep, ownership: Ownership): Problem[] {
  const pruner = ownership.deliveringToolOf(live);
  if (!pruner || !isProtectedFrom(pruner, live)) return [];
  const message = `${describeKey(key)} has an annotation that keeps ${pruner.name} from pruning it, so it stays when it leaves the output.`;
  const remedy = `Once the output is delivered, run: kubectl delete ${forKubectl(key)}`;
  return [about({ key, addon }, warning('not-pruned', message, remedy))];
}

function isProtectedFrom({ tool }: Owner, live: LiveObject): boolean {
  const [annotation = '', value = ''] = NO_PRUNE_BY_TOOL[tool] ?? [];
  return live.metadata.annotations?.[annotation]?.includes(value) ?? false;
}

function forKubectl(key: ObjectKey): string {
  const { kind, namespace, name } = parseKey(key);
  return `${namespace ? `-n ${namespace} ` : ''}${kind}/${name}`;
}

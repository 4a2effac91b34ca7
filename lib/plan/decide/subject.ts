import type { Owner } from '../../cluster/owners/owners';
import type { Ownership } from '../../cluster/owners/ownership';
import { howToRelease } from '../../cluster/owners/remedies';
import { describeObject, keyOf, kindOf } from '../../kubernetes/objects/identity';
import { holdsData } from '../../kubernetes/objects/kinds';
import { isNamespaceDefault } from '../../kubernetes/objects/namespace-defaults';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Consumer } from '../../model/consumer';
import { type Block, blocked } from '../../model/decision';
import type { Declaration } from '../../model/declaration';
import { type Entry, withFlags } from '../../model/inventory';
import type { Origin } from '../../model/marks';
import { type Problem, warning } from '../../model/problem';
import type { ErrorCode } from '../../model/problem-codes';
import type { LiveObject } from '../../model/snapshot';
import type { Comparison } from '../diff/comparison';

/** A declared object that exists. */
export interface Existing {
  readonly declaration: Declaration;
  readonly live: LiveObject;
  readonly ownership: Ownership;
}

/** The same, with what deciding about its fields needs. */
export interface Subject extends Existing {
  readonly consumer: Consumer;
  /** Made when it is first asked for. */
  readonly comparison: () => Comparison;
}

/** The inventory's entry for an object that is in our care after this plan. */
export function managedEntry(
  { declaration, ownership }: Pick<Subject, 'declaration' | 'ownership'>,
  origin: Origin,
  flags: Partial<Record<'schema-kept' | 'forced', boolean>> = {},
): Entry {
  const { object, addon, addonId, isAddonReused, handling } = declaration;
  const key = keyOf(object);
  const before = ownership.inventory.objects[key]?.flags ?? [];
  const nodeNeeds = kindOf(object) === 'DaemonSet.apps' ? handling.nodeNeeds : undefined;
  return withFlags(
    { addonId, isAddonReused, addon, order: handling.order ?? 0, origin, flags: [], nodeNeeds },
    {
      'schema-kept': flags['schema-kept'],
      retained:
        before.includes('retained') ||
        origin === 'adopted' ||
        handling.retain === true ||
        isNamespaceDefault(key) ||
        holdsData(kindOf(object), object),
      forced: origin === 'created' && (before.includes('forced') || flags.forced),
      'ours-until-edited': handling.yieldToEdits,
    },
  );
}

export function block(
  { declaration }: Pick<Subject, 'declaration'>,
  code: ErrorCode,
  reason: string,
  remedy: string,
  owner?: Owner,
): Block {
  return blocked(describeObject(declaration.object), code, reason, remedy, owner?.name);
}

function typedName({ kind, metadata }: KubeObject): string {
  return [kind, metadata.namespace, metadata.name].filter(Boolean).join('/');
}

/** The line of `objects` that sets something on this very object. */
export function objectRule({ declaration }: Pick<Subject, 'declaration'>, setting: string): string {
  return `objects: { "${typedName(declaration.object)}": { ${setting} } }`;
}

/** The policy as a reason, in the words with which the user chose it. */
export function policyReason(
  { declaration }: Pick<Subject, 'declaration'>,
  policy: 'adopt' | 'reuse' | 'fail',
): string {
  return declaration.isPolicyByFlag ? `you chose "${policy}"` : `onExisting is "${policy}"`;
}

/** The line of `objects`, or the flag, that sets the policy on this very object. */
export function policyRule(subject: Pick<Subject, 'declaration'>, policy: 'adopt' | 'reuse'): string {
  const { object, isPolicyByFlag } = subject.declaration;
  return isPolicyByFlag ? `--${policy} ${typedName(object)}` : objectRule(subject, `onExisting: ${policy}`);
}

export function takeOverWarnings({ live }: Subject, owner: Owner | undefined): Problem[] {
  if (!owner) return [];
  const message = `${describeObject(live)} is taken over from ${owner.name}, which can still revert or delete it. brownfield cannot prevent that.`;
  return [warning('take-over', message, howToRelease(owner))];
}

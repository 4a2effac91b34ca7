import { isWithin } from '../../kubernetes/objects/field-path';
import { keyOf, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { listAt } from '../../kubernetes/objects/object';
import { isSchemaless } from '../../plan/checks/terraform';
import { listOf } from '../../support/text';
import { importId, MANIFEST } from '../emit/address';
import { computedFields } from '../emit/computed-fields';
import { ignoredBy } from './block-source';
import type { Decided, Setting, Taken, Treatment } from './decided';
import { changesKeys, hasMoreFields, isAsDeclared, losesHiddenKeys, othersIn, wouldRestart } from './import-effects';
import type { Block } from './model';
import { firstBlock, writerOf } from './writers';

/** `init` would drop a file that is added to a downloaded module, so its resources are applied as they are written. */
export function importedAsItIs(block: Block, members: readonly Decided[], setting: Setting): Treatment {
  const need = needForOverride(block, members, setting);
  if (need === undefined) {
    const caveat =
      'no file can be added there, so Terraform applies its resources as written, and would delete an imported object that is renamed or no longer declared';
    return { is: 'applied', override: {}, caveat };
  }
  return {
    is: 'manual',
    why: `${need}, and its module is downloaded, so no override can prevent that`,
    step: 'Have the module declare the object as it is, and do not ask to reuse it. Or copy the module into a local folder, point "source" at that, run init, and adopt again.',
  };
}

function needForOverride(block: Block, members: readonly Decided[], setting: Setting): string | undefined {
  const taken = members.flatMap((member) => member.taken ?? []);
  const writer = writerOf(block.type);
  if (writer !== 'object' && writer !== 'kubectl') return 'the resource would write to it';
  if (taken.some(({ intent, isProtected }) => isProtected && intent !== 'write'))
    return 'the resource could change it later';
  const isTyped = writer === 'object' && block.type !== MANIFEST;
  const isChanged = (one: Taken): boolean =>
    kindOf(one.live) === NAMESPACE ? changesKeys(one) : !isAsDeclared(one) || wouldRestart(block, one);
  if (taken.some((one) => one.intent !== 'write' && isChanged(one))) return 'importing it would change it';
  if (writer === 'kubectl') {
    const isLossy = taken.some(({ live, declared }) => hasMoreFields(live.metadata.lastApplied, declared));
    return isLossy ? 'the resource would remove fields that an earlier "kubectl apply" set' : undefined;
  }
  if (!isTyped) return manifestsNeed(members, taken);
  const own = setting.source ? ignoredBy(setting.source) : [];
  if (own === 'all') return undefined;
  const { ignored, lost } = othersIn(members, setting);
  const isOwn = (entry: string): boolean => own.some((outer) => entry === outer || isWithin(entry, outer));
  const theirs = [...ignored.filter((entry) => !isOwn(entry)), ...lost];
  if (theirs.length > 0) return `the resource would undo ${listOf(theirs, 3)}, which others have set`;
  return taken.some(losesHiddenKeys) ? 'the provider would drop its kubernetes.io labels or annotations' : undefined;
}

function manifestsNeed(members: readonly Decided[], taken: readonly Taken[]): string | undefined {
  if (taken.some(({ crd, live }) => isSchemaless(crd, live.apiVersion)))
    return 'Terraform would delete and recreate it to import it, as its CRD has no schema';
  if (taken.some(({ live }) => importId(live.apiVersion, keyOf(live)) === undefined))
    return 'Terraform would fail to import a name that holds "," or "="';
  const values = members.map(({ instance }) => instance.values);
  const isForced = values.every(({ field_manager: manager }) => firstBlock(manager).force_conflicts === true);
  if (!isForced && taken.some(changesKeys)) return 'the apply would conflict with its other field managers';
  const computed = (one: Taken, shared?: Taken['live']): string[] =>
    computedFields(one.declared, one.crd, { shared, leftToControllers: [] });
  const shared = taken
    .flatMap((one) => computed(one, one.live).filter((path) => !computed(one).includes(path)))
    .filter((path) => !values.every((own) => listAt(own, 'computed_fields').includes(path)));
  return shared.length > 0 ? `the apply would fail on others' entries in ${listOf(shared, 3)}` : undefined;
}

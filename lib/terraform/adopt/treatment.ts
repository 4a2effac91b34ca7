import { CRD, keyOf, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { at, type Fields, fieldsAt, isFields, listAt, sameJson } from '../../kubernetes/objects/object';
import { versionsOf } from '../../kubernetes/schemas/schema';
import { isSchemaless } from '../../plan/checks/terraform';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { importId, MANIFEST } from '../emit/address';
import { computedFields } from '../emit/computed-fields';
import { countIf, toTerraformValue } from '../emit/expression';
import { ignoredBy } from './block-source';
import type { Decided, Setting, Taken, Treatment } from './decided';
import {
  isAsDeclared,
  losesAppliedFields,
  losesHiddenKeys,
  misplacesSubject,
  othersIn,
  wouldRestart,
} from './import-effects';
import { leavingOutReused } from './left-out';
import type { Block } from './model';
import { treatRelease } from './releases/treatment';
import { displacedByManifest } from './whole-lists';
import { writerOf } from './writers';

/** Not Terraform's own, so that an import never passes for something that Terraform created. */
export const FIELD_MANAGER = 'brownfield-adopt';

const PROTECTED = { prevent_destroy: true };
const FROZEN: Treatment = { is: 'frozen', override: { lifecycle: { ...PROTECTED, ignore_changes: 'all' } } };
const DECLARE = 'Declare that too, or reuse the object as it is.';
const SPLIT =
  'Give the objects that exist a resource or a module call of their own, or leave them out, and adopt again.';

/**
 * What has to be imported anyway is applied where that is safe, so that the user can go on editing it.
 * @param members Every instance of the block. At least one is taken.
 * @returns The members too, with the intents that the treatment carries out.
 */
export function treat(
  block: Block,
  members: readonly Decided[],
  setting: Setting,
): { treatment: Treatment; members: readonly Decided[] } {
  const asDecided = { treatment: treatAsDecided(block, members, setting), members };
  if (asDecided.treatment.is === 'off') return asDecided;
  // These providers overwrite what they are not kept from, and the import of a release is an upgrade.
  const writer = writerOf(block.type);
  const isPartlyOff = writer === 'release' || (writer !== 'patch' && asDecided.treatment.is === 'manual');
  const partly =
    isPartlyOff && leavingOutReused(block, members, setting, (rest) => treatAsDecided(block, rest, setting));
  if (partly) return partly;
  const isHarmless = (taken: Taken): boolean =>
    !wouldRestart(block, taken) && (writer !== 'kubectl' || taken.isForced || !losesAppliedFields(taken));
  const written = members.map((member) =>
    member.taken?.isEditable && isHarmless(member.taken) ? asWritten(member) : member,
  );
  const treatment = treatAsDecided(block, written, setting);
  return treatment.is === 'applied' ? { treatment, members: written } : asDecided;
}

/** A CRD stays reused, so that a later run refuses to let its schema change. */
function asWritten(member: Decided): Decided {
  const { taken } = member;
  return taken && kindOf(taken.live) !== CRD ? { ...member, taken: { ...taken, intent: 'write' } } : member;
}

function treatAsDecided(block: Block, members: readonly Decided[], setting: Setting): Treatment {
  const taken = members.flatMap((member) => member.taken ?? []);
  const areAllTaken = taken.length === members.length;
  const writer = writerOf(block.type);
  const isWritten = taken.every(({ intent }) => intent === 'write');
  if (writer === 'patch' && isWritten) {
    const isForced = members.every(({ instance }) => instance.values.force === true);
    // A service account's resource has no such argument, and needs none.
    const needsForce = !isForced && !block.type.includes('service_account');
    return { is: 'allowed', override: { ...(needsForce && { force: true }), lifecycle: PROTECTED } };
  }
  if (areAllTaken && block.references.length === 0 && taken.every((one) => one.intent === 'reuse' && !one.isImported))
    return switchedOff(block);
  if (writer === 'kubectl') {
    // Its field manager is kubectl's, so only before the import is it known that an entry was never declared.
    const arriving = taken.filter(({ isImported }) => !isImported);
    return mindingLists(importedByKubectl(taken, areAllTaken), arriving);
  }
  if (writer === 'release') return treatRelease(members);
  if (writer !== 'object') {
    const step = areAllTaken ? 'Remove the resource and what reads it, or adopt the object.' : SPLIT;
    return { is: 'manual', why: 'the resource cannot be switched off', step };
  }
  if (block.type === MANIFEST) return mindingLists(importedManifest(block, members, taken), taken);
  return importedTyped(block, members, setting);
}

/** A manifest cannot leave a list that it declares as it is. */
function mindingLists(treatment: Treatment, taken: readonly Taken[]): Treatment {
  if (treatment.is !== 'applied') return treatment;
  const found = taken
    .filter(({ intent }) => intent === 'write')
    .map((one) => displacedByManifest(one, [FIELD_MANAGER, 'Terraform']));
  const lost = unique(found.flatMap((one) => one.lost));
  if (lost.length > 0)
    return { is: 'manual', why: `applying would remove ${listOf(lost, 3)}, which others have set`, step: DECLARE };
  return { ...treatment, replaced: unique(found.flatMap((one) => one.replaced)) };
}

function switchedOff({ type, name, repetition }: Block): Treatment {
  if (repetition) {
    const caveat = `its ${repetition} is overridden, so adopt again when you add an instance`;
    return { is: 'off', override: { [repetition]: repetition === 'count' ? 0 : {}, lifecycle: PROTECTED }, caveat };
  }
  const toggle = `brownfield_create_${type}_${name}`;
  return { is: 'off', override: { count: countIf(`var.${toggle}`), lifecycle: PROTECTED }, toggle };
}

function importedByKubectl(taken: readonly Taken[], areAllTaken: boolean): Treatment {
  if (areAllTaken && taken.every(({ intent }) => intent !== 'write')) return FROZEN;
  const isChanged = (one: Taken): boolean =>
    (kindOf(one.live) !== NAMESPACE && !isAsDeclared(one)) || losesAppliedFields(one);
  if (taken.some((one) => one.intent !== 'write' && isChanged(one)))
    return {
      is: 'manual',
      why: 'applying would change it, and other instances of its block must be applied',
      step: SPLIT,
    };
  const caveat =
    'as kubectl does, it removes the fields that an earlier "kubectl apply" set and that it does not declare';
  const isLossy = taken.some(losesAppliedFields);
  return { is: 'applied', override: { lifecycle: PROTECTED }, caveat: isLossy ? caveat : undefined };
}

function importedTyped(block: Block, members: readonly Decided[], setting: Setting): Treatment {
  const taken = members.flatMap((member) => member.taken ?? []);
  const areAllTaken = taken.length === members.length;
  if (areAllTaken && taken.every(({ intent }) => intent !== 'write')) return FROZEN;

  const manual = (
    why: string,
    step: string = 'Declare it as a kubernetes_manifest, or reuse it as it is.',
  ): Treatment => ({
    is: 'manual',
    why,
    step: areAllTaken ? step : SPLIT,
  });
  const isChanged = (one: Taken): boolean => !isAsDeclared(one) || wouldRestart(block, one);
  if (taken.some((one) => one.intent !== 'write' && kindOf(one.live) !== NAMESPACE && isChanged(one)))
    return manual('it differs from the object, and shares its block with instances that must be applied', SPLIT);
  if (taken.some(losesHiddenKeys))
    return manual("the provider would drop the object's kubernetes.io labels or annotations to add the declared ones");
  const { ignored, sharedLists, lost, replaced } = othersIn(members, setting);
  if (lost.length > 0)
    return {
      is: 'manual',
      why: `${block.type} would remove ${listOf(lost, 3)}, which others have set`,
      step: 'Declare that too, or reuse the object as it is. If the resource has no argument for it, use a kubernetes_manifest.',
    };
  const own = setting.source ? ignoredBy(setting.source) : [];
  if (own === 'all') return FROZEN;
  if (![...own, ...ignored].includes('subject') && taken.some(misplacesSubject))
    return {
      is: 'manual',
      why: 'the provider cannot put a ServiceAccount where the binding has a user or a group',
      step: 'Declare the subjects in the order that the binding has, with new ones last.',
    };
  if (ignored.length > 0 && block.hasIgnoreChanges && !setting.source)
    return manual('keeping what others have set would replace its own ignore_changes, which could not be read');
  const kept =
    'what others have set is kept by name, so if they set more, Terraform will plan to remove that until you adopt again';
  return {
    is: 'applied',
    override: {
      lifecycle: { ...PROTECTED, ...(ignored.length > 0 && { ignore_changes: unique([...own, ...ignored]).sort() }) },
    },
    caveat:
      sharedLists.length > 0
        ? `others have entries in ${listOf(sharedLists)}, so your changes there are not applied until you declare theirs too and adopt again`
        : kept,
    replaced,
  };
}

function importedManifest(block: Block, members: readonly Decided[], taken: readonly Taken[]): Treatment {
  const areAllTaken = taken.length === members.length;
  const manual = (why: string): Treatment => ({
    is: 'manual',
    why,
    step: areAllTaken
      ? 'Replace the resource with a kubernetes_resource data source. If any state has it, add a "removed" block with destroy = false.'
      : SPLIT,
  });
  if (taken.some(({ crd, live }) => isSchemaless(crd, live.apiVersion)))
    return manual('its CRD has no schema, so Terraform would delete and recreate the object to import it');
  if (taken.some(({ live }) => importId(live.apiVersion, keyOf(live)) === undefined))
    return manual('Terraform cannot import a name that holds "," or "="');

  const [only] = taken;
  const frozen = only && members.length === 1 && !block.repetition && only.intent !== 'write' && frozenFor(only, block);
  if (frozen) return { is: 'frozen', override: frozen };

  if (taken.some((one) => one.intent !== 'write' && kindOf(one.live) !== NAMESPACE && !isAsDeclared(one)))
    return manual('it differs from the object, and can be neither switched off nor imported without being applied');
  const isForced = taken.every(({ intent }) => intent === 'write');
  const declared = members.map(({ instance }) => instance.values);
  const managers = declared.map(({ field_manager: manager }) => fieldsAt(listAt(manager)[0] ?? manager));
  if (!areAllTaken && (isForced || managers.some((manager) => manager.force_conflicts === true)))
    return manual('it would take fields from other field managers, and shares its block with other instances');
  const computed = [
    ...declared.flatMap((values) => listAt(values, 'computed_fields')),
    ...taken.flatMap((one) =>
      computedFields(one.declared, one.crd, {
        shared: one.live,
        leftToControllers: one.isAutoscaled ? [['spec', 'replicas']] : [],
      }),
    ),
  ];
  return {
    is: 'applied',
    override: {
      computed_fields: plain(unique(computed)),
      ...(areAllTaken && { field_manager: { name: FIELD_MANAGER, force_conflicts: isForced } }),
      lifecycle: PROTECTED,
    },
  };
}

/**
 * The provider cannot ignore an imported manifest, so it gets one that sets nothing: the object's name, and the live
 * value of each field that other expressions read. Undefined if there can be no such manifest.
 */
function frozenFor({ declared, live }: Taken, { references }: Block): Fields | undefined {
  const isCrd = kindOf(live) === CRD;
  // The provider cannot plan a CRD of several versions without being given its spec.
  if (isCrd && versionsOf(live).length > 1) return undefined;
  const { name, namespace } = live.metadata;
  // With no spec at all, the provider would send the imported one back, and come to co-own it.
  let manifest: Fields = {
    apiVersion: declared.apiVersion,
    kind: declared.kind,
    metadata: namespace ? { name, namespace } : { name },
    ...(isCrd && { spec: {} }),
  };
  for (const [attribute, ...path] of references) {
    if (attribute !== 'manifest' || typeof at(manifest, ...path) === 'string') continue;
    const value = at(live, ...path);
    // Others' values may be secret, and stay out of files.
    if (kindOf(live) === 'Secret' || value === undefined || !sameJson(value, at(declared, ...path))) return undefined;
    manifest = withField(manifest, path, value);
  }
  return {
    manifest: plain(manifest),
    computed_fields: ['metadata.labels', 'metadata.annotations', 'spec', 'data', 'binaryData'].filter(
      (field) => field.startsWith('metadata') || field in live,
    ),
    field_manager: { name: FIELD_MANAGER, force_conflicts: false },
    lifecycle: PROTECTED,
  };
}

function withField(fields: Fields, [key = '', ...rest]: readonly string[], value: unknown): Fields {
  const inner = fields[key];
  return { ...fields, [key]: rest.length === 0 ? value : withField(isFields(inner) ? inner : {}, rest, value) };
}

/** A value that Terraform takes as it is. */
export function plain(value: unknown): unknown {
  return toTerraformValue(value, (expression) => expression);
}

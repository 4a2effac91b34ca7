import { CRD, keyOf, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { at, type FieldPath, type Fields, fieldsAt, isFields, listAt, sameJson } from '../../kubernetes/objects/object';
import { versionsOf } from '../../kubernetes/schemas/schema';
import type { CustomResourceDefinition } from '../../kubernetes/views/extensions';
import { isSchemaless } from '../../plan/checks/terraform';
import { mismatches } from '../../plan/diff/compare';
import { unique } from '../../support/collections';
import { importId, MANIFEST } from '../emit/address';
import { computedFields } from '../emit/computed-fields';
import { countIf, literal, toTerraformValue } from '../emit/expression';
import type { Decided, Taken } from './decided';
import type { Block } from './model';
import { writerOf } from './writers';

/** How a block carries out what was decided about its instances. */
export type Treatment =
  | {
      /**
       * - `off`: it has no instances.
       * - `frozen`: imported, and its arguments are not applied.
       * - `applied`: imported, and its arguments are applied beside what others have set.
       * - `allowed`: it sets its fields in someone's object, and there is nothing to import.
       */
      readonly is: 'off' | 'frozen' | 'applied' | 'allowed';
      /** The arguments that replace the user's. */
      readonly override: Fields;
      /** The variable that switches it on again. */
      readonly toggle?: string;
      /** What the user must know of it. */
      readonly caveat?: string;
    }
  | { readonly is: 'manual'; readonly why: string; readonly step: string };

/** Not Terraform's own, so that an import never passes for something that Terraform created. */
export const FIELD_MANAGER = 'brownfield-adopt';

const PROTECTED = { prevent_destroy: true };
const FROZEN: Treatment = { is: 'frozen', override: { lifecycle: { ...PROTECTED, ignore_changes: 'all' } } };
const SHARED_MAPS: readonly (readonly [path: FieldPath, argument: string])[] = [
  [['metadata', 'labels'], 'metadata[0].labels'],
  [['metadata', 'annotations'], 'metadata[0].annotations'],
  [['data'], 'data'],
  [['binaryData'], 'binary_data'],
];
const SPLIT = 'Give the objects that exist a resource of their own, or leave them out, and adopt again.';

/** @param members Every instance of the block. At least one is taken. */
export function treat(block: Block, members: readonly Decided[]): Treatment {
  const taken = members.flatMap((member) => member.taken ?? []);
  const areAllTaken = taken.length === members.length;
  const writer = writerOf(block.type);
  const isWritten = taken.every(({ intent }) => intent === 'write');
  if (writer === 'patch' && isWritten) {
    const isForced = members.every(({ instance }) => instance.values.force === true);
    // A service account's resource has no such argument, and needs none.
    const needsForce = !isForced && !block.type.includes('service_account');
    if (!block.isDownloaded)
      return { is: 'allowed', override: { ...(needsForce && { force: true }), lifecycle: PROTECTED } };
    if (!needsForce) return { is: 'allowed', override: {} };
  }
  if (block.isDownloaded) {
    const step = 'Copy the module into a local folder, point "source" at that, run init, and adopt again.';
    return { is: 'manual', why: 'its module is downloaded, so no file can be added to it', step };
  }
  if (areAllTaken && block.references.length === 0 && taken.every((one) => one.intent === 'reuse' && !one.isImported))
    return switchedOff(block);
  if (writer === 'kubectl') return importedByKubectl(taken, areAllTaken);
  if (writer === 'release' && isWritten) return { is: 'applied', override: { lifecycle: PROTECTED } };
  if (writer !== 'object') {
    const step = areAllTaken ? 'Remove the resource and what reads it, or adopt the object.' : SPLIT;
    return { is: 'manual', why: 'the resource cannot be switched off', step };
  }
  return block.type === MANIFEST ? importedManifest(block, members, taken) : importedTyped(block, taken, areAllTaken);
}

function switchedOff({ type, name, repetition }: Block): Treatment {
  if (repetition) {
    const caveat = `its ${repetition} is overridden, so an instance that you add is not created until you adopt again`;
    return { is: 'off', override: { [repetition]: repetition === 'count' ? 0 : {}, lifecycle: PROTECTED }, caveat };
  }
  const toggle = `brownfield_create_${type}_${name}`;
  return { is: 'off', override: { count: countIf(`var.${toggle}`), lifecycle: PROTECTED }, toggle };
}

function importedByKubectl(taken: readonly Taken[], areAllTaken: boolean): Treatment {
  if (areAllTaken && taken.every(({ intent }) => intent !== 'write')) return FROZEN;
  const isChanged = (one: Taken): boolean =>
    (kindOf(one.live) !== NAMESPACE && !isAsDeclared(one)) ||
    hasMoreFields(one.live.metadata.lastApplied, one.declared);
  if (taken.some((one) => one.intent !== 'write' && isChanged(one)))
    return {
      is: 'manual',
      why: 'applying would change it, and other instances of its block must be applied',
      step: SPLIT,
    };
  const caveat =
    'as kubectl does, it removes the fields that an earlier "kubectl apply" set and that it does not declare';
  const isLossy = taken.some(({ live, declared }) => hasMoreFields(live.metadata.lastApplied, declared));
  return { is: 'applied', override: { lifecycle: PROTECTED }, caveat: isLossy ? caveat : undefined };
}

function hasMoreFields(applied: unknown, declared: unknown): boolean {
  return Object.entries(fieldsAt(applied)).some(([key, value]) =>
    isFields(value) ? hasMoreFields(value, at(declared, key)) : at(declared, key) === undefined,
  );
}

/** A typed resource removes whatever it does not declare, so Terraform is told to overlook that. */
function importedTyped(block: Block, taken: readonly Taken[], areAllTaken: boolean): Treatment {
  const holdOnlyMaps = taken.every(({ live }) => [NAMESPACE, 'ConfigMap'].includes(kindOf(live)));
  const isWritten = taken.some((one) => one.intent === 'write' && (holdOnlyMaps || !isAsDeclared(one)));
  if (areAllTaken && !isWritten) return FROZEN;

  const manual = (why: string): Treatment => ({
    is: 'manual',
    why,
    step: areAllTaken ? 'Declare it as a kubernetes_manifest, or reuse it as it is.' : SPLIT,
  });
  if (!holdOnlyMaps) return manual(`${block.type} would remove whatever others have set in the object`);
  if (taken.some((one) => one.intent !== 'write' && kindOf(one.live) !== NAMESPACE && !isAsDeclared(one)))
    return manual('it differs from the object, and shares its block with instances that must be applied');
  if (block.hasIgnoreChanges) return manual('keeping the keys that others added would replace its own ignore_changes');
  if (taken.some(losesHiddenKeys))
    return manual("the provider would drop the object's kubernetes.io labels or annotations to add the declared ones");
  const othersKeys = taken.flatMap(({ declared, live }) =>
    SHARED_MAPS.flatMap(([path, argument]) =>
      Object.keys(fieldsAt(live, ...path))
        .filter((key) => at(declared, ...path, key) === undefined && !isHidden(path, key))
        .map((key) => `${argument}[${literal(key)}]`),
    ),
  );
  return {
    is: 'applied',
    override: { lifecycle: { ...PROTECTED, ignore_changes: unique(othersKeys).sort() } },
    caveat:
      'keys that others added are kept by name, so if another is added, Terraform will plan to remove it until you adopt again',
  };
}

/** The provider leaves such keys out of the state. */
function isHidden([first]: FieldPath, key: string): boolean {
  return first === 'metadata' && /^(?!(app|service\.beta)\.kubernetes\.io\/)([^/]+\.)?kubernetes\.io\//.test(key);
}

/** The provider replaces a whole map that looks empty to it. */
function losesHiddenKeys({ declared, live }: Taken): boolean {
  return SHARED_MAPS.some(([path]) => {
    const keys = Object.keys(fieldsAt(live, ...path)).filter((key) => !/\/(metadata\.name|last-applied-.*)$/.test(key));
    const isAddedTo = Object.keys(fieldsAt(declared, ...path)).some((key) => !keys.includes(key));
    return isAddedTo && keys.length > 0 && keys.every((key) => isHidden(path, key));
  });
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
    ...taken.flatMap((one) => computedFields(one.declared, one.crd, { shared: one.live, leftToControllers: [] })),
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

/** Whether applying the declared object would change nothing. A CRD's versions are replaced as a whole. */
function isAsDeclared({ declared, live }: Taken): boolean {
  const versions = (crd: CustomResourceDefinition): unknown => crd.spec?.versions;
  if (kindOf(live) === CRD && !sameJson(versions(declared), versions(live))) return false;
  return mismatches(declared, live).length === 0;
}

/** A value that Terraform takes as it is. */
export function plain(value: unknown): unknown {
  return toTerraformValue(value, (expression) => expression);
}

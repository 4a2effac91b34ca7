import { CONTROL_PLANE } from '../../cluster/snapshot/redact';
import { forObject } from '../../kubernetes/objects/failure';
import { CRD, describeKey, formatKey, parseKey } from '../../kubernetes/objects/identity';
import { type Stage, stageOf } from '../../kubernetes/objects/kinds';
import { isNamespaceDefault } from '../../kubernetes/objects/namespace-defaults';
import { isEmpty } from '../../kubernetes/objects/object';
import { versionsOf } from '../../kubernetes/schemas/schema';
import { fieldManagers, ORIGIN_ANNOTATION, PLATFORM_LABEL } from '../../model/marks';
import type { Plan } from '../../model/plan';
import { isInventoryStep, isManagedStep, type ManagedStep, type ReusedStep, stageOfStep } from '../../model/step';
import { hidesMetadata } from '../../plan/checks/terraform';
import { importId, MANIFEST, manifestName, manifestNames, resourceName } from './address';
import { literal } from './expression';
import { addExtras } from './extras';
import { localName } from './locals';
import { addLabels, addManifest, composedIn } from './manifest-resource';
import type { Stack } from './stack';
import { checkCluster, checkInventory, checkObject, managedFieldsOf } from './staleness';
import { enableToggle, importToggle, labelToggle, standbyToggle } from './toggles';
import { addInWaves } from './waves';

/** Fills a stack with one stage of a plan that was made from a snapshot. */
export function fillPlannedStack(stack: Stack, plan: Plan, stage: Stage): void {
  const platform = plan.platform.name;
  const steps = plan.steps.filter((step) => stageOfStep(step) === stage);
  const entries = Object.entries(plan.inventory.objects).filter(([key]) => stageOf(parseKey(key).kind) === stage);
  const isComposed = composedIn(plan);
  checkInventory(stack, plan);

  const extras = stage === 'addons' ? addExtras(stack, plan) : { keys: [], conditional: [] };
  const retained = entries.filter(([, { flags }]) => flags.includes('retained')).map(([key]) => key);
  const guard = stack.guard(
    [...steps.filter(isInventoryStep).map(({ key }) => key), ...retained, ...extras.keys],
    extras.conditional,
  );
  const released = entries.filter(([, { flags }]) => flags.includes('released'));
  for (const name of released.flatMap(([key]) => manifestNames(key))) stack.forget(`${MANIFEST}.${name}`);

  // Label patches live here, not in the retained stack, so that a destroy can take them off again.
  const patches = stage === 'addons' ? plan.steps.filter((step) => step.action === 'patch') : [];
  const labelled = patches.flatMap(({ key, write: { body } }) => {
    const { name, labels = {} } = body.metadata;
    if (isEmpty(labels)) return [];
    return addLabels(stack, key, name, labels, { platform, enabled: labelToggle(stack, key) });
  });
  const first =
    labelled.length > 0 ? stack.resource('terraform_data', 'labelled', { depends_on: [guard, ...labelled] }) : guard;
  const createdByUs = createdByUsIn(stack, platform);
  // A hook that `apply` has run cannot be imported: the chart may now say something else, and a Job cannot change.
  const managed = steps.filter(isManagedStep).filter(({ declaration }) => !declaration.handling.hook);
  addInWaves(stack, plan.schedule, managed, first, (step, dependsOn) =>
    addManaged(stack, step, { platform, dependsOn, createdByUs, isComposed: isComposed(step) }),
  );

  for (const step of steps) {
    forObject(step.key, undefined, () => {
      if (step.action === 'delete') checkObject(stack, step, platform);
      const isInventoried = Object.hasOwn(plan.inventory.objects, step.key);
      if ((step.action === 'reuse' || step.action === 'skip') && !isInventoried)
        addSwitchedOff(stack, step, platform, isComposed(step));
    });
  }
  checkCluster(stack, plan, stack.checks);
}

interface Context {
  readonly platform: string;
  readonly dependsOn: readonly string[];
  readonly isComposed: boolean;
  readonly createdByUs: (step: ManagedStep) => string;
}

function addManaged(stack: Stack, step: ManagedStep, { createdByUs, ...options }: Context): string[] {
  const { platform } = options;
  const { key, entry, live } = step;
  const name = resourceName(key);
  // The provider cannot plan a CRD of several versions without being given its spec. The guard still lists it.
  if (entry.flags.includes('schema-kept') && live && versionsOf(live).length > 1) {
    stack.forget(`${MANIFEST}.${name}`);
    return [];
  }
  // The inventory is forced too, but has a check of its own.
  const isForced = step.write.force && !isInventoryStep(step);
  if (isForced || entry.flags.includes('ours-until-edited')) checkObject(stack, step, platform);

  // The state may have it at its other address: after a move, after half of one, or once its marks were stripped.
  for (const other of live ? manifestNames(key) : [])
    if (other !== manifestName(step)) stack.forget(`${MANIFEST}.${other}`);

  const preventDestroy = entry.flags.includes('retained');
  const enabled = enableToggle(stack, key, preventDestroy);
  const address = addManifest(stack, step, { ...options, enabled, preventDestroy });
  const id = importId(step.apiVersion, key);
  if (id !== undefined) {
    // A checked object is known to be the one inspected. Any other is imported only while it bears our marks, which
    // recovers a lost state and can never take in someone else's. CRDs are not looked up for that: it would double the
    // time of a plan, and unforced and retained, a CRD can be neither overwritten nor deleted.
    const isDecided = (isForced && live !== undefined) || parseKey(key).kind === CRD;
    const isDefault = !live && isNamespaceDefault(key);
    const onlyIf = isDefault ? "it is nobody else's" : 'this platform created it';
    const importing = importToggle(stack, key, !isDecided || live !== undefined, isDecided ? undefined : onlyIf);
    const found = isDecided ? [] : [isDefault ? isNobodyElses(stack, step, platform) : createdByUs(step)];
    stack.importIf([importing, enabled, ...found], address, id);
  }
  return [address];
}

/** Kubernetes makes the object along with its namespace, which is in an earlier stack, so it cannot be created. */
function isNobodyElses(stack: Stack, { key, apiVersion }: ManagedStep, platform: string): string {
  const { locals } = stack;
  const name = resourceName(key);
  const objects = stack.lookup(`${name}_by_default`, { ...parseKey(key), apiVersion });
  const managers = locals.list('trusted_managers', [...Object.values(fieldManagers(platform)), ...CONTROL_PLANE]);
  const writes = locals.name(localName('writes', name), managedFieldsOf(objects));
  const found = locals.group(localName('default', name), {
    exists: `length(${objects}) > 0`,
    ours: `try(${objects}[0].metadata.labels[${literal(PLATFORM_LABEL)}], "") == ${literal(platform)}`,
    untouched: `alltrue([for w in ${writes} : contains(${managers}, w.manager)])`,
  });
  return `${found}.exists && (${found}.ours || ${found}.untouched)`;
}

/** One lookup for each kind and namespace, however many objects ask. */
function createdByUsIn(stack: Stack, platform: string): (step: ManagedStep) => string {
  const lists = new Map<string, string>();
  const label = `${PLATFORM_LABEL}=${platform}`;
  return ({ key, apiVersion, crd }) => {
    const { kind, namespace, name } = parseKey(key);
    if (hidesMetadata(crd, apiVersion)) {
      return `length(${stack.lookup(`${resourceName(key)}_if_ours`, { apiVersion, kind, namespace, name, label })}) > 0`;
    }
    const collection = formatKey({ kind, namespace, name: 'ours' });
    let list = lists.get(collection);
    if (list === undefined) {
      const id = `all_${resourceName(collection)}`;
      const objects = stack.lookup(id, { apiVersion, kind, namespace, label });
      const isCreated = `try(o.metadata.annotations[${literal(ORIGIN_ANNOTATION)}], "") == "created"`;
      list = stack.locals.name(localName('ours', id), `{for o in ${objects} : o.metadata.name => ${isCreated}}`);
      lists.set(collection, list);
    }
    return `try(${list}[${literal(name)}], false)`;
  };
}

/** A reused object can be switched on with `-var`, to create it should it be gone. It is never imported that way. */
function addSwitchedOff(
  stack: Stack,
  { key, standby, reason }: ReusedStep,
  platform: string,
  isComposed: boolean,
): void {
  if (!standby) return;
  const step = { key, write: standby };
  addManifest(stack, step, { platform, enabled: standbyToggle(stack, key), preventDestroy: true, isComposed });
  stack.markSwitchedOff(manifestName(step), `${describeKey(key)} (${reason}).`);
}

import { CONTROL_PLANE } from '../../cluster/snapshot/redact';
import { forObject } from '../../kubernetes/objects/failure';
import { CRD, formatKey, parseKey } from '../../kubernetes/objects/identity';
import { type Stage, stageOf } from '../../kubernetes/objects/kinds';
import { isNamespaceDefault } from '../../kubernetes/objects/namespace-defaults';
import { isEmpty } from '../../kubernetes/objects/object';
import { versionsOf } from '../../kubernetes/schemas/schema';
import { fieldManagers, ORIGIN_ANNOTATION, PLATFORM_LABEL } from '../../model/marks';
import type { Plan } from '../../model/plan';
import { isInventoryStep, isManagedStep, type ManagedStep, type ReusedStep, stageOfStep } from '../../model/step';
import { hidesMetadata } from '../../plan/checks/terraform';
import { importId, MANIFEST, manifestName, manifestNames, resourceName } from './address';
import { evaluated, literal } from './expression';
import { addExtras } from './extras';
import { addLabels, addManifest } from './manifest-resource';
import type { Stack } from './stack';
import { checkCluster, checkInventory, checkObject } from './staleness';
import { addInWaves } from './waves';

/** Fills a stack with one stage of a plan that was made from a snapshot. */
export function fillPlannedStack(stack: Stack, plan: Plan, stage: Stage): void {
  const platform = plan.platform.name;
  const steps = plan.steps.filter((step) => stageOfStep(step) === stage);
  const entries = Object.entries(plan.inventory.objects).filter(([key]) => stageOf(parseKey(key).kind) === stage);
  checkCluster(stack, plan);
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
    return addLabels(stack, key, name, labels, { platform, enabled: stack.toggle(`label_${resourceName(key)}`, true) });
  });
  const first =
    labelled.length > 0 ? stack.resource('terraform_data', 'labelled', { depends_on: [guard, ...labelled] }) : guard;
  const createdByUs = createdByUsIn(stack, platform);
  addInWaves(stack, plan.schedule, steps.filter(isManagedStep), first, (step, dependsOn) =>
    addManaged(stack, step, { platform, dependsOn, createdByUs }),
  );

  for (const step of steps) {
    forObject(step.key, undefined, () => {
      if (step.action === 'delete') checkObject(stack, step, platform);
      const isInventoried = Object.hasOwn(plan.inventory.objects, step.key);
      if ((step.action === 'reuse' || step.action === 'skip') && !isInventoried) addSwitchedOff(stack, step, platform);
    });
  }
}

interface Context {
  readonly platform: string;
  readonly dependsOn: readonly string[];
  readonly createdByUs: (step: ManagedStep) => string;
}

function addManaged(stack: Stack, step: ManagedStep, { platform, dependsOn, createdByUs }: Context): string[] {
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

  const enabled = stack.toggle(`enable_${name}`, true);
  const address = addManifest(stack, step, {
    platform,
    enabled,
    dependsOn,
    preventDestroy: entry.flags.includes('retained'),
  });
  const id = importId(step.apiVersion, key);
  if (id !== undefined) {
    // A checked object is known to be the one inspected. Any other is imported only while it bears our marks, which
    // recovers a lost state and can never take in someone else's. CRDs are not looked up for that: it would double the
    // time of a plan, and unforced and retained, a CRD can be neither overwritten nor deleted.
    const isDecided = (isForced && live !== undefined) || parseKey(key).kind === CRD;
    const importing = stack.toggle(`import_${name}`, !isDecided || live !== undefined);
    const isImported = !live && isNamespaceDefault(key) ? isNobodyElses(stack, step, platform) : undefined;
    stack.importIf(
      [importing, enabled, ...(isDecided ? [] : [isImported ?? createdByUs(step)])].join(' && '),
      address,
      id,
    );
  }
  return [address];
}

/** Kubernetes makes the object along with its namespace, which is in an earlier stack, so it cannot be created. */
function isNobodyElses(stack: Stack, { key, apiVersion }: ManagedStep, platform: string): string {
  const objects = stack.lookup(`${resourceName(key)}_by_default`, { ...parseKey(key), apiVersion });
  const managers = literal([...CONTROL_PLANE, ...Object.values(fieldManagers(platform))]);
  const isUntouched = `alltrue([for w in try(concat(o.metadata.managedFields), []) : contains(${managers}, w.manager)])`;
  const isOurs = `try(o.metadata.labels[${literal(PLATFORM_LABEL)}], "") == ${literal(platform)}`;
  return `anytrue([for o in ${objects} : ${isOurs} || ${isUntouched}])`;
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
      list = stack.local(id, evaluated(`{for o in ${objects} : o.metadata.name => ${isCreated}}`));
      lists.set(collection, list);
    }
    return `lookup(${list}, ${literal(name)}, false)`;
  };
}

/** A reused object can be switched on with `-var`, to create it should it be gone. It is never imported that way. */
function addSwitchedOff(stack: Stack, { key, standby }: ReusedStep, platform: string): void {
  if (!standby) return;
  const enabled = stack.toggle(`enable_${resourceName(key)}`, false);
  addManifest(stack, { key, write: standby }, { platform, enabled, preventDestroy: true });
}

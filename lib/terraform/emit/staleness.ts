import { CONTROL_PLANE } from '../../cluster/snapshot/redact';
import { describeKey, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import type { StringMap } from '../../kubernetes/objects/object';
import { inventoryName } from '../../model/inventory';
import { fieldManagers, PLATFORM_LABEL } from '../../model/marks';
import type { Plan } from '../../model/plan';
import type { LiveObject } from '../../model/snapshot';
import type { DeleteStep, ManagedStep } from '../../model/step';
import { hidesMetadata } from '../../plan/checks/terraform';
import { unique } from '../../support/collections';
import { CLUSTER_ID_ADDRESS, resourceName } from './address';
import { escapeText, evaluated, literal } from './expression';
import { condition, type Condition, type Stack } from './stack';

// The plan was made from a snapshot. These checks stop Terraform, while it plans, where the snapshot no longer holds.

const SYNTH_AGAIN = 'Inspect and synthesize again.';

/** The provider, the snapshot and the state must all be of one cluster. */
export function checkCluster(stack: Stack, { clusterId }: Plan): void {
  const idIn = (objects: string): string => `one(${objects}[*].metadata.uid)`;
  const wrongSnapshot =
    'This is not the cluster that was inspected. Point the provider at that one, or inspect this one.';
  const conditions =
    clusterId === undefined ? [] : [condition(`${idIn('self.objects')} == ${literal(clusterId)}`, wrongSnapshot)];
  const id = idIn(stack.lookup('cluster', { apiVersion: 'v1', kind: NAMESPACE, name: 'kube-system' }, conditions));

  const wrongState =
    'This state belongs to another cluster. Each cluster needs a state of its own; if that cluster is gone, start with an empty state.';
  stack.resource('terraform_data', 'cluster', {
    input: evaluated(id),
    lifecycle: { ignore_changes: ['input'], postcondition: [condition(`self.input == ${id}`, wrongState)] },
  });
  stack.stopDestroyUnless(
    'is_same_cluster',
    `try(${CLUSTER_ID_ADDRESS}.input, ${id}) == ${id}`,
    'this state belongs to another cluster',
  );
}

export function lookUpInventory(stack: Stack, plan: Plan, conditions: readonly Condition[]): string {
  const { platform } = plan;
  const lookup = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    namespace: platform.inventoryNamespace,
    name: inventoryName(platform.name),
  };
  return stack.lookup('inventory', lookup, [...conditions, ...sameId(plan)]);
}

/** Another team may have applied a platform of this name since the plan was made. */
function sameId({ platform: { name, id }, previousInventory }: Plan): Condition[] {
  if (id === undefined) return [];
  const allowed = literal(unique(['', id, previousInventory.id ?? '']));
  const message = `Platform ${name} in this cluster was applied from a config with another id. Run "brownfield plan" against it.`;
  return [condition(`alltrue([for o in self.objects : contains(${allowed}, try(o.data.id, ""))])`, message)];
}

const originsByPlan = new WeakMap<Plan, StringMap>();

/** Each stack has the same list. */
function originsIn(plan: Plan): StringMap {
  const known = originsByPlan.get(plan);
  if (known) return known;
  const origins: Record<string, string> = {};
  for (const { objects } of [plan.previousInventory, plan.inventory]) {
    for (const [key, { origin }] of Object.entries(objects))
      if (origins[escapeText(key)] !== 'adopted') origins[escapeText(key)] = origin;
  }
  originsByPlan.set(plan, origins);
  return origins;
}

/** An object that the cluster's inventory lists and this plan never saw would be destroyed unexamined, or forgotten. */
export function checkInventory(stack: Stack, plan: Plan): void {
  const known = stack.local('known_objects', originsIn(plan));
  const isKnown = `contains(["adopted", split(" ", entry)[0]], lookup(${known}, key, "unknown"))`;
  const all = `[for o in self.objects : [for group in jsondecode(o.data.objects) : [for key, entry in group : ${isKnown}]]]`;
  lookUpInventory(stack, plan, [
    condition(
      `alltrue(flatten(${all}))`,
      `The platform has been applied since this snapshot was taken. ${SYNTH_AGAIN}`,
    ),
  ]);
}

/** For an object that Terraform would adopt, force or delete. */
export function checkObject(stack: Stack, step: ManagedStep | DeleteStep, platform: string): void {
  const { key, live, entry } = step;
  const name = resourceName(key);
  const lookup = { ...parseKey(key), apiVersion: step.apiVersion };
  const message = `${describeKey(key)} has been replaced or changed by someone else since it was inspected. ${SYNTH_AGAIN}`;
  if (hidesMetadata(step.crd, step.apiVersion)) {
    // Only selectors can tell anything then: that no object of this name lacks our label.
    const isMarked = !live || live.metadata.labels?.[PLATFORM_LABEL] === platform;
    if (isMarked)
      stack.lookup(name, { ...lookup, label: `${PLATFORM_LABEL}!=${platform}` }, [
        condition('length(self.objects) == 0', message),
      ]);
    return;
  }
  const ourManagers = Object.values(fieldManagers(platform));
  const unseen = (filter: string): string => `length(setsubtract(${writes(filter)}, ${literal(writesOf(live))})) > 0`;
  const byUs = `contains(${literal(ourManagers)}, w.manager)`;
  const byOthers = `!contains(${literal([...ourManagers, ...CONTROL_PLANE])}, w.manager)`;

  let holds = `try(o.metadata.labels[${literal(PLATFORM_LABEL)}], "") == ${literal(platform)}`;
  if (live) {
    const { uid = '', generation, resourceVersion = '' } = live.metadata;
    // Removing a field leaves no manager's entry, so the version must hold too, unless our own write moved it.
    const isSameVersion =
      generation === undefined
        ? `o.metadata.resourceVersion == ${literal(resourceVersion)}`
        : `o.metadata.generation == ${generation}`;
    const isUntouched = `!(${unseen(byOthers)}) && (${isSameVersion} || ${unseen(byUs)})`;
    // Once we have marked them, these are their users' to change: we send nothing that could undo it.
    const isOnlyMarked =
      (parseKey(key).kind === NAMESPACE && step.action !== 'update') || entry.flags.includes('schema-kept');
    holds = `o.metadata.uid == ${literal(uid)} && (${isOnlyMarked ? `length(${writes(byUs)}) > 0 || ` : ''}(${isUntouched}))`;
  }
  const mustExist = entry.origin === 'adopted' ? 'length(self.objects) == 1 && ' : '';
  const objects = stack.lookup(name, lookup, [
    condition(`${mustExist}alltrue([for o in self.objects : ${holds}])`, message),
  ]);
  if (entry.flags.includes('ours-until-edited')) {
    const isEdited = unseen(`${byOthers} && can(w.fieldsV1["f:spec"])`);
    stack.stopDestroyUnless(
      `${name}_is_unedited`,
      `!anytrue([for o in ${objects} : ${isEdited}])`,
      `someone else has written to ${describeKey(key)}`,
    );
  }
}

/** The "manager time" of each write to the object `o` that passes the filter on `w`. */
function writes(filter: string): string {
  return `[for w in try(concat(o.metadata.managedFields), []) : format("%s %s", w.manager, coalesce(try(w.time, null), "-")) if try(w.subresource, null) != "status" && ${filter}]`;
}

function writesOf(live: LiveObject | undefined): string[] {
  return (live?.metadata.writers ?? []).map(({ manager, time = '-' }) => `${manager} ${time}`);
}

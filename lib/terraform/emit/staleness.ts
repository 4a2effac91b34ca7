import { CONTROL_PLANE } from '../../cluster/snapshot/redact';
import { describeKey, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import { inventoryName } from '../../model/inventory';
import { fieldManagers, PLATFORM_LABEL } from '../../model/marks';
import type { Plan } from '../../model/plan';
import type { LiveObject } from '../../model/snapshot';
import type { DeleteStep, ManagedStep } from '../../model/step';
import { hidesMetadata } from '../../plan/checks/terraform';
import { unique } from '../../support/collections';
import { CLUSTER_ID_ADDRESS, resourceName } from './address';
import { evaluated, literal } from './expression';
import { localName, Locals, roomAt } from './locals';
import type { Check, Stack } from './stack';

// The plan was made from a snapshot. These checks stop Terraform, while it plans, where the snapshot no longer holds.

const SYNTH_AGAIN = 'Inspect and synthesize again.';
/** Of an entry `w` of managedFields. */
const IS_CONTENT = 'try(w.subresource, null) != "status"';

/** The provider, the snapshot and the state must all be of one cluster. */
export function checkCluster(stack: Stack, { clusterId }: Plan, preconditions: readonly Check[] = []): void {
  const idIn = (objects: string): string => `one(${objects}[*].metadata.uid)`;
  const message = 'This is not the cluster that was inspected. Point the provider at that one, or inspect this one.';
  const checks =
    clusterId === undefined ? [] : [{ holds: `${idIn('self.objects')} == ${literal(clusterId)}`, message }];
  const objects = stack.lookup('cluster', { apiVersion: 'v1', kind: NAMESPACE, name: 'kube-system' }, checks);
  const id = stack.locals.name('cluster_id', idIn(objects));

  const wrongState =
    'This state belongs to another cluster. Each cluster needs a state of its own; if that cluster is gone, start with an empty state.';
  stack.resource('terraform_data', 'cluster', {
    input: evaluated(id),
    lifecycle: {
      ignore_changes: ['input'],
      precondition: stack.conditions(preconditions),
      postcondition: stack.conditions([{ holds: `self.input == ${id}`, message: wrongState }]),
    },
  });
  stack.stopDestroyUnless(
    'is_same_cluster',
    `try(${CLUSTER_ID_ADDRESS}.input, ${id}) == ${id}`,
    'this state belongs to another cluster',
  );
}

/** The entries of the cluster's inventory, by key. */
export function lookUpInventory(stack: Stack, plan: Plan): string {
  const { platform } = plan;
  const lookup = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    namespace: platform.inventoryNamespace,
    name: inventoryName(platform.name),
  };
  const objects = stack.lookup('inventory', lookup, sameId(plan));
  return stack.locals.name(
    'listed',
    `merge({}, flatten([for o in ${objects} : values(jsondecode(o.data.objects))])...)`,
  );
}

/** Another team may have applied a platform of this name since the plan was made. */
function sameId({ platform: { name, id }, previousInventory }: Plan): Check[] {
  if (id === undefined) return [];
  const allowed = literal(unique(['', id, previousInventory.id ?? '']));
  const message = `Platform ${name} in this cluster was applied from a config with another id. Run "brownfield plan" against it.`;
  return [{ holds: `alltrue([for o in self.objects : contains(${allowed}, try(o.data.id, ""))])`, message }];
}

const originsByPlan = new WeakMap<Plan, Locals>();

/** Each stack has the same list. */
function knownObjects(stack: Stack, plan: Plan): string {
  let locals = originsByPlan.get(plan);
  if (!locals) {
    locals = new Locals();
    const room = roomAt(3, 'adopted');
    const origins: Record<string, string> = {};
    for (const { objects } of [plan.previousInventory, plan.inventory]) {
      for (const [key, { origin }] of Object.entries(objects)) {
        const text = locals.text(key, room);
        if (origins[text] !== 'adopted') origins[text] = origin;
      }
    }
    locals.add('known_objects', origins);
    originsByPlan.set(plan, locals);
  }
  Object.assign(stack.locals.values, locals.values);
  return 'local.known_objects';
}

/** An object that the cluster's inventory lists and this plan never saw would be destroyed unexamined, or forgotten. */
export function checkInventory(stack: Stack, plan: Plan): void {
  const isKnown = `contains(["adopted", split(" ", entry)[0]], try(${knownObjects(stack, plan)}[key], "unknown"))`;
  const entries = lookUpInventory(stack, plan);
  stack.checks.push({
    holds: stack.locals.name('is_inventory_known', `alltrue([for key, entry in ${entries} : ${isKnown}])`),
    message: `The platform has been applied since this snapshot was taken. ${SYNTH_AGAIN}`,
  });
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
        { holds: 'length(self.objects) == 0', message },
      ]);
    return;
  }
  const isExpected = live
    ? `o.metadata.uid == ${literal(live.metadata.uid ?? '')}`
    : `try(o.metadata.labels[${literal(PLATFORM_LABEL)}], "") == ${literal(platform)}`;
  const mustExist = entry.origin === 'adopted' ? 'length(self.objects) == 1 && ' : '';
  const objects = stack.lookup(name, lookup, [
    { holds: `${mustExist}alltrue([for o in self.objects : ${isExpected}])`, message },
  ]);
  const isOursUntilEdited = entry.flags.includes('ours-until-edited');
  if (!live && !isOursUntilEdited) return;

  const { locals } = stack;
  const writes = writesTo(stack, name, objects, live);
  const ourManagers = Object.values(fieldManagers(platform));
  const byUs = `contains(${locals.list('our_managers', ourManagers)}, w.manager)`;
  const byOthers = `!contains(${locals.list('trusted_managers', [...ourManagers, ...CONTROL_PLANE])}, w.manager)`;
  if (live) {
    const { generation, resourceVersion = '' } = live.metadata;
    // Removing a field leaves no manager's entry, so the version must hold too, unless our own write moved it.
    const isSameVersion =
      generation === undefined
        ? `o.metadata.resourceVersion == ${literal(resourceVersion)}`
        : `o.metadata.generation == ${generation}`;
    // Once we have marked them, these are their users' to change: we send nothing that could undo it.
    const isOnlyMarked =
      (parseKey(key).kind === NAMESPACE && step.action !== 'update') || entry.flags.includes('schema-kept');
    const found = locals.group(localName('found', name), {
      ...(isOnlyMarked && { marked: `anytrue([for w in ${writes.all} : ${byUs} if ${IS_CONTENT}])` }),
      edited: `anytrue([for w in ${writes.unseen} : ${byOthers} if ${IS_CONTENT}])`,
      same_version: `alltrue([for o in ${objects} : ${isSameVersion}])`,
      rewritten: `anytrue([for w in ${writes.unseen} : ${byUs} if ${IS_CONTENT}])`,
    });
    const isUntouched = `!${found}.edited && (${found}.same_version || ${found}.rewritten)`;
    stack.checks.push({ holds: isOnlyMarked ? `${found}.marked || (${isUntouched})` : isUntouched, message });
  }
  if (isOursUntilEdited) {
    const edits = locals.name(
      localName('edits', name),
      `[for w in ${writes.unseen} : w if ${byOthers} && ${IS_CONTENT}]`,
    );
    stack.stopDestroyUnless(
      localName('is_unedited', name),
      `!anytrue([for w in ${edits} : can(w.fieldsV1["f:spec"])])`,
      `someone else has written to ${describeKey(key)}`,
    );
  }
}

/** The entries of managedFields, of the object that a lookup found, if any. */
export function managedFieldsOf(objects: string): string {
  return `try(concat(${objects}[0].metadata.managedFields), [])`;
}

/** All of an object's managedFields, and those whose "manager time" the snapshot does not have. */
function writesTo(
  { locals }: Stack,
  name: string,
  objects: string,
  live: LiveObject | undefined,
): { all: string; unseen: string } {
  const all = locals.name(localName('writes', name), managedFieldsOf(objects));
  const inspected = (live?.metadata.writers ?? []).map(({ manager, time = '-' }) => `${manager} ${time}`);
  const seen = locals.list(localName('seen_writes', name), inspected);
  const write = 'format("%s %s", w.manager, coalesce(try(w.time, null), "-"))';
  return {
    all,
    unseen: locals.name(localName('new_writes', name), `[for w in ${all} : w if !contains(${seen}, ${write})]`),
  };
}

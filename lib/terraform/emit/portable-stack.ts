import { formatEntry, sectionOf } from '../../cluster/inventory/format';
import { CRD, describeKey, formatKey, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { Stage } from '../../kubernetes/objects/kinds';
import { fieldsAt, isEmpty, type StringMap } from '../../kubernetes/objects/object';
import { terraformRef } from '../../kubernetes/objects/reference';
import { DIGEST_ANNOTATION, fieldManagers, ORIGIN_ANNOTATION, PLATFORM_LABEL } from '../../model/marks';
import type { Plan } from '../../model/plan';
import {
  isInventoryStep,
  isManagedStep,
  isWritingStep,
  type ManagedStep,
  stageOfStep,
  type Step,
} from '../../model/step';
import { groupBy } from '../../support/collections';
import { importId, resourceName } from './address';
import { evaluated, literal } from './expression';
import { addExtras } from './extras';
import { addLabels, addManifest } from './manifest-resource';
import { condition, type Condition, type Stack } from './stack';
import { checkCluster, lookUpInventory } from './staleness';
import { addInWaves } from './waves';

/** Expressions for what Terraform finds of one object while it plans. */
interface Found {
  readonly objects: string;
  /** We created it. */
  readonly ours: string;
  /** It exists, and we did not create it. */
  readonly foreign: string;
}

/** Fills a stack with one stage of a plan that was made for an empty cluster, and leaves the rest to lookups. */
export class PortableStack {
  private readonly stack: Stack;
  private readonly plan: Plan;
  private readonly platform: string;
  private readonly found = new Map<ObjectKey, Found>();
  private readonly witnesses = new Map<string, { step: Step; uncheckedNeed?: string }>();
  private readonly listed: string;

  constructor(stack: Stack, plan: Plan) {
    this.stack = stack;
    this.plan = plan;
    this.platform = plan.platform.name;
    for (const { name, witness } of plan.addons) {
      const step = witness && plan.steps.find(({ key }) => key === formatKey(witness));
      if (step) this.witnesses.set(name, { step, uncheckedNeed: witness.uncheckedNeed });
    }
    const inventories = lookUpInventory(stack, plan, []);
    const entries = `flatten([for o in ${inventories} : values(jsondecode(o.data.objects))])`;
    this.listed = stack.local('listed', evaluated(`merge({}, ${entries}...)`));
  }

  fill(stage: Stage): void {
    const { stack, plan, platform } = this;
    const steps = plan.steps.filter(isManagedStep).filter((step) => stageOfStep(step) === stage);
    // Every stack looks for the addons' existing installations, so that the first one stops before anything is written.
    for (const { step } of this.witnesses.values()) this.find(step);
    checkCluster(stack, plan);
    this.addPreconditions();

    const extras = stage === 'addons' ? addExtras(stack, plan) : { keys: [], conditional: [] };
    const retained = steps.filter(({ entry }) => entry.flags.includes('retained')).map(({ key }) => key);
    const guard = stack.guard([...retained, ...extras.keys], extras.conditional);
    const namespaces = plan.steps.filter((step) => parseKey(step.key).kind === NAMESPACE && !isEmpty(labelsOf(step)));
    const labelled = namespaces.flatMap((step) => {
      const { foreign } = this.find(step);
      if (stage !== 'addons') return [];
      const enabled = `${stack.toggle(`label_${resourceName(step.key)}`, true)} && ${foreign}`;
      return addLabels(stack, step.key, parseKey(step.key).name, labelsOf(step), { platform, enabled });
    });
    const first =
      labelled.length > 0 ? stack.resource('terraform_data', 'labelled', { depends_on: [guard, ...labelled] }) : guard;
    addInWaves(stack, plan.schedule, steps, first, (step, dependsOn) => [this.add(step, dependsOn)]);
  }

  private add(step: ManagedStep, dependsOn: readonly string[]): string {
    const { stack, platform } = this;
    const name = resourceName(step.key);
    const isInventory = isInventoryStep(step);
    const enabled = `${stack.toggle(`enable_${name}`, true)} && ${this.isManaged(step)}`;
    const { write } = step;
    const body = isInventory
      ? { ...write.body, data: { ...fieldsAt(write.body, 'data'), labels: '{}', objects: this.inventoryObjects() } }
      : write.body;
    const address = addManifest(
      stack,
      { ...step, write: { ...write, body } },
      {
        platform,
        enabled,
        dependsOn,
        preventDestroy: step.entry.flags.includes('retained'),
      },
    );
    const id = importId(step.apiVersion, step.key);
    if (id !== undefined && (isInventory || this.isLookedUp(step))) {
      stack.importIf(`${stack.toggle(`import_${name}`, true)} && ${enabled} && ${this.find(step).ours}`, address, id);
    }
    return address;
  }

  private isLookedUp({ key, addon }: Step): boolean {
    return [NAMESPACE, CRD].includes(parseKey(key).kind) || this.witnesses.get(addon)?.step.key === key;
  }

  /** What we created stays on, whatever turns up later, so that no toggle flips between runs. */
  private isManaged(step: Step): string {
    const witness = isInventoryStep(step) ? undefined : this.witnesses.get(step.addon);
    const isInstalled = witness ? `!${this.find(witness.step).foreign}` : 'true';
    if (!this.isLookedUp(step)) return isInstalled;
    const { ours, foreign } = this.find(step);
    return `(${ours} || (!${foreign} && ${isInstalled}))`;
  }

  /** The same inventory as from a snapshot, so that `brownfield plan` and `destroy` can read it. */
  private inventoryObjects(): string {
    const managed = this.plan.steps.filter(isManagedStep).filter((step) => !isInventoryStep(step));
    const groups = [...groupBy(managed, ({ entry }) => sectionOf(entry))].map(([group, steps]) => {
      const entries = steps.map(
        (step) => `${literal(step.key)} = ${this.isManaged(step)} ? ${literal(formatEntry(step.entry))} : ""`,
      );
      return `${literal(group)} = {for key, entry in {${entries.join(', ')}} : key => entry if entry != ""}`;
    });
    return terraformRef(this.stack.local('inventory', evaluated(`jsonencode({${groups.join(', ')}})`)));
  }

  private addPreconditions(): void {
    const isPortable = `alltrue([for entry in values(${this.listed}) : !startswith(entry, "adopted")])`;
    const message = `Platform ${this.platform} has adopted objects in this cluster, which portable Terraform cannot track. Use "brownfield inspect".`;
    this.stack.resource('terraform_data', 'portable', {
      lifecycle: { precondition: [condition(isPortable, message), ...this.witnessNeeds()] },
    });
  }

  private witnessNeeds(): Condition[] {
    return [...this.witnesses].flatMap(([addon, { step, uncheckedNeed }]) => {
      if (uncheckedNeed === undefined) return [];
      const message = `This cluster has ${describeKey(step.key)} already, so the addon ${addon} would be reused, and portable Terraform cannot check ${uncheckedNeed}. Run "brownfield inspect", and synthesize from its snapshot.`;
      return condition(`!${this.find(step).foreign}`, message);
    });
  }

  private find(step: Step): Found {
    let found = this.found.get(step.key);
    if (!found) {
      const name = resourceName(step.key);
      const objects = this.stack.lookup(
        name,
        { ...parseKey(step.key), apiVersion: step.apiVersion },
        this.conditionsOn(step),
      );
      const ours = this.stack.local(`${name}_is_ours`, evaluated(`anytrue([for o in ${objects} : ${this.isOurs()}])`));
      found = {
        objects,
        ours,
        foreign: this.stack.local(`${name}_is_foreign`, evaluated(`length(${objects}) > 0 && !${ours}`)),
      };
      this.found.set(step.key, found);
    }
    return found;
  }

  /** Any one of three marks will do, so stripping one or two flips nothing. */
  private isOurs(): string {
    const label = `try(o.metadata.labels[${literal(PLATFORM_LABEL)}], "")`;
    const origin = `try(o.metadata.annotations[${literal(ORIGIN_ANNOTATION)}], "")`;
    const isWrittenByUs = `contains(try(o.metadata.managedFields[*].manager, []), ${literal(fieldManagers(this.platform).objects)})`;
    return `(${origin} != "adopted" && (${label} == ${literal(this.platform)} || (${label} == "" && ${isWrittenByUs})))`;
  }

  private conditionsOn(step: Step): Condition[] {
    const { key } = step;
    const every = (holds: string): string => `alltrue([for o in self.objects : ${holds}])`;
    const subject = describeKey(key);
    const conditions = [
      condition(
        every(`${this.isOurs()} || lookup(${this.listed}, ${literal(key)}, "") == ""`),
        `${subject} was created by this platform, but someone else has replaced it. Run "brownfield forget" for it, so that Terraform does not delete theirs.`,
      ),
      ...Object.entries(parseKey(key).kind === NAMESPACE ? labelsOf(step) : {}).map(([label, value], index) => {
        const wanted = this.stack.local(`${resourceName(key)}_label_${index}`, this.stack.value(value));
        const isOurPatch = `anytrue([for w in try(concat(o.metadata.managedFields), []) : w.manager == ${literal(fieldManagers(this.platform).labels)} && can(w.fieldsV1["f:metadata"]["f:labels"][${literal(`f:${label}`)}])])`;
        const message = `${subject} has the label ${label} with another value, which is never overwritten. Change one of the two.`;
        return condition(
          every(
            `${this.isOurs()} || ${isOurPatch} || try(o.metadata.labels[${literal(label)}], ${wanted}) == ${wanted}`,
          ),
          message,
        );
      }),
    ];
    const digest = isManagedStep(step) ? step.write.body.metadata.annotations?.[DIGEST_ANNOTATION] : undefined;
    if (parseKey(key).kind !== CRD || digest === undefined) return conditions;
    const accepted = this.stack.toggle(`upgrade_${resourceName(key)}`, false);
    const isSame = `try(o.metadata.annotations[${literal(DIGEST_ANNOTATION)}], "") == ${literal(digest)}`;
    const message = `${subject} would change, and portable Terraform cannot check that the change is safe. Run "brownfield inspect" and "brownfield plan"; if the change is safe, set the variable upgrade_${resourceName(key)} for one run.`;
    return [...conditions, condition(every(`!${this.isOurs()} || ${isSame} || ${accepted}`), message)];
  }
}

function labelsOf(step: Step): StringMap {
  return (isWritingStep(step) ? step.declaration?.object.metadata.labels : undefined) ?? {};
}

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
import { literal } from './expression';
import { addExtras } from './extras';
import { localName, roomAt } from './locals';
import { addLabels, addManifest, composedIn } from './manifest-resource';
import type { Check, Stack } from './stack';
import { checkCluster, lookUpInventory, managedFieldsOf } from './staleness';
import { enableToggle, importToggle, labelToggle, upgradeToggle } from './toggles';
import { addInWaves } from './waves';

/** Expressions for what Terraform finds of one object while it plans. */
interface Found {
  readonly objects: string;
  /** We created it. */
  readonly ours: string;
  /** It exists, and we did not create it. */
  readonly foreign: string;
}

/** Leaves room for an entry of the inventory beside its key. */
const KEY_ROOM = 110;

/** Fills a stack with one stage of a plan that was made for an empty cluster, and leaves the rest to lookups. */
export class PortableStack {
  private readonly stack: Stack;
  private readonly plan: Plan;
  private readonly platform: string;
  private readonly found = new Map<ObjectKey, Found>();
  private readonly witnesses = new Map<string, { step: Step; uncheckedNeed?: string }>();
  private readonly listed: string;
  private readonly isComposed: (step: Step) => boolean;

  constructor(stack: Stack, plan: Plan) {
    this.stack = stack;
    this.plan = plan;
    this.platform = plan.platform.name;
    for (const { name, witness } of plan.addons) {
      const step = witness && plan.steps.find(({ key }) => key === formatKey(witness));
      if (step) this.witnesses.set(name, { step, uncheckedNeed: witness.uncheckedNeed });
    }
    this.listed = lookUpInventory(stack, plan);
    this.isComposed = composedIn(plan);
  }

  fill(stage: Stage): void {
    const { stack, plan, platform } = this;
    const steps = plan.steps.filter(isManagedStep).filter((step) => stageOfStep(step) === stage);
    // Every stack looks for the addons' existing installations, so that the first one stops before anything is written.
    for (const { step } of this.witnesses.values()) this.find(step);
    checkCluster(stack, plan);

    const extras = stage === 'addons' ? addExtras(stack, plan) : { keys: [], conditional: [] };
    const retained = steps.filter(({ entry }) => entry.flags.includes('retained')).map(({ key }) => key);
    // Everything depends on the checks, so that no `-target` gets past them.
    const checks = ['terraform_data.portable'];
    const guard = stack.guard([...retained, ...extras.keys], extras.conditional, checks);
    const namespaces = plan.steps.filter((step) => parseKey(step.key).kind === NAMESPACE && !isEmpty(labelsOf(step)));
    const labelled = namespaces.flatMap((step) => {
      const { foreign } = this.find(step);
      if (stage !== 'addons') return [];
      const enabled = `${labelToggle(stack, step.key)} && ${foreign}`;
      return addLabels(stack, step.key, parseKey(step.key).name, labelsOf(step), {
        platform,
        enabled,
        dependsOn: checks,
      });
    });
    const first =
      labelled.length > 0 ? stack.resource('terraform_data', 'labelled', { depends_on: [guard, ...labelled] }) : guard;
    addInWaves(stack, plan.schedule, steps, first, (step, dependsOn) => [this.add(step, dependsOn)]);
    this.addPreconditions();
  }

  private add(step: ManagedStep, dependsOn: readonly string[]): string {
    const { stack, platform } = this;
    const preventDestroy = step.entry.flags.includes('retained');
    const isInventory = isInventoryStep(step);
    const toggle = enableToggle(stack, step.key, preventDestroy);
    const isManaged = this.isManaged(step);
    const enabled = isManaged === undefined ? toggle : `${toggle} && ${isManaged}`;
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
        preventDestroy,
        isComposed: this.isComposed(step),
      },
    );
    const id = importId(step.apiVersion, step.key);
    if (id !== undefined && (isInventory || this.isLookedUp(step))) {
      const importing = importToggle(stack, step.key, true, 'this platform created it');
      stack.importIf([importing, toggle, this.find(step).ours], address, id);
    }
    return address;
  }

  private isLookedUp({ key, addon }: Step): boolean {
    return [NAMESPACE, CRD].includes(parseKey(key).kind) || this.witnesses.get(addon)?.step.key === key;
  }

  /** What we created stays on, whatever turns up later, so that no toggle flips between runs. Undefined for always. */
  private isManaged(step: Step): string | undefined {
    const witness = isInventoryStep(step) ? undefined : this.witnesses.get(step.addon);
    const isInstalled = witness && `!${this.find(witness.step).foreign}`;
    if (!this.isLookedUp(step)) return isInstalled;
    const { ours, foreign } = this.find(step);
    if (isInstalled === undefined || isInstalled === `!${foreign}`) return `!${foreign}`;
    return this.stack.locals.name(
      localName('is_managed', resourceName(step.key)),
      `${ours} || (!${foreign} && ${isInstalled})`,
    );
  }

  /** The same inventory as from a snapshot, so that `brownfield plan` and `destroy` can read it. */
  private inventoryObjects(): string {
    const { locals } = this.stack;
    const entryOf = (step: ManagedStep): [string, string] => {
      const key = locals.text(step.key, KEY_ROOM);
      const [isManaged, entry] = [this.isManaged(step), formatEntry(step.entry)];
      const room = roomAt(4, key);
      return [
        key,
        isManaged ? locals.expression(`${isManaged} ? ${literal(entry)} : ""`, room) : locals.text(entry, room),
      ];
    };
    const managed = this.plan.steps.filter(isManagedStep).filter((step) => !isInventoryStep(step));
    const groups = [...groupBy(managed, ({ entry }) => sectionOf(entry))].map(([group, steps]) => [
      locals.text(group, KEY_ROOM),
      Object.fromEntries(steps.map(entryOf)),
    ]);
    const all = locals.add('inventory_entries', Object.fromEntries(groups));
    const present = '{for key, entry in entries : key => entry if entry != ""}';
    return terraformRef(locals.name('inventory', `jsonencode({for group, entries in ${all} : group => ${present}})`));
  }

  private addPreconditions(): void {
    const { stack } = this;
    const holds = `alltrue([for entry in values(${this.listed}) : !startswith(entry, "adopted")])`;
    const message = `Platform ${this.platform} has adopted objects in this cluster, which portable Terraform cannot track. Use "brownfield inspect".`;
    stack.resource('terraform_data', 'portable', {
      lifecycle: { precondition: stack.conditions([{ holds, message }, ...this.witnessNeeds(), ...stack.checks]) },
    });
  }

  private witnessNeeds(): Check[] {
    return [...this.witnesses].flatMap(([addon, { step, uncheckedNeed }]) => {
      if (uncheckedNeed === undefined) return [];
      const message = `This cluster has ${describeKey(step.key)} already, so the addon ${addon} would be reused, and portable Terraform cannot check ${uncheckedNeed}. Run "brownfield inspect", and synthesize from its snapshot.`;
      return { holds: `!${this.find(step).foreign}`, message };
    });
  }

  private find(step: Step): Found {
    let found = this.found.get(step.key);
    if (!found) {
      const name = resourceName(step.key);
      const objects = this.stack.lookup(name, { ...parseKey(step.key), apiVersion: step.apiVersion });
      const ours = this.isOurs(name, objects);
      const foreign = this.stack.locals.name(localName('is_foreign', name), `length(${objects}) > 0 && !${ours}`);
      found = { objects, ours, foreign };
      this.found.set(step.key, found);
      this.stack.checks.push(
        this.isNotReplaced(step, found),
        ...this.keepsLabels(step, found),
        ...this.keepsCrd(step, found),
      );
    }
    return found;
  }

  /** Any one of three marks will do, so stripping one or two flips nothing. */
  private isOurs(name: string, objects: string): string {
    const { locals } = this.stack;
    const metadata = `${objects}[0].metadata`;
    const label = `try(${metadata}.labels[${literal(PLATFORM_LABEL)}], "")`;
    const marks = locals.group(localName('marks', name), {
      adopted: `try(${metadata}.annotations[${literal(ORIGIN_ANNOTATION)}], "") == "adopted"`,
      ours: `${label} == ${literal(this.platform)}`,
      none: `${label} == ""`,
      written: `contains(try(${metadata}.managedFields[*].manager, []), ${literal(fieldManagers(this.platform).objects)})`,
    });
    return locals.name(
      localName('is_ours', name),
      `!${marks}.adopted && (${marks}.ours || (${marks}.none && ${marks}.written))`,
    );
  }

  private isNotReplaced({ key }: Step, { foreign }: Found): Check {
    return {
      holds: `!${foreign} || try(${this.listed}[${literal(key)}], "") == ""`,
      message: `${describeKey(key)} was created by this platform, but someone else has replaced it. Run "brownfield forget" for it, so that Terraform does not delete theirs.`,
    };
  }

  private keepsLabels(step: Step, { objects, foreign }: Found): Check[] {
    const { stack } = this;
    const name = resourceName(step.key);
    const manager = literal(fieldManagers(this.platform).labels);
    return Object.entries(parseKey(step.key).kind === NAMESPACE ? labelsOf(step) : {}).map(([label, value], index) => {
      const wanted = stack.locals.add(localName(`wanted_${index}`, name), stack.value(value));
      const writes = stack.locals.name(localName('writes', name), managedFieldsOf(objects));
      const isWritten = `can(w.fieldsV1["f:metadata"]["f:labels"][${literal(`f:${label}`)}])`;
      const found = stack.locals.group(localName(`label_${index}`, name), {
        ours: `anytrue([for w in ${writes} : w.manager == ${manager} && ${isWritten}])`,
        same: `try(${objects}[0].metadata.labels[${literal(label)}], ${wanted}) == ${wanted}`,
      });
      return {
        holds: `!${foreign} || ${found}.ours || ${found}.same`,
        message: `${describeKey(step.key)} has the label ${label} with another value, which is never overwritten. Change one of the two.`,
      };
    });
  }

  private keepsCrd(step: Step, { objects, ours }: Found): Check[] {
    const { key } = step;
    const digest = isManagedStep(step) ? step.write.body.metadata.annotations?.[DIGEST_ANNOTATION] : undefined;
    if (parseKey(key).kind !== CRD || digest === undefined) return [];
    const isSame = this.stack.locals.name(
      localName('is_same', resourceName(key)),
      `try(${objects}[0].metadata.annotations[${literal(DIGEST_ANNOTATION)}], "") == ${literal(digest)}`,
    );
    const message = `${describeKey(key)} would change, and portable Terraform cannot check that the change is safe. Run "brownfield inspect" and "brownfield plan"; if the change is safe, set the variable upgrade_${resourceName(key)} for one run.`;
    return [{ holds: `!${ours} || ${isSame} || ${upgradeToggle(this.stack, key)}`, message }];
  }
}

function labelsOf(step: Step): StringMap {
  return (isWritingStep(step) ? step.declaration?.object.metadata.labels : undefined) ?? {};
}

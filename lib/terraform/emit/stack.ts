import { type Identity, splitKindId } from '../../kubernetes/objects/identity';
import { type Fields, isEmpty } from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import { GUARD, MANIFEST } from './address';
import { escapeText, evaluated, literal, type ResolveReference, toTerraformValue } from './expression';
import { printStack } from './layout';
import { fits, localName, Locals, roomAt } from './locals';

export interface Condition {
  readonly condition: string;
  readonly error_message: string;
}

export function condition(expression: string, message: string): Condition {
  return { condition: evaluated(expression), error_message: escapeText(message) };
}

/** An expression that must hold while Terraform plans, and what it says otherwise. */
export interface Check {
  readonly holds: string;
  readonly message: string;
}

export interface Lookup extends Omit<Identity, 'name'> {
  readonly apiVersion: string;
  /** @default every object of the kind that has `label` */
  readonly name?: string;
  readonly label?: string;
}

type Blocks = Record<string, Record<string, unknown>>;

const KUBERNETES_PROVIDER = { source: 'hashicorp/kubernetes', version: '>= 2.38, < 4' };

/** How deep a block's arguments and its conditions stand in the JSON. */
const ARGUMENT = 4;
const CONDITION = 7;
const IMPORT_ROOM = roomAt(3, 'for_each');
const DESCRIPTION_ROOM = roomAt(3, 'description');

/** One stack's Terraform JSON, as it is put together. */
export class Stack {
  readonly name: string;
  readonly providers: Record<string, unknown> = { kubernetes: KUBERNETES_PROVIDER };
  readonly locals: Locals = new Locals();
  /** Checks that need locals. They cannot stand in a data source that those locals read, so one resource has them. */
  readonly checks: Check[] = [];
  private readonly resolve: ResolveReference;
  private readonly switchedOff = new Map<string, string>();
  private readonly variables: Record<string, unknown> = {};
  private readonly data: Blocks = {};
  private readonly resources: Blocks = {};
  private readonly imports: unknown[] = [];
  private readonly removed: unknown[] = [];

  constructor(name: string, resolve: ResolveReference) {
    this.name = name;
    this.resolve = resolve;
  }

  /** A user's value, escaped. */
  value(value: unknown): unknown {
    return toTerraformValue(value, this.resolve);
  }

  /** An expression as a resource's `count`. */
  countIf(expression: string): string {
    return this.locals.expression(`${expression} ? 1 : 0`, roomAt(ARGUMENT, 'count'));
  }

  conditions(checks: readonly Check[]): Condition[] | undefined {
    if (checks.length === 0) return undefined;
    return checks.map(({ holds, message }) => ({
      condition: this.locals.expression(holds, roomAt(CONDITION, 'condition')),
      error_message: this.locals.text(message, roomAt(CONDITION, 'error_message')),
    }));
  }

  /** Sets a manifest apart from the live ones. */
  markSwitchedOff(name: string, why: string): void {
    this.switchedOff.set(name, shortened(why, roomAt(ARGUMENT + 1, 'comment') - 'SWITCHED OFF: '.length));
  }

  // Each of these adds a block, and returns the expression that refers to it.

  toggle(name: string, isOn: boolean, description: string): string {
    this.variables[name] = { description: shortened(description, DESCRIPTION_ROOM), type: 'bool', default: isOn };
    return `var.${name}`;
  }

  resource(type: string, name: string, body: Fields): string {
    (this.resources[type] ??= {})[name] = body;
    return `${type}.${name}`;
  }

  dataSource(type: string, name: string, body: unknown): string {
    (this.data[type] ??= {})[name] = body;
    return `data.${type}.${name}`;
  }

  /** The live objects that match. A failed condition stops Terraform while it plans, before any write. */
  lookup(name: string, lookup: Lookup, checks: readonly Check[] = []): string {
    const selector = lookup.name && `metadata.name=${lookup.name.replace(/[\\,=]/g, '\\$&')}`;
    const source = this.dataSource('kubernetes_resources', name, {
      api_version: lookup.apiVersion,
      kind: splitKindId(lookup.kind).kind,
      namespace: lookup.namespace,
      field_selector: selector && this.locals.text(selector, roomAt(ARGUMENT, 'field_selector')),
      label_selector: lookup.label,
      lifecycle: checks.length > 0 ? { postcondition: this.conditions(checks) } : undefined,
    });
    return `${source}.objects`;
  }

  /** `terraform destroy` turns failed conditions into warnings, but does stop at a value that it cannot compute. */
  stopDestroyUnless(name: string, expression: string, message: string): void {
    this.locals.name(name, `tobool(${expression} ? "true" : ${literal(message)})`);
  }

  /** Imports if all the conditions hold. Where the line has no room for them, they are a local, one on each line. */
  importIf(conditions: readonly string[], address: string, id: string): void {
    // OpenTofu takes only a set of strings here.
    const keysIf = (holds: string): string => evaluated(`toset(${holds} ? ["import"] : [])`);
    let keys = keysIf(conditions.join(' && '));
    if (!fits(keys, IMPORT_ROOM)) {
      const lines = conditions.map((one) => this.locals.expression(one, roomAt(3)));
      keys = keysIf(`alltrue(${this.locals.add(localName('import_if', address), lines)})`);
    }
    this.imports.push({
      to: `${address}[0]`,
      id: hasReference(id) ? this.value(id) : this.locals.text(id, roomAt(3, 'id')),
      for_each: keys,
    });
  }

  /** Takes a resource out of the state, and leaves its object in place. */
  forget(address: string): void {
    this.removed.push({ from: address, lifecycle: { destroy: false } });
  }

  /**
   * `prevent_destroy` lapses when its block is deleted, so this block is always there, with an instance for each
   * retained object. Terraform refuses any plan that would drop one.
   * @param conditional Expressions for lists of further keys.
   */
  guard(keys: readonly string[], conditional: readonly string[] = [], dependsOn?: readonly string[]): string {
    const lists = [this.locals.list('retained', keys)];
    if (conditional.length > 0) {
      const imported = conditional.map((one) => this.locals.expression(one, roomAt(3)));
      lists.push(`flatten(${this.locals.add('imported', imported)})`);
    }
    this.resource('terraform_data', 'guard', {
      for_each: evaluated(`toset(concat(${lists.join(', ')}))`),
      depends_on: dependsOn,
      lifecycle: { prevent_destroy: true },
    });
    return GUARD;
  }

  toJson(): Fields {
    const { variables: variable, data, resources: resource, imports, removed } = this;
    return {
      terraform: { required_version: '>= 1.7', required_providers: this.providers },
      ...Object.fromEntries(
        Object.entries({ import: imports, removed, resource, data, locals: this.locals.values, variable }).filter(
          ([, blocks]) => !isEmpty(blocks),
        ),
      ),
    };
  }

  /** The text of the stack's file, from `toJson()` and whatever has been added to that. */
  print(json: Fields): string {
    return printStack(json, { manifests: Object.keys(this.resources[MANIFEST] ?? {}), switchedOff: this.switchedOff });
  }
}

/** A description or a comment cannot be an expression, so it loses its middle, where a long name stands. */
function shortened(text: string, room: number): string {
  let result = text;
  for (let kept = room / 2; !fits(result, room); kept -= 2) result = `${text.slice(0, kept)}...${text.slice(-kept)}`;
  return result;
}

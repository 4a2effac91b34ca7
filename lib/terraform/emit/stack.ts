import { type Identity, splitKindId } from '../../kubernetes/objects/identity';
import { type Fields, isEmpty } from '../../kubernetes/objects/object';
import { GUARD } from './address';
import { escapeText, evaluated, literal, type ResolveReference, toTerraformValue } from './expression';

export interface Condition {
  readonly condition: string;
  readonly error_message: string;
}

export function condition(expression: string, message: string): Condition {
  return { condition: evaluated(expression), error_message: escapeText(message) };
}

export interface Lookup extends Omit<Identity, 'name'> {
  readonly apiVersion: string;
  /** @default every object of the kind that has `label` */
  readonly name?: string;
  readonly label?: string;
}

type Blocks = Record<string, Record<string, unknown>>;

const KUBERNETES_PROVIDER = { source: 'hashicorp/kubernetes', version: '>= 2.38, < 4' };

/** One stack's Terraform JSON, as it is put together. */
export class Stack {
  readonly name: string;
  readonly providers: Record<string, unknown> = { kubernetes: KUBERNETES_PROVIDER };
  private readonly resolve: ResolveReference;
  private readonly variables: Record<string, unknown> = {};
  private readonly locals: Record<string, unknown> = {};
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

  // Each of these adds a block, and returns the expression that refers to it.

  toggle(name: string, isOn: boolean): string {
    this.variables[name] = { type: 'bool', default: isOn };
    return `var.${name}`;
  }

  local(name: string, value: unknown): string {
    this.locals[name] = value;
    return `local.${name}`;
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
  lookup(name: string, lookup: Lookup, conditions: readonly Condition[] = []): string {
    const source = this.dataSource('kubernetes_resources', name, {
      api_version: lookup.apiVersion,
      kind: splitKindId(lookup.kind).kind,
      namespace: lookup.namespace,
      field_selector: lookup.name && escapeText(`metadata.name=${lookup.name.replace(/[\\,=]/g, '\\$&')}`),
      label_selector: lookup.label,
      lifecycle: conditions.length > 0 ? { postcondition: conditions } : undefined,
    });
    return `${source}.objects`;
  }

  /** `terraform destroy` turns failed conditions into warnings, but does stop at a value that it cannot compute. */
  stopDestroyUnless(name: string, expression: string, message: string): void {
    this.local(name, evaluated(`tobool(${expression} ? "true" : ${literal(message)})`));
  }

  importIf(expression: string, address: string, id: string): void {
    // OpenTofu takes only a set of strings here.
    this.imports.push({
      for_each: evaluated(`toset(${expression} ? ["import"] : [])`),
      to: `${address}[0]`,
      id: this.value(id),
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
  guard(keys: readonly string[], conditional: readonly string[] = []): string {
    const lists = [this.local('retained', keys.map(escapeText)), ...conditional];
    this.resource('terraform_data', 'guard', {
      for_each: evaluated(`toset(concat(${lists.join(', ')}))`),
      lifecycle: { prevent_destroy: true },
    });
    return GUARD;
  }

  toJson(): Fields {
    const { variables: variable, locals, data, resources: resource, imports, removed } = this;
    return {
      terraform: { required_version: '>= 1.7', required_providers: this.providers },
      ...Object.fromEntries(
        Object.entries({ variable, locals, data, import: imports, removed, resource }).filter(
          ([, blocks]) => !isEmpty(blocks),
        ),
      ),
    };
  }
}

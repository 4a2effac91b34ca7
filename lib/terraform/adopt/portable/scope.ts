import { omit, textAt } from '../../../kubernetes/objects/object';
import { evaluated, literal } from '../../emit/expression';
import { type Block, type Module, repetitionOf } from './configuration';
import { declaredAttribute } from './declared';
import { bare, expressionOf, rewriteExpression, valueOf } from './syntax';

/** Why an expression has no value in the root module while Terraform plans. */
export class NotKnown extends Error {}

/** The first two names of a reference, and the attributes after them. */
export const REFERENCE = /(?<![\w-]|[\w\])*]\.)([a-z_][\w-]*\.[a-z_][\w-]*)((?:\.[\w-]+|\[\d+\])*)/gi;
/** In the root module's `for` expressions: one instance, with the keys and values that lead to it. */
export const INSTANCE = 'inst';
const LONGEST_INLINE = 40;
const LONGEST_LABEL = 20;

/**
 * One call of a module. It restates the module's expressions in the root module, where all lookups are made: only the
 * root can import, and a call's `depends_on` would put off a lookup until the apply.
 */
export class Scope {
  readonly module: Module;
  /** Such as `module.a.module.b.`, without keys. */
  readonly prefix: string;
  /** The root's locals that restated expressions may name. */
  readonly locals: Map<string, unknown>;
  private readonly caller?: { readonly scope: Scope; readonly call: Block };
  private readonly following: Set<string>;

  constructor(module: Module, caller?: { readonly scope: Scope; readonly call: Block }) {
    this.module = module;
    this.caller = caller;
    this.prefix = caller ? `${caller.scope.prefix}${caller.call.address}.` : '';
    this.locals = caller?.scope.locals ?? new Map<string, unknown>();
    this.following = caller?.scope.following ?? new Set();
  }

  get root(): Scope {
    return this.caller?.scope.root ?? this;
  }

  child(address: string): Scope | undefined {
    const [module, call] = [this.module.children.get(address), this.module.blocks.get(address)];
    return module && call && new Scope(module, { scope: this, call });
  }

  /** @throws NotKnown */
  restate(expression: string): string {
    return rewriteExpression(expression, (code) =>
      requirePure(code).replace(REFERENCE, (whole, head: string, rest: string) => {
        const place = this.prefix + whole;
        if (this.following.has(place)) throw new NotKnown(`${place} refers to itself`);
        this.following.add(place);
        try {
          return this.follow(head, rest) ?? whole;
        } finally {
          this.following.delete(place);
        }
      }),
    );
  }

  /** The local that lists a block's instances; undefined if it has exactly one. */
  instancesOf(block: Block): string | undefined {
    const outer = this.caller?.scope.instancesOf(this.caller.call);
    const repetition = repetitionOf(block);
    if (!repetition) return outer;
    const restated = this.restate(expressionOf(block.body[repetition]));
    const items = repetition === 'count' ? `range(${restated})` : restated;
    const fields = `{key${this.depth} = k, value${this.depth} = v}`;
    if (!outer)
      return this.name(block, 'instances', `[for k, v in ${this.name(block, repetition, items)} : ${fields}]`);
    const each = this.name(block, repetition, `[for ${INSTANCE} in ${outer} : [${INSTANCE}, ${items}]]`);
    return this.name(
      block,
      'instances',
      `flatten([for pair in ${each} : [for k, v in pair[1] : merge(pair[0], ${fields})]])`,
    );
  }

  /** The root's name for one of this module's providers. */
  provider(reference: string): string {
    if (!this.caller) return reference;
    if (this.module.blocks.has(`provider.${reference}`) && this.configures(reference))
      throw new NotKnown(`its provider is configured in ${this.module.folder}, out of the root module's reach`);
    return this.caller.scope.provider(bare(textAt(this.caller.call.body, 'providers', reference)) || reference);
  }

  private configures(reference: string): boolean {
    return Object.keys(this.module.blocks.get(`provider.${reference}`)?.body ?? {}).some((key) => key !== 'alias');
  }

  private get depth(): number {
    return this.caller ? this.caller.scope.depth + 1 : 0;
  }

  private get isRepeated(): boolean {
    return !!this.caller && (!!repetitionOf(this.caller.call) || this.caller.scope.isRepeated);
  }

  private follow(head: string, rest: string): string | undefined {
    if (head === 'each.key' || head === 'count.index') return `${INSTANCE}.key${this.depth}${rest}`;
    if (head === 'each.value') return `${INSTANCE}.value${this.depth}${rest}`;
    if (head === 'path.module') return this.caller && literal(this.module.folder);
    const [, attribute = '', after = ''] = /^\.([\w-]+)(.*)/.exec(rest) ?? [];
    if (head.startsWith('data.')) this.requireReadAtPlan(`${head}.${attribute}`);
    const block = this.module.blocks.get(head);
    switch (block?.path[0]) {
      case 'variable':
        return this.caller && this.shorten(block, this.argument(block, this.caller)) + rest;
      case 'locals': {
        const own = expressionOf(block.body.value);
        const restated = this.restate(own);
        return !this.caller && restated === own ? undefined : this.shorten(block, restated) + rest;
      }
      case 'module': {
        const child = repetitionOf(block) ? undefined : this.child(head);
        const output = child?.module.blocks.get(`output.${attribute}`);
        if (!child || !output) throw new NotKnown(`it depends on ${this.prefix}${head}${rest}`);
        return child.shorten(output, child.restate(expressionOf(output.body.value))) + after;
      }
      case 'resource': {
        const declared = declaredAttribute(block, rest);
        if (!declared) throw new NotKnown(`it depends on ${this.prefix}${head}${rest}, which an apply may change`);
        return this.restate(declared);
      }
      default:
        return undefined;
    }
  }

  /** A data source stays as it is, if it is the root's and waits for no resource. */
  private requireReadAtPlan(address: string): void {
    const body = this.module.blocks.get(address)?.body ?? {};
    const own = expressionOf(omit(body, ['provider', 'lifecycle']));
    const comparable = own.replace(/\b(each\.(key|value)|count\.index)\b/g, 'null');
    if (this.caller || body.depends_on || this.restate(comparable) !== comparable)
      throw new NotKnown(`it depends on ${this.prefix}${address}`);
  }

  private argument(
    { address, path: [, name = ''], body }: Block,
    { scope, call }: NonNullable<Scope['caller']>,
  ): string {
    const type = bare(body.type);
    const fallback = expressionOf(body.default);
    const given = call.body[name] === undefined ? fallback : scope.restate(expressionOf(call.body[name]));
    if (type.includes('optional(') && given !== 'null')
      throw new NotKnown(`it depends on ${this.prefix}${address}, whose optional attributes only that module fills in`);
    const value =
      body.nullable === false && given !== fallback ? `[for v in [${given}, ${fallback}] : v if v != null][0]` : given;
    return /^(set|list)\(string\)$|^bool$|^number$/.test(type) && !/^(true|false|\d+)$/.test(value)
      ? `to${type.replace(/\(.*/, '')}(${value})`
      : value;
  }

  /** What a module with no instances would never evaluate must stay inside the `for`. */
  private shorten(block: Block, expression: string): string {
    return this.isRepeated || expression.length <= LONGEST_INLINE ? expression : this.name(block, 'value', expression);
  }

  private name({ path }: Block, role: string, expression: string): string {
    const stem = `brownfield_${role}_of_${path.at(-1)?.slice(0, LONGEST_LABEL)}`;
    const value = role === 'value' ? valueOf(expression) : evaluated(expression);
    let name = stem;
    for (let copy = 2; this.locals.has(name) && this.locals.get(name) !== value; copy++) name = `${stem}_${copy}`;
    this.locals.set(name, value);
    return `local.${name}`;
  }
}

function requirePure(code: string): string {
  const call = /\b(timestamp|uuid|bcrypt)\(/.exec(code)?.[1];
  if (call) throw new NotKnown(`it depends on ${call}()`);
  return code;
}

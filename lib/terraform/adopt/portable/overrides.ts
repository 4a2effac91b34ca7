import { createHash } from 'node:crypto';
import { type Fields, fieldsAt, isEmpty, listAt, mapStrings, omit } from '../../../kubernetes/objects/object';
import { MANIFEST } from '../../emit/address';
import { escapeText, evaluated } from '../../emit/expression';
import { firstBlock } from '../writers';
import { type Block, blocksOf, type Module, repetitionOf } from './configuration';
import { declaredAttribute, declaredField, RELEASE } from './declared';
import { EXISTING, UNCHECKED } from './lookups';
import { overwriteGuard } from './overwrite-guard';
import { REFERENCE } from './scope';
import { bare, constantIn, expressionOf, rewriteTemplate } from './syntax';

const PATH = 'brownfield_path';
/** An override file cannot restate these. */
const FIXED = ['lifecycle', 'dynamic', 'provisioner', 'connection', 'precondition', 'validation'];
/** By type, where it is not `id`. Any upgrade makes a release's id unknown, so its guard cannot see a replacement. */
const IDENTITIES: Readonly<Record<string, string>> = { [MANIFEST]: 'object.metadata.uid', [RELEASE]: 'name' };
const READS_WHOLE_BLOCKS = ['depends_on', 'provider', 'providers'];

/** A resource's first nested block, if that is `metadata`. Terraform's patterns cannot recurse. */
const METADATA = String.raw`\s*\{?[^{}]*?metadata\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*})*})*)}`;
const WHOLE_BLOCK = '(.*?)(?:\\n}|$)';

const EDITS = {
  brownfield_sources:
    '${{for at, c in local.brownfield_copied : at => try(regex(c.pattern, file("${path.module}/${c.file}"))[0], "")}}',
  brownfield_digests:
    '${{for at, text in local.brownfield_sources : at => substr(sha256(replace(text, "/\\\\s/", "")), 0, 12)}}',
  brownfield_edited: '${[for at, c in local.brownfield_copied : at if c.digest != local.brownfield_digests[at]]}',
  brownfield_renamed:
    '${[for at, o in local.brownfield_here : at if try(o.name != nonsensitive(sensitive(local.brownfield_names[at])), false)]}',
  brownfield_stale: '${join(", ", local.brownfield_edited, local.brownfield_renamed)}',
};
const UP_TO_DATE = {
  description: 'Fails if the generated files are out of date.',
  value: null,
  precondition: {
    condition: '${local.brownfield_stale == ""}',
    error_message:
      'Changed since the generated files were written: ${local.brownfield_stale}. Run "brownfield adopt --portable" again.',
  },
};

function referencesIn(value: unknown, address: string): string[] {
  const attributes: string[] = [];
  if (JSON.stringify(value).includes(address))
    rewriteValue(value, (head, rest) => void (head === address && attributes.push(rest)));
  return attributes;
}

function rewriteValue(value: unknown, rewrite: (head: string, rest: string) => string | undefined): unknown {
  const inCode = (code: string): string =>
    code.replace(REFERENCE, (whole, head: string, rest: string) => rewrite(head, rest) ?? whole);
  const inText = (text: string): string => rewriteTemplate(text, inCode);
  return mapStrings(value, inText, inText);
}

/** Each argument that reads a resource, with the attributes that it reads. */
export function readersOf(module: Module, { address }: Block): { block: Block; argument: string; reads: string[] }[] {
  return [...module.blocks.values()]
    .filter(({ path }) => path[0] !== 'moved')
    .flatMap((block) =>
      Object.entries(omit(block.body, READS_WHOLE_BLOCKS)).map(([argument, value]) => ({
        block,
        argument,
        reads: referencesIn(value, address),
      })),
    )
    .filter(({ reads }) => reads.length > 0);
}

/** Whether all that reads a resource can do with what it declares, when it has no instance. */
export function canReadersFallBack(module: Module, resource: Block): boolean {
  return readersOf(module, resource).every(({ block, argument, reads }) => {
    const text = JSON.stringify(block.body[argument]);
    if (
      text
        .split(resource.address)
        .slice(1)
        .some((after) => /^\[[^*\d]/.test(after))
    )
      return false;
    const attributes = reads.filter((attribute) => !isWhole(resource, attribute));
    const canBeOverridden =
      ['resource', 'data', 'module', 'output', 'locals'].includes(block.path[0] ?? '') &&
      !FIXED.includes(argument) &&
      !text.includes('"dynamic":');
    return attributes.every((attribute) => canBeOverridden && declaredAttribute(resource, attribute) !== undefined);
  });
}

/** What reads all instances of a resource can do with fewer. */
function isWhole(resource: Block, attribute: string): boolean {
  return attribute === '' && repetitionOf(resource) !== undefined;
}

/** Whether a `moved` block gives a key to a resource that has none, which a `count` would bring back to life. */
export function isMovedByKey(module: Module, resource: Block): boolean {
  const hasKey = ({ body }: Block): boolean => JSON.stringify(body).includes(`${resource.address}[`);
  return !repetitionOf(resource) && blocksOf(module, 'moved').some(hasKey);
}

/** What one module gains. It holds nothing of the root's, and changes nothing for a caller that passes nothing. */
export class Overrides {
  private readonly module: Module;
  private readonly isRoot: boolean;
  private readonly changed = new Map<Block, Fields>();
  private readonly locals: Record<string, unknown> = {};
  private readonly names: Record<string, unknown> = {};
  private readonly copied: Record<string, Fields> = {};
  private readonly switchable = new Map<string, Block>();
  private readonly guards: Record<string, Fields> = {};
  private readonly applying = new Set<Block>();

  constructor(module: Module, isRoot: boolean) {
    this.module = module;
    this.isRoot = isRoot;
  }

  /** Leaves out the instances whose objects are someone else's. */
  switchOff(block: Block): void {
    const repetition = repetitionOf(block);
    const isOff = (key: string): string => `contains(local.brownfield_switched_off, "${block.address}${key}")`;
    const own = repetition && this.declare(block, repetition, block.body[repetition]);
    if (repetition) this.requireUnchanged(block, repetition, `.*?\\b${repetition}\\s*=([^\\n]*)`);
    this.switchable.set(block.address, block);
    if (repetition === 'for_each')
      this.set(block, { for_each: evaluated(`{for k, v in ${own} : k => v if !${isOff('[${jsonencode(k)}]')}}`) });
    else this.set(block, { count: evaluated(`${isOff(own ? '[0]' : '')} ? 0 : ${own ?? 1}`) });
  }

  /**
   * Lets an adopted object keep the labels and annotations that are not declared.
   * @param contents With these, one that is only kept gets all the values that it has, so that nothing changes.
   */
  keepAsFound(block: Block, contents?: readonly string[]): void {
    const entry = `local.brownfield_here["${block.address}${keyOf(block)}"]`;
    const metadata = firstBlock(block.body.metadata);
    const asFound = (body: Fields, argument: string): [string, string] => [
      argument,
      evaluated(`try(${entry}.${argument}, ${this.declare(block, argument, body[argument])})`),
    ];
    const maps = ['labels', 'annotations'].map((map): [string, string] => {
      const others = `try(${entry}.found.${map}, null)`;
      if (metadata[map] === undefined) return [map, evaluated(others)];
      const both = evaluated(`merge(${others}, ${this.declare(block, map, metadata[map])})`);
      return contents ? asFound({ [map]: both }, map) : [map, both];
    });
    this.set(block, {
      metadata: { ...metadata, ...Object.fromEntries(contents ? [asFound(metadata, 'name'), ...maps] : maps) },
      ...Object.fromEntries((contents ?? []).map((argument) => asFound(block.body, argument))),
    });
    if (contents || !this.requireUnchanged(block, 'metadata', METADATA)) this.requireUnchanged(block);
  }

  /**
   * The root's guard sees an import leave the configuration, but not `-target` or a replacement. This one depends on the
   * resource, so it is destroyed and replaced with it. What is adopted may be replaced by the very plan that imports it,
   * when no guard is in the state yet: an unknown `for_each` stops that one.
   */
  guard(block: Block): void {
    const { address } = block;
    const [, type = '', label] = block.path;
    // Users' state holds this name and its keys, so they never change.
    const name = `brownfield_${type}-${label}`;
    if (name in this.guards) return;
    const imports = `brownfield_imports_${Object.keys(this.guards).length + 1}`;
    this.locals[imports] = evaluated(`lookup(local.brownfield_guarded_here, "${address}", [])`);
    const staysIn = (entry: string): string => {
      const key = repetitionOf(block) ? `[${entry}.key]` : this.switchable.has(address) ? '[0]' : '';
      return `${address}${key}.${IDENTITIES[type] ?? 'id'} != local.brownfield_why`;
    };
    this.guards[name] = {
      for_each: evaluated(`{for o in local.${imports} : o.at => o if o.action == "adopt" ? ${staysIn('o')} : true}`),
      triggers_replace: evaluated(`each.value.action == "create" ? true : ${staysIn('each.value')}`),
      lifecycle: { prevent_destroy: true },
    };
  }

  /** Stops the plan before a resource that overwrites is created for an object that exists. */
  requireHeld(block: Block): void {
    this.applying.add(block);
  }

  /** Has Helm refuse a name that is in use. A release that the state holds keeps its arguments. False if Helm does anyway. */
  installOnly(block: Block): boolean {
    const lenient = ['upgrade_install', 'replace'].filter((argument) => block.body[argument]);
    if (lenient.length === 0) return false;
    const lifecycle = firstBlock(block.body.lifecycle);
    const ignored = listAt(lifecycle, 'ignore_changes').map((path) => bare(path));
    this.set(block, Object.fromEntries(lenient.map((argument) => [argument, false])));
    if (bare(lifecycle.ignore_changes) !== 'all')
      this.set(block, { lifecycle: { ignore_changes: [...ignored, ...lenient] } });
    this.requireUnchanged(block);
    return true;
  }

  /** Stops the plan if the root looked up another object than the resource now names. */
  requireSameName(block: Block): void {
    if (repetitionOf(block) || !block.file) return;
    const name = declaredField(block, 'metadata', 'name') ?? 'null';
    this.names[block.address] = constantIn(name) ?? evaluated(`try(tostring(${name}), null)`);
  }

  passOn(call: Block): void {
    const path = `${this.isRoot ? '' : `\${var.${PATH}}`}${call.address}${keyOf(call)}.`;
    this.set(call, {
      [EXISTING]: evaluated(this.fromRoot(EXISTING)),
      [UNCHECKED]: evaluated(this.fromRoot(UNCHECKED)),
      [PATH]: path,
    });
  }

  get isNeeded(): boolean {
    return this.changed.size > 0 || !isEmpty(this.guards) || this.applying.size > 0;
  }

  /** Terraform JSON: new blocks, and the arguments that replace the user's. */
  toJson(): { blocks: Fields; overrides: Fields } {
    const fallBack = (value: unknown): unknown =>
      rewriteValue(value, (head, rest) => {
        const resource = this.switchable.get(head);
        const declared = resource && declaredAttribute(resource, rest);
        return (
          declared &&
          `try(${head}${repetitionOf(resource) ? '' : '[0]'}${rest}, ${bare(fallBack(evaluated(declared)))})`
        );
      });
    for (const resource of this.switchable.values()) {
      for (const { block, argument, reads } of readersOf(this.module, resource)) {
        if (reads.every((attribute) => isWhole(resource, attribute))) continue;
        this.set(block, { [argument]: block.body[argument], ...this.changed.get(block) });
        this.requireUnchanged(block);
      }
    }
    let overrides: Fields = {};
    for (const [{ path }, body] of this.changed)
      overrides = put(overrides, path, fallBack(path[0] === 'locals' ? body.value : body));
    const variable = {
      [EXISTING]: {
        type: 'any',
        default: {},
        description: "Set by the root module: the objects that are someone else's, by address.",
      },
      [UNCHECKED]: {
        type: 'set(string)',
        default: [],
        description:
          'Set by the root module: the resources that may not be created, since they could overwrite an object.',
      },
      [PATH]: { type: 'string', default: '', description: "Set by the root module: this module's address." },
    };
    const existing = this.fromRoot(EXISTING);
    const here = this.isRoot
      ? evaluated(existing)
      : evaluated(`{for at, o in ${existing} : trimprefix(at, var.${PATH}) => o if startswith(at, var.${PATH})}`);
    const locals = {
      '//': "The objects of this module that are someone else's, and the arguments that the overrides replace.",
      brownfield_here: here,
      brownfield_switched_off: '${[for at, o in local.brownfield_here : at if o.action == "off"]}',
      brownfield_guarded_here:
        '${{for at, o in local.brownfield_here : split("[", at)[0] => merge(o, {at = at})... if o.guarded}}',
      // Terraform shows it with its error about an unknown for_each.
      brownfield_why: 'an import must not be replaced',
      ...fieldsAt(fallBack(this.locals)),
    };
    const isChecked = !isEmpty(this.names) || !isEmpty(this.copied);
    const checks = {
      '//': 'What these files were made from.',
      brownfield_names: fallBack(this.names),
      brownfield_copied: this.copied,
      ...EDITS,
    };
    // Terraform would do this by itself, but not for a resource that another moved block names.
    const moved = [...this.switchable.values()]
      .filter((block) => !repetitionOf(block))
      .map(({ address }) => ({ from: address, to: `${address}[0]` }));
    const overwrites = overwriteGuard([...this.applying], this.fromRoot(UNCHECKED), this.isRoot ? '""' : `var.${PATH}`);
    const guards = { ...this.guards, ...overwrites?.resources };
    const blocks = {
      ...(moved.length > 0 && { moved }),
      ...(!this.isRoot && { variable }),
      locals: [locals, ...(isChecked ? [checks] : []), ...(overwrites ? [overwrites.locals] : [])],
      ...(!isEmpty(guards) && { resource: { terraform_data: guards } }),
      ...(isChecked && { output: { brownfield_files: UP_TO_DATE } }),
    };
    return { blocks, overrides };
  }

  private fromRoot(name: string): string {
    return `${this.isRoot ? 'local' : 'var'}.${name}`;
  }

  /** An argument as the user wrote it, by name unless only its own block can evaluate it. */
  private declare(block: Block, argument: string, value: unknown): string {
    const expression = expressionOf(value);
    if (expression.length < 30 || (repetitionOf(block) && repetitionOf(block) !== argument)) return expression;
    const stem = `brownfield_${argument}_as_declared`;
    let name = stem;
    for (let copy = 2; name in this.locals && this.locals[name] !== value; copy++) name = `${stem}_${copy}`;
    this.locals[name] = value;
    return `local.${name}`;
  }

  private set(block: Block, override: Fields): void {
    this.changed.set(block, { ...this.changed.get(block), ...override });
  }

  /**
   * An override hides later edits of what it copies, so the plan stops after one.
   * @param part A pattern that captures the argument. The result says whether it matched.
   */
  private requireUnchanged(block: Block, argument?: string, part = WHOLE_BLOCK): boolean {
    const { file, path } = block;
    if (!file) return false;
    const [type, ...labels] = path;
    const opening =
      type === 'locals' ? `locals\\s*\\{.*?\\b${labels[0]}\\s*=` : `${type}\\W+${labels.join('\\W+')}[" {]`;
    const copied = new RegExp(opening + part, 's').exec(file.text)?.[1];
    if (copied === undefined) return false;
    const digest = createHash('sha256')
      .update(copied.replace(/[\t\n\f\r ]/g, '').normalize())
      .digest('hex');
    const key = argument ? `${block.address}.${argument}` : block.address;
    this.copied[key] = { file: escapeText(file.name), pattern: `(?s)${opening}${part}`, digest: digest.slice(0, 12) };
    return true;
  }
}

/** The end of an instance's address, as a template inside its block. */
function keyOf(block: Block): string {
  const repetition = repetitionOf(block);
  return repetition ? { count: '[${count.index}]', for_each: '[${jsonencode(each.key)}]' }[repetition] : '';
}

function put(json: Fields, [key = '', ...rest]: readonly string[], value: unknown): Fields {
  return { ...json, [key]: rest.length === 0 ? value : put(fieldsAt(json, key), rest, value) };
}

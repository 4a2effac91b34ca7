import { type Fields, fieldsAt, isList, omit } from '../../../kubernetes/objects/object';

/** A top-level block. Each value in `locals` counts as one, with the argument `value`. */
export interface Block {
  /** As an expression names it, such as `var.name` or `kubernetes_namespace.main`. */
  readonly address: string;
  /** Where Terraform JSON has it. */
  readonly path: readonly string[];
  readonly body: Fields;
  /** The HCL file that declares it. */
  readonly file?: { readonly name: string; readonly text: string };
}

export interface Module {
  /** From the root module, with forward slashes. */
  readonly folder: string;
  readonly blocks: ReadonlyMap<string, Block>;
  /** The local modules that it calls, by the call's address. */
  readonly children: ReadonlyMap<string, Module>;
}

/** One file, as Terraform JSON. */
export interface Source {
  readonly json: unknown;
  readonly isOverride?: boolean;
  readonly file?: Block['file'];
}

const LABELS = { resource: 2, data: 2, module: 1, variable: 1, output: 1, provider: 1, check: 1, import: 0, moved: 0 };
const PREFIXES: Readonly<Record<string, readonly string[]>> = { resource: [], variable: ['var'] };

/** The blocks of a module's files, with its override files merged in. */
export function blocksIn(sources: readonly Source[]): Map<string, Block> {
  const blocks = new Map<string, Block>();
  const add = (block: Block): void => {
    const earlier = blocks.get(block.address);
    blocks.set(block.address, earlier ? { ...earlier, body: { ...earlier.body, ...block.body } } : block);
  };
  for (const { json, file } of sources.toSorted(
    (one, other) => Number(!!one.isOverride) - Number(!!other.isOverride),
  )) {
    for (const [, locals] of labelled(fieldsAt(json).locals, 0))
      for (const [name, value] of Object.entries(locals))
        add({ address: `local.${name}`, path: ['locals', name], body: { value }, file });
    for (const [type, depth] of Object.entries(LABELS)) {
      for (const [labels, body] of labelled(fieldsAt(json)[type], depth)) {
        const alias = type === 'provider' && typeof body.alias === 'string' ? [body.alias] : [];
        const names = depth === 0 ? [String(blocks.size)] : [...labels, ...alias];
        add({ address: [...(PREFIXES[type] ?? [type]), ...names].join('.'), path: [type, ...labels], body, file });
      }
    }
  }
  return blocks;
}

/** Terraform JSON allows a list at every level. */
function labelled(value: unknown, depth: number): [labels: string[], body: Fields][] {
  if (value === undefined) return [];
  if (isList(value)) return value.flatMap((item) => labelled(item, depth));
  const fields = omit(fieldsAt(value), ['//']);
  if (depth === 0) return [[[], fields]];
  return Object.entries(fields).flatMap(([label, inner]) =>
    labelled(inner, depth - 1).map(([labels, body]): [string[], Fields] => [[label, ...labels], body]),
  );
}

export function blocksOf({ blocks }: Module, type: string): Block[] {
  return [...blocks.values()].filter(({ path }) => path[0] === type);
}

export function repetitionOf({ body }: Block): 'count' | 'for_each' | undefined {
  return (['count', 'for_each'] as const).find((argument) => body[argument] !== undefined);
}

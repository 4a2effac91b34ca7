import type { Fields } from '../../kubernetes/objects/object';

/** One `resource` block. An override reaches all its instances, in every call of its module. */
export interface Block {
  /** Its module's folder, from the root module's. For a downloaded module, that of its copy. */
  readonly folder: string;
  readonly type: string;
  readonly name: string;
  readonly repetition?: 'count' | 'for_each';
  readonly hasIgnoreChanges?: boolean;
  /** For each expression that reads the resource: the attributes that follow its name. */
  readonly references: readonly (readonly string[])[];
}

/** One configuration of a provider that reaches a cluster. */
export interface Provider {
  /** As a resource's `provider` argument spells it. */
  readonly reference: string;
  /** Of the module that configures it. */
  readonly folder: string;
  /** Its arguments, as far as they are known. */
  readonly settings: Fields;
}

/** An instance of a resource that writes to a cluster. */
export interface Instance {
  readonly address: string;
  readonly block: Block;
  readonly provider: Provider;
  /** Its arguments, without the values that are not known yet. */
  readonly values: Fields;
  /** From a plan: the shape of `values`, with `true` at each that is not known yet. */
  readonly unknown?: unknown;
  /** As in a plan, `values` has the arguments that are not set too. */
  readonly hasEveryArgument?: boolean;
  /** A part of the object's kind, name or namespace is not known yet. */
  readonly isComputed: boolean;
  /** Terraform has it, or the user imports it. Undefined if the state cannot be read. */
  readonly isInState: boolean | undefined;
}

export const ROOT_FOLDER = '.';

/** Finds what reads a resource, in a module's HCL or JSON. `depends_on` must have been taken out of the text. */
export function referencesIn(text: string, type: string, name: string): string[][] {
  const pattern = new RegExp(
    `(?<![\\w.-])${type}\\.${name}(?![\\w-])((?:\\.[\\w-]+|\\[\\\\?"[^"\\\\]*\\\\?"\\])*)`,
    'g',
  );
  return [...text.matchAll(pattern)].map(([, steps = '']) =>
    [...steps.matchAll(/\.([\w-]+)|"([^"\\]*)\\?"/g)].map(([, attribute, key]) => attribute ?? key ?? ''),
  );
}

/** `depends_on` names a whole resource, and so holds with any `count`. */
export function withoutDependsOn(text: string): string {
  return text.replace(/depends_on"?\s*[=:]\s*\[[^[\]]*\]/g, '');
}

/** A `resource` block as the user wrote it. A plan shows neither its expressions nor its lifecycle. */
export interface BlockSource {
  /** As Terraform JSON. */
  readonly body: Fields;
  /** Undefined in a cdktf stack, which is decided afresh at each synth. */
  readonly file?: { readonly name: string; readonly text: string };
}

/** What one module gains, as Terraform JSON. */
export interface ModuleAdditions {
  readonly blocks: Record<string, unknown>;
  /** By resource type and name: the arguments that replace the user's. */
  readonly overrides: Record<string, unknown>;
  /** By the name of a module that it calls: the folder to call instead. */
  readonly calls: Record<string, { readonly folder: string; readonly hasVersion: boolean }>;
}

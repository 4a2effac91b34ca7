import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { z } from 'zod';
import { OptionsError, parseOptions } from '../constructs/options';
import { formatPath } from '../kubernetes/objects/field-path';
import {
  at,
  type FieldPath,
  type Fields,
  filterEntries,
  isFields,
  isList,
  mapValues,
  withValueAt,
} from '../kubernetes/objects/object';
import { terraformRef } from '../kubernetes/objects/reference';
import { lineOfMap, parseYaml } from '../kubernetes/yaml/read';
import { standInFor } from '../secrets/inputs/stand-ins';
import { registerSecretInputs } from '../secrets/text/known';
import { isPerCluster, pathInCluster, resolveInCluster } from '../support/cluster-path';
import { BrownfieldError, throwTogether } from '../support/errors';
import { lazy } from '../support/lazy';
import { LIMITS } from '../support/limits';
import { lineAt, readTextFile } from '../support/text-file';
import { ambiguousIn } from './ambiguous-values';
import { DEFAULT_CONFIG } from './default-path';
import { faultOfInput, isInput, readInput } from './inputs';
import { locate } from './locate';
import { adviceOnNearbyConfig } from './nearby';
import { type Environment, faultOfVariableUse, isVariableUse, perClusterKeyAbove, unknownVariable } from './variables';

/** `{ $terraform: aws_iam_role.app.arn }` stands for a value that only Terraform knows. */
const REFERENCE_KEY = '$terraform';

/** A part of a config, as it is for one cluster. */
export interface Filled {
  readonly value: unknown;
  /** The values of the secret inputs that only this cluster has. */
  readonly inputs: readonly string[];
  /** The value has a stand-in for each of these, since an override may yet replace it. */
  readonly unknownVariables: readonly BrownfieldError[];
}

/** A YAML or JSON file of ours, which can name the line of anything in it. */
export class ConfigFile {
  readonly path: string;
  readonly value: unknown;
  readonly allowsSecretInputs: boolean;
  /** The names of the variables that it uses. */
  readonly usedVariables = new Set<string>();
  readonly text: string;
  private readonly parsed: unknown;
  private readonly asHelmReads = lazy(() => parseYaml(this.text, this.path, 'helm'));
  private readonly inputs: { readonly path: FieldPath; readonly text: string }[] = [];
  /** The keys whose values depend on the cluster. */
  private readonly perCluster: FieldPath[] = [];

  constructor(path: string, allowsSecretInputs: boolean = true) {
    this.allowsSecretInputs = allowsSecretInputs;
    this.path = path;
    this.text = readTextFile(path, LIMITS.yamlBytes);
    const [first, second] = parseYaml(this.text, path, 'config');
    if (!first) throw new BrownfieldError(`${path} is empty.`, 'Start one with: brownfield init');
    if (second)
      throw BrownfieldError.at(
        second.place,
        `a second YAML document begins here.`,
        'A config is one document. List manifests under "use: manifests".',
      );
    if (at(first.value, 'apiVersion') !== undefined) {
      throw new BrownfieldError(
        `${path} is a Kubernetes manifest, not a brownfield config.`,
        'List it under "use: manifests" in a config.',
      );
    }
    this.parsed = first.value;
    const faults: unknown[] = [];
    this.value = this.prepare(withIdAsTyped(withoutExtensions(first.value), this.text), [], faults);
    throwTogether(faults);
  }

  /** It leaves out the keys that depend on the cluster. `filledFor` has those. */
  parse<Schema extends z.ZodType>(schema: Schema, remedy: string): z.output<Schema> {
    const fixed = this.perCluster.reduce((value, path) => withValueAt(value, path, undefined), this.value);
    try {
      return parseOptions(schema, fixed, this.path, remedy);
    } catch (error) {
      throw this.placed([], error);
    }
  }

  /** The value at a path, with one cluster's variables and secret inputs in it. */
  filledFor(base: FieldPath, environment: Environment): Filled {
    const inputs: string[] = [];
    const unknownVariables: BrownfieldError[] = [];
    const fill = (value: unknown, path: FieldPath): unknown => {
      if (isList(value)) return value.map((item, index) => fill(item, [...path, index]));
      if (isInput(value)) return this.read(value, path, (text) => inputs.push(text), environment.cluster);
      if (!isVariableUse(value))
        return isFields(value) ? mapValues(value, (one, key) => fill(one, [...path, key])) : value;
      const variable = environment.variables.get(String(value.$var));
      if (variable) return variable.value;
      const error = this.placed(path, unknownVariable(String(value.$var), environment)) as BrownfieldError;
      unknownVariables.push(error);
      return standInFor(error);
    };
    const value = at(this.value, ...base);
    const isFixed = this.usedVariables.size === 0 && this.perCluster.length === 0 && base[0] !== 'terraform';
    return { value: isFixed ? value : fill(value, base), inputs, unknownVariables };
  }

  /** For a chart's values at a path, or variables that may become some. */
  refuseAmbiguous(path: FieldPath): void {
    const faults = ambiguousIn(at(this.parsed, ...path), () => at(this.asHelmReads()[0]?.value, ...path));
    const remedy = 'Choose one of the two. A template takes any text for true, even "no".';
    if (faults.length > 0) throw this.placed(path, new OptionsError(this.path, faults, remedy));
  }

  /** The file and line of the list item at a path. It costs nothing, unlike `locate`. In JSON the line is not known. */
  placeOfItem(path: FieldPath): string {
    const line = lineOfMap(at(this.parsed, ...path));
    return line === undefined ? this.path : `${this.path}:${line}`;
  }

  /** Gives an error about the value at a path the file's name and the line. */
  placed(base: FieldPath, error: unknown): unknown {
    if (!BrownfieldError.is(error)) return error;
    const faults = OptionsError.isOptionsError(error) ? error.faults : [{ path: [], message: error.fault }];
    const located = faults.map(({ path, message }) => {
      const whole = [...base, ...path];
      const place = `${this.path}:${lineAt(this.text, locate(this.text, whole))}`;
      return { place, line: `${place}: ${whole.length > 0 ? `${formatPath(whole)}: ` : ''}${message}` };
    });
    const options = { cause: error.cause, place: located[0]?.place };
    return new BrownfieldError(
      located.map(({ line }) => line),
      error.remedy,
      options,
    );
  }

  /**
   * The values of the secret inputs below a path.
   * @param overrides Of that part of the file. An input that one of them replaces does not count.
   */
  inputsUnder(base: FieldPath, overrides: readonly unknown[] = []): string[] {
    const isReplaced = (path: FieldPath): boolean => {
      // Maps merge, and a list is replaced as a whole.
      const item = path.findIndex((step) => typeof step === 'number');
      return overrides.some((override) => at(override, ...(item < 0 ? path : path.slice(0, item))) !== undefined);
    };
    return this.inputs
      .filter(({ path }) => base.every((step, index) => path[index] === step) && !isReplaced(path.slice(base.length)))
      .map(({ text }) => text);
  }

  /** Puts text in the place of each Terraform reference and secret input. */
  private prepare(value: unknown, path: FieldPath, faults: unknown[]): unknown {
    if (isList(value)) return value.map((item, index) => this.prepare(item, [...path, index], faults));
    if (!isFields(value)) return value;
    const reference = value[REFERENCE_KEY];
    if (typeof reference === 'string' && Object.keys(value).length === 1) return terraformRef(reference);
    const meant = meantBy(Object.keys(value));
    if (meant) return void faults.push(this.placed(path, meant));
    const isVariable = '$var' in value;
    if (!isVariable && !('$env' in value || '$file' in value))
      return mapValues(value, (item, key) => this.prepare(item, [...path, key], faults));

    const fault = isVariable ? faultOfVariableUse(value, path) : faultOfInput(value, path, this.allowsSecretInputs);
    if (fault) return void faults.push(this.placed(path, fault));
    if (!isVariable && !isPerCluster(value.$file))
      return this.read(value, path, (text) => this.inputs.push({ path, text }));
    if (isVariable) this.usedVariables.add(String(value.$var));
    const key = perClusterKeyAbove(path);
    if (key) this.perCluster.push(key);
    return value;
  }

  /** A secret input's value, or a stand-in if it is missing. */
  private read(input: Fields, path: FieldPath, onRead: (text: string) => void, cluster?: string): string {
    try {
      const $file = typeof input.$file === 'string' ? pathInCluster(input.$file, cluster) : undefined;
      const text = readInput({ ...input, $file }, dirname(this.path));
      registerSecretInputs([text]);
      onRead(text);
      return text;
    } catch (cause) {
      const error = this.placed(path, cause);
      if (!BrownfieldError.is(error)) throw error;
      return standInFor(error);
    }
  }
}

export function isModule(path: string): boolean {
  return /\.[cm]?[jt]s$/.test(path);
}

export function openConfig(path: string): ConfigFile {
  if (path === DEFAULT_CONFIG && !existsSync(path)) {
    throw new BrownfieldError(
      `There is no ${DEFAULT_CONFIG} here.`,
      adviceOnNearbyConfig() ?? 'Name a config with -f, or start one with: brownfield init',
    );
  }
  return new ConfigFile(path);
}

/** A path that a config gives, which is relative to it. */
export function beside(file: ConfigFile, path: string, cluster?: string): string {
  return resolveInCluster(path, dirname(file.path), cluster);
}

/** In a chart's values, a mistyped `$var` would pass for a map. JSON Schema's `$ref` and a patch's `$patch` are none. */
function meantBy([key = '', ...others]: readonly string[]): BrownfieldError | undefined {
  const [, name = '', rest] = /^\$(var|env|file)(s|iable|:.*)?$/i.exec(key) ?? [];
  const proper = `$${name.toLowerCase()}`;
  if (name === '' || others.length > 0 || key === proper) return undefined;
  return new BrownfieldError(
    `"${key}" is not a key that brownfield knows.`,
    rest?.startsWith(':') ? `Put a space after "${proper}:".` : `Did you mean "${proper}"?`,
  );
}

/** YAML takes an id such as 01234567 or 12e4 for a number. */
function withIdAsTyped(value: unknown, text: string): unknown {
  if (!isFields(value) || typeof value.id !== 'number') return value;
  const typed = /^["']?id["']?\s*:\s*([\w.-]+)/.exec(text.slice(locate(text, ['id'])))?.[1];
  return { ...value, id: typed ?? value.id };
}

/** At the top, "x-" keys are a place for anchors, as in a Compose file. */
function withoutExtensions(value: unknown): unknown {
  return isFields(value) ? filterEntries(value, (key) => key !== '$schema' && !key.startsWith('x-')) : value;
}

import { join, resolve } from 'node:path';
import type { Construct } from 'constructs';
import { type Fields, fieldsAt, isEmpty, isFields, isList, sameJson, textAt } from '../../kubernetes/objects/object';
import { asMap, asText } from '../../kubernetes/views/tolerant';
import { isError, warning } from '../../model/problem';
import { BrownfieldError } from '../../support/errors';
import { shellWord } from '../../support/shell';
import { condition } from '../emit/stack';
import { Additions, carryOut } from './additions';
import { decideOnClusters } from './connection';
import { platformFor } from './decide';
import type { Decided } from './decided';
import { reportOnEndangered } from './endangered';
import { type Instance, ROOT_FOLDER } from './model';
import { bareObjectOf } from './objects';
import { fatesInStack, instancesOfStack, readState, type State } from './read-stack';
import { reportOn } from './report';
import { adoptStackFolder, afterAssets, removeAddedFiles } from './stack-folder';
import type { ResourceBlocks, StackJson } from './stack-json';
import type { AdoptionReport, AdoptOptions } from './types';

interface HostStack extends Construct {
  prepareStack(): void;
  toTerraform(): unknown;
  toHclTerraform(): unknown;
}

interface Adopted {
  readonly report: AdoptionReport;
  /** The stack's JSON, from what cdktf makes of it at the synth. */
  readonly complete: (final: StackJson) => StackJson;
  /** Writes the files that go beside that JSON. */
  readonly restore?: () => void;
}

const ADOPTED = Symbol.for('brownfield.Adopted');
const WORDING = {
  undo: 'If you did not mean that, synthesize with the settings that you deploy with, or undo the edit.',
  again: 'synthesize again',
};

/** @param warn Shows a warning when the stack is synthesized. */
export async function adoptStack(
  stack: HostStack,
  options: AdoptOptions,
  warn: (message: string) => void,
): Promise<AdoptionReport> {
  const { id } = stack.node;
  if (ADOPTED in stack) throw new BrownfieldError(`adoptExisting was called twice for stack ${id}.`, 'Call it once.');
  const hostJson = stack.toTerraform.bind(stack);
  const json: StackJson = fieldsAt(hostJson());
  const directory = resolve(join(textAt(stack.node.root, 'outdir') ?? 'cdktf.out', 'stacks', id));
  const canPlan = !isEmpty(asMap(json.module)) && !options.cluster;
  const { report, complete, restore } =
    (canPlan ? await adoptWithModules(stack, directory, options) : undefined) ??
    (await adoptOwnResources(id, json, directory, options));
  for (const { message, remedy } of report.problems) warn(`${message} ${remedy}`);

  Object.defineProperty(stack, ADOPTED, { value: true });
  afterAssets(stack, restore ?? ((): void => removeAddedFiles(directory)));
  stack.toTerraform = (): unknown => complete(fieldsAt(hostJson()));
  stack.toHclTerraform = (): never => {
    throw new BrownfieldError(
      `Stack ${id} uses adoptExisting, which does not work with HCL output.`,
      'Synthesize JSON.',
    );
  };
  return report;
}

/** Reads the stack's JSON, and runs no Terraform. */
async function adoptOwnResources(
  id: string,
  json: StackJson,
  directory: string,
  options: AdoptOptions,
): Promise<Adopted> {
  const platform = platformFor(options);
  const state = localStateOf(json, id, directory);
  const guarded = new Set(state?.guardKeys);
  const instances = instancesOfStack(json, state);
  if (state) requireImportsKept(id, json, instances, state);
  const decisions = await decideOnClusters(instances, { ...options, directory, platform, guarded });

  const unseen = Object.keys(options.cluster ? asMap(json.module) : {}).map((name) =>
    warning(
      'module-not-read',
      `module.${name}: the resources of a Terraform module are not checked against a snapshot.`,
      'If it creates objects that exist, leave out "cluster".',
    ),
  );
  const carry = (
    current: readonly Decided[],
    { resource }: StackJson,
  ): { report: AdoptionReport; blocks: Fields; overrides: Fields } => {
    const { additions, carried, keys } = carryOut(current, [], ({ type, name }) => ({
      source: { body: asMap(resource?.[type]?.[name]) },
    }));
    const report = reportOn(carried, platform, unseen);
    if (report.blocked) throw refusal(id, report);
    additions.checkClusters(current).guard([...keys, ...guarded]);
    return { report, blocks: {}, overrides: {}, ...additions.modules.get(ROOT_FOLDER) };
  };
  return {
    report: carry(decisions, json).report,
    // Only now are all references known, those from other stacks included, and they decide what can be switched off.
    complete: (final): StackJson => {
      const { blocks, overrides } = carry(withFinalInstances(decisions, instancesOfStack(final, state), id), final);
      return overridden(merged({ ...final }, blocks), overrides);
    },
  };
}

/** Has Terraform plan the stack. Undefined if its modules do not write to a cluster. */
async function adoptWithModules(
  stack: HostStack,
  directory: string,
  options: AdoptOptions,
): Promise<Adopted | undefined> {
  const { id, root } = stack.node;
  // Bad options are the program's fault, and must not pass for a plan that failed.
  platformFor(options);
  // This adds the default backend, and the references between stacks.
  for (const one of root.node.findAll()) if ('prepareStack' in one) (one as HostStack).prepareStack();
  const json = fieldsAt(stack.toTerraform());
  const folder = { directory, json, stopped: stopped(json) };
  let adopted;
  try {
    adopted = await adoptStackFolder(stack, folder, { ...options, stackWording: WORDING });
  } catch (cause) {
    if (!BrownfieldError.is(cause)) throw cause;
    // The synth goes on, since this stack may be waiting for another one's output.
    const problem = warning(
      'module-not-read',
      `Stack ${id} cannot be deployed yet, as its modules were not checked. ${cause.fault}`,
      `${cause.remedy} For cdktf, use TF_VAR_, deploy the stacks that this one reads, and synthesize again.`,
    );
    return { report: { version: 1, blocked: false, resources: [], problems: [problem] }, complete: stopped };
  }
  if (!adopted) return undefined;
  const { report } = adopted;
  if (report.blocked) throw refusal(id, report);
  const complete = (final: StackJson): StackJson => {
    const planned = partsOf(json, report);
    const late = partsOf(final, report).find((part) => !planned.includes(part));
    if (late) throw changedLate(late, id);
    return final;
  };
  return { ...adopted, complete };
}

/** What Terraform's plan must have had for its decisions to hold. */
function partsOf(json: StackJson, { resources }: AdoptionReport): string[] {
  const off = resources.flatMap(({ address, treatment }) => (treatment === 'off' ? address : []));
  return [
    ...Object.keys(asMap(json.module)).map((name) => `module.${name}`),
    ...instancesOfStack(json, undefined).flatMap(({ address, block }) =>
      off.includes(address) && block.references.length > 0 ? `A reference to ${address}` : address,
    ),
  ];
}

/** Makes every plan fail. A destroy checks no output, so the guard is there too, and has lost its keys. */
function stopped(json: StackJson): Fields {
  const additions = new Additions();
  const message = 'adoptExisting could not check this stack. Synthesize again, and see what it says.';
  // Terraform refuses a condition that refers to nothing.
  additions.check(ROOT_FOLDER, condition('path.module == ""', message));
  additions.guard([]);
  return merged({ ...json }, additions.modules.get(ROOT_FOLDER)?.blocks ?? {});
}

function changedLate(what: string, stack: string): BrownfieldError {
  return new BrownfieldError(
    `${what} was added to stack ${stack}, or renamed, after adoptExisting.`,
    'Call adoptExisting last, just before app.synth().',
  );
}

function requireImportsKept(id: string, json: StackJson, instances: readonly Instance[], state: State): void {
  const report = reportOnEndangered({ applied: state.guardKeys }, fatesInStack(json, instances, state), {
    stateCommand: (subcommand) => `terraform state ${subcommand} -state=${shellWord(resolve(state.path))}`,
    ...WORDING,
  });
  if (report) throw refusal(id, report);
}

function refusal(id: string, { problems }: AdoptionReport): BrownfieldError {
  const errors = problems.filter(isError).map(({ message, remedy }) => `\n- ${message}\n  ${remedy}`);
  return new BrownfieldError(`Stack ${id} cannot adopt what exists:${errors.join('')}`, 'Nothing was written.');
}

/** Undefined for any other backend. */
function localStateOf({ terraform }: StackJson, id: string, directory: string): State | undefined {
  const backend = asMap(terraform?.backend);
  if (terraform?.cloud || (!isEmpty(backend) && !backend.local)) return undefined;
  const path = asText(backend.local?.path);
  return readState(path === undefined ? `terraform.${id}.tfstate` : resolve(directory, path));
}

function withFinalInstances(decisions: readonly Decided[], instances: readonly Instance[], stack: string): Decided[] {
  const byAddress = new Map(decisions.map((decided) => [decided.instance.address, decided]));
  return instances.map((instance) => {
    const decided = byAddress.get(instance.address);
    if (decided && sameJson(bareObjectOf(decided.instance), bareObjectOf(instance))) return { ...decided, instance };
    throw changedLate(instance.address, stack);
  });
}

function merged(theirs: Fields, ours: Fields): Fields {
  const result: Record<string, unknown> = { ...theirs };
  for (const [key, own] of Object.entries(ours)) {
    const other = theirs[key];
    if (isList(own) && isList(other)) result[key] = [...other, ...own];
    else result[key] = isFields(own) && isFields(other) ? merged(other, own) : own;
  }
  return result;
}

/** As an override file would: each argument is replaced, and `lifecycle` is merged. */
function overridden(json: StackJson, overrides: Fields): StackJson {
  const resource = { ...asMap(json.resource) };
  for (const [type, byName] of Object.entries(overrides as ResourceBlocks)) {
    for (const [name, override] of Object.entries(byName)) {
      const body = asMap(resource[type]?.[name]);
      const lifecycle = { ...fieldsAt(body.lifecycle), ...fieldsAt(override.lifecycle) };
      resource[type] = { ...asMap(resource[type]), [name]: { ...body, ...override, lifecycle } };
    }
  }
  return { ...json, resource };
}

import { join, resolve } from 'node:path';
import type { Construct } from 'constructs';
import { type Fields, fieldsAt, isEmpty, isFields, isList, sameJson, textAt } from '../../kubernetes/objects/object';
import { asMap, asText } from '../../kubernetes/views/tolerant';
import { isError, warning } from '../../model/problem';
import { BrownfieldError } from '../../support/errors';
import { shellWord } from '../../support/shell';
import { carryOut } from './additions';
import { decideOnClusters } from './connection';
import { platformFor } from './decide';
import type { Decided } from './decided';
import { reportOnEndangered } from './endangered';
import { type Instance, ROOT_FOLDER } from './model';
import { bareObjectOf } from './objects';
import { fatesInStack, instancesOfStack, readState, type State } from './read-stack';
import { reportOn } from './report';
import type { ResourceBlocks, StackJson } from './stack-json';
import type { AdoptionReport, AdoptOptions } from './types';

interface HostStack extends Construct {
  toTerraform(): unknown;
  toHclTerraform(): unknown;
}

const ADOPTED = Symbol.for('brownfield.Adopted');

/** @param warn Shows a warning when the stack is synthesized. */
export async function adoptStack(
  stack: HostStack,
  options: AdoptOptions,
  warn: (message: string) => void,
): Promise<AdoptionReport> {
  const { id } = stack.node;
  if (ADOPTED in stack) throw new BrownfieldError(`adoptExisting was called twice for stack ${id}.`, 'Call it once.');
  const platform = platformFor(options);
  const hostJson = stack.toTerraform.bind(stack);
  const json: StackJson = fieldsAt(hostJson());
  const directory = resolve(join(textAt(stack.node.root, 'outdir') ?? 'cdktf.out', 'stacks', id));
  const state = localStateOf(json, id, directory);
  const guarded = new Set(state?.guardKeys);
  const instances = instancesOfStack(json, state);
  if (state) requireImportsKept(id, json, instances, state);
  const decisions = await decideOnClusters(instances, { ...options, directory, platform, guarded });

  const unseen = Object.keys(asMap(json.module)).map((name) =>
    warning(
      'module-not-read',
      `module.${name}: the resources of a Terraform module are not checked.`,
      'If it creates objects that exist, declare them in the stack instead.',
    ),
  );
  const complete = (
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
  const { report } = complete(decisions, json);
  for (const { message, remedy } of report.problems) warn(`${message} ${remedy}`);

  Object.defineProperty(stack, ADOPTED, { value: true });
  // Only now are all references known, those from other stacks included, and they decide what can be switched off.
  stack.toTerraform = (): unknown => {
    const final = fieldsAt(hostJson());
    const { blocks, overrides } = complete(withFinalInstances(decisions, instancesOfStack(final, state), id), final);
    return overridden(merged(final, blocks), overrides);
  };
  stack.toHclTerraform = (): never => {
    throw new BrownfieldError(
      `Stack ${id} uses adoptExisting, which does not work with HCL output.`,
      'Synthesize JSON.',
    );
  };
  return report;
}

function requireImportsKept(id: string, json: StackJson, instances: readonly Instance[], state: State): void {
  const report = reportOnEndangered({ applied: state.guardKeys }, fatesInStack(json, instances, state), {
    stateCommand: (subcommand) => `terraform state ${subcommand} -state=${shellWord(resolve(state.path))}`,
    undo: 'If you did not mean that, synthesize with the settings that you deploy with, or undo the edit.',
    again: 'synthesize again',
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
    throw new BrownfieldError(
      `${instance.address} was added to stack ${stack}, or renamed, after adoptExisting.`,
      'Call adoptExisting last, just before app.synth().',
    );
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

import { existsSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { LiveOptions } from '../../cluster/snapshot/inspect';
import { asList, items } from '../../kubernetes/views/tolerant';
import { redactQuoted } from '../../secrets/text/mask';
import { unlessAborted } from '../../support/abort';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { run } from '../../support/process';
import { shellWord } from '../../support/shell';
import { listOf } from '../../support/text';
import type { TerraformPlan } from '../run/json';
import { terraformProgram } from '../run/stack';
import { Additions, type Carried, carryOut, CLUSTER_CHECK, OTHER_CLUSTER } from './additions';
import { sourcesOf } from './block-source';
import { CHOICES, choicesOf, holdFor, readChoices, withChoices } from './choices';
import { decideOnClusters } from './connection';
import { platformFor } from './decide';
import type { Decided } from './decided';
import { copyDownloadedModules } from './downloaded';
import { type Guarded, reportOnEndangered, type Wording } from './endangered';
import { forgottenVariables, SWITCHED_OFF, switchedOffIn } from './forgotten-variables';
import { parseGuardKey } from './guard';
import { configurationIn, ModuleTree, type StandIns } from './module-files';
import { settingsProbes } from './provider-settings';
import { fatesIn, guardKeysIn, instancesIn, isConfigured, labelsIn } from './read-plan';
import { reportOn } from './report';
import { linkSharedModules } from './shared-modules';
import { hasLinkedModules, isNone, type Terraform, type Trial, trialPlan } from './trial-plan';
import type { AdoptionReport, Policy } from './types';

export interface DirectoryOptions extends LiveOptions, Policy {
  /** `name=value` */
  readonly variables?: readonly string[];
  readonly variableFiles?: readonly string[];
  /** Writes nothing, and reports the files that are out of date. */
  readonly check?: boolean;
  /** Stops it, if it has not begun to write. */
  readonly signal?: AbortSignal;
  /** For a cdktf stack's folder: remedies are worded so, and name `objects` in place of flags. */
  readonly stackWording?: Omit<Wording, 'stateCommand'>;
}

export interface DirectoryReport extends AdoptionReport {
  /** Paths from the root module. */
  readonly written: readonly string[];
  readonly removed: readonly string[];
  /** With `check`: what a run without it would write or remove. */
  readonly outdated?: readonly string[];
}

/** Makes a root module adopt what exists. Files are written only once Terraform has planned with them. */
export async function adoptDirectory(directory: string, options: DirectoryOptions): Promise<DirectoryReport> {
  // Only the user may read it, which matters because a plan holds secrets.
  const workFolder = mkdtempSync(join(tmpdir(), 'brownfield-adopt-'));
  try {
    return await adoptWith(workFolder, directory, options);
  } finally {
    rmSync(workFolder, { recursive: true, force: true });
  }
}

async function adoptWith(workFolder: string, directory: string, options: DirectoryOptions): Promise<DirectoryReport> {
  let platform = platformFor(options);
  const { tree: installed, terraform: inRoot } = open(directory, workFolder, options);
  const { program } = inRoot;
  options.onProgress?.(`Planning ${directory} with ${program}`);
  const { bare, terraform } = await planBare(installed, inRoot);
  if ('failure' in bare) {
    throw new BrownfieldError(
      `${program} cannot plan ${directory}:\n${bare.failure}`,
      `Make "${program} plan" work there first. Give variables with --var, --var-file, TF_VAR_ or a tfvars file.`,
    );
  }
  const { tree } = bare;
  const applied = guardKeysIn(bare.plan);
  const guarded = new Set([...applied, ...tree.guardKeys()]);
  const instances = instancesIn(bare.plan, tree);
  const isPolicyByFlag = options.stackWording === undefined;
  const decide = (): Promise<Decided[]> =>
    unlessAborted(
      decideOnClusters(instances, { ...options, directory: tree.root, platform, guarded, isPolicyByFlag }),
      options.signal,
    );
  let decisions = await decide();
  const imports: Guarded = { applied, pending: keysFor(decisions, tree.guardKeys()) };
  const hasLostBlock = [...guarded].some((key) => !isConfigured(parseGuardKey(key)?.address ?? '', bare.plan));
  const wording = {
    ...wordingFor(directory, program, hasLostBlock ? tree.overrideFiles() : []),
    ...options.stackWording,
  };
  const undeclared = reportOnEndangered(imports, fatesIn(bare.plan), wording);
  if (undeclared) return { ...undeclared, written: [], removed: [] };
  const earlier = readChoices(tree.remembered(CHOICES));
  if (earlier && holdFor(earlier, decisions)) {
    platform = platformFor(withChoices(options, earlier, decisions));
    decisions = await decide();
  }

  const blocks = unique(decisions.flatMap(({ instance, taken }) => (taken ? instance.block : [])));
  const sources = await sourcesOf(blocks, tree);
  const { additions, carried, keys } = carryOut(decisions, labelsIn(bare.plan), (block) => ({
    source: sources.get(block),
    ignoredEarlier: tree.ignoredIn(block),
  }));
  // Terraform refuses to drop a key, so one that is in the state stays.
  if (keys.length + applied.length > 0) additions.guard([...keys, ...applied], carried);
  const isNeeded = additions.modules.size > 0;
  const choices = choicesOf(platform, decisions);
  if (isNeeded && choices) additions.remember(CHOICES, choices);
  const switchedOff = switchedOffIn(carried, bare.plan);
  if (switchedOff) additions.remember(SWITCHED_OFF, switchedOff);
  const forgotten = forgottenVariables(tree.remembered(SWITCHED_OFF), carried, bare.plan, terraform.variables);
  const report = reportOn(carried, platform, forgotten, isPolicyByFlag);
  // No module is copied only for the check of its cluster.
  const isCheckable = ({ instance, taken }: Decided): boolean =>
    !tree.downloadOf(instance.provider.folder) || (taken !== undefined && !report.blocked);
  const checked = (report.blocked ? new Additions() : additions).checkClusters(decisions.filter(isCheckable));
  const copies = copyDownloadedModules(checked, tree, bare.plan);
  const standIns = { copies, links: linkSharedModules(checked, tree) };
  const files = tree.filesFor(checked);
  if (files.size > 0) {
    options.onProgress?.('Checking the result with a second plan');
    const trial = await trialPlan(tree, files, terraform, standIns);
    const refusal = 'failure' in trial && trial.failure.includes('prevent_destroy') ? trial.failure : '';
    const replaced = reportOnEndangered(imports, fatesIn(bare.plan, refusal), wording);
    if (replaced) return { ...replaced, written: [], removed: [] };
    verify(planOf(trial, program), report.blocked ? [] : carried, program);
  }
  if (report.blocked) return { ...report, written: [], removed: [] };
  if (!isNeeded) files.clear();
  const kept: StandIns = isNeeded ? standIns : { links: new Map(), copies: new Map() };
  if (options.check) return { ...report, written: [], removed: [], outdated: tree.outdated(files, kept) };
  const movesModules = hasLinkedModules(installed) || !isNone(kept);
  const removed = tree.replaceFiles(files, kept);
  if (movesModules) await findModules(tree, terraform);
  return { ...report, written: [...files.keys(), ...kept.copies.keys()].sort(), removed };
}

/** `path.cwd` is the root module's folder, or the current one for those who run Terraform with -chdir. */
async function planBare(tree: ModuleTree, terraform: Terraform): Promise<{ bare: Trial; terraform: Terraform }> {
  const probes = await settingsProbes(tree, terraform.program);
  const bare = await trialPlan(tree, probes, terraform);
  const readsCwd = (folder: string): boolean => tree.textOf(folder).includes('path.cwd');
  if (!('failure' in bare) || ![...tree.folders.values()].some(readsCwd)) return { bare, terraform };
  const fromHere = { ...terraform, startFolder: process.cwd() };
  const second = await trialPlan(tree, probes, fromHere);
  return 'failure' in second ? { bare, terraform } : { bare: second, terraform: fromHere };
}

/** Files that were written for another cluster say nothing of this state. */
function keysFor(decisions: readonly Decided[], keys: readonly string[]): string[] {
  const clusters = decisions.flatMap(({ clusterId }) => clusterId ?? []);
  return keys.filter((key) => clusters.length === 0 || clusters.includes(parseGuardKey(key)?.clusterId ?? ''));
}

/** @param inTheWay Terraform runs no command while an override names a block that is gone. */
function wordingFor(directory: string, program: string, inTheWay: readonly string[]): Wording {
  const paths = inTheWay.map((path) => shellWord(join(directory, path)));
  const before = [...paths.map((path) => `mv ${path} ${path}.off`), `${program} -chdir=${shellWord(directory)} get`];
  const after = paths.map((path) => `mv ${path}.off ${path}`);
  return {
    around: paths.length > 0 ? (commands) => [[...before, commands].join(' && '), ...after].join('; ') : undefined,
    stateCommand: (subcommand) => `${program} -chdir=${shellWord(directory)} state ${subcommand}`,
    undo: 'If you did not mean that, give adopt the --var and --var-file that you apply with, or undo the edit.',
    again: 'adopt again',
  };
}

/** Terraform refuses to plan until it has noted a module's new folder. */
async function findModules({ root }: ModuleTree, { program }: Terraform): Promise<void> {
  const { ok, stderr } = await run(program, ['get', '-no-color'], { cwd: root });
  if (!ok)
    throw new BrownfieldError(
      `The files are written, but "${program} get" failed in ${root}:\n${redactQuoted(stderr.trim())}`,
      `Run "${program} init" there.`,
    );
}

function open(
  directory: string,
  workFolder: string,
  options: DirectoryOptions,
): { tree: ModuleTree; terraform: Terraform } {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory() || configurationIn(directory).length === 0)
    throw new BrownfieldError(`${directory} is not a folder of Terraform files.`, "Give a root module's folder.");
  const root = realpathSync(directory);
  const dataFolder = resolve(root, process.env.TF_DATA_DIR ?? '.terraform');
  const hasProviders = (registry: string): boolean => existsSync(join(dataFolder, 'providers', registry));
  const isTofu = hasProviders('registry.opentofu.org') && !hasProviders('registry.terraform.io');
  const program = isTofu ? (process.env.TERRAFORM_BINARY_NAME ?? 'tofu') : terraformProgram();
  if (!existsSync(dataFolder))
    throw new BrownfieldError(`${directory} is not initialised.`, `Run "${program} init" there, and adopt again.`);
  const { variables = [], variableFiles = [], signal } = options;
  return {
    tree: new ModuleTree(root, dataFolder),
    terraform: {
      program,
      dataFolder,
      workFolder,
      variables,
      variableFiles: variableFiles.map((path) => resolve(path)),
      signal,
    },
  };
}

function planOf(trial: Trial, program: string): TerraformPlan {
  const pointAtIt = 'Name its cluster with --kubeconfig and --context. Nothing was written.';
  if ('failure' in trial) {
    if (/Invalid (version constraint|registry module source address)/.test(trial.failure))
      throw new BrownfieldError(
        `adopt must copy a registry module to protect its objects, and this ${program} cannot override a module's "version":\n${trial.failure}`,
        'Use Terraform 1.15 or OpenTofu 1.11. Or call the module by its Git address, as "git::URL?ref=TAG", and run init. Nothing was written.',
      );
    const failure = trial.failure.replace(/\s+/g, ' ');
    const replaced = [...failure.matchAll(/Resource (\S+) has (?:lifecycle\.)?prevent_destroy set/g)];
    if (replaced.length > 0)
      throw new BrownfieldError(
        `${program} would delete and recreate the object of ${listOf(replaced.map(([, address = '']) => address))}, because its provider cannot make that change in place.`,
        'Declare the object as it is, or pass --reuse for it in place of --adopt. Nothing was written.',
      );
    throw failure.includes(OTHER_CLUSTER)
      ? new BrownfieldError(
          "The module's provider points at a different cluster from the one that brownfield read.",
          pointAtIt,
        )
      : new BrownfieldError(
          `${program} cannot plan with the files that adopt would add:\n${trial.failure}`,
          'Import those resources by hand, and adopt again. It needs Terraform or OpenTofu 1.7. Nothing was written.',
        );
  }
  return trial.plan;
}

/** Checks that Terraform's own plan does what was decided. */
function verify(plan: TerraformPlan, carried: readonly Carried[], program: string): void {
  const changes = new Map(items(plan.resource_changes).map((one) => [one.address, one]));
  if ([...changes.values()].some(({ mode, name }) => mode === 'data' && name?.startsWith(CLUSTER_CHECK))) {
    throw new BrownfieldError(
      "Cannot tell which cluster the module's provider points at: that is not known before an apply.",
      'Apply what the provider depends on with -target, and adopt again. Nothing was written.',
    );
  }
  for (const { instance, treatment } of carried) {
    if (treatment !== 'off' && !changes.has(instance.address) && instance.block.folder.startsWith('..')) {
      throw new BrownfieldError(
        `${instance.address} would be lost if this root module called ${instance.block.folder} through links.`,
        'Give this root module its own copy of that module, and adopt again. Nothing was written.',
      );
    }
    const actions = asList(changes.get(instance.address)?.change?.actions);
    if (treatment && (actions.includes('create') || actions.includes('delete'))) {
      throw new BrownfieldError(
        `${program} would still ${actions.join(' and ')} ${instance.address}, whose object exists.`,
        'Check whether an override file of yours sets its count or lifecycle. Nothing was written.',
      );
    }
  }
}

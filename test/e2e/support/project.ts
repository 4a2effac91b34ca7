import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listOf, ROOT, scratch, writeFiles } from '../../support/scratch';
import type { ControlPlane } from './control-plane';
import { exec, succeed } from './exec';
import { upstreamMirror } from './shared';

export const BIN = join(ROOT, 'build/lib/cli/bin.js');
export const STAGES = ['retained', 'addons', 'resources'];

/** A user's folder with a brownfield.yaml, and the real programs that they would run in it. */
export class Project {
  readonly folder: string;
  name: string;
  cluster: ControlPlane;
  /** Terraform, or another program that takes its commands. */
  terraformProgram = 'terraform';
  portable = false;
  env: Record<string, string | undefined> = {};

  constructor(cluster: ControlPlane, config: any, files: Record<string, unknown> = {}) {
    this.cluster = cluster;
    this.name = config.name;
    this.folder = scratch({ 'brownfield.yaml': config, ...files });
  }

  write(files: Record<string, unknown>) {
    writeFiles(this.folder, files);
  }

  declare(addons: unknown[], rest: object = {}) {
    this.write({ 'brownfield.yaml': { name: this.name, addons, ...rest } });
  }

  /** Another checkout of the files as they are now. */
  copy() {
    const copy = new Project(this.cluster, { name: this.name });
    cpSync(this.folder, copy.folder, { recursive: true });
    copy.env = { ...this.env };
    return copy;
  }

  get environment() {
    return {
      ...this.cluster.env,
      BROWNFIELD_MIRROR: upstreamMirror(),
      BROWNFIELD_CACHE: join(this.folder, '.cache'),
      KUBECACHEDIR: join(this.cluster.folder, 'cache'),
      TERRAFORM_BINARY_NAME: this.terraformProgram,
      ...this.env,
    };
  }

  exec(program: string, args: string[], subfolder = '.') {
    return exec(program, args, { cwd: join(this.folder, subfolder), env: this.environment });
  }

  try(...args: string[]) {
    return this.exec('node', [BIN, ...args]);
  }

  run(...args: string[]) {
    return succeed(this.try(...args));
  }

  async plan(...args: string[]) {
    const { status, stdout, stderr } = await this.try('plan', '--json', ...args);
    if (status !== 0 && status !== 2) throw new Error(stderr);
    const plan = JSON.parse(stdout);
    const object = (kind: string, name: string) => plan.objects.find((one) => one.kind === kind && one.name === name);
    const addon = (name: string) => plan.addons.find((one) => one.name === name);
    return { ...plan, status, object, addon, codes: plan.problems.map(({ code }) => code), text: stdout };
  }

  async expectSettled(...args: string[]) {
    const plan = await this.plan(...args);
    expect(plan.objects.filter(({ action }) => !['unchanged', 'reuse', 'skip', 'patch'].includes(action))).toEqual([]);
    expect(plan).toMatchObject({ status: 0, hasChanges: false });
    return plan;
  }

  /** Synthesizes YAML, and applies each stage with plain kubectl. */
  async deployYaml(...synthArgs: string[]) {
    await this.run('synth', ...synthArgs);
    await this.applyYaml();
  }

  async applyYaml(...flags: string[]) {
    for (const folder of STAGES.map((stage, index) => `dist/${index + 1}-${stage}`)) {
      if (!existsSync(join(this.folder, folder))) continue;
      await succeed(this.exec('kubectl', ['apply', '--server-side', ...flags, '-f', folder]));
      await this.cluster.established();
    }
  }

  stackFolder(stage: string) {
    return `cdktf.out/stacks/${this.name}-${this.portable ? 'portable-' : ''}${stage}`;
  }

  stack(stage: string) {
    return JSON.parse(readFileSync(join(this.folder, this.stackFolder(stage), 'cdk.tf.json'), 'utf8'));
  }

  async terraform(stage: string, command: string, ...args: string[]) {
    const folder = this.stackFolder(stage);
    if (!existsSync(join(this.folder, folder, '.terraform')))
      await succeed(this.exec(this.terraformProgram, ['init', '-no-color'], folder));
    const flags = [
      ...(['apply', 'destroy'].includes(command) ? ['-auto-approve'] : []),
      ...(command === 'state' ? [] : ['-no-color']),
    ];
    return this.exec(this.terraformProgram, [command, ...flags, ...args], folder);
  }

  synthTerraform(...args: string[]) {
    return this.run('synth', '--target', 'terraform', ...(this.portable ? ['--portable'] : []), ...args);
  }

  /** Synthesizes Terraform, and applies each stack with plain Terraform. Returns what it printed. */
  async deployTerraform(...synthArgs: string[]) {
    await this.synthTerraform(...synthArgs);
    return this.applyTerraform();
  }

  async applyTerraform(stages = STAGES) {
    let output = '';
    for (const stage of stages) output += await succeed(this.terraform(stage, 'apply'));
    return output;
  }

  async expectEmptyTerraformPlans(stages = STAGES) {
    for (const stage of stages)
      expect(await succeed(this.terraform(stage, 'plan', '-detailed-exitcode'))).toContain('No changes');
  }

  /** Deploys by one output, and checks that inspecting, planning and applying again would change nothing. */
  async deployToFixedPoint(output: 'yaml' | 'terraform') {
    if (output === 'yaml') {
      await this.deployYaml();
    } else {
      await this.deployTerraform();
      await this.synthTerraform();
      await this.expectEmptyTerraformPlans();
    }
    return this.expectSettled('--target', output);
  }
}

let projects = 0;

/** A platform of these objects. Each has a name of its own, so that several can share a cluster. */
export function manifestProject(cluster: ControlPlane, objects: object[], config: object = {}) {
  const addons = [{ use: 'manifests', with: { paths: ['objects.json'] } }];
  return new Project(
    cluster,
    { name: `case-${++projects}`, addons, ...config },
    { 'objects.json': listOf(...objects) },
  );
}

export function redeclare(project: Project, ...objects: object[]) {
  project.write({ 'objects.json': listOf(...objects) });
}

export const APPLY = ['apply', '--yes', '--no-wait'];
export const DESTROY = ['destroy', '--yes'];

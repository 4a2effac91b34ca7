import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve as resolvePath, sep } from 'node:path';
import type { ISynthesisSession, TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { formatPath } from '../../kubernetes/objects/field-path';
import { type Stage, STAGES } from '../../kubernetes/objects/kinds';
import { at, type FieldPath, type Fields, fieldsAt, isFields, isList, setField } from '../../kubernetes/objects/object';
import type { Plan } from '../../model/plan';
import { keepOutOfGit } from '../../outputs/files/output';
import { groupBy } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { PRIVATE } from '../../support/write-files';
import { buildStack } from '.';
import { stackName } from './address';
import { type Element, elementClasses, type ElementStack, type Host } from './elements';
import { HiddenValues } from './hidden-values';
import type { Stack } from './stack';
import { closeStackFolder, closeState, localStateOf, ruleForStack, ruleForState, secrecyOf } from './state-files';

export interface MountedStack extends ElementStack {
  /** By address. */
  readonly resources: ReadonlyMap<string, TerraformResource>;
}

/** Called before a stack's JSON is made: for all three at once by `app.synth()`, and for one by `Testing.synth`. */
export type BeforeSynthesis = () => void;

const HCL_NOTE =
  '# This stack is in cdk.tf.json, which Terraform reads too. The HCL renderer would change its objects.\n';

/** What the plan's decisions and the guard rest on. */
const FIXED: readonly FieldPath[] = [
  ['count'],
  ['for_each'],
  ['lifecycle', 'prevent_destroy'],
  ['manifest', 'apiVersion'],
  ['manifest', 'kind'],
  ['manifest', 'metadata', 'name'],
  ['manifest', 'metadata', 'namespace'],
];

/** Adds the three stacks to an app, each depending on the one before. */
export function mountStacks(
  host: Host,
  app: Construct,
  plan: Plan,
  portable: boolean,
  beforeSynthesis: BeforeSynthesis,
): Record<Stage, MountedStack> {
  const { Resource, DataSource, Variable, Local } = elementClasses(host);
  const secrecy = secrecyOf(plan);

  class StageStack extends host.TerraformStack {
    tokenPass?: HiddenValues;
    readonly resources = new Map<string, TerraformResource>();
    private readonly stage: Stage;
    private readonly contents: Stack;
    private readonly blocks: Fields;
    private readonly elements: Element[] = [];
    private isPrepared = false;
    /** What `toTerraform` last returned. */
    private json?: Fields;

    constructor(stage: Stage) {
      super(app, stackName(plan.platform.name, stage, portable));
      this.stage = stage;
      const locals = new Map<string, string>();
      // The host resolves its own attributes, across stacks too, when they stand in one of its elements.
      const resolve = (expression: string): string => {
        if (!expression.includes('{TfToken[')) return expression;
        const name =
          locals.get(expression) ??
          new host.TerraformLocal(this, `brownfield_reference_${locals.size + 1}`, expression).friendlyUniqueId;
        locals.set(expression, name);
        return `local.${name}`;
      };
      this.contents = buildStack(plan, stage, portable, resolve);
      this.blocks = this.contents.toJson();
      this.addElements();

      const { synthesizer } = this;
      this.synthesizer = {
        synthesize: (session): void => {
          const folder = dirname(join(session.outdir, session.manifest.forStack(this).synthesizedStackPath));
          if (secrecy.isInState) this.guardFolder(folder);
          this.json = undefined;
          synthesizer.synthesize(session);
          this.writeJson(session);
          if (secrecy.isInStacks) chmodSync(join(folder, 'cdk.tf.json'), PRIVATE);
          if (secrecy.isInState) this.guardState(folder);
        },
      };
    }

    override prepareStack(): void {
      if (this.stage === STAGES[0]) beforeSynthesis();
      this.inTokenPass(() => super.prepareStack());
      this.isPrepared = true;
    }

    override toTerraform(): Fields {
      if (!this.isPrepared) beforeSynthesis();
      const theirs = this.inTokenPass(() => super.toTerraform());
      const changed = this.elements.filter((element) => element.isChanged()).map(({ blockPath }) => blockPath);
      const json = merge(without(this.blocks, changed), theirs) as Fields;
      this.checkFixedArguments(json);
      this.json = json;
      return json;
    }

    override toHclTerraform(): Fields {
      return { ...super.toHclTerraform(), hcl: HCL_NOTE };
    }

    private addElements(): void {
      const { blocks, elements } = this;
      const each = (path: FieldPath, add: (name: string, body: Fields) => void): void => {
        for (const [name, body] of Object.entries(fieldsAt(blocks, ...path))) add(name, body as Fields);
      };
      each(['variable'], (name, body) => elements.push(new Variable(this, name, body)));
      each(['locals'], (name, value) => elements.push(new Local(this, name, value)));
      each(['data'], (type) =>
        each(['data', type], (name, body) => elements.push(new DataSource(this, type, name, body))),
      );
      each(['resource'], (type) =>
        each(['resource', type], (name, body) => {
          const resource = new Resource(this, type, name, body);
          elements.push(resource);
          this.resources.set(`${type}.${name}`, resource);
        }),
      );
    }

    private inTokenPass(collect: () => unknown): unknown {
      const hidden = (this.tokenPass = new HiddenValues());
      try {
        return hidden.restore(collect());
      } finally {
        this.tokenPass = undefined;
      }
    }

    private checkFixedArguments(json: unknown): void {
      for (const { blockPath } of this.elements) {
        if (blockPath[0] !== 'resource') continue;
        const [planned, final] = [at(this.blocks, ...blockPath), at(json, ...blockPath)];
        if (planned === final) continue;
        const lost = FIXED.find(
          (path) => at(planned, ...path) !== undefined && at(planned, ...path) !== at(final, ...path),
        );
        if (!lost) continue;
        throw new BrownfieldError(
          `An Aspect or an override changes ${formatPath(lost)} of ${blockPath.slice(1).join('.')} in stack ${this.node.id}, and the plan depends on that.`,
          'Leave it as it is. To rename or drop an object, change the platform.',
        );
      }
    }

    private guardFolder(folder: string): void {
      keepOutOfGit(plan.platform.name, [ruleForStack(folder, secrecy)]);
      closeStackFolder(folder);
    }

    /** The host keeps a local state in the project's folder. A test synthesizes elsewhere, and must leave that alone. */
    private guardState(folder: string): void {
      const localState = localStateOf(this.json);
      if (localState === undefined) return;
      const file = resolvePath(folder, localState);
      if (!resolvePath(folder).startsWith(process.cwd() + sep) && dirname(file) === process.cwd()) return;
      keepOutOfGit(plan.platform.name, [ruleForState(file, secrecy)]);
      closeState(file);
    }

    /**
     * The host's JSON is sorted by key, and its HCL drops `removed` blocks and alters manifests. One file for both
     * modes also leaves none stale.
     */
    private writeJson({ outdir, manifest }: ISynthesisSession): void {
      const written = join(outdir, manifest.forStack(this).synthesizedStackPath);
      const isHcl = written.endsWith('.tf');
      writeFileSync(isHcl ? `${written}.json` : written, this.contents.print(this.json ?? this.toTerraform()));
      if (isHcl) writeFileSync(written, HCL_NOTE);
      else rmSync(join(dirname(written), 'cdk.tf'), { force: true });
    }
  }

  const stacks = STAGES.map((stage): [Stage, MountedStack] => [stage, new StageStack(stage)]);
  stacks.forEach(([, stack], index) => {
    const previous = stacks[index - 1]?.[1];
    if (previous) stack.addDependency(previous);
  });
  return Object.fromEntries(stacks) as Record<Stage, MountedStack>;
}

/** A copy without what stands at these paths. */
function without(blocks: Fields, paths: readonly (readonly string[])[]): Fields {
  const copy: Record<string, unknown> = { ...blocks };
  for (const [key, below] of groupBy(paths, ([first = '']) => first)) {
    const rest = below.map((path) => path.slice(1));
    if (rest[0]?.length === 0) Reflect.deleteProperty(copy, key);
    else copy[key] = without(fieldsAt(blocks, key), rest);
  }
  return copy;
}

/** As the host merges overrides: lists are joined, and of two values, such as a provider's version, the user's wins. */
function merge(ours: unknown, theirs: unknown): unknown {
  if (isList(ours) && isList(theirs)) return [...ours, ...theirs];
  if (!isFields(ours) || !isFields(theirs)) return theirs;
  const merged = { ...ours };
  for (const key of Object.keys(theirs)) setField(merged, key, merge(at(ours, key), theirs[key]));
  return merged;
}

import { createHash } from 'node:crypto';
import {
  type Fields,
  fieldsAt,
  filterEntries,
  isEmpty,
  listAt,
  mapValues,
  pick,
  sameJson,
} from '../../../kubernetes/objects/object';
import { about, error, isError, type Problem, warning } from '../../../model/problem';
import { unique } from '../../../support/collections';
import { MANIFEST } from '../../emit/address';
import { evaluated, literal } from '../../emit/expression';
import type { AdoptedResource, AdoptionReport } from '../types';
import { firstBlock, providerNameOf, writerOf } from '../writers';
import { type Block, blocksOf, type Module, repetitionOf } from './configuration';
import { declaredField, declaredVersions, declaresNothing, KUBECTL, RELEASE } from './declared';
import { lookupBlocks } from './lookups';
import { canReadersFallBack, isMovedByKey, Overrides, readersOf } from './overrides';
import { INSTANCE, NotKnown, Scope } from './scope';
import { bare, constantIn, expressionOf, valueOf } from './syntax';

/** What happens to someone else's object: see `brownfield_action`. */
type Action = 'off' | 'keep' | 'ask';

export interface Generated {
  readonly report: AdoptionReport;
  /** Whether any resource gets a decision or a guard. */
  readonly isNeeded: boolean;
  /** By folder. */
  readonly modules: ReadonlyMap<string, { readonly blocks: Fields; readonly overrides: Fields }>;
}

/** By kind: the arguments, beside labels and annotations, that hold all of a typed resource's object. */
const KEPT: Readonly<Record<string, readonly string[]>> = {
  Namespace: [],
  ConfigMap: ['data', 'binary_data', 'immutable'],
};
const REASONS = {
  off: 'created if absent, else switched off',
  keep: 'created if absent, else imported as it is, without your labels or data, and never destroyed',
  ask: 'created if absent, else the plan stops and asks whether to reuse or adopt it',
} as const;
const IF_UNSEEN = 'created if absent, else the run stops until it is listed to be reused or adopted';
const IMPORT_IDS: Readonly<Record<string, Fields>> = {
  [MANIFEST]: { import_id: 'apiVersion=%[1]s,kind=%[2]s,%[4]sname=%[3]s', import_namespace: 'namespace=%s,' },
  [KUBECTL]: { import_id: '%[1]s//%[2]s//%[3]s%[4]s', import_namespace: '//%s' },
};
const PER_CLUSTER = 'run "brownfield adopt" without --portable for each cluster';

/** The blocks and overrides with which a root module adopts what exists on any cluster. */
export function generate(root: Module): Generated {
  return new Generator(root).finish();
}

/** The provider's settings come from the same apply. */
class NewCluster extends NotKnown {}

class Generator {
  private readonly root: Scope;
  private readonly overrides = new Map<Module, Overrides>();
  private readonly records: Record<string, Fields> = {};
  private readonly imports: Fields[] = [];
  private readonly resources: AdoptedResource[] = [];
  private readonly problems: Problem[] = [];
  private readonly unchecked: string[] = [];
  private hasLenientRelease = false;

  constructor(root: Module) {
    this.root = new Scope(root);
    this.visit(this.root, []);
  }

  finish(): Generated {
    const records = Object.values(this.records).filter(({ provider }) => provider);
    const providersOf = (some: readonly Fields[]): string[] => unique(some.map(({ provider }) => String(provider)));
    const lookups = lookupBlocks({
      resources: this.records,
      providers: providersOf(records.filter(({ release }) => !release)),
      releaseProviders: providersOf(records.filter(({ release }) => release)),
      unchecked: this.unchecked,
      crdProviders: providersOf(records.filter(({ applies }) => applies)),
      imports: this.imports,
      locals: Object.fromEntries(this.root.locals),
    });
    const needed = [...this.overrides].filter(([module, { isNeeded }]) => isNeeded || module === this.root.module);
    const modules = needed.map(([module, own]) => {
      const { blocks, overrides } = own.toJson();
      const locals = [...listAt(lookups, 'locals'), ...listAt(blocks, 'locals')];
      const guards = {
        ...fieldsAt(lookups, 'resource', 'terraform_data'),
        ...fieldsAt(blocks, 'resource', 'terraform_data'),
      };
      const ofRoot = { ...lookups, ...blocks, locals, resource: { terraform_data: guards } };
      return [module.folder, { blocks: module === this.root.module ? ofRoot : blocks, overrides }] as const;
    });
    const { resources, problems } = this;
    return {
      report: { version: 1, blocked: problems.some(isError), resources, problems },
      isNeeded: !isEmpty(this.records) || this.unchecked.length > 0 || this.hasLenientRelease,
      modules: new Map(modules),
    };
  }

  /** @param calls The module calls that lead here. */
  private visit(scope: Scope, calls: readonly Block[]): Overrides {
    const { module, prefix } = scope;
    const overrides = this.overrides.get(module) ?? new Overrides(module, scope === this.root);
    this.overrides.set(module, overrides);
    for (const block of blocksOf(module, 'resource')) {
      if (writerOf(block.path[1] ?? '')) this.decide(scope, calls, block, overrides);
    }
    for (const call of blocksOf(module, 'module')) {
      const child = scope.child(call.address);
      if (child && this.visit(child, [...calls, call]).isNeeded) overrides.passOn(call);
      if (child) continue;
      const message = `${prefix}${call.address} is not read, so its resources stay as they are.`;
      const remedy = `If it creates objects that may exist, copy it into a local folder, or ${PER_CLUSTER}.`;
      this.problems.push(warning('module-not-read', message, remedy));
    }
    return overrides;
  }

  private decide(scope: Scope, calls: readonly Block[], block: Block, overrides: Overrides): void {
    const address = scope.prefix + block.address;
    const type = block.path[1] ?? '';
    const leave = (reason: string, remedy: string, code: 'cannot-adopt' | 'computed-name' = 'cannot-adopt'): void => {
      const outcome = this.unchecked.includes(address)
        ? 'It would overwrite what exists, so the plan stops before creating it, until brownfield_overwrite lists it'
        : type === KUBECTL
          ? 'It overwrites an object that exists'
          : 'It behaves as before';
      this.resources.push({ address, action: 'manual', reason });
      this.problems.push(about({ place: address }, warning(code, `${address}: ${reason}. ${outcome}.`, remedy)));
    };
    const obstacle = obstacleTo(block) ?? (this.isImportedByUser(address) ? 'an import block names it' : undefined);
    if (obstacle) {
      leave(obstacle, `If its object may exist, ${PER_CLUSTER}.`);
      return;
    }

    const kind = constantIn(declaredField(block, 'kind') ?? '');
    const isTyped = ![MANIFEST, KUBECTL, RELEASE].includes(type);
    const contents = isTyped ? KEPT[kind ?? ''] : undefined;
    const neededBecause = whyNeeded(scope.module, block, isTyped);
    const canBeOff = neededBecause === undefined;
    const ifReused: Action = contents ? 'keep' : canBeOff ? 'off' : 'ask';
    // One that was imported by hand bears no mark of Terraform's, and switching it off would destroy it.
    const ifFound = (isTyped && !contents) || type === RELEASE ? 'ask' : ifReused;
    const override = (): void => {
      if (isTyped) overrides.keepAsFound(block, contents);
      if (!contents && canBeOff) overrides.switchOff(block);
      overrides.guard(block);
    };
    if (type === KUBECTL) overrides.requireHeld(block);
    if (type === RELEASE && overrides.installOnly(block)) this.hasLenientRelease = true;
    if (type === RELEASE && block.body.take_ownership) {
      const message = `${address} has take_ownership, so it takes over objects of its chart that exist, and "destroy" deletes them.`;
      this.problems.push(
        about({ place: address }, warning('cannot-adopt', message, `Remove that, or ${PER_CLUSTER}.`)),
      );
    }
    // A module that other roots may call gets the same files from each of them.
    if (scope.module.folder.startsWith('..')) override();

    const localsBefore = new Set(scope.locals.keys());
    try {
      const provider = this.lookupProvider(scope, block);
      this.records[address] = {
        if_found: ifFound,
        if_reused: ifReused,
        ...(ifReused === 'ask' && { needed_because: neededBecause }),
        provider,
        ...recordOf(scope, calls, block),
      };
    } catch (thrown) {
      if (!(thrown instanceof NotKnown)) throw thrown;
      for (const name of scope.locals.keys()) if (!localsBefore.has(name)) scope.locals.delete(name);
      if (type === KUBECTL && !(thrown instanceof NewCluster)) this.unchecked.push(address);
      const remedy = `Make that depend only on variables, locals and files, or ${PER_CLUSTER}.`;
      leave(`its object cannot be looked up, because ${thrown.message}`, remedy, 'computed-name');
      return;
    }
    override();
    if (!scope.module.folder.startsWith('..') && (contents ?? canBeOff)) overrides.requireSameName(block);
    this.imports.push(importOf(scope, calls, block, ifReused === 'off'));
    const name = constantIn(declaredField(block, 'metadata', 'name') ?? '');
    this.resources.push({
      address,
      object: kind && name && `${kind} ${name}`,
      action: 'create',
      reason: kind === 'Secret' || type === RELEASE ? IF_UNSEEN : REASONS[ifFound],
    });
  }

  private isImportedByUser(address: string): boolean {
    return blocksOf(this.root.module, 'import').some(({ body }) => bare(body.to).replace(/\[.*?\]+/g, '') === address);
  }

  /** Only the kubernetes provider can look an object up. Empty for a release whose cluster none reaches. */
  private lookupProvider(scope: Scope, block: Block): string {
    const own = scope.provider(bare(block.body.provider) || providerNameOf(block.path[1] ?? ''));
    if (own.includes('[')) throw new NotKnown('its provider has several instances');
    const settingsOf = (reference: string): Fields => this.root.module.blocks.get(`provider.${reference}`)?.body ?? {};
    // The cluster may not exist yet.
    try {
      this.root.restate(expressionOf(settingsOf(own)));
    } catch (thrown) {
      throw thrown instanceof NotKnown ? new NewCluster(thrown.message.replace(/^it/, `provider ${own}`)) : thrown;
    }
    const isRelease = block.path[1] === RELEASE;
    if (block.path[1] !== KUBECTL && !isRelease) return own;
    const clusterOf = (reference: string): Fields =>
      filterEntries(
        pick({ ...settingsOf(reference), ...firstBlock(settingsOf(reference).kubernetes) }, [
          'host',
          'config_path',
          'config_paths',
          'config_context',
        ]),
        (_, value) => !!value,
      );
    const aliases = blocksOf(this.root.module, 'provider').map(({ address }) => address.replace('provider.', ''));
    const twin = (isRelease ? aliases : ['kubernetes', ...aliases]).find(
      (one) => /^kubernetes\b/.test(one) && sameJson(clusterOf(one), clusterOf(own)),
    );
    if (twin || isRelease) return twin ?? '';
    const message = `${scope.prefix}${block.address} would overwrite what exists, and no kubernetes provider reaches its cluster to look first.`;
    const remedy = `Add a kubernetes provider to the root module, with the host, config_path and config_context of provider ${own}.`;
    this.problems.push(error('cannot-adopt', message, remedy));
    return own;
  }
}

/** Why a resource cannot be switched off. */
function whyNeeded(module: Module, block: Block, isTyped: boolean): string | undefined {
  const [reader] = readersOf(module, block);
  if (reader && (isTyped || !canReadersFallBack(module, block)))
    return `an expression in ${unique(readersOf(module, block).map((one) => one.block.address)).join(', ')} reads it`;
  return isMovedByKey(module, block) ? 'a moved block names it with a key' : undefined;
}

function obstacleTo(block: Block): string | undefined {
  const writer = writerOf(block.path[1] ?? '');
  if (writer === 'patch') return 'it is meant to change an object that exists';
  if (writer === 'unknown') return 'what it writes is not known';
  if (!declaredField(block, 'metadata', 'name') || !declaredField(block, 'kind') || !declaredField(block, 'apiVersion'))
    return 'it declares no name, or no kind';
  return undefined;
}

/** One entry of `brownfield_resources`. @throws NotKnown */
function recordOf(scope: Scope, calls: readonly Block[], block: Block): Fields {
  const type = block.path[1] ?? '';
  const kind = declaredField(block, 'kind') ?? '';
  const namespace = declaredField(block, 'metadata', 'namespace');
  const manager = type === KUBECTL ? block.body.field_manager : firstBlock(block.body.field_manager).name;
  const mayBeCrd = (constantIn(kind) ?? 'CustomResourceDefinition') === 'CustomResourceDefinition';
  // kubectl's own manager proves nothing, where the resource uses it too.
  const defaultManager = block.body.server_side_apply ? '""' : undefined;
  const declared = {
    api_version: declaredField(block, 'apiVersion'),
    kind,
    namespace: namespace?.endsWith('.namespace') && type in IMPORT_IDS ? `try(${namespace}, null)` : namespace,
    name: declaredField(block, 'metadata', 'name'),
    versions: mayBeCrd ? declaredVersions(block) : undefined,
    bare: type === MANIFEST && constantIn(kind) !== 'Namespace' ? declaresNothing(block) : undefined,
    manager: manager === undefined || manager === 'kubectl' ? defaultManager : expressionOf(manager),
  };
  const fields = mapValues(
    filterEntries(declared, (_, value) => value !== undefined),
    (value = '') => scope.restate(value),
  );
  const digest = digestOf(scope, block);
  if (digest) fields.digest = digest;
  const instances = scope.instancesOf(block);
  const varies = (_: string, expression: string): boolean =>
    !!instances && constantIn(expression) === undefined && expression !== 'true';
  const each = mapValues(filterEntries(fields, varies), (expression) =>
    evaluated(`[for ${INSTANCE} in ${instances} : ${expression}]`),
  );
  const steps = [...calls, block];
  const keys = steps.flatMap((step, depth) => (repetitionOf(step) ? `${INSTANCE}.key${depth}` : []));
  return {
    ...(instances && {
      address: steps.map((step) => step.address + (repetitionOf(step) ? '[%#v]' : '')).join('.'),
      keys: evaluated(`[for ${INSTANCE} in ${instances} : [${keys.join(', ')}]]`),
    }),
    ...mapValues(
      filterEntries(fields, (name) => !(name in each)),
      valueOf,
    ),
    ...(!isEmpty(each) && { each }),
    ...(type === KUBECTL && { applies: true }),
    ...(type === RELEASE && { release: true }),
    ...((type === KUBECTL || type.startsWith('kubernetes_namespace')) && { leaves_mark: true }),
    ...(repetitionOf(block) === 'count' && { counted: true }),
    ...(IMPORT_IDS[type] ?? { import_id: '%[4]s%[3]s', import_namespace: '%s/' }),
  };
}

/** An expression that changes when a manifest is edited. One that is written in place is not copied for this. */
function digestOf(scope: Scope, block: Block): string | undefined {
  const manifest = block.body.manifest ?? block.body.yaml_body;
  const kind = declaredField(block, 'kind') ?? '';
  if (manifest === undefined || constantIn(kind) === 'Secret') return undefined;
  const expression = expressionOf(manifest);
  // If its kind is read from the whole expression, the root module can evaluate that.
  if (kind.includes(expression)) return `sha256(jsonencode(${scope.restate(expression)}))`;
  return literal(createHash('sha256').update(expression).digest('hex').slice(0, 12));
}

function importOf(scope: Scope, calls: readonly Block[], block: Block, gainsCount: boolean): Fields {
  let keys = 0;
  const steps = [...calls, block].map((step) => step.address + (repetitionOf(step) ? `[each.value[${keys++}]]` : ''));
  return {
    for_each: evaluated(`local.brownfield_to_import[${literal(scope.prefix + block.address)}]`),
    to: steps.join('.') + (gainsCount && !repetitionOf(block) ? '[0]' : ''),
    id: '${local.brownfield_import_ids[each.key]}',
  };
}

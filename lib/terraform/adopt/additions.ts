import { CRD, describeObject, keyOf, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { type Fields, fieldsAt, isEmpty, listAt } from '../../kubernetes/objects/object';
import { error, type Problem, warning } from '../../model/problem';
import { groupBy, unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { importId, LABELS, MANIFEST, resourceName } from '../emit/address';
import { escapeText, evaluated, literal } from '../emit/expression';
import { condition } from '../emit/stack';
import type { Decided, Setting, Taken, Treatment } from './decided';
import { isUnedited, namesTheSame } from './edit-checks';
import { GUARD_NAME, guardKey, parseGuardKey } from './guard';
import { type Block, type BlockSource, type Instance, type ModuleAdditions, type Provider, ROOT_FOLDER } from './model';
import type { Call } from './module-files';
import { FIELD_MANAGER, plain, treat } from './treatment';
import { providerNameOf, writerOf } from './writers';

export const CLUSTER_CHECK = 'brownfield_cluster';
export const OTHER_CLUSTER = 'brownfield inspected another cluster';
const HOLDERS = 'brownfield_modules_with_imports';
const IMPORTING = 'brownfield_import';

/** Terraform JSON for each module's folder, as it is put together. */
export class Additions {
  readonly modules = new Map<string, ModuleAdditions>();

  /** Makes a plan fail on any cluster but the one that the decisions hold for. */
  checkClusters(decisions: readonly Decided[]): this {
    for (const [provider, [first]] of groupBy(decisions, ({ instance }) => instance.provider)) {
      if (first?.clusterId === undefined || !canCheckCluster(first)) continue;
      const message = `${OTHER_CLUSTER} than that of provider ${provider.reference}. Run "brownfield adopt" again against this cluster.`;
      const name = `${CLUSTER_CHECK}_${suffixOf(provider)}`;
      put(this.of(provider.folder).blocks, ['data', 'kubernetes_namespace_v1', name], {
        provider: provider.reference,
        metadata: { name: 'kube-system' },
        lifecycle: { postcondition: [condition(`self.metadata[0].uid == ${literal(first.clusterId)}`, message)] },
      });
    }
    return this;
  }

  /** `prevent_destroy` lapses when its block is deleted, so this one has an instance for each import. */
  guard(keys: readonly string[], carried: readonly Carried[] = []): void {
    const { blocks } = this.of(ROOT_FOLDER);
    const addresses = new Set(keys.map((key) => parseGuardKey(key)?.address));
    const imports = carried.map(({ instance }) => instance).filter(({ address }) => addresses.has(address));
    // Terraform refuses a reference to a module block that was removed.
    const calls = callsOf(imports);
    if (calls.length > 0) put(blocks, ['locals', HOLDERS], calls.map(evaluated));
    put(blocks, ['locals', GUARD_NAME], unique(keys).sort().map(escapeText));
    put(blocks, ['resource', 'terraform_data', GUARD_NAME], {
      for_each: evaluated(`toset(local.${GUARD_NAME})`),
      lifecycle: { prevent_destroy: true },
    });
  }

  /** For the next run, as a local value of the root module. */
  remember(name: string, value: object): void {
    put(this.of(ROOT_FOLDER).blocks, ['locals', name], plain(value));
  }

  /** For a block whose arguments are not applied: another name stops a plan, and any other edit gets a warning. */
  noticeEdits(block: Block, members: readonly Decided[], source: BlockSource, toggle: string | undefined): void {
    const { blocks } = this.of(block.folder);
    const name = `brownfield_${block.type}_${block.name}`;
    const names = namesTheSame(block, members, source, { instances: `local.${name}`, toggle });
    if (block.repetition && names.length > 0) put(blocks, ['locals', name], source.body[block.repetition]);
    for (const precondition of names) this.check(block.folder, precondition);
    const unedited = isUnedited(block, members, source, `local.${name}_inputs`);
    if (!unedited) return;
    if (unedited.templates.length > 0) put(blocks, ['locals', `${name}_inputs`], unedited.templates);
    put(blocks, ['locals', `${name}_is_unedited`], evaluated(unedited.expression));
    const message = `${block.type}.${block.name} was edited, but its object is used as it is, so the edit is not applied. Run "brownfield adopt" again, with --adopt OBJECT to apply it.`;
    const holds = `${toggle ? `var.${toggle} || ` : ''}local.${name}_is_unedited`;
    put(blocks, ['check', name, 'assert'], condition(holds, message));
  }

  define({ folder }: Block, locals: Fields): void {
    for (const [name, value] of Object.entries(locals)) put(this.of(folder).blocks, ['locals', name], value);
  }

  override({ folder, type, name }: Block, override: Fields, toggle: string | undefined): void {
    put(this.of(folder).overrides, [type, name], override);
    if (toggle === undefined) return;
    const description = `Create ${type}.${name}, if its object no longer exists.`;
    put(this.of(folder).blocks, ['variable', toggle], { type: 'bool', default: false, description });
  }

  import({ instance: { address, block } }: Decided, { declared }: Taken): void {
    const { blocks } = this.of(ROOT_FOLDER);
    const { name, namespace } = declared.metadata;
    let id: string | undefined = namespace ? `${namespace}/${name}` : name;
    if (block.type === MANIFEST) id = importId(declared.apiVersion, keyOf(declared));
    if (writerOf(block.type) === 'kubectl')
      id = [declared.apiVersion, declared.kind, name, ...(namespace ? [namespace] : [])].join('//');
    const description = 'Import the objects that exist already.';
    put(blocks, ['variable', IMPORTING], { type: 'bool', default: true, description });
    ((blocks.import ??= []) as unknown[]).push({
      // OpenTofu takes only a set of strings here.
      for_each: evaluated(`toset(var.${IMPORTING} ? ["import"] : [])`),
      to: address,
      id: plain(id),
    });
  }

  /** The labels of a namespace whose own resource is not applied. Destroying this removes only those that it added. */
  label({ instance: { provider } }: Decided, taken: Taken, lifecycle?: Fields): void {
    const { declared, isForced } = taken;
    const { name, labels } = declared.metadata;
    if (isEmpty(labels)) return;
    const { blocks } = this.of(provider.folder);
    const path = ['resource', LABELS, labelsName(provider, taken)];
    put(blocks, path, {
      provider: provider.reference,
      api_version: 'v1',
      kind: 'Namespace',
      metadata: { name },
      labels: { ...fieldsAt(blocks, ...path, 'labels'), ...fieldsAt(plain(labels)) },
      field_manager: `${FIELD_MANAGER}.labels`,
      force: isForced,
      ...(lifecycle && { lifecycle }),
    });
  }

  redirect({ caller, name, folder }: Call, hasVersion: boolean = false): void {
    this.of(caller).calls[name] = { folder, hasVersion };
  }

  /** Makes a plan fail unless this holds. A module's output is the one block with a condition that has no state. */
  check(folder: string, precondition: unknown): void {
    const { blocks } = this.of(folder);
    const path = ['output', 'brownfield_checks'];
    put(blocks, path, { value: null, precondition: [...listAt(blocks, ...path, 'precondition'), precondition] });
  }

  move(folder: string, to: string): void {
    this.modules.set(to, this.of(folder));
    this.modules.delete(folder);
  }

  private of(folder: string): ModuleAdditions {
    const module = this.modules.get(folder) ?? { blocks: {}, overrides: {}, calls: {} };
    this.modules.set(folder, module);
    return module;
  }
}

/** The root's module blocks that lead to them. */
function callsOf(instances: readonly Instance[]): string[] {
  return unique(instances.flatMap(({ address }) => /^module\.[^.[]+/.exec(address)?.[0] ?? [])).sort();
}

/** Only the Kubernetes provider has a data source that tells which cluster it reaches. */
function canCheckCluster({ instance }: Decided): boolean {
  return providerNameOf(instance.block.type) === 'kubernetes';
}

function suffixOf({ reference }: Provider): string {
  return reference.replace('.', '_');
}

function labelsName(provider: Provider, { declared }: Taken): string {
  return `brownfield_${suffixOf(provider)}_${resourceName(keyOf(declared))}`;
}

function put(json: Record<string, unknown>, [key = '', ...rest]: readonly string[], value: unknown): void {
  if (rest.length === 0) json[key] = value;
  else put((json[key] ??= {}) as Record<string, unknown>, rest, value);
}

export interface Carried extends Decided {
  readonly treatment?: Exclude<Treatment['is'], 'manual' | 'allowed'>;
}

/**
 * Turns decisions into overrides and imports. The caller adds the guard, with `keys`, and the cluster check.
 * @param labelsInState The names of the state's `kubernetes_labels` resources.
 */
export function carryOut(
  decisions: readonly Decided[],
  labelsInState: readonly string[] = [],
  settingOf: (block: Block) => Setting = () => ({}),
): { additions: Additions; carried: Carried[]; keys: string[] } {
  const additions = new Additions();
  const keys: string[] = [];
  const carried = [...groupBy(decisions, ({ instance }) => instance.block)].flatMap(
    ([block, decided]): readonly Carried[] => {
      if (!decided.some(({ taken }) => taken)) return decided;
      const setting = settingOf(block);
      const { treatment, members } = treat(block, decided, setting);
      if (treatment.is === 'manual') return members.map((member) => leftToUser(member, treatment.why, treatment.step));
      if (!isEmpty(treatment.override)) additions.override(block, treatment.override, treatment.toggle);
      additions.define(block, treatment.locals ?? {});
      const { is } = treatment;
      if (is === 'allowed') {
        // Destroying it would remove the fields, and not give them their old values.
        for (const { instance, taken, clusterId } of members)
          if (taken) keys.push(guardKey(taken.intent, instance.address, clusterId));
        return members;
      }
      if (is !== 'applied' && setting.source?.file)
        additions.noticeEdits(block, members, setting.source, treatment.toggle);
      const isOwnKind = writerOf(block.type) === 'object';
      const caveats = [
        treatment.caveat,
        is === 'off' && !members.some(canCheckCluster)
          ? 'it is switched off on whichever cluster its provider reaches, so adopt again for another'
          : undefined,
        members.every(({ taken }) => taken) ? undefined : 'prevent_destroy covers its other instances too',
      ].filter((caveat) => caveat !== undefined);
      return members.map((member) => {
        const { instance, taken, clusterId } = member;
        if (!taken) return member;
        if (treatment.is !== 'off') {
          additions.import(member, taken);
          keys.push(guardKey(taken.intent, instance.address, clusterId));
        }
        const isLabelled = treatment.is !== 'applied' && kindOf(taken.live) === NAMESPACE;
        if (isLabelled && isOwnKind) additions.label(member, taken);
        // The namespace's own resource takes over. Destroying the earlier one would remove the labels from under it.
        else if (isOwnKind && block.type !== MANIFEST && labelsInState.includes(labelsName(instance.provider, taken)))
          additions.label(member, taken, { ignore_changes: 'all' });
        const problems = [
          ...member.problems,
          ...(isLabelled && isOwnKind ? annotationWarnings(taken) : []),
          ...(isLabelled && writerOf(block.type) === 'kubectl' ? metadataWarnings(taken) : []),
          ...caveats.map((caveat) =>
            warning('block-overridden', `${describeBlock(block)}: ${caveat}.`, 'No action is needed.'),
          ),
          ...replacedWarnings(block, treatment.replaced),
        ];
        const isReusedCrd = is === 'off' && member.action === 'adopt' && kindOf(taken.live) === CRD;
        return { ...member, ...(isReusedCrd && REUSED_CRD), problems, treatment: is };
      });
    },
  );
  return { additions, carried, keys };
}

/** A platform would adopt it. */
const REUSED_CRD = { action: 'reuse', reason: 'it already exists, and serves the declared versions' } as const;

function replacedWarnings(block: Block, replaced: readonly string[] = []): Problem[] {
  if (replaced.length === 0) return [];
  const message = `${describeBlock(block)}: the apply removes or replaces the live ${listOf(replaced, Infinity)}.`;
  return [warning('block-overridden', message, "Read Terraform's plan, and declare what must stay.")];
}

/** Many modules call their resource "this". */
function describeBlock({ folder, type, name }: Block): string {
  return `${type}.${name}${folder === ROOT_FOLDER ? '' : ` in ${folder}`}`;
}

function leftToUser(member: Decided, why: string, step: string): Carried {
  const { instance, taken } = member;
  if (!taken) return member;
  const message = `${instance.address}: ${describeObject(taken.live)} exists, but ${why}.`;
  // Without its override, what is in the state already would be overwritten. Other providers overwrite in any case.
  return taken.isImported || writerOf(instance.block.type) !== 'object'
    ? { ...member, action: 'blocked', reason: why, problems: [error('cannot-adopt', message, step)] }
    : { ...member, action: 'manual', reason: why, problems: [warning('cannot-adopt', message, step)] };
}

function metadataWarnings({ declared, live }: Taken): Problem[] {
  const isMissing = (['labels', 'annotations'] as const).some((map) =>
    Object.entries(declared.metadata[map] ?? {}).some(([key, value]) => live.metadata[map]?.[key] !== value),
  );
  const message = `${describeObject(live)} does not get the declared labels and annotations.`;
  const remedy = 'Set them with kubernetes_labels and kubernetes_annotations resources.';
  return isMissing ? [warning('annotations-not-set', message, remedy)] : [];
}

/** The planner says the same of a namespace that it reuses. */
function annotationWarnings({ intent, declared, live }: Taken): Problem[] {
  const isMissing = ([key, value]: [string, string]): boolean => live.metadata.annotations?.[key] !== value;
  if (intent !== 'keep' || !Object.entries(declared.metadata.annotations ?? {}).some(isMissing)) return [];
  const message = `${describeObject(live)} does not get the declared annotations.`;
  return [warning('annotations-not-set', message, 'Set them with a kubernetes_annotations resource.')];
}

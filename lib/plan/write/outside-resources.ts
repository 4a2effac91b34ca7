import { at, filterEntries, mapValues } from '../../kubernetes/objects/object';
import type { AddonOutcome } from '../../model/declaration';
import { type Inventory, isManaged, isSameAddon, type OutsideRecord } from '../../model/inventory';
import { isOutsideChange, type OutsideStep } from '../../model/outside';
import type { PlanMode } from '../../model/plan';
import { type Problem, warning } from '../../model/problem';
import { lookUp, unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { addressesReadBy, dataSourcesIn, differencesIn, outsideRecord } from './outside-records';

interface OutsideResources {
  readonly steps: readonly OutsideStep[];
  /** For the next inventory. */
  readonly records: Pick<Inventory, 'created' | 'outside'>;
  readonly problems: readonly Problem[];
}

interface Declared {
  readonly address: string;
  readonly addon: AddonOutcome;
  readonly isImported: boolean;
  readonly record: OutsideRecord;
}

/** These tell Terraform how to go about a resource, and are no part of it. */
const META_ARGUMENTS = ['depends_on', 'timeouts'];

/**
 * What Terraform will do outside the cluster. A plan reads no cloud, so it compares with what was last declared.
 * @param stored The inventory before its addons got their present names.
 */
export function outsideResources(
  previous: Inventory,
  addons: readonly AddonOutcome[],
  { consumer, addons: only }: PlanMode,
  { stored, platform }: { readonly stored: Inventory; readonly platform: { readonly name: string } },
): OutsideResources {
  const kept = { created: previous.created, outside: previous.outside };
  if (!consumer.usesTerraform) return { steps: [], records: kept, problems: [] };

  const declared = declaredBy(addons, previous);
  const steps = withDependants(
    declared.map((one) => stepFor(one, previous, stored)),
    declared,
  );
  if (only || addons.some(({ action }) => action === 'blocked')) return { steps, records: kept, problems: [] };

  const isDropped = (address: string): boolean => !declared.some((one) => one.address === address);
  const addonOf = (address: string): string => lookUp(previous.outside, address)?.addon ?? platform.name;
  const destroyed = Object.keys(
    filterEntries(previous.created, (address, state) => state === 'declared' && isDropped(address)),
  );
  const left = filterEntries(
    previous.outside ?? {},
    (address) => Object.hasOwn(previous.imported, address) && isDropped(address),
  );
  const released = Object.keys(filterEntries(left, (_, record) => record.arguments !== undefined));
  const dropping = (addresses: readonly string[], action: OutsideStep['action'], reason: string): OutsideStep[] =>
    addresses.map((address) => ({ address, addon: addonOf(address), action, reason }));
  const problem = warning(
    'destroys-outside-resources',
    `Terraform will destroy ${listOf(destroyed)}, which no addon declares any more.`,
    'To keep one, first run: brownfield forget ADDRESS',
  );
  return {
    steps: [
      ...steps,
      ...dropping(destroyed, 'destroy', 'no longer declared'),
      ...dropping(released, 'release', 'no longer declared; it was imported, so it stays'),
    ],
    records: {
      created: {
        ...mapValues(filterEntries(previous.created, isDropped), () => 'deleted' as const),
        ...Object.fromEntries(
          declared.flatMap(({ address, isImported }) => (isImported ? [] : [[address, 'declared']])),
        ),
      },
      outside: {
        ...mapValues(left, ({ addon }) => ({ addon })),
        ...Object.fromEntries(declared.map(({ address, record }) => [address, record])),
      },
    },
    problems: destroyed.length > 0 ? [problem] : [],
  };
}

function declaredBy(addons: readonly AddonOutcome[], { imported }: Inventory): Declared[] {
  const data = dataSourcesIn(addons.flatMap(({ terraform }) => terraform));
  return addons.flatMap((addon) =>
    addon.terraform
      .flatMap(({ resources = [] }) => resources)
      .map(({ type, name, arguments: body, exists = false }) => {
        const address = `${type}.${name}`;
        const isImported = exists || Object.hasOwn(imported, address);
        return { address, addon, isImported, record: outsideRecord(addon.name, body, data) };
      }),
  );
}

function stepFor(
  { address, addon, isImported, record }: Declared,
  previous: Inventory,
  stored: Inventory,
): OutsideStep {
  const subject = { address, addon: addon.name };
  const before = lookUp(previous.outside, address);
  const wasCreated = lookUp(previous.created, address) === 'declared';
  if (before?.arguments && (wasCreated || Object.hasOwn(previous.imported, address))) {
    const changed = argumentsOf(before, record)
      .map((name) => ({ name, differences: differencesIn(name, before, record) }))
      .filter(({ differences }) => differences.length > 0);
    if (changed.length === 0) return { ...subject, action: 'unchanged', reason: 'declared as before' };
    const names = changed.map(({ name }) => name);
    const differences = new Map(changed.flatMap((one) => one.differences).map((one) => [one.path, one]));
    return {
      ...subject,
      action: 'update',
      reason: `differs in ${listOf(names)}`,
      arguments: names,
      differences: [...differences.values()],
    };
  }
  const entries = Object.values(stored.objects).filter((entry) => isManaged(entry) && isSameAddon(entry, addon));
  // The first version of the inventory did not list what Terraform created.
  const mayExist = Object.hasOwn(previous.imported, address)
    ? entries.length > 0
    : !isImported && entries.some(({ unnamed }) => unnamed);
  if (!before && (wasCreated || mayExist))
    return {
      ...subject,
      action: 'unchanged',
      reason: 'not compared: an earlier brownfield did not record its arguments',
      uncompared: true,
    };
  return isImported
    ? { ...subject, action: 'import', reason: 'it exists; Terraform makes it match, and never destroys it' }
    : { ...subject, action: 'create', reason: 'declared' };
}

function argumentsOf(...records: readonly OutsideRecord[]): string[] {
  return unique(records.flatMap((record) => Object.keys(record.arguments ?? {}))).filter(
    (name) => !META_ARGUMENTS.includes(name),
  );
}

/** An argument that reads a resource which changes may change with it. Only Terraform can tell. */
function withDependants(steps: readonly OutsideStep[], declared: readonly Declared[]): readonly OutsideStep[] {
  const changing = steps.filter(isOutsideChange).map(({ address }) => address);
  const next = steps.map((step): OutsideStep => {
    const record = declared.find(({ address }) => address === step.address)?.record;
    if (!record || isOutsideChange(step)) return step;
    const causesOf = (name: string): string[] =>
      addressesReadBy(at(record.arguments, name), record.data).filter((address) => changing.includes(address));
    const names = argumentsOf(record).filter((name) => causesOf(name).length > 0);
    if (names.length === 0) return step;
    const reason = `${listOf(names)} may change with ${listOf(unique(names.flatMap(causesOf)))}`;
    return { address: step.address, addon: step.addon, action: 'update', reason, arguments: names };
  });
  return next.filter(isOutsideChange).length === changing.length ? steps : withDependants(next, declared);
}

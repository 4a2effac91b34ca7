import {
  firstVersionData,
  inventoryConfigMap,
  OPTIONAL_FIELDS,
  withAnswers,
  withHome,
  withNote,
} from '../../cluster/inventory/format';
import { isFirstVersion } from '../../cluster/inventory/migrate';
import { keyOf, NAMESPACE } from '../../kubernetes/objects/identity';
import {
  at,
  fieldsAt,
  filterEntries,
  type KubeObject,
  omit,
  sameJson,
  type StringMap,
} from '../../kubernetes/objects/object';
import type { Manage } from '../../model/decision';
import type { Declaration } from '../../model/declaration';
import type { Entry, Inventory } from '../../model/inventory';
import { error } from '../../model/problem';
import { INVENTORY_ADDON_ID, isManagedStep, type ManagedStep, type Step } from '../../model/step';
import { compareWithLive, type ComparisonContext } from '../diff';
import { mismatches } from '../diff/compare';
import { createWrite, updateWrite } from '../write';

const CONFIG_MAP_BYTES = 1024 * 1024;

/**
 * The step that writes the inventory itself.
 * @param previous The stored one, under the addons' present names.
 */
export function inventoryStep(
  inventory: Inventory,
  previous: Inventory,
  steps: readonly Step[],
  context: ComparisonContext,
  beside: Pick<Inventory, 'home' | 'rollback' | 'chartVersions' | 'inTerraform'>,
): ManagedStep {
  const { cluster, ownership, consumer } = context;
  const { home: configHome, rollback, chartVersions, inTerraform } = beside;
  const { platform, inventory: stored } = ownership;
  const object: KubeObject = inventoryConfigMap(platform, inventory);
  const key = keyOf(object);
  const entry: Entry = {
    addonId: INVENTORY_ADDON_ID,
    addon: platform.name,
    order: 0,
    origin: 'created',
    flags: ['retained'],
  };
  const declaration: Declaration = {
    object,
    addon: platform.name,
    addonId: INVENTORY_ADDON_ID,
    place: platform.name,
    onExisting: 'auto',
    handling: {},
  };
  const live = cluster.listKnown('ConfigMap').find((configMap) => keyOf(configMap) === key);
  let action: 'create' | 'update' | 'unchanged' = 'create';
  if (live) action = mismatches(object, live).length > 0 ? 'update' : 'unchanged';
  const bytes = Object.values(object.data as Record<string, string>).reduce(
    (sum, text) => sum + Buffer.byteLength(text),
    0,
  );
  const tooLarge = error(
    'inventory-too-large',
    `The inventory of ${platform.name} would not fit in a ConfigMap.`,
    'Split the platform in two.',
  );
  const home = platform.inventoryNamespace;
  const hasNoNamespace = cluster.snapshot.read[NAMESPACE] === 'everywhere' && !cluster.get(NAMESPACE, home);
  const missingNamespace = error(
    'missing-namespace',
    `The inventory's namespace ${home} does not exist.`,
    'Create it first: the inventory is written before any other object.',
  );
  const decision: Manage = {
    action,
    reason: 'the inventory of what this platform manages',
    entry,
    problems: [...(bytes > CONFIG_MAP_BYTES ? [tooLarge] : []), ...(hasNoNamespace ? [missingNamespace] : [])],
  };
  const plain = live
    ? updateWrite(declaration, decision, live, compareWithLive(declaration, live, context), context)
    : createWrite(declaration, entry, context);
  const answers = Object.fromEntries([
    ...Object.entries(stored.answers ?? {}).filter(([listed]) => Object.hasOwn(inventory.objects, listed)),
    ...steps.filter(isManagedStep).map((step) => [step.key, step.answers] as const),
  ]);
  const answered = withHome(withAnswers(plain.body, answers), inventory.id ? undefined : configHome);
  const recorded = consumer.recordsRun ? withNote(answered, 'chartVersions', chartVersions) : plain.body;
  const isNeeded =
    plain.isNeeded ||
    (stored.inTerraform === true && !inTerraform) ||
    (consumer.recordsRun && !sameJson(chartVersions, stored.chartVersions)) ||
    (consumer.runsOperations && !sameJson(rollback, stored.rollback));
  const marked = withNote(recorded, 'inTerraform', inTerraform);
  const write = { ...plain, isNeeded, body: withNote(marked, 'rollback', rollback) };
  // A new format is no change to the cluster, and must not set off the drift checks of those who upgrade brownfield.
  const isMigration =
    live !== undefined &&
    (isFirstVersion(live)
      ? inventory.id === undefined && sameJson(listingOf(stored), listingOf(inventory))
      : action === 'update' && onlyGainsFields(object, live));
  const isRename =
    action === 'update' && previous !== stored && onlyGainsFields(object, inventoryConfigMap(platform, previous));
  const rename = { action: 'unchanged', reason: "the inventory; applying stores the addons' present names" } as const;
  const migration = { action: 'unchanged', reason: 'the inventory; applying stores it in the current format' } as const;
  return {
    key,
    apiVersion: 'v1',
    addon: platform.name,
    declaration,
    live,
    crd: undefined,
    write,
    answers: [],
    wait: 'never',
    ...decision,
    ...(isRename ? rename : {}),
    ...(isMigration ? migration : {}),
  };
}

/** What every version of the inventory records. */
function listingOf(inventory: Inventory): StringMap {
  const objects = filterEntries(inventory.objects, (_, { flags }) => !flags.includes('deleted'));
  return firstVersionData({ ...inventory, objects });
}

/** An earlier brownfield did not record these. An id comes from an edit of the config, so it is a change. */
function onlyGainsFields(object: KubeObject, live: KubeObject): boolean {
  const gained = OPTIONAL_FIELDS.filter((field) => field !== 'id' && at(live, 'data', field) === undefined);
  return mismatches({ ...object, data: omit(fieldsAt(object, 'data'), gained) }, live).length === 0;
}

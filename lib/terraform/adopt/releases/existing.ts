import { fieldSetsIn } from '../../../cluster/owners/managed-fields';
import { crdsByKind, scoper } from '../../../cluster/snapshot/scope';
import type { Lister } from '../../../cluster/snapshot/source';
import { readManifest } from '../../../helm/chart/output';
import { type HelmRecord, readRelease, type StoredRelease } from '../../../helm/records/read';
import { type Obstacle, obstacleTo } from '../../../helm/take-over/obstacles';
import { describeObject, keyOf } from '../../../kubernetes/objects/identity';
import { type Fields, type KubeObject, sameJson, textAt } from '../../../kubernetes/objects/object';
import { withEncodedData } from '../../../kubernetes/objects/secret';
import { mismatches } from '../../../plan/diff/compare';
import { credentialsIn } from '../../../secrets/classifier';
import { registerSecrets } from '../../../secrets/text/known';
import { unique } from '../../../support/collections';
import { listOf } from '../../../support/text';
import type { Instance } from '../model';
import { chartOf, type DeclaredChart, doubtOf, liveObjectOf, objectsOfChart, type Site } from './chart';
import { differingKeys, entriesOf, unknownAmong, valuesOf } from './values';

/** A release that exists, compared with its `helm_release`. It holds no values. */
export interface ExistingRelease {
  readonly status: string;
  /** Its state, or the tool that drives it. */
  readonly obstacle?: Obstacle;
  readonly isWrittenByTerraform: boolean;
  /** The provider looks for records only in the release's own namespace. */
  readonly isImportable: boolean;
  /** Undefined if it has the declared chart, version and values. */
  readonly difference?: string;
  /** The provider follows an import with an upgrade. This is what that would do, with the resource as it is declared. */
  readonly disturbance?: string;
  /** The same without hooks, and with the release's own version and values. */
  readonly disturbanceIfHeld?: string;
  readonly hasSecrets: boolean;
}

/** @throws BrownfieldError, Unknown */
export async function compareRelease(
  instance: Instance,
  newest: HelmRecord,
  site: Site & { readonly list: Lister },
  mayBeHeld: boolean,
): Promise<ExistingRelease> {
  const stored = await readRelease(newest, site.list);
  const credentials = credentialsIn([stored.values]);
  registerSecrets(credentials);
  const obstacle = await obstacleTo(newest, [], site.list);
  const chart = chartOf(instance.values, site.directory);
  const difference = differenceOf(instance, chart, stored);
  const upgrade =
    difference === undefined || mayBeHeld
      ? await tryUpgrade(instance.values, chart, stored, site).catch((cause: unknown) => ({
          change: `cannot be checked (${doubtOf(cause).why})`,
          hooks: undefined,
        }))
      : { change: 'was not checked' };
  const forcing = ['recreate_pods', 'force_update'].find((argument) => instance.values[argument] === true);
  return {
    status: stored.status,
    obstacle,
    isWrittenByTerraform: fieldSetsIn(newest.object).some(({ manager }) => manager.startsWith('terraform-provider-')),
    isImportable: newest.object.metadata.namespace === stored.namespace,
    difference,
    disturbance: upgrade.change ?? upgrade.hooks ?? (forcing && `would replace what runs, because of ${forcing}`),
    disturbanceIfHeld: upgrade.change,
    hasSecrets: credentials.length > 0,
  };
}

function differenceOf(instance: Instance, chart: DeclaredChart, stored: StoredRelease): string | undefined {
  const [name = '', version = ''] = ['name', 'version'].map((field) => textAt(stored.body.chart?.metadata, field));
  const unknown = unknownAmong(instance, ['chart', 'repository']);
  if (unknown) return `cannot be compared, because its "${unknown}" is not known before an apply`;
  if (chart.name !== undefined && chart.name !== name) return `has the chart ${name}, not ${chart.name}`;
  const isOtherVersion =
    chart.version === undefined ? chart.path === undefined : !isSameVersion(chart.version, version);
  const found = isOtherVersion ? [`has version ${version}, not ${chart.version ?? 'whichever is newest'}`] : [];
  try {
    const keys = differingKeys(valuesOf(instance), stored.values);
    if (keys.length > 0) found.push(`has other values at ${listOf(keys, 20)}`);
  } catch (cause) {
    found.push(`cannot be compared, because ${doubtOf(cause).why}`);
  }
  return found.join(', and ') || undefined;
}

function isSameVersion(left: string, right: string): boolean {
  return left.replace(/^v/, '') === right.replace(/^v/, '');
}

/** What an upgrade to the release's own version and values would change, and the hooks that it would run. */
async function tryUpgrade(
  given: Fields,
  declared: DeclaredChart,
  stored: StoredRelease,
  site: Site,
): Promise<{ readonly change?: string; readonly hooks?: string }> {
  const version = textAt(stored.body.chart?.metadata, 'version') ?? '';
  if (entriesOf(given.postrender).length > 0) return { change: 'cannot be checked (it has a postrender program)' };
  if (declared.path && !isSameVersion(declared.version ?? version, version))
    return { change: 'would change the version of its chart' };
  const { name, namespace, values } = stored;
  const rendered = await objectsOfChart({ ...declared, version }, { name, namespace, values, event: 'upgrade' }, site);
  const inScope = scoper(site.cluster, crdsByKind(site.cluster, []));
  const byKey = (objects: readonly { readonly object: KubeObject }[]): Map<string, KubeObject> =>
    new Map(objects.map(({ object }) => inScope(object, namespace)).map((object) => [keyOf(object), object]));
  const before = byKey(readManifest(stored.manifest));
  const after = byKey(rendered.filter(({ hooks, isBundledCrd }) => hooks.length === 0 && !isBundledCrd));
  const all = [...before.values(), ...after.values()];
  const changed = all.filter((object) => !sameJson(before.get(keyOf(object)), after.get(keyOf(object))));
  if (changed.length > 0) return { change: `would change ${named(changed)}, which the chart now renders differently` };

  const drifted = await Promise.all(
    [...after.values()].map(async (object) => {
      const live = await liveObjectOf(object, site);
      return live && mismatches(withEncodedData(object), live).length === 0 ? [] : [object];
    }),
  );
  if (drifted.flat().length > 0) return { change: `would undo what has been done to ${named(drifted.flat())} since` };
  const hooks = rendered.filter((one) => one.hooks.length > 0 && given.disable_webhooks !== true);
  return hooks.length > 0 ? { hooks: `would run the chart's hooks (${named([...byKey(hooks).values()])})` } : {};
}

function named(objects: readonly KubeObject[]): string {
  return listOf(unique(objects.map(describeObject)), 3);
}

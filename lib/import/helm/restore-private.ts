import { join } from 'node:path';
import { findPlatforms } from '../../cluster/inventory/platforms';
import { clusterOf } from '../../cluster/snapshot/cluster';
import type { Inspector } from '../../cluster/snapshot/inspector';
import { isOwnObject } from '../../helm/records/own-objects';
import type { StoredRelease } from '../../helm/records/read';
import { storedChartOf } from '../../helm/records/stored-chart';
import { formatPath } from '../../kubernetes/objects/field-path';
import { describeKey, keyOf, parseKey } from '../../kubernetes/objects/identity';
import { at, type Fields, fieldsAt, mapValues } from '../../kubernetes/objects/object';
import { isManaged } from '../../model/inventory';
import { forEachValue } from '../../secrets/classifier';
import { PRIVATE_DEFAULTS, PRIVATE_VALUES } from '../../secrets/inputs/private-files';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { writeAtomically } from '../../support/write-files';
import type { AddonFolder } from '../project/addon-folder';
import type { ImportedFile } from '../project/imported-file';
import { type AddonEntry, type ImportProject, type ImportReport, nameOf } from '../project/project';
import { readObjects, type ReleaseObject } from './live-release';
import { type Losses, lossesOf } from './losses';
import { leafPaths, only } from './merge-values';
import { privateFile } from './release-files';
import { listedKeys, remainingValues, withKeysFrom } from './required-keys';
import { rotationOf, withRotated } from './rotated-values';

/** What Helm's record and the live objects give back. */
interface Recovery {
  /** The new content of each private file of values. */
  readonly values: Readonly<Record<string, Fields>>;
  /** Values that have changed since the record, and so were taken from the cluster. */
  readonly rotated: readonly string[];
  /** Changes in the cluster that no value explains. */
  readonly unexplained: readonly string[];
  /** Values of the record that the user's files lack, and that were not restored. */
  readonly leftOut: readonly string[];
}

/**
 * Writes lost private files, and lost keys, again after a take-over, and brings `requiredValues` up to date. Helm's
 * hidden record is as old as the take-over, so its passwords are checked against the cluster. If they cannot be shown
 * to be the live ones, the files are set aside, where no plan reads them.
 * @returns Undefined if all is up to date.
 */
export async function restorePrivateFiles(
  entry: AddonEntry,
  folder: AddonFolder,
  stored: StoredRelease,
  project: ImportProject,
  inspector: Inspector,
): Promise<ImportReport | undefined> {
  const losses = await lossesOf(entry, folder, stored, project);
  if (!losses) return undefined;
  const { damaged, unrecorded } = losses;
  const notInRecord = `Helm's record is from before the take-over, and has no value for ${listOf(unrecorded, 12)}.`;
  const addByHand = `Add it to ${folder.spell(PRIVATE_VALUES)} from your backup or the live objects, or remove its line from "requiredValues".`;
  if (damaged.length === 0) {
    if (unrecorded.length > 0) throw new BrownfieldError(`${notInRecord} Nothing was written.`, addByHand);
    const revised = requiringAllKeys(entry, losses, {});
    if (revised === entry) return undefined;
    const notes = ['"requiredValues" now lists all keys of the private values.'];
    return project.revise(entry, revised, folder, { written: [], removed: [], edited: [] }, notes);
  }

  const objects = await readObjects(stored, inspector);
  const { values, rotated, unexplained, leftOut } = recover(
    losses,
    await remainingValues(entry, project, false),
    objects,
  );
  const written = damaged.map((path) =>
    values[path] ? privateFile(path, values[path]) : chartFile(path, losses, folder),
  );
  const chartVersion = String((await folder.values('chart/Chart.yaml'))?.version);
  const isOtherChart = damaged.some((path) => !values[path]) && chartVersion !== storedChartOf(stored).version;
  const changed = [...unexplained, ...(await secretsAddedSince(entry, objects, project, inspector))];
  if (changed.length > 0 || isOtherChart) {
    const versions = { recorded: storedChartOf(stored).version, present: chartVersion };
    setAside(written, changed, isOtherChart ? versions : undefined, folder);
  }

  const edited = damaged.filter((file) => folder.read(file)?.toString().trim());
  return project.revise(entry, requiringAllKeys(entry, losses, values), folder, { written, removed: [], edited }, [
    `They come from Helm's record of revision ${stored.revision}. A value that you added since is not in it, so read the plan.`,
    ...(unrecorded.length > 0 ? [`${notInRecord} ${addByHand}`] : []),
    ...(rotated.length > 0 ? [`Changed since then, and so taken from the cluster: ${listOf(rotated, 12)}.`] : []),
    ...(leftOut.length > 0 ? [`Helm also had these values, which your files lack: ${listOf(leftOut, 12)}.`] : []),
  ]);
}

/** @param remaining What the entry's files and its own `values` still give. */
function recover(losses: Losses, remaining: Fields, objects: readonly ReleaseObject[]): Recovery {
  const {
    imported: { own, defaults },
    recorded,
    present,
    gone,
    damaged,
    lacking,
  } = losses;
  const config = recorded[PRIVATE_VALUES] ?? {};
  const absent = leafPaths(config).filter((path) => at(remaining, ...path) === undefined);
  // What is private may have been judged otherwise when the file was written. A value that is still in use was in it.
  const inUse = JSON.stringify(objects.map(({ live }) => live && { ...live, metadata: undefined }));
  const isInUse = (value: unknown): boolean => typeof value === 'string' && inUse.includes(JSON.stringify(value));
  const paths = absent.filter((path) => at(own.secret, ...path) !== undefined || isInUse(at(config, ...path)));
  const whole: Recovery['values'] = { [PRIVATE_VALUES]: only(config, paths), [PRIVATE_DEFAULTS]: defaults.secret };
  // What a file still has stays as it is.
  const fromRecord = mapValues(whole, (all, file) =>
    withKeysFrom(recorded[file] ?? {}, lacking, present[file] ? {} : all),
  );

  // Those that are not lost explain changes too.
  const rotation = rotationOf([own.secret, defaults.secret, ...damaged.map((file) => fromRecord[file] ?? {})], objects);
  const rotated: string[] = [];
  for (const file of damaged) {
    forEachValue(fromRecord[file], 'free', (text, _, path) => {
      if (withRotated(text, rotation) !== text) rotated.push(formatPath(path));
    });
  }
  return {
    values: mapValues(fromRecord, (part, file) => {
      const [rest, current] = [present[file], fieldsAt(withRotated(part, rotation))];
      return rest ? withKeysFrom(current, lacking, rest) : current;
    }),
    rotated,
    unexplained: rotation.unexplained,
    leftOut: gone.includes(PRIVATE_VALUES) ? absent.filter((path) => !paths.includes(path)).map(formatPath) : [],
  };
}

function chartFile(path: string, { imported }: Losses, folder: AddonFolder): ImportedFile {
  const file = imported.chartFiles.find((one) => one.path === path);
  if (file) return { ...file, holdsSecrets: true };
  throw new BrownfieldError(
    `${folder.spell(path)} is not in Helm's record, so it cannot be written again. Nothing was written.`,
    'Restore it from your backup, or from the chart that it came with.',
  );
}

/** The same entry, if its `requiredValues` list every key that the private files will have. */
function requiringAllKeys(
  entry: AddonEntry,
  { imported, present, damaged }: Losses,
  restored: Recovery['values'],
): AddonEntry {
  const listed = listedKeys(entry) ?? [];
  const contents = Object.entries(present).map(([file, values]) => (damaged.includes(file) ? restored[file] : values));
  const requiredValues = unique([...listed, ...contents.flatMap((values) => imported.keysOf(values ?? {}))]);
  return requiredValues.length > listed.length ? { ...entry, with: { ...entry.with, requiredValues } } : entry;
}

/**
 * @param changed What is not in the cluster as it is in the record.
 * @param versions Of the chart, if it has been replaced.
 */
function setAside(
  files: readonly ImportedFile[],
  changed: readonly string[],
  versions: { readonly recorded: string; readonly present: string } | undefined,
  folder: AddonFolder,
): never {
  const aside = folder.setAside(files);
  writeAtomically(...aside.files.map((file) => ({ ...file, path: join(folder.path, file.path) })));
  const names = listOf(files.map(({ path }) => path));
  const since = [
    ...changed,
    ...(versions ? [`the chart's version, from ${versions.recorded} to ${versions.present}`] : []),
  ];
  const ofChart = listOf(files.flatMap(({ path }) => (path.startsWith('chart/') ? path : [])));
  const steps = [
    ...(versions
      ? [
          `Replace ${ofChart} there with the same from version ${versions.present} of the chart, and put back any password that you had written in.`,
        ]
      : []),
    ...(changed.length > 0
      ? [
          'Compare each password there with the one in use, and put in those that differ or are missing. "kubectl get -o yaml" shows the objects named above, with the values of a Secret in base64.',
        ]
      : []),
    `Copy each file to the same place under ${folder.path}.`,
    'Run "brownfield plan". If it would change a password, do not apply: a file still has an old one.',
  ];
  throw new BrownfieldError(
    `Did not restore ${names}: Helm's record is from before the take-over, and this has changed since: ${listOf(since, 8)}. What the record has was written to ${aside.folder}, where no plan reads it.`,
    [
      `If a colleague or a backup has today's ${names}, use that. Otherwise, start from ${aside.folder}:`,
      ...steps.map((step, index) => `${index + 1}. ${step}`),
    ].join('\n'),
  );
}

async function secretsAddedSince(
  entry: AddonEntry,
  objects: readonly ReleaseObject[],
  project: ImportProject,
  inspector: Inspector,
): Promise<string[]> {
  const found = await findPlatforms(clusterOf(await inspector.cover([])), inspector.list);
  const recorded = new Set(objects.map(({ manifest }) => keyOf(manifest)));
  return found
    .filter(({ name }) => name === project.platform)
    .flatMap(({ inventory }) => Object.entries(inventory.objects))
    .filter(([key, listed]) => listed.addon === nameOf(entry) && isManaged(listed) && !recorded.has(key))
    .filter(([key]) => parseKey(key).kind === 'Secret' && !isOwnObject(key))
    .map(([key]) => describeKey(key));
}

import { join } from 'node:path';
import { findPlatforms } from '../../cluster/inventory/platforms';
import { clusterOf } from '../../cluster/snapshot/cluster';
import type { Inspector } from '../../cluster/snapshot/inspector';
import { isOwnObject } from '../../helm/records/own-objects';
import type { StoredRelease } from '../../helm/records/read';
import { describeKey, keyOf, parseKey } from '../../kubernetes/objects/identity';
import { at, type Fields, fieldsAt, formatPath, listAt, mapValues } from '../../kubernetes/objects/object';
import { asMap } from '../../kubernetes/views/tolerant';
import { isManaged } from '../../model/inventory';
import { forEachValue } from '../../secrets/classifier';
import { PRIVATE_DEFAULTS, PRIVATE_VALUES } from '../../secrets/inputs/private-files';
import { filledKeys } from '../../secrets/inputs/value-keys';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { writeAtomically } from '../../support/write-files';
import type { AddonFolder } from '../project/addon-folder';
import type { ImportedFile } from '../project/imported-file';
import { type AddonEntry, type ImportProject, type ImportReport, nameOf } from '../project/project';
import { readObjects, type ReleaseObject } from './live-release';
import { leafPaths, only } from './merge-values';
import { filesOf, privateFile } from './release-files';
import { lackingIn, listedKeys, remainingValues, withKeysFrom } from './required-keys';
import { rotationOf, withRotated } from './rotated-values';
import { storedChartOf } from './stored-chart';

/** The private files that an entry needs, and that are missing, blank or cut off. */
export function lostFilesOf(entry: AddonEntry, folder: AddonFolder): string[] {
  const valueFiles = folder.within(listAt(entry.with, 'valueFiles'));
  const listed = folder.privateFilesOf(entry.with);
  const isRebuilt = folder.isChartOf(entry.with);
  return [
    ...valueFiles.filter((file) => [PRIVATE_VALUES, PRIVATE_DEFAULTS].includes(file)),
    ...listed.filter((file) => isRebuilt && file.startsWith('chart/')),
  ].filter((file) => folder.isLost(file));
}

/**
 * Writes lost private files, and lost keys, again after a take-over, and brings `requiredValues` up to date.
 * Helm's hidden record is as old as that, so its passwords are checked
 * against the cluster. If they cannot be shown to be the live ones, the files are set aside, where no plan reads them.
 * @returns Undefined if all is up to date.
 */
export async function restorePrivateFiles(
  entry: AddonEntry,
  folder: AddonFolder,
  stored: StoredRelease,
  project: ImportProject,
  inspector: Inspector,
): Promise<ImportReport | undefined> {
  const gone = lostFilesOf(entry, folder);
  const named = folder.within(listAt(entry.with, 'valueFiles'));
  const valueFiles = [PRIVATE_DEFAULTS, PRIVATE_VALUES].filter((file) => named.includes(file));
  if (gone.length === 0 && valueFiles.length === 0) return undefined;
  const { own, defaults, chartFiles, keysOf } = filesOf(
    stored,
    folder.isChartOf(entry.with) || named.includes(PRIVATE_DEFAULTS),
  );
  const present: Record<string, Fields | undefined> = {};
  for (const file of valueFiles) present[file] = await folder.values(file);
  const listed = listedKeys(entry);
  const lacking = await lackingIn(entry, project, listed ?? [defaults.secret, own.secret].flatMap(keysOf));
  const recorded = (file: string): Fields => (file === PRIVATE_VALUES ? asMap(stored.body.config) : defaults.secret);
  const isRecorded = (file: string, key: string): boolean => filledKeys(recorded(file)).has(key);
  const lost = unique([...gone, ...valueFiles.filter((file) => lacking.some((key) => isRecorded(file, key)))]);
  const unrecorded = lacking.filter((key) => !valueFiles.some((file) => isRecorded(file, key)));
  const notInRecord = `Helm's record is from before the take-over, and has no value for ${listOf(unrecorded, 12)}.`;
  const addByHand = `Add it to ${folder.spell(PRIVATE_VALUES)} from your backup or the live objects, or remove its line from "requiredValues".`;
  const withKeysOf = (contents: readonly (Fields | undefined)[]): AddonEntry => {
    const requiredValues = unique([...(listed ?? []), ...contents.flatMap((content) => keysOf(content ?? {}))]);
    return requiredValues.length > (listed?.length ?? 0)
      ? { ...entry, with: { ...entry.with, requiredValues } }
      : entry;
  };
  if (lost.length === 0) {
    if (unrecorded.length > 0) throw new BrownfieldError(`${notInRecord} Nothing was written.`, addByHand);
    const revised = withKeysOf(Object.values(present));
    const notes = ['"requiredValues" now lists all keys of the private values.'];
    return revised === entry
      ? undefined
      : project.revise(entry, revised, folder, { written: [], removed: [], edited: [] }, notes);
  }

  const objects = await readObjects(stored, inspector);
  const others = await remainingValues(entry, project, false);
  const config = asMap(stored.body.config);
  const absent = leafPaths(config).filter((path) => at(others, ...path) === undefined);
  // What is private may have been judged otherwise when the file was written. A value that is still in use was in it.
  const inUse = JSON.stringify(objects.map(({ live }) => live && { ...live, metadata: undefined }));
  const isInUse = (value: unknown): boolean => typeof value === 'string' && inUse.includes(JSON.stringify(value));
  const paths = absent.filter((path) => at(own.secret, ...path) !== undefined || isInUse(at(config, ...path)));
  const whole: Record<string, Fields> = { [PRIVATE_VALUES]: only(config, paths), [PRIVATE_DEFAULTS]: defaults.secret };
  // What comes from the record. What a file still has stays as it is.
  const values = mapValues(whole, (all, file) => withKeysFrom(recorded(file), lacking, present[file] ? {} : all));

  // Those that are not lost explain changes too.
  const rotation = rotationOf([own.secret, defaults.secret, ...lost.map((file) => values[file] ?? {})], objects);
  const restored = mapValues(values, (part, file) => {
    const [rest, rotated] = [present[file], fieldsAt(withRotated(part, rotation))];
    return rest ? withKeysFrom(rotated, lacking, rest) : rotated;
  });
  const files = lost.map((path): ImportedFile => {
    if (restored[path]) return privateFile(path, restored[path]);
    const file = chartFiles.find((one) => one.path === path);
    if (file) return { ...file, holdsSecrets: true };
    throw new BrownfieldError(
      `${folder.spell(path)} is not in Helm's record, so it cannot be written again. Nothing was written.`,
      'Restore it from your backup, or from the chart that it came with.',
    );
  });

  const chartVersion = String((await folder.values('chart/Chart.yaml'))?.version);
  const isOtherChart = lost.some((path) => !values[path]) && chartVersion !== storedChartOf(stored).version;
  const doubts = [
    ...rotation.unexplained,
    ...(await secretsAddedSince(entry, objects, project, inspector)),
    ...(isOtherChart ? ["the chart's version"] : []),
  ];
  if (doubts.length > 0) {
    const aside = folder.setAside(files);
    writeAtomically(...aside.files.map((file) => ({ ...file, path: join(folder.path, file.path) })));
    throw new BrownfieldError(
      `Helm's record is from before the take-over, and may have old passwords. This has changed since: ${listOf(doubts, 8)}. So its copy of ${listOf(lost)} was written to ${aside.folder}, where no plan reads it.`,
      `Correct the copy from the live objects, and copy each of its files to the same place under ${folder.path}. Then read the plan before you apply.`,
    );
  }

  const rotated: string[] = [];
  for (const file of lost)
    forEachValue(
      values[file],
      'free',
      (text, _, path) => withRotated(text, rotation) !== text && rotated.push(formatPath(path)),
    );
  const leftOut = gone.includes(PRIVATE_VALUES) ? absent.filter((path) => !paths.includes(path)).map(formatPath) : [];
  return project.revise(
    entry,
    withKeysOf(valueFiles.map((file) => (lost.includes(file) ? restored[file] : present[file]))),
    folder,
    { written: files, removed: [], edited: lost.filter((file) => folder.read(file)?.toString().trim()) },
    [
      `They come from Helm's record of revision ${stored.revision}. A value that you added since is not in it, so read the plan.`,
      ...(unrecorded.length > 0 ? [`${notInRecord} ${addByHand}`] : []),
      ...(rotated.length > 0 ? [`Changed since then, and so taken from the cluster: ${listOf(rotated, 12)}.`] : []),
      ...(leftOut.length > 0 ? [`Helm also had these values, which your files lack: ${listOf(leftOut, 12)}.`] : []),
    ],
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

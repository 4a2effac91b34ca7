import { dirname, join, resolve } from 'node:path';
import { clusterOf } from '../../cluster/cluster';
import type { StoredRelease } from '../../cluster/helm-records';
import type { Inspector } from '../../cluster/inspector';
import { DEFAULT_INVENTORY_NAMESPACE, isManaged } from '../../cluster/inventory';
import { findOtherPlatforms } from '../../cluster/platforms';
import { unique } from '../../collections';
import { writeAtomically } from '../../emit/output';
import { BrownfieldError } from '../../errors';
import { forEachValue } from '../../kubernetes/credentials';
import { describeKey, keyOf, parseKey } from '../../kubernetes/identity';
import { at, type Fields, fieldsAt, formatPath, listAt } from '../../kubernetes/object';
import { asMap } from '../../kubernetes/views/tolerant';
import { isLostPrivateFile, PRIVATE_DEFAULTS, PRIVATE_VALUES } from '../../sources/private-files';
import { readDocuments } from '../../sources/sops';
import { listOf } from '../../text';
import type { AddonFolder } from '../project/addon-folder';
import { type AddonEntry, type ImportedFile, type ImportProject, type ImportReport, nameOf } from '../project/project';
import { readObjects, type ReleaseObject } from './live-release';
import { leafPaths, only, overlaid } from './merge-values';
import { filesOf, privateFile } from './release-files';
import { rotationOf, withRotated } from './rotated-values';
import { storedChartOf } from './stored-chart';

/** The private files that an entry needs, and that are missing, blank or cut off. */
export function lostFilesOf(entry: AddonEntry, folder: AddonFolder): string[] {
  const valueFiles = folder.within(listAt(entry.with, 'valueFiles'));
  const listed = entry.with?.privateFiles ? folder.within(listAt(entry.with, 'privateFiles')) : folder.ignored();
  const isRebuilt = folder.within([entry.with?.chart])[0] === 'chart';
  return [
    ...valueFiles.filter((file) => [PRIVATE_VALUES, PRIVATE_DEFAULTS].includes(file)),
    ...listed.filter((file) => isRebuilt && file.startsWith('chart/')),
  ].filter((file) => folder.isLost(file));
}

/**
 * Writes lost private files again after a take-over. Helm's hidden record is as old as that, so its passwords are checked
 * against the cluster. If they cannot be shown to be the live ones, the files are set aside, where no plan reads them.
 */
export async function restorePrivateFiles(
  entry: AddonEntry,
  folder: AddonFolder,
  stored: StoredRelease,
  project: ImportProject,
  inspector: Inspector,
): Promise<ImportReport> {
  const lost = lostFilesOf(entry, folder);
  const objects = await readObjects(stored, inspector);
  const { own, defaults, chartFiles } = filesOf(
    stored,
    folder.within([entry.with?.chart])[0] === 'chart' || lost.includes(PRIVATE_DEFAULTS),
  );
  const others = await remainingValues(entry, project);
  const config = asMap(stored.body.config);
  const absent = leafPaths(config).filter((path) => at(others, ...path) === undefined);
  // What is private may have been judged otherwise when the file was written. A value that is still in use was in it.
  const inUse = JSON.stringify(objects.map(({ live }) => live && { ...live, metadata: undefined }));
  const isInUse = (value: unknown): boolean => typeof value === 'string' && inUse.includes(JSON.stringify(value));
  const paths = absent.filter((path) => at(own.secret, ...path) !== undefined || isInUse(at(config, ...path)));
  const values: Record<string, Fields> = { [PRIVATE_VALUES]: only(config, paths), [PRIVATE_DEFAULTS]: defaults.secret };

  const passwords: string[] = [];
  for (const file of lost) forEachValue(values[file], 'free', (text) => passwords.push(text));
  const rotation = rotationOf(unique(passwords), objects);
  const files = lost.map((path): ImportedFile => {
    if (values[path]) return privateFile(path, fieldsAt(withRotated(values[path], rotation)));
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
      `Correct the copy from the live objects, and move it to ${folder.path}. Then read the plan before you apply.`,
    );
  }

  const rotated: string[] = [];
  for (const file of lost)
    forEachValue(
      values[file],
      'free',
      (text, _, path) => rotation.replacements.has(text) && rotated.push(formatPath(path)),
    );
  const leftOut = lost.includes(PRIVATE_VALUES) ? absent.filter((path) => !paths.includes(path)).map(formatPath) : [];
  return project.revise(
    entry,
    entry,
    folder,
    { written: files, removed: [], edited: lost.filter((file) => folder.read(file)?.toString().trim()) },
    [
      `They come from Helm's record of revision ${stored.revision}. A value that you added since is not in it, so read the plan.`,
      ...(rotated.length > 0 ? [`Changed since then, and so taken from the cluster: ${listOf(rotated, 12)}.`] : []),
      ...(leftOut.length > 0 ? [`Helm also had these values, which your files lack: ${listOf(leftOut, 12)}.`] : []),
    ],
  );
}

/** What the entry's other files and its own `values` give. */
async function remainingValues(entry: AddonEntry, project: ImportProject): Promise<Fields> {
  const files = listAt(entry.with, 'valueFiles')
    .map((file) => resolve(dirname(project.path), String(file)))
    .filter((file) => !file.endsWith(PRIVATE_DEFAULTS) && !isLostPrivateFile(file));
  const layers = await Promise.all(files.map(async (file) => fieldsAt((await readDocuments(file))[0]?.value)));
  return [...layers, fieldsAt(entry.with, 'values')].reduce(overlaid, {});
}

async function secretsAddedSince(
  entry: AddonEntry,
  objects: readonly ReleaseObject[],
  project: ImportProject,
  inspector: Inspector,
): Promise<string[]> {
  const none = { name: '', inventoryNamespace: DEFAULT_INVENTORY_NAMESPACE };
  const { found } = await findOtherPlatforms(none, clusterOf(await inspector.cover([])), inspector.list, []);
  const recorded = new Set(objects.map(({ manifest }) => keyOf(manifest)));
  return found
    .filter(({ name }) => name === project.platform)
    .flatMap(({ inventory }) => [...inventory.objects])
    .filter(([key, listed]) => listed.addon === nameOf(entry) && isManaged(listed) && !recorded.has(key))
    .filter(([key]) => parseKey(key).kind === 'Secret' && !parseKey(key).name.startsWith('brownfield.helm.'))
    .map(([key]) => describeKey(key));
}

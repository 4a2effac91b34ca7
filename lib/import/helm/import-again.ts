import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { StoredRelease } from '../../helm/records/read';
import { hasSameChart, storedChartOf } from '../../helm/records/stored-chart';
import { formatPath } from '../../kubernetes/objects/field-path';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isEmpty,
  listAt,
  sameJson,
  withValueAt,
} from '../../kubernetes/objects/object';
import { asText } from '../../kubernetes/views/tolerant';
import { toYaml } from '../../kubernetes/yaml/write';
import { PRIVATE_DEFAULTS, PRIVATE_VALUES } from '../../secrets/inputs/private-files';
import { filledKeys } from '../../secrets/inputs/value-keys';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import type { AddonFolder, FolderChange } from '../project/addon-folder';
import type { ImportedFile } from '../project/imported-file';
import type { AddonEntry, ImportProject } from '../project/project';
import { hasTemplates, SOURCE_OPTIONS, sourceOf } from './chart-source';
import { leafPaths, mergeValues, only, overlaid } from './merge-values';
import {
  type ChartChoice,
  filesOf,
  findChart,
  type FoundChart,
  OPEN_VALUES,
  privateFile,
  type ReleaseFiles,
} from './release-files';
import { lackingIn, listedKeys, withKeysFrom } from './required-keys';

/** An entry that `import` wrote, and the revisions between which it moves. */
export interface Reimport {
  readonly entry: AddonEntry;
  readonly folder: AddonFolder;
  /** The revision that was imported. Undefined if the entry does not say, or Helm no longer has it. */
  readonly earlier?: StoredRelease;
  readonly latest: StoredRelease;
}

export interface Update extends FolderChange {
  /** The entry's new `with`. */
  readonly options: Fields;
  readonly notes: readonly string[];
}

/** What `import` writes for each of the two revisions. */
interface Revisions {
  readonly before?: ReleaseFiles;
  readonly after: ReleaseFiles;
  readonly isRebuilt: boolean;
}

/** What brings an addon's files up to Helm's newest revision. The user's edits stay, or are set aside and named. */
export async function updateOf(
  reimport: Reimport,
  { source, notes }: FoundChart,
  project: ImportProject,
): Promise<Update> {
  const { entry, folder, latest } = reimport;
  const revisions = revisionsOf(reimport, source === undefined);
  const imported = revisions.before ?? revisions.after;
  const importedKeys = [imported.defaults.secret, imported.own.secret].flatMap(imported.keysOf);
  const listed = listedKeys(entry);
  const lacking = await lackingIn(entry, project, listed ?? importedKeys);
  const values = await updatedValues(reimport, revisions, lacking);
  const chart = source
    ? { written: [], removed: [], edited: [], privateFiles: undefined }
    : updatedChart(reimport, revisions, lacking);

  const isWritten = (file: string): boolean => [...chart.written, ...values.written].some(({ path }) => path === file);
  const present = listAt(entry.with, 'valueFiles');
  const added = (file: string): string[] =>
    isWritten(file) && !folder.within(present).includes(file) ? [folder.spell(file)] : [];
  const removed = [...values.removed, ...chart.removed];
  const valueFiles = [...added(PRIVATE_DEFAULTS), ...present]
    .flatMap((file) => (folder.within([file])[0] === OPEN_VALUES ? [file, ...added(PRIVATE_VALUES)] : [file]))
    .filter((file) => !removed.includes(folder.within([file])[0] ?? ''));
  const privateFiles = chart.privateFiles?.map((file) => folder.spell(file));
  const { defaults, keysOf } = revisions.after;
  const keptDefaults = removed.includes(PRIVATE_DEFAULTS) ? undefined : await folder.values(PRIVATE_DEFAULTS);
  // A key that Helm no longer has goes. One that Helm never had is the user's, unless nothing tells.
  const hadKey = new Set(reimport.earlier ? importedKeys : lacking);
  const hasKey = filledKeys(values.all);
  const requiredValues = unique([
    ...(listed ?? []).filter((key) => hasKey.has(key) || !hadKey.has(key)),
    ...keysOf(isWritten(PRIVATE_DEFAULTS) ? defaults.secret : (keptDefaults ?? {})),
    ...keysOf(values.secret),
  ]);
  const isSameList = sameJson(requiredValues.toSorted(), (listed ?? []).toSorted());
  const isSameSource = source !== undefined && source.chart === entry.with?.chart;
  return {
    written: [...values.written, ...chart.written],
    removed,
    edited: [...values.edited, ...chart.edited],
    options: {
      ...entry.with,
      ...Object.fromEntries(SOURCE_OPTIONS.map((option) => [option, undefined])),
      ...(source ?? { chart: folder.spell('chart') }),
      ...(isSameSource ? {} : { privateFiles }),
      namespace: latest.namespace,
      valueFiles,
      ...(added(PRIVATE_DEFAULTS).length > 0 ? { chartDefaultsWin: true } : {}),
      ...(removed.includes(PRIVATE_DEFAULTS) ? { chartDefaultsWin: undefined } : {}),
      ...(isSameList ? {} : { requiredValues }),
    },
    notes: [...notes, ...values.notes],
  };
}

function revisionsOf({ earlier, latest }: Reimport, isRebuilt: boolean): Revisions {
  const after = filesOf(latest, isRebuilt);
  return { before: earlier === latest ? after : earlier && filesOf(earlier, isRebuilt), after, isRebuilt };
}

/** The entry's own source where that still serves. */
export async function chartFor(reimport: Reimport, project: ImportProject, choice: ChartChoice): Promise<FoundChart> {
  const { entry, folder, earlier, latest } = reimport;
  if (choice.chart !== undefined) return findChart(latest, project, choice);
  const chart = storedChartOf(latest);
  const source = sourceOf(entry.with);
  if (folder.isChartOf(entry.with)) return chart.hasSubcharts ? findChart(latest, project, choice) : { notes: [] };

  if (earlier && hasSameChart(earlier, latest)) return { source, notes: [] };
  if ('version' in source && asText(source.chart)?.split('/').at(-1) === chart.name) {
    const notes = source.version === chart.version ? [] : [`The chart's version is now ${chart.version}.`];
    return { source: { ...source, version: chart.version }, notes };
  }
  const path = resolve(dirname(project.path), asText(source.chart) ?? '.');
  const isFolder = typeof source.chart === 'string' && existsSync(path) && statSync(path).isDirectory();
  const isArchiveOfIt = !isFolder && JSON.stringify(source.chart).includes(`${chart.name}-${chart.version}.`);
  const serves = isFolder ? hasTemplates(path, chart) : isArchiveOfIt;
  return serves ? { source, notes: [] } : findChart(latest, project, choice);
}

interface UpdatedValues extends FolderChange {
  readonly all: Fields;
  /** What the private file has afterwards. */
  readonly secret: Fields;
  readonly notes: readonly string[];
}

/** @param lacking Keys that the private file has lost, which is no edit. */
async function updatedValues(
  { entry, folder, earlier, latest }: Reimport,
  revisions: Revisions,
  lacking: readonly string[],
): Promise<UpdatedValues> {
  const [before, after] = [earlier?.values ?? {}, latest.values];
  const imported = revisions.before ?? revisions.after;
  const isNamed = folder.within(listAt(entry.with, 'valueFiles')).includes(PRIVATE_VALUES);
  const present = {
    open: await folder.values(OPEN_VALUES),
    secret: isNamed ? await folder.values(PRIVATE_VALUES) : {},
  };
  const found = present.secret
    ? overlaid(present.open ?? imported.own.open, present.secret)
    : overlaid(imported.own.secret, present.open ?? imported.own.open);
  const edited = withKeysFrom(imported.own.secret, lacking, found);
  const merged = earlier ? mergeValues(before, edited, after) : { values: after, kept: [], lost: [] };
  if (present.open && present.secret && sameJson(merged.values, found))
    return { all: found, secret: present.secret, written: [], removed: [], edited: [], notes: [] };

  // What was private stays so, whatever it looks like.
  const { own } = filesOf(latest, revisions.isRebuilt, merged.values);
  const wasPrivate = leafPaths(present.secret ?? {}).filter((path) => at(own.open, ...path) !== undefined);
  const open = wasPrivate.reduce((rest, path) => withValueAt(rest, path, undefined), own.open);
  const secret = overlaid(own.secret, only(own.open, wasPrivate));
  const written = [
    ...(sameJson(open, present.open) ? [] : [{ path: OPEN_VALUES, content: toYaml(open) }]),
    ...(sameJson(secret, present.secret) || isEmpty(secret) ? [] : [privateFile(PRIVATE_VALUES, secret)]),
  ];
  const removed = isNamed && isEmpty(secret) ? [PRIVATE_VALUES] : [];
  const isAsImported = (file: string): boolean =>
    earlier !== undefined && folder.holds(file, imported.valueFiles.find(({ path }) => path === file)?.content);
  const inline = fieldsAt(entry.with, 'values');
  const overridden = leafPaths(inline).filter(
    (path) => !sameJson(at(before, ...path), at(after, ...path)) && !sameJson(at(inline, ...path), at(after, ...path)),
  );
  const note = (text: string, paths: readonly FieldPath[]): string[] =>
    paths.length > 0 ? [`${text}: ${listOf(paths.map(formatPath), 12)}.`] : [];
  return {
    all: merged.values,
    secret,
    written,
    removed,
    edited: [...written.map(({ path }) => path), ...removed].filter(
      (file) => !folder.isLost(file) && !isAsImported(file),
    ),
    notes: [
      ...note('Your edits were kept', merged.kept),
      ...note("Your edits gave way to Helm's newer values", merged.lost),
      ...note('The entry\'s own "values" override what Helm now has', overridden),
    ],
  };
}

/** File by file: one that Helm has not changed stays as the user left it. */
function updatedChart(
  { entry, folder }: Reimport,
  revisions: Revisions,
  lacking: readonly string[],
): FolderChange & { privateFiles: string[] | undefined } {
  const filesIn = ({ chartFiles, valueFiles }: ReleaseFiles): Map<string, ImportedFile> => {
    const files = [...chartFiles, ...valueFiles.filter(({ path }) => path === PRIVATE_DEFAULTS)];
    return new Map(files.map((file) => [file.path, file]));
  };
  const wasRebuilt = folder.isChartOf(entry.with);
  const before = revisions.before && wasRebuilt ? filesIn(revisions.before) : undefined;
  const after = filesIn(revisions.after);
  const named = folder.within(listAt(entry.with, 'valueFiles')).filter((file) => file === PRIVATE_DEFAULTS);
  const listed = folder.privateFilesOf(entry.with);
  const defaultKeys = filledKeys(revisions.after.defaults.secret);
  const isIncomplete = (path: string): boolean =>
    path === PRIVATE_DEFAULTS && lacking.some((key) => defaultKeys.has(key));
  const isUnchanged = ({ path, content }: ImportedFile): boolean => {
    const old = before?.get(path);
    const isLost = [...listed, ...named].includes(path) && (folder.isLost(path) || isIncomplete(path));
    return old !== undefined && Buffer.from(old.content).equals(Buffer.from(content)) && !isLost;
  };
  const written = [...after.values()]
    .filter((file) => !folder.holds(file.path, file.content) && !isUnchanged(file))
    .map((file) => (listed.includes(file.path) ? { ...file, holdsSecrets: true } : file));
  const removed = (before ? [...before.keys()] : [...folder.filesUnder('chart'), ...named]).filter(
    (file) => !after.has(file),
  );
  const hidden = unique([
    ...listed,
    ...written.flatMap(({ path, holdsSecrets }) => (holdsSecrets ? path : [])),
    // A template may have begun to read one.
    ...folder.ignored().filter((path) => after.has(path)),
  ]).filter((file) => file.startsWith('chart/') && !removed.includes(file));
  return {
    written,
    removed,
    edited: [...written.map(({ path }) => path), ...removed].filter(
      (file) => folder.read(file)?.length && !folder.holds(file, before?.get(file)?.content),
    ),
    privateFiles: hidden.length > 0 ? hidden.filter((file) => !after.get(file)?.isOptional) : undefined,
  };
}

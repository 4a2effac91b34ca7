import { isOfRelease } from '../../cluster/owners/inheritance';
import { inspecting, type LiveOptions } from '../../cluster/snapshot/inspect';
import type { Inspector } from '../../cluster/snapshot/inspector';
import { parseOptions } from '../../constructs/options';
import { type HelmOptions, options as helmOptions, releaseOf } from '../../helm/chart/options';
import { isForgotten, releaseRecordKey } from '../../helm/records/own-objects';
import {
  EJECTED_FROM,
  findRecords,
  type HelmRecord,
  isUninstalled,
  readRelease,
  resourcesIn,
  type StoredRelease,
} from '../../helm/records/read';
import { isOfImport } from '../../helm/take-over/imported-from';
import { ejectionIn, obstacleTo } from '../../helm/take-over/obstacles';
import { parseKey } from '../../kubernetes/objects/identity';
import { isEmpty, listAt, textAt } from '../../kubernetes/objects/object';
import { asText } from '../../kubernetes/views/tolerant';
import type { ImportedFrom } from '../../model/declaration';
import type { HelmRelease } from '../../model/snapshot';
import { PRIVATE_VALUES } from '../../secrets/inputs/private-files';
import { BrownfieldError } from '../../support/errors';
import { closestTo } from '../../support/text';
import { privateFilesOption } from '../project/private-files';
import { type AddonEntry, type ImportProject, type ImportReport, nameOf, requireAddonName } from '../project/project';
import { prove, trialsFor } from './proof';
import { asImported } from './proof/corrections';
import { withProof } from './proof/entry';
import { restorePostRendered } from './proof/restore';
import { agreement, verdictOn } from './proof/verdict';
import { chartFor, updateOf } from './import-again';
import { notesOnHandEdits, readObjects } from './live-release';
import { lostFilesOf } from './losses';
import { type ChartChoice, filesOf, findChart, OPEN_VALUES } from './release-files';
import { restorePrivateFiles } from './restore-private';

export interface ReleaseImport extends LiveOptions, ChartChoice {
  /** The addon's. @default the release's */
  readonly name?: string;
}

/** A release that Helm has, or had until a platform took it over. */
interface Found {
  readonly records: readonly HelmRecord[];
  readonly newest: HelmRecord;
  readonly latest: StoredRelease;
  readonly importedFrom: ImportedFrom;
}

/**
 * Adds an entry that takes a release over, with its values and, if need be, its chart. If there is one, it brings its
 * files up to date. It only reads the cluster.
 */
export async function importRelease(
  release: HelmRelease,
  project: ImportProject,
  options: ReleaseImport,
): Promise<ImportReport> {
  const subject = `${release.namespace}/${release.name}`;
  const shared = project.sharedEntries.find((entry) => declares(entry, release));
  if (shared) return restoreShared(shared, release, project, options);
  const asNamed = project.entries.find((entry) => declares(entry, release));
  if (!asNamed && options.name !== undefined) requireAddonName(options.name);
  return inspecting(options, async (inspector) => {
    const records = await findRecords(release, inspector.list);
    const found = await readNewest(records, inspector);
    const declared = asNamed ?? (found && project.entries.find((entry) => declares(entry, found.latest)));
    if (declared && declared.with?.takeOver !== true) {
      throw new BrownfieldError(
        `The addon ${nameOf(declared)} in ${project.path} already declares the release ${subject}.`,
        'Set "takeOver: true" in its options, or remove that entry and import again.',
      );
    }
    const report = declared
      ? await importAgain(declared, subject, found, project, options, inspector)
      : await importFirst(found ?? (await noSuchRelease(release, inspector)), project, options, inspector);
    const ejected = ejectionIn(records, project.platform);
    if (!ejected) return report;
    const note = `This platform has ejected ${subject}, so the plan is blocked until you remove the label ${EJECTED_FROM}.`;
    return { ...report, notes: [...report.notes, note], runFirst: ejected.undo };
  });
}

/** An import reads one cluster, so of an entry that others share it restores only that cluster's private files. */
async function restoreShared(
  shared: AddonEntry,
  release: HelmRelease,
  project: ImportProject,
  options: ReleaseImport,
): Promise<ImportReport> {
  const subject = `${release.namespace}/${release.name}`;
  const declared = `The addon ${nameOf(shared)} in ${project.path} already declares the release ${subject}, also for other clusters.`;
  if (shared.with?.takeOver !== true)
    throw new BrownfieldError(
      declared,
      'To take it over with those values, set "takeOver: true" in its options or in the cluster\'s "overrides", and read the plan.',
    );
  const folder = project.folderOf(listAt(shared.with, 'valueFiles'), OPEN_VALUES, PRIVATE_VALUES);
  const restored = await inspecting(options, async (inspector) => {
    const found = await readNewest(await findRecords(release, inspector.list), inspector);
    if (!folder || found?.newest.takenOverBy !== project.platform || lostFilesOf(shared, folder).length === 0)
      return undefined;
    return restorePrivateFiles(shared, folder, found.latest, project, inspector);
  });
  return restored ?? project.unchanged(shared, declared);
}

async function importFirst(
  found: Found,
  project: ImportProject,
  options: ReleaseImport,
  inspector: Inspector,
): Promise<ImportReport> {
  const { latest, importedFrom } = found;
  const addon = options.name ?? latest.name;
  project.requireFreeName(addon);
  await requireImportable(found, inspector);
  const { source, notes: onChart } = await findChart(latest, project, options);
  const folder = project.folderFor(addon);
  const trials = await trialsFor(latest, inspector);
  const proof = await prove(trials, source, project, folder);
  const { valueFiles, chartFiles, notes, own, defaults, keysOf } = filesOf(
    proof?.release ?? latest,
    source === undefined,
  );
  const requiredValues = [defaults.secret, own.secret].flatMap(keysOf);
  const settings = {
    ...(source ?? { chart: project.pathIn(addon, 'chart') }),
    release: latest.name,
    namespace: latest.namespace,
    takeOver: true,
    valueFiles: valueFiles.map(({ path }) => project.pathIn(addon, path)),
    ...(isEmpty(defaults.secret) ? {} : { chartDefaultsWin: true }),
    ...privateFilesOption(project, addon, chartFiles),
    ...(requiredValues.length > 0 ? { requiredValues } : {}),
  };
  parseOptions(helmOptions, settings, `The entry for ${latest.namespace}/${latest.name}`, 'Nothing was written.');
  const proven = withProof({ use: 'helm', name: addon, with: settings, importedFrom }, proof, folder);
  const report = project.add(
    proven.entry,
    [...valueFiles, ...chartFiles, ...proven.written],
    [...onChart, ...notes, ...proven.notes, ...notesOnHandEdits(await readObjects(latest, inspector))],
  );
  const verdict = proof?.isExact ? [agreement(trials)] : await verdictOn(proven.entry, trials, project);
  return { ...report, notes: [...report.notes, ...verdict] };
}

async function importAgain(
  entry: AddonEntry,
  subject: string,
  found: Found | undefined,
  project: ImportProject,
  options: ReleaseImport,
  inspector: Inspector,
): Promise<ImportReport> {
  const folder = project.folderOf(listAt(entry.with, 'valueFiles'), OPEN_VALUES);
  const unchanged = project.unchanged(entry, `The addon ${nameOf(entry)} declares ${subject} already.`);
  if (!folder) return unchanged;
  const lost = lostFilesOf(entry, folder);
  if (!found && lost[0] !== undefined) {
    throw new BrownfieldError(
      `This cluster has no record of the Helm release ${subject}, so ${folder.spell(lost[0])} cannot be written again.`,
      'Use the cluster that it was imported from, or restore the file from your backup.',
    );
  }
  if (!found) return unchanged;
  const { records, newest, latest, importedFrom } = found;
  project.requireSameCluster(entry, importedFrom.cluster);
  const corrected = entry.importedFrom?.corrected;
  if (newest.takenOverBy === project.platform) {
    const values = await restorePrivateFiles(entry, folder, asImported(latest, corrected), project, inspector);
    const others = await restorePostRendered(entry, folder, latest, project, inspector);
    return values && others ? together(values, others) : (values ?? others ?? unchanged);
  }

  await requireImportable(found, inspector);
  const imported = records.find((record) => isOfImport(entry.importedFrom, record));
  const earlier = imported === newest ? latest : imported && (await readRelease(imported, inspector.list));
  const chart = await chartFor({ entry, folder, earlier, latest }, project, options);
  const trials = await trialsFor(latest, inspector);
  const proof = await prove(trials, chart.source, project, folder);
  const update = await updateOf(
    {
      entry,
      folder,
      earlier: earlier && asImported(earlier, corrected),
      latest: proof?.release ?? asImported(latest, corrected),
    },
    chart,
    project,
  );
  const proven = withProof(
    { ...project.withPatchesAsTyped(entry), with: update.options, importedFrom },
    proof,
    folder,
    entry.importedFrom ?? {},
  );
  const change = {
    written: [...update.written, ...proven.written],
    removed: [...update.removed, ...proven.removed],
    edited: [...update.edited, ...proven.edited],
  };
  const report = project.revise(entry, proven.entry, folder, change, [
    `The addon ${nameOf(entry)} takes over revision ${latest.revision} of ${subject}.`,
    ...update.notes,
    ...proven.notes,
    ...notesOnHandEdits(await readObjects(latest, inspector)),
  ]);
  return { ...report, notes: [...report.notes, ...(await verdictOn(proven.entry, trials, project))] };
}

function together(one: ImportReport, other: ImportReport): ImportReport {
  return {
    ...one,
    written: [...one.written, ...other.written],
    privateFiles: [...one.privateFiles, ...other.privateFiles],
    notes: [...one.notes, ...other.notes],
  };
}

function declares({ use, with: options }: AddonEntry, { name, namespace }: HelmRelease): boolean {
  const chart = asText(options?.chart) ?? textAt(options?.chart, 'url') ?? '';
  return (
    use === 'helm' &&
    (asText(options?.namespace) ?? 'default') === namespace &&
    releaseOf({ chart, release: asText(options?.release) } as HelmOptions) === name
  );
}

async function readNewest(records: readonly HelmRecord[], inspector: Inspector): Promise<Found | undefined> {
  const newest = records.at(-1);
  if (!newest || isUninstalled(newest)) return undefined;
  const [{ cluster }, latest] = await Promise.all([inspector.cover([]), readRelease(newest, inspector.list)]);
  const importedFrom = {
    cluster: cluster.id,
    revision: newest.revision,
    record: textAt(newest.object.metadata, 'uid'),
  };
  return { records, newest, latest, importedFrom };
}

async function noSuchRelease(release: HelmRelease, inspector: Inspector): Promise<never> {
  const subject = `${release.namespace}/${release.name}`;
  const known = (await inspector.cover([])).helmReleases.map(({ namespace, name }) => `${namespace}/${name}`);
  const meant = known.find((one) => one.endsWith(`/${release.name}`)) ?? closestTo(subject, known);
  throw new BrownfieldError(
    `There is no Helm release ${subject}.`,
    meant ? `Did you mean ${meant}?` : '"brownfield import" lists the releases.',
  );
}

async function requireImportable({ newest, latest }: Found, inspector: Inspector): Promise<void> {
  const subject = `${latest.namespace}/${latest.name}`;
  if (newest.takenOverBy !== undefined) {
    const key = releaseRecordKey(latest);
    if (resourcesIn(await inspector.list(parseKey(key)), key).some(isForgotten)) return;
    throw new BrownfieldError(
      `The platform ${newest.takenOverBy} has taken over ${subject} already.`,
      'Use the config of that platform, or run "brownfield eject" there first.',
    );
  }
  const live = (await inspector.cover([])).objects.filter((object) => isOfRelease(object, latest));
  const obstacle = await obstacleTo(newest, live, inspector.list);
  if (obstacle)
    throw new BrownfieldError(`The Helm release ${subject} cannot be imported: ${obstacle.reason}.`, obstacle.steps);
}

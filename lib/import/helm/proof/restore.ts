import type { Inspector } from '../../../cluster/snapshot/inspector';
import { resourcesIn, type StoredRelease } from '../../../helm/records/read';
import { objectsOf } from '../../../helm/records/stored-objects';
import { describeKey, parseKey, splitApiVersion } from '../../../kubernetes/objects/identity';
import { listAt, mapStrings } from '../../../kubernetes/objects/object';
import { parseYaml } from '../../../kubernetes/yaml/read';
import { BrownfieldError } from '../../../support/errors';
import { listOf } from '../../../support/text';
import type { AddonFolder } from '../../project/addon-folder';
import type { ImportedFile } from '../../project/imported-file';
import type { AddonEntry, ImportProject, ImportReport } from '../../project/project';
import { sourceOf } from '../chart-source';
import { prove, trialsFor } from '.';
import { PRIVATE_ADDED, PRIVATE_PATCHES } from './post-rendered';

/**
 * Writes a post-renderer's lost private files again after a take-over. Helm's record is as old as that, so what it
 * gives must still be in the cluster.
 * @returns Undefined if none is lost.
 */
export async function restorePostRendered(
  entry: AddonEntry,
  folder: AddonFolder,
  stored: StoredRelease,
  project: ImportProject,
  inspector: Inspector,
): Promise<ImportReport | undefined> {
  const lost = folder
    .within([...textsIn(project.withPatchesAsTyped(entry).patches), ...listAt(entry.with, 'extraManifests')])
    .filter((file) => (file === PRIVATE_ADDED || file.startsWith(`${PRIVATE_PATCHES}/`)) && folder.isLost(file));
  if (lost.length === 0) return undefined;

  const trials = await trialsFor(stored, inspector);
  const proof = await prove(trials, folder.isChartOf(entry.with) ? undefined : sourceOf(entry.with), project, folder);
  const objects = await Promise.all(
    [...objectsOf(stored.manifest, stored, trials.cluster)].map(async ([key, { apiVersion }]) =>
      resourcesIn(
        await inspector.list({ ...parseKey(key), version: splitApiVersion(apiVersion).version }),
        describeKey(key),
      ),
    ),
  );
  const live = new Set(textsIn(objects).map((text) => text.trim()));
  const isLive = ({ path, content }: ImportedFile): boolean => {
    const text = content.toString();
    const texts = path === PRIVATE_ADDED ? textsIn(parseYaml(text, path, 'helm').map(({ value }) => value)) : [text];
    return texts.every((one) => one === '' || live.has(one.trim()));
  };
  const written = (proof?.files ?? []).filter((file) => lost.includes(file.path) && isLive(file));
  const rest = lost.filter((file) => !written.some(({ path }) => path === file)).map((file) => folder.spell(file));
  const fault = `Helm's record is from before the take-over, and does not have the live content of ${listOf(rest)}.`;
  const remedy = 'Restore that from your backup or the live objects.';
  if (written.length === 0) throw new BrownfieldError(fault, remedy);
  const notes = rest.length > 0 ? [`${fault} ${remedy}`] : [];
  return project.revise(entry, entry, folder, { written, removed: [], edited: [] }, notes);
}

function textsIn(value: unknown): string[] {
  const texts: string[] = [];
  mapStrings(value, (text) => texts.push(text));
  return texts;
}

import { isOfRelease } from '../../cluster/owners/inheritance';
import { type Cluster, clusterOf } from '../../cluster/snapshot/cluster';
import { inspecting, type LiveOptions } from '../../cluster/snapshot/inspect';
import { ejectedMetadata } from '../../helm/eject/objects';
import { kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { isBuiltIn, isSystemNamespace } from '../../kubernetes/objects/kinds';
import { at, type KubeObject, listAt, withMetadata } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import type { ImportedFrom } from '../../model/declaration';
import { PLATFORM_LABEL } from '../../model/marks';
import { asPrivateYaml, PRIVATE_MANIFESTS } from '../../secrets/inputs/private-files';
import { Passwords } from '../../secrets/passwords';
import { groupBy } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { countOf, listOf } from '../../support/text';
import type { ImportedFile } from '../project/imported-file';
import { privateFilesOption } from '../project/private-files';
import { type AddonEntry, type ImportProject, type ImportReport, nameOf } from '../project/project';
import { cleanManifest } from './clean';
import { FORGET_FIRST, type ImportStatus, importStatusOf, readContents } from './contents';
import { isAutoscaler } from './declared';
import { type CurrentFile, updateManifests } from './import-again';
import { withReleasedUnmarked } from './released';

export interface NamespaceImport extends LiveOptions {
  /** The addon's. @default the namespace's, unless a Helm release has that name */
  readonly name?: string;
}

const OPEN = 'manifests';
/** With its kind and ending, a longer name would not fit a file's. */
const LONGEST_NAME = 150;

/** Adds an entry that adopts what nobody manages in a namespace, with its manifests. It only reads the cluster. */
export async function importNamespace(
  namespace: string,
  project: ImportProject,
  options: NamespaceImport,
): Promise<ImportReport> {
  const names = options.name === undefined ? [namespace, besideRelease(namespace)] : [options.name];
  const earlier = project.entries.find(
    (entry) => names.includes(nameOf(entry)) && entry.use === 'manifests' && entry.with?.namespace === namespace,
  );
  if (!earlier && options.name !== undefined) project.requireFreeName(options.name);

  const { cluster, all, unread } = await inspecting(options, async (inspector) => {
    const found = await inspector.list({ kind: NAMESPACE, name: namespace });
    if ('resources' in found && found.resources.length === 0)
      throw new BrownfieldError(`There is no namespace ${namespace}.`, '"brownfield import" lists the namespaces.');
    const read = clusterOf(await inspector.cover([{ kind: 'Service', namespace }]));
    const contents = await readContents(read, inspector.list, namespace);
    const listed = [...('resources' in found ? found.resources : []), ...contents.objects];
    return { cluster: read, all: await withReleasedUnmarked(listed, read, inspector.list), unread: contents.unread };
  });
  const objects = all.filter((object) => kindOf(object) !== NAMESPACE);
  const versions = all.map(({ metadata }) => Number(at(metadata, 'resourceVersion')) || 0);
  const resourceVersion = String(versions.reduce((highest, version) => Math.max(highest, version), 0));
  const importedFrom = { cluster: cluster.snapshot.cluster.id, resourceVersion };
  if (earlier) return importAgain(earlier, all, cluster, importedFrom, project);

  const isDeclared = project.entries.some(
    (entry) => entry.use === 'namespaces' && listAt(entry.with, 'names').includes(namespace),
  );
  const candidates = isDeclared || isSystemNamespace(namespace) ? objects : all;
  const byImportStatus = groupBy(candidates, (object) => labelOf(importStatusOf(object, cluster)));
  const notes = [
    ...[...byImportStatus].flatMap(([status, left]) => noteOn(status, left, cluster)),
    ...(unread.length > 0 ? [`Not imported, because they could not be read: ${listOf(unread, 8)}.`] : []),
  ];
  const loose = byImportStatus.get('loose') ?? [];
  // Where others manage all that is in it, the Namespace alone is not what the user is after.
  const isOthers = objects.some((object) => typeof importStatusOf(object, cluster) !== 'string');
  if (loose.every((object) => isOthers && kindOf(object) === NAMESPACE))
    throw new BrownfieldError(`There is nothing to import in ${namespace}.`, notes.join('\n') || 'It is empty.');

  const isReleaseName =
    cluster.snapshot.helmReleases.some(({ name }) => name === namespace) ||
    project.entries.some((entry) => entry.use === 'helm' && nameOf(entry) === namespace);
  const addon = options.name ?? (isReleaseName ? besideRelease(namespace) : namespace);
  project.requireFreeName(addon);

  const passwords = new Passwords(objects);
  const autoscalers = objects.filter(isAutoscaler);
  const files = loose.map((object, index) => fileOf(object, index, cluster, autoscalers, passwords));
  const paths = [OPEN, PRIVATE_MANIFESTS]
    .filter((folder) => files.some(({ path }) => path.startsWith(`${folder}/`)))
    .map((folder) => project.pathIn(addon, folder));
  const settings = { paths, ...privateFilesOption(project, addon, files), namespace };
  return project.add(
    { use: 'manifests', name: addon, onExisting: 'adopt', with: settings, importedFrom },
    files,
    notes,
  );
}

function importAgain(
  entry: AddonEntry,
  objects: readonly KubeObject[],
  cluster: Cluster,
  importedFrom: ImportedFrom,
  project: ImportProject,
): ImportReport {
  project.requireSameCluster(entry, importedFrom.cluster);
  const passwords = new Passwords(objects.filter((object) => kindOf(object) !== NAMESPACE));
  const autoscalers = objects.filter(isAutoscaler);
  const current = objects.flatMap((live, index): CurrentFile[] => {
    const isOurs = live.metadata.labels?.[PLATFORM_LABEL] === project.platform;
    if (kindOf(live) === 'Secret' || (!isOurs && importStatusOf(live, cluster) !== 'loose')) return [];
    const { labels, annotations } = ejectedMetadata(live, project.platform);
    const unmarked = withMetadata(live, { labels, annotations });
    const isWrittenSince = Number(at(live.metadata, 'resourceVersion')) > Number(entry.importedFrom?.resourceVersion);
    const file = fileOf(unmarked, index, cluster, autoscalers, passwords);
    return [{ file, asPrivate: fileOf(unmarked, index, cluster, autoscalers), isOutdated: !isOurs && isWrittenSince }];
  });
  const folder = project.folderOf(listAt(entry.with, 'paths'), OPEN, PRIVATE_MANIFESTS);
  const more = 'To import objects that were added since, run apply, and then import again with another --name.';
  const note = `The addon ${nameOf(entry)} holds the manifests of ${String(entry.with?.namespace)} already. ${more}`;
  return (folder && updateManifests(entry, folder, current, importedFrom, project)) ?? project.unchanged(entry, note);
}

/** The addon's name, where a Helm release needs the namespace's. */
function besideRelease(namespace: string): string {
  return `${namespace}-manifests`;
}

/** @param passwords Without them, the file is private. */
function fileOf(
  live: KubeObject,
  index: number,
  cluster: Cluster,
  autoscalers: readonly KubeObject[],
  passwords?: Passwords,
): ImportedFile {
  const kind = kindOf(live);
  const manifest = cleanManifest(live, cluster.knownCrdOf(kind), autoscalers);
  const holdsSecrets = passwords?.areInObject(manifest) ?? true;
  const { name } = live.metadata;
  const safe = name.replace(/[^a-z\d.-]/g, '_').slice(0, LONGEST_NAME);
  const file = `${(isBuiltIn(kind) ? live.kind : kind).toLowerCase()}-${safe}${safe === name ? '' : `_${index}`}.yaml`;
  return holdsSecrets
    ? { path: `${PRIVATE_MANIFESTS}/${file}`, content: asPrivateYaml(toYaml(manifest)), holdsSecrets }
    : { path: `${OPEN}/${file}`, content: toYaml(manifest), holdsSecrets };
}

function labelOf(status: ImportStatus): string {
  return typeof status === 'string' ? status : status.name;
}

function noteOn(status: string, objects: readonly KubeObject[], cluster: Cluster): string[] {
  const names = objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  if (status === 'loose' || status === 'derived') return [];
  if (status === 'secret') return [`Not imported, so that no secret value is copied: ${listOf(names, 8)}.`];
  if (status === 'run') return [`Not imported, so that they do not run again: ${listOf(names, 8)}.`];
  return [`Left to ${status}: ${countOf(objects.length, 'object')}.${wayIn(objects, cluster)}`];
}

/** @param objects Of one owner. */
function wayIn([object]: readonly KubeObject[], cluster: Cluster): string {
  const owner = object && importStatusOf(object, cluster);
  if (!object || typeof owner !== 'object') return '';
  if (owner.tool === 'platform') return ` ${FORGET_FIRST}`;
  const release = owner.tool === 'helm' && cluster.snapshot.helmReleases.find((one) => isOfRelease(object, one));
  return release ? ` To import those, run: brownfield import helm ${release.namespace}/${release.name}` : '';
}

import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { asSaved, valueOf, withEntry, withId } from '../../config/edit/config-text';
import { withEntryChanged } from '../../config/edit/entry-text';
import { ConfigFile, isModule } from '../../config/file';
import { config, SEE_THE_MANUAL } from '../../config/schema';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isFields,
  isList,
  listAt,
  mapStrings,
  mapValues,
  sameJson,
  textAt,
} from '../../kubernetes/objects/object';
import { asText } from '../../kubernetes/views/tolerant';
import { toYaml } from '../../kubernetes/yaml/write';
import { type ImportedFrom, isAnotherCluster } from '../../model/declaration';
import { excludeFileWith } from '../../outputs/files/git';
import { pathInCluster } from '../../support/cluster-path';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { writeAtomically } from '../../support/write-files';
import { AddonFolder, type FolderChange } from './addon-folder';
import { extendedIgnoreFile, ignoreFileFor } from './ignore-file';
import type { ImportedFile } from './imported-file';

/** What an import did. It names files and fields, and holds no values. */
export interface ImportReport {
  readonly addon: string;
  readonly config: string;
  /** Empty if all was up to date. */
  readonly written: readonly string[];
  /** Those of them that Git ignores. */
  readonly privateFiles: readonly string[];
  readonly notes: readonly string[];
  /** A kubectl command without which the plan is blocked. */
  readonly runFirst?: string;
  /** The config had the addon already, and files were written again. */
  readonly isUpdate?: boolean;
}

/** An item of a config's `addons`, as it is written: it has not been validated. */
export interface AddonEntry {
  readonly use?: string;
  readonly name?: string;
  readonly with?: Fields;
  readonly patches?: unknown;
  readonly registry?: unknown;
  readonly importedFrom?: ImportedFrom & {
    readonly corrected?: readonly string[];
    readonly added?: readonly string[];
  };
}

const ANOTHER_NAME = 'give the addon another name with --name.';

/** The entry of a fleet that an import reads. */
export interface FleetCluster {
  readonly name: string;
  readonly path: FieldPath;
  /** The indexes of the profiles that match it. */
  readonly profiles: readonly number[];
}

/** The config that an import adds an entry to, with a folder of files for each such entry. */
export class ImportProject {
  readonly path: string;
  /** The platform's name. */
  readonly platform: string;
  /** In a fleet, only the cluster's own. */
  readonly entries: readonly AddonEntry[];
  /** In a fleet: those that the cluster shares with others. An import reads one cluster, so it may not change them. */
  readonly sharedEntries: readonly AddonEntry[];
  private readonly text: string;
  private readonly cluster?: FleetCluster;
  /** What has the list of addons. */
  private readonly parent: FieldPath;

  /**
   * @param platform Its name, if there is no config yet.
   * @param id For a config that has neither an id nor addons. Others may be applying one that has addons as it is.
   */
  constructor(path: string, platform: string, id?: string, cluster?: FleetCluster) {
    this.path = path;
    this.cluster = cluster;
    this.parent = cluster?.path ?? [];
    if (isModule(path)) {
      throw new BrownfieldError(
        `${path} is a program, and an entry can be added only to a config.`,
        "Import into a new file beside it, with -f imported.yaml. Do not apply that file: give its entry's options to a construct in the program, and delete it.",
      );
    }
    const file = existsSync(path) ? new ConfigFile(path) : undefined;
    const entriesIn = (parent: FieldPath): AddonEntry[] =>
      listAt(file?.value, ...parent, 'addons').map((one) => fieldsAt(one));
    this.platform = textAt(file?.value, 'name') ?? platform;
    this.entries = entriesIn(this.parent);
    this.sharedEntries = cluster
      ? [[], ...cluster.profiles.map((index) => ['profiles', index])]
          .flatMap(entriesIn)
          .map((entry) => mapStrings(entry, (text) => pathInCluster(text, cluster.name)) as AddonEntry)
      : [];
    if (file) {
      file.parse(config.pick({ name: true }).loose(), SEE_THE_MANUAL);
      const isNew = id !== undefined && !cluster && this.entries.length === 0 && at(file.value, 'id') === undefined;
      this.text = isNew ? withId(file.text, id) : file.text;
    } else if (path.endsWith('.json')) {
      this.text = `${JSON.stringify({ name: platform, id, addons: [] }, null, 2)}\n`;
    } else {
      const text = `${toYaml({ name: platform }).trim()} # permanent: it marks what this platform manages\naddons:\n`;
      this.text = id === undefined ? text : withId(text, id);
    }
  }

  /** A path in an addon's folder, as the config spells it. */
  pathIn(addon: string, path: string): string {
    return this.folderFor(addon).spell(path);
  }

  /** For a new addon. Each cluster of a fleet may have one of that name. */
  folderFor(addon: string): AddonFolder {
    return new AddonFolder(dirname(this.path), this.cluster ? `${addon}.${this.cluster.name}` : addon);
  }

  /** An entry with its patches as they are typed, where a secret input is still `{ $file: PATH }`. */
  withPatchesAsTyped(entry: AddonEntry): AddonEntry {
    return { ...entry, patches: at(valueOf(this.text), ...this.placeOf(entry), 'patches') };
  }

  requireFreeName(addon: string): void {
    requireAddonName(addon);
    if ([...this.entries, ...this.sharedEntries].some((entry) => nameOf(entry) === addon))
      throw new BrownfieldError(`${this.path} already has an addon named ${addon}.`, `Keep it, and ${ANOTHER_NAME}`);
  }

  /** The folder that an earlier import wrote, told by one of these names among an entry's paths. */
  folderOf(paths: readonly unknown[], ...names: readonly string[]): AddonFolder | undefined {
    const [, folder] =
      paths
        .map((path) => /^(?:\.\/)?imported\/(\w[\w.-]*)\/(.+)$/.exec(String(path)))
        .find((match) => names.includes(match?.[2] ?? '')) ?? [];
    return folder === undefined ? undefined : new AddonFolder(dirname(this.path), folder);
  }

  requireSameCluster(entry: AddonEntry, clusterId: string | undefined): void {
    if (!isAnotherCluster(entry.importedFrom, clusterId)) return;
    throw new BrownfieldError(
      `The addon ${nameOf(entry)} in ${this.path} was imported from another cluster. Nothing was written.`,
      `Check the kubeconfig and its context, or give this cluster a config of its own with -f. If this one has replaced that cluster, remove "cluster" from the entry's "importedFrom".`,
    );
  }

  unchanged(entry: AddonEntry, note: string): ImportReport {
    return { addon: nameOf(entry), config: this.path, written: [], privateFiles: [], notes: [note] };
  }

  /** Writes the files and the entry, or nothing. It replaces no file but the config. */
  add(entry: Fields | AddonEntry, files: readonly ImportedFile[], notes: readonly string[]): ImportReport {
    const addon = nameOf(entry);
    const edited = withEntry(this.text, asWritten(entry), this.parent);
    if (edited === undefined) {
      throw new BrownfieldError(
        `Cannot add to "addons" in ${this.path} without changing something else, so nothing was written.`,
        'Write "addons" there as a plain list, without an anchor or an alias.',
      );
    }
    // First, so that no password is ever there without it.
    const placed = [...ignoreFileFor(files), ...files].map((file) => ({
      ...file,
      path: join(dirname(this.path), this.pathIn(addon, file.path)),
    }));
    const clash = placed.find(({ path, content }) => existsSync(path) && !holds(path, content));
    if (clash)
      throw new BrownfieldError(`${clash.path} exists already, so nothing was written.`, `Move it, or ${ANOTHER_NAME}`);
    writeAtomically(...this.exclusionOf(placed), ...placed, asSaved(this.path, edited));
    return {
      addon,
      config: this.path,
      written: placed.map(({ path }) => path),
      privateFiles: placed.filter(({ holdsSecrets }) => holdsSecrets).map(({ path }) => path),
      notes,
    };
  }

  /** Changes an entry and its files. A file that may have the user's edits is first copied aside. */
  revise(
    entry: AddonEntry,
    revised: AddonEntry,
    folder: AddonFolder,
    { written, removed, edited }: FolderChange,
    notes: readonly string[],
  ): ImportReport {
    const asTyped = withInputsAsTyped(asWritten(revised), entry, at(valueOf(this.text), ...this.placeOf(entry)));
    const isShared = this.sharedEntries.includes(entry);
    const text = isShared ? this.text : withEntryChanged(this.text, this.placeOf(entry), fieldsAt(asTyped));
    if (text === undefined) {
      throw new BrownfieldError(
        `Cannot update the addon ${nameOf(entry)} in ${this.path} without changing something else, so nothing was written.`,
        'Write its entry without an anchor or an alias.',
      );
    }
    folder.requireUnencrypted(written.map(({ path }) => path));
    const copies = folder.setAside(edited.map((path) => ({ path, content: folder.read(path) ?? '' })));
    const place = (file: ImportedFile): ImportedFile => ({ ...file, path: join(folder.path, file.path) });
    const config = text === this.text ? [] : [asSaved(this.path, text)];
    // The config goes last: until then, a run that is cut short leaves the plan blocked.
    writeAtomically(
      ...this.exclusionOf(written.map(place)),
      ...[
        ...copies.files,
        ...extendedIgnoreFile(folder.read('.gitignore')?.toString() ?? '', written, removed),
        ...written,
      ].map(place),
    );
    for (const file of removed) rmSync(join(folder.path, file), { force: true });
    writeAtomically(...config);
    return {
      addon: nameOf(entry),
      config: this.path,
      written: [...written.map(place), ...config].map(({ path }) => path),
      privateFiles: written.filter(({ holdsSecrets }) => holdsSecrets).map((file) => place(file).path),
      notes: [
        ...notes,
        ...(removed.length > 0 ? [`Removed: ${listOf(removed, 8)}.`] : []),
        ...(edited.length > 0
          ? [`In case you edited them, ${copies.folder} has what these were: ${listOf(edited, 8)}.`]
          : []),
      ],
      isUpdate: true,
    };
  }

  private placeOf(entry: AddonEntry): FieldPath {
    return [...this.parent, 'addons', this.entries.indexOf(entry)];
  }

  private exclusionOf(files: readonly ImportedFile[]): ImportedFile[] {
    const paths = files.flatMap(({ path, holdsSecrets }) => (holdsSecrets ? path : []));
    return excludeFileWith(dirname(this.path), paths);
  }
}

/** Without its undefined fields, such as the id of a cluster for someone who may not read that. */
function asWritten(entry: Fields | AddonEntry): Fields {
  return fieldsAt(JSON.parse(JSON.stringify(entry)));
}

/** An entry that was read has the values of its secret inputs, which must never be written to the config. */
function withInputsAsTyped(value: unknown, read: unknown, typed: unknown): unknown {
  if (typed !== undefined && sameJson(value, read)) return typed;
  if (isFields(value)) return mapValues(value, (child, key) => withInputsAsTyped(child, at(read, key), at(typed, key)));
  if (!isList(value)) return value;
  return value.map((item) => listAt(typed)[listAt(read).findIndex((other) => sameJson(other, item))] ?? item);
}

export function requireAddonName(addon: string): void {
  if (!/^\w[\w.-]*$/.test(addon))
    throw new BrownfieldError(`An addon cannot be named "${addon}".`, 'Use letters, digits, "-", "_" and ".".');
}

export function nameOf(entry: AddonEntry): string {
  return asText(entry.name) ?? asText(entry.use) ?? '';
}

function holds(path: string, content: string | Buffer): boolean {
  return statSync(path).isFile() && readFileSync(path).equals(Buffer.from(content));
}

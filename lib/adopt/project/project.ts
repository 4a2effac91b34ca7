import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ConfigFile } from '../../config/file';
import { config, SEE_THE_MANUAL } from '../../config/schema';
import { writeAtomically } from '../../emit/output';
import { BrownfieldError } from '../../errors';
import { at, type Fields, fieldsAt, listAt, textAt } from '../../kubernetes/object';
import { decodeText } from '../../kubernetes/text-file';
import { asText } from '../../kubernetes/views/tolerant';
import { toYaml } from '../../kubernetes/yaml-write';
import { withEntry, withId } from './config-text';
import { ignoreFileFor } from './ignore-file';

export interface ImportedFile {
  /** Within the addon's folder, with "/" between its parts. */
  readonly path: string;
  readonly content: string | Buffer;
  /** Only the user may read it, and Git ignores it. */
  readonly holdsSecrets?: boolean;
}

/** What an import did. It names files and fields, and holds no values. */
export interface ImportReport {
  readonly addon: string;
  readonly config: string;
  /** Empty if the config had the addon already. */
  readonly written: readonly string[];
  /** Those of them that Git ignores. */
  readonly privateFiles: readonly string[];
  readonly notes: readonly string[];
  /** A kubectl command without which the plan is blocked. */
  readonly runFirst?: string;
}

/** An item of a config's `addons`, as it is written: it has not been validated. */
export interface AddonEntry {
  readonly use?: string;
  readonly name?: string;
  readonly with?: Fields;
}

const BYTE_ORDER_MARK = '\uFEFF';
const ANOTHER_NAME = 'give the addon another name with --name.';

/** The config that an import adds an entry to, with a folder of files for each such entry. */
export class ImportProject {
  readonly path: string;
  /** The platform's name. */
  readonly platform: string;
  readonly entries: readonly AddonEntry[];
  private readonly text: string;
  private readonly mark: string = '';

  /**
   * @param platform Its name, if there is no config yet.
   * @param id For a config that has neither an id nor addons. Others may be applying one that has addons as it is.
   */
  constructor(path: string, platform: string, id?: string) {
    this.path = path;
    const isModule = /\.[cm]?[jt]s$/.test(path);
    const file = !isModule && existsSync(path) ? new ConfigFile(path) : undefined;
    if (isModule || at(file?.value, 'clusters') !== undefined) {
      throw new BrownfieldError(
        `${path} is ${isModule ? 'a program' : 'a fleet'}, and an entry can be added only to the config of one cluster.`,
        'Import into a new file beside it, with -f imported.yaml, and move the entry from there.',
      );
    }
    this.platform = textAt(file?.value, 'name') ?? platform;
    this.entries = listAt(file?.value, 'addons').map((entry) => fieldsAt(entry));
    if (file) {
      file.parse(config.pick({ name: true }).loose(), SEE_THE_MANUAL);
      const bytes = readFileSync(path);
      const text = decodeText(bytes, path);
      const isNew = id !== undefined && this.entries.length === 0 && at(file.value, 'id') === undefined;
      this.text = isNew ? withId(text, id) : text;
      this.mark = bytes.toString().startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
    } else if (path.endsWith('.json')) {
      this.text = `${JSON.stringify({ name: platform, id, addons: [] }, null, 2)}\n`;
    } else {
      const text = `${toYaml({ name: platform }).trim()} # permanent: it marks what this platform manages\naddons:\n`;
      this.text = id === undefined ? text : withId(text, id);
    }
  }

  /** A path in an addon's folder, as the config spells it. */
  pathIn(addon: string, path: string): string {
    return `./imported/${addon}/${path}`;
  }

  requireFreeName(addon: string): void {
    requireAddonName(addon);
    if (this.entries.some((entry) => nameOf(entry) === addon))
      throw new BrownfieldError(`${this.path} already has an addon named ${addon}.`, `Keep it, and ${ANOTHER_NAME}`);
  }

  unchanged(entry: AddonEntry, note: string): ImportReport {
    return { addon: nameOf(entry), config: this.path, written: [], privateFiles: [], notes: [note] };
  }

  /** Writes the files and the entry, or nothing. It replaces no file but the config. */
  add(entry: Fields, files: readonly ImportedFile[], notes: readonly string[]): ImportReport {
    const addon = nameOf(entry);
    const edited = withEntry(this.text, entry);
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
    const isConfigPrivate = existsSync(this.path) && (statSync(this.path).mode & 0o077) === 0;
    writeAtomically(...placed, { path: this.path, content: this.mark + edited, holdsSecrets: isConfigPrivate });
    return {
      addon,
      config: this.path,
      written: placed.map(({ path }) => path),
      privateFiles: placed.filter(({ holdsSecrets }) => holdsSecrets).map(({ path }) => path),
      notes,
    };
  }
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

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { mergedValues } from '../../helm/program/render';
import { type Fields, listAt } from '../../kubernetes/objects/object';
import { isLostPrivateFile, privateFilesListedIn } from '../../secrets/inputs/private-files';
import { hasCiphertext } from '../../secrets/inputs/sops';
import { BrownfieldError } from '../../support/errors';
import type { ImportedFile } from './imported-file';

/** Where files go that are replaced, or that must be checked before they are used. Git ignores it. */
const SET_ASIDE = 'set-aside';

/** What importing again does to a folder. */
export interface FolderChange {
  readonly written: readonly ImportedFile[];
  readonly removed: readonly string[];
  /** Those of both that may have edits of the user's, of which a copy is kept. */
  readonly edited: readonly string[];
}

/** The files that an earlier import wrote for an addon, as they are now. Paths are within it, with "/". */
export class AddonFolder {
  readonly path: string;
  /** It is the addon's, unless that was renamed. */
  readonly name: string;

  constructor(directory: string, name: string) {
    this.path = join(directory, 'imported', name);
    this.name = name;
  }

  /** As the config spells it. */
  spell(file: string): string {
    return `./imported/${this.name}/${file}`;
  }

  /** Those of a config's paths that lead here. */
  within(paths: readonly unknown[]): string[] {
    const prefix = this.spell('');
    const spelled = paths.map((path) => String(path).replace(/^(\.\/)?/, './'));
    return spelled.flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : []));
  }

  /** Whether an addon's options name the chart that was rebuilt here. */
  isChartOf(options: Fields | undefined): boolean {
    return this.within([options?.chart])[0] === 'chart';
  }

  /** The private files here that an addon's options list, or else that the .gitignore does. */
  privateFilesOf(options: Fields | undefined): string[] {
    return options?.privateFiles ? this.within(listAt(options, 'privateFiles')) : this.ignored();
  }

  read(file: string): Buffer | undefined {
    const path = join(this.path, file);
    return existsSync(path) && statSync(path).isFile() ? readFileSync(path) : undefined;
  }

  holds(file: string, content: string | Buffer | undefined): boolean {
    return content !== undefined && this.read(file)?.equals(Buffer.from(content)) === true;
  }

  /** Undefined if the file is not there, or is a private one that has lost its content. */
  async values(file: string): Promise<Fields | undefined> {
    return this.isLost(file) ? undefined : mergedValues({ valueFiles: [join(this.path, file)], values: {} });
  }

  isLost(file: string): boolean {
    return isLostPrivateFile(join(this.path, file));
  }

  filesUnder(folder: string): string[] {
    const root = join(this.path, folder);
    const names = existsSync(root) ? readdirSync(root, { recursive: true, encoding: 'utf8' }) : [];
    return names.map((name) => `${folder}/${name.replaceAll(sep, '/')}`).filter((file) => this.read(file));
  }

  /** The private files that its .gitignore lists. */
  ignored(): string[] {
    return privateFilesListedIn(this.path).map((path) => relative(resolve(this.path), path).replaceAll(sep, '/'));
  }

  /** An encrypted file may be in Git, so plain text must never take its place. */
  requireUnencrypted(files: readonly string[]): void {
    const encrypted = files.find((file) => hasCiphertext(this.read(file)?.toString() ?? ''));
    if (encrypted === undefined) return;
    const path = join(this.path, encrypted);
    throw new BrownfieldError(
      `${path} must change, and sops has encrypted it. Nothing was written.`,
      'Decrypt it in place, import again, and encrypt it again before you commit.',
    );
  }

  /** The files as private ones in a new folder that Git ignores. */
  setAside(files: readonly ImportedFile[]): { readonly folder: string; readonly files: readonly ImportedFile[] } {
    let count = 1;
    while (existsSync(join(this.path, SET_ASIDE, String(count)))) count++;
    const folder = `${SET_ASIDE}/${count}`;
    const moved = files.map(({ path, content }) => ({ path: `${folder}/${path}`, content, holdsSecrets: true }));
    const ignoreFile = { path: `${SET_ASIDE}/.gitignore`, content: '*\n' };
    return { folder: join(this.path, folder), files: files.length > 0 ? [ignoreFile, ...moved] : [] };
  }
}

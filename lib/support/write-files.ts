import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BrownfieldError, messageOf } from './errors';

export const IGNORE_FILE = '.gitignore';

interface AnyFile {
  readonly path: string;
  readonly content: string | Uint8Array;
  /** Only the user may read it. */
  readonly holdsSecrets?: boolean;
}
export const PRIVATE = 0o600;

/** Writes the files whole, or none of them. */
export function writeAtomically(...files: readonly AnyFile[]): void {
  writing(files.map(({ path }) => path).join(', '), () => {
    const streams = files.filter(({ path }) => isStream(path));
    const throughLink = (file: AnyFile): AnyFile =>
      existsSync(file.path) ? { ...file, path: realpathSync(file.path) } : file;
    replaceFiles(files.filter((file) => !streams.includes(file)).map(throughLink));
    for (const { path, content } of streams) writeFileSync(path, content);
  });
}

/** Renaming onto a device or a pipe would replace it. /dev/stdout counts even when it leads to a file. */
function isStream(path: string): boolean {
  return /^\/dev\/(?:std|fd\/)/.test(path) || statSync(path, { throwIfNoEntry: false })?.isFile() === false;
}

export function replaceFiles(files: readonly AnyFile[]): void {
  const drafts: [draft: string, path: string][] = [];
  const newFolders: string[] = [];
  try {
    for (const { path, content, holdsSecrets } of files) {
      if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) {
        if (holdsSecrets) chmodSync(path, PRIVATE);
        continue;
      }
      const newFolder = mkdirSync(dirname(path), { recursive: true });
      if (newFolder !== undefined) newFolders.push(newFolder);
      // A new .gitignore is in place at once, since a run may be killed while drafts hold secrets.
      const isFirst = basename(path) === IGNORE_FILE && !lstatSync(path, { throwIfNoEntry: false });
      const draft = isFirst ? path : `${path}.${process.pid}.draft`;
      drafts.push([draft, path]);
      // One that a killed run left would keep its mode.
      rmSync(draft, { force: true });
      writeFileSync(draft, content, { mode: holdsSecrets ? PRIVATE : 0o666, flag: 'wx' });
    }
  } catch (error) {
    for (const [draft] of drafts) rmSync(draft, { force: true });
    for (const folder of newFolders) removeEmptyFolders(folder);
    throw error;
  }
  for (const [draft, path] of drafts) renameSync(draft, path);
}

/** Another run may have written there since we made the folder. */
export function removeEmptyFolders(folder: string): void {
  if (!existsSync(folder)) return;
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyFolders(join(folder, entry.name));
  if (readdirSync(folder).length === 0) rmdirSync(folder);
}

export function writing(path: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    if (BrownfieldError.is(error)) throw error;
    throw new BrownfieldError(
      `Cannot write ${path}: ${messageOf(error)}`,
      'Check the path, its permissions and the free space.',
    );
  }
}

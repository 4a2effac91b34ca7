import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { forEachChild, isFields, isList } from '../../kubernetes/objects/object';
import type { YamlDocument } from '../../kubernetes/yaml/read';
import { BrownfieldError, throwTogether } from '../../support/errors';
import { ignoreFileNaming, rulesIn } from '../../support/ignored-file';
import { registerPrivateText } from './private-values';

// A private file holds passwords and is kept out of Git. So a checkout may lack it, or have a poor copy from a vault.

export const PRIVATE_VALUES = 'secret-values.yaml';
export const PRIVATE_DEFAULTS = 'secret-defaults.yaml';
export const PRIVATE_MANIFESTS = 'secret-manifests';
/** The first line of the .gitignore that `import` writes. It lists each private file as `/path`. */
export const IGNORE_FILE_HEADING = '# These hold passwords.';

const LAST_LINE = '# End of the private file.';
const FIRST_LINE = '# A private file. Keep the comment at its end, which shows that nothing was cut off.';
/** A line of YAML that says nothing. */
const IDLE_LINE = /^(?:---|\.\.\.)?\s*(?:null|~|\{\s*\}|\[\s*\])?\s*(?:#.*)?$/;
const BARE_KEY = /^\s*[^\s:#]+:\s*(?:""|''|null|~)?\s*$/;
const RESTORE = 'Restore it from your backup, or run the "brownfield import" that wrote it again.';

/** By the names that `import` gives such files, or because its .gitignore lists this one. */
export function isPrivateFile(file: string): boolean {
  const path = resolve(file);
  if ([PRIVATE_VALUES, PRIVATE_DEFAULTS].includes(basename(path))) return true;
  if (basename(dirname(path)) === PRIVATE_MANIFESTS) return true;
  const ignoreFile = ignoreFileNaming(path);
  return ignoreFile !== undefined && privateFilesListedIn(dirname(ignoreFile)).includes(path);
}

/** Whether a file of values may be a poor copy: it is private, Git ignores it by name, or there is nothing in it. */
export function mayLackValues(file: string): boolean {
  return isPrivateFile(file) || ignoreFileNaming(resolve(file)) !== undefined || isBlank(file);
}

/** The text of a private YAML file, between two comments by which a truncated copy is told. */
export function asPrivateYaml(yaml: string): string {
  return `${FIRST_LINE}\n${yaml}${LAST_LINE}\n`;
}

/**
 * Refuses a checkout that lacks private files within a folder of manifests, whose objects would be pruned.
 * The passwords in them become secret inputs.
 * @param named By the config. Where it has no such list, the .gitignore beside the folders tells.
 */
export function requirePrivateFiles(named: readonly string[] | undefined, folders: readonly string[]): void {
  const faults = folders.flatMap((folder) => {
    const listed = (named ?? privateFilesListedIn(dirname(folder))).filter((file) =>
      resolve(file).startsWith(resolve(folder) + sep),
    );
    return listed.flatMap((file) => {
      const fault = faultOfPrivateFile(file);
      if (!fault) {
        registerPrivateText(readFileSync(file, 'utf8'));
        return [];
      }
      // Git keeps no empty folder.
      const isAlone = !existsSync(folder) || readdirSync(folder).every((name) => name === basename(file));
      const without = isAlone
        ? `take ${folder} out of "paths"`
        : `delete the file and ${linesNaming(file, folder, named !== undefined)}`;
      const remedy = `Git does not have it. ${RESTORE} To stop declaring its objects instead, ${without}.`;
      return new BrownfieldError(`The private file ${file} ${fault}.`, remedy);
    });
  });
  throwTogether([...faults, ...(named ? folders.flatMap((folder) => unnamedIn(folder, named)) : [])]);
}

export function faultOfPrivateFile(file: string): 'does not exist' | 'is blank' | undefined {
  if (!existsSync(file)) return 'does not exist';
  return isBlank(file) ? 'is blank' : undefined;
}

/**
 * For a remedy: every line that makes a file in a folder private, since one that is left would be the next error.
 * @param isNamed By the config.
 */
export function linesNaming(file: string, folder: string, isNamed: boolean): string {
  const isIgnored = privateFilesListedIn(dirname(folder)).includes(resolve(file));
  const lists = [
    ...(isNamed ? ['"privateFiles" (write [] if none is left)'] : []),
    ...(isIgnored ? [join(dirname(folder), '.gitignore')] : []),
  ];
  return `its line in ${lists.join(' and in ')}`;
}

/** Git ignores a new file among private manifests. Unless the config names it, a clone would not miss it. */
function unnamedIn(folder: string, named: readonly string[]): BrownfieldError[] {
  if (basename(folder) !== PRIVATE_MANIFESTS || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const known = new Set(named.map((file) => resolve(file)));
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /^[^.].*\.(?:ya?ml|json)$/i.test(name) && !known.has(resolve(folder, name)))
    .map(
      (name) =>
        new BrownfieldError(
          `The config does not name the private file ${join(folder, name)}, so a checkout without it would delete its objects.`,
          'Add it to "privateFiles", or move it out of that folder.',
        ),
    );
}

/** Refuses a private file that a failed command or an unset variable has left without its values. */
export function requireWholeIfPrivate(file: string, text: string, documents: readonly YamlDocument[]): void {
  if (text.includes(FIRST_LINE) && !text.includes(LAST_LINE))
    throw new BrownfieldError(
      `The private file ${file} is cut off: it lacks its last line.`,
      `${RESTORE} If it is whole, end it with the line "${LAST_LINE}"`,
    );
  if (documents.some(({ value }) => hasValue(value)) || !isPrivateFile(file) || isEmptyOnPurpose(file, text)) return;
  throw new BrownfieldError(
    `The private file ${file} is blank: it holds no value.`,
    `${RESTORE} If it is no longer needed, delete it, and take it out of the config, with any of its keys under "requiredValues".`,
  );
}

/** Whether a private file is missing, blank or cut off, so that writing it again loses nothing. */
export function isLostPrivateFile(file: string): boolean {
  if (!existsSync(file)) return true;
  const text = statSync(file).isFile() ? readFileSync(file, 'utf8') : '';
  if (text.includes(FIRST_LINE) && !text.includes(LAST_LINE)) return true;
  // Keys alone are what an unset variable leaves.
  const hasNoValues = text.split('\n').every((line) => IDLE_LINE.test(line.trim()) || BARE_KEY.test(line));
  const isValues = [PRIVATE_VALUES, PRIVATE_DEFAULTS].includes(basename(file));
  return isPrivateFile(file) && (isBlank(file) || (isValues && hasNoValues)) && !isEmptyOnPurpose(file, text);
}

function hasValue(value: unknown): boolean {
  if (!isFields(value) && !isList(value)) return typeof value === 'string' ? value.trim() !== '' : value !== null;
  let isFound = false;
  forEachChild(value, (child) => void (isFound ||= hasValue(child)));
  return isFound;
}

/** Release 0.1 wrote an empty map beside a chart with private files, so that a clone would fail. */
function isEmptyOnPurpose(file: string, text: string): boolean {
  const chart = resolve(dirname(file), 'chart') + sep;
  const isEmptyMap = basename(file) === PRIVATE_VALUES && text.replace(/#.*|^---/gm, '').trim() === '{}';
  return isEmptyMap && privateFilesListedIn(dirname(file)).some((listed) => listed.startsWith(chart));
}

/** A chart's file may be a template, or no text at all, so it is not parsed. */
function isBlank(file: string): boolean {
  if (!statSync(file).isFile()) return true;
  // Of UTF-16, this drops the byte order mark and the other half of each character.
  const text = readFileSync(file, 'utf8').replace(/\0|\uFFFD/g, '');
  return /\.ya?ml$/.test(file) ? text.split('\n').every((line) => IDLE_LINE.test(line.trim())) : text.trim() === '';
}

/** By the .gitignore that `import` wrote in a folder. */
export function privateFilesListedIn(folder: string): string[] {
  const lines = rulesIn(join(folder, '.gitignore'));
  if (!lines.includes(IGNORE_FILE_HEADING)) return [];
  return lines.flatMap((line) => (/^\/[^*]*[^*/]$/.test(line) ? resolve(folder, line.slice(1)) : []));
}

import { posix } from 'node:path';
import { IGNORE_FILE_HEADING, PRIVATE_MANIFESTS } from '../../secrets/inputs/private-files';
import { unique } from '../../support/collections';
import type { ImportedFile } from './imported-file';

/** What editors, merges and a killed run leave beside a file. */
const BACKUPS = ['*~', '.*.sw?', '\\#*#', '*.bak', '*.orig', '*.save', '*.old', '*.draft'];
const BACKUP_ENDING = /(?:~|#|\.(?:sw.|bak|orig|save|old|draft))$/;

/**
 * The .gitignore of an addon's folder. The nearest one wins, so no rule above can undo it.
 * New files count as private beside private values and manifests, but not in a chart, where a clone would prune them.
 */
export function ignoreFileFor(files: readonly ImportedFile[]): ImportedFile[] {
  const hidden = files.filter(({ holdsSecrets }) => holdsSecrets).map(({ path }) => path);
  if (hidden.length === 0) return [];
  const open = files.filter(({ holdsSecrets }) => !holdsSecrets).map(({ path }) => path);
  const lines = [
    IGNORE_FILE_HEADING,
    ...(hidden.some((path) => posix.dirname(path) === '.')
      ? [
          '# So may a new file here. To commit one, give it a line with "!".',
          '/*',
          ...unique(['.gitignore', ...open.map(topOf)]).map((name) => `!${ruleFor(name)}`),
        ]
      : []),
    ...(hidden.some((path) => topOf(path) === `${PRIVATE_MANIFESTS}/`) ? [`/${PRIVATE_MANIFESTS}/*`] : []),
    ...BACKUPS,
    ...open.filter((path) => BACKUP_ENDING.test(path)).map((path) => `!${ruleFor(path)}`),
    ...hidden.map(ruleFor),
  ];
  return [{ path: '.gitignore', content: `${lines.join('\n')}\n` }];
}

/** An earlier one with rules for the files that importing again writes, if it needs any. The user's lines stay. */
export function extendedIgnoreFile(
  text: string,
  written: readonly ImportedFile[],
  removed: readonly string[],
): ImportedFile[] {
  const present = text === '' ? [] : text.trimEnd().split(/\r?\n/);
  const hidden = written.flatMap(({ path, holdsSecrets }) => (holdsSecrets ? ruleFor(path) : []));
  const open = written.flatMap(({ path, holdsSecrets }) => (holdsSecrets ? [] : `!${ruleFor(topOf(path))}`));
  const added = unique([
    ...(hidden.length > 0 && !present.includes(IGNORE_FILE_HEADING) ? [IGNORE_FILE_HEADING, ...BACKUPS] : []),
    ...(present.includes('/*') ? open : []),
    ...hidden,
  ]).filter((line) => !present.includes(line));
  const kept = present.filter((line) => !removed.some((path) => ruleFor(path) === line));
  const isSame = added.length === 0 && kept.length === present.length;
  return isSame ? [] : [{ path: '.gitignore', content: `${[...kept, ...added].join('\n')}\n` }];
}

function topOf(path: string): string {
  return path.replace(/\/.*/s, '/');
}

function ruleFor(path: string): string {
  return `/${path.replace(/[^\w./-]/g, '\\$&')}`;
}

import { posix } from 'node:path';
import { unique } from '../../collections';
import { IGNORE_FILE_HEADING, PRIVATE_MANIFESTS } from '../../sources/private-files';
import type { ImportedFile } from './project';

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
  const topOf = (path: string): string => path.replace(/\/.*/s, '/');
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

function ruleFor(path: string): string {
  return `/${path.replace(/[^\w./-]/g, '\\$&')}`;
}

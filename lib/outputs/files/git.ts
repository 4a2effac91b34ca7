import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, posix, relative, resolve, sep } from 'node:path';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { shellWord } from '../../support/shell';
import { listOf } from '../../support/text';
import { IGNORE_FILE } from '../../support/write-files';

/** What Git is to ignore in one folder. The patterns are globs that start there. */
export interface IgnoreRule {
  readonly folder: string;
  readonly patterns: readonly string[];
  /** Those files that must not be in Git already, where no .gitignore would keep a change from being staged. */
  readonly untracked?: readonly string[];
  /** The platform's earlier patterns stay, as when several stacks keep their state in one folder. */
  readonly addsOn?: boolean;
  /** What to do instead of taking them out of Git. */
  readonly alternative?: string;
}

/** A path as a glob that matches nothing else. */
export function asGlob(path: string): string {
  return path.replace(/[\\*?[\]]/g, '\\$&');
}

/** The text of a folder's .gitignore with these rules in the place of the platform's earlier ones. Other lines stay. */
export function ignoreFileWith(folder: string, platform: string, rules: readonly IgnoreRule[]): string {
  const path = join(folder, IGNORE_FILE);
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split(/(?<=\n)/) : [];
  const first = `# Written by brownfield for platform ${platform}: these may hold secrets.`;
  const last = `# End of platform ${platform}.`;
  const start = lines.findIndex((line) => line.trim() === first);
  const end = lines.findIndex((line, index) => index > start && line.trim() === last);
  const hasBlock = start >= 0 && end >= 0;
  const earlier = hasBlock && rules.some(({ addsOn }) => addsOn) ? lines.slice(start + 1, end) : [];
  const own = rules.flatMap(({ patterns }) => patterns.map((pattern) => `/${pattern}`));
  const patterns = [...earlier.map((line) => line.trim()), ...own];
  // Once committed, it would go with a checkout of an earlier commit, and leave the files behind.
  const isOnlyOurs = lines.length === (hasBlock ? end + 1 - start : 0);
  const all = unique(patterns.length > 0 && isOnlyOurs ? [...patterns, `/${IGNORE_FILE}`] : patterns);
  const block = all.length > 0 ? [first, ...all, last, ''].join('\n') : '';
  if (hasBlock) return [...lines.slice(0, start), block, ...lines.slice(end + 1)].join('');
  const text = lines.join('');
  return text === '' || text.endsWith('\n') || block === '' ? text + block : `${text}\n${block}`;
}

/**
 * The repository's own list of what Git ignores, with these files in it. Unlike a .gitignore, it stays when another
 * commit is checked out. Outside a repository there is none.
 */
export function excludeFileWith(folder: string, files: readonly string[]): { path: string; content: string }[] {
  if (files.length === 0) return [];
  const cwd = nearestExisting(folder);
  const question = ['rev-parse', '--show-prefix', '--git-path', 'info/exclude'];
  const { status, stdout } = spawnSync('git', question, { cwd, encoding: 'utf8' });
  const [prefix = '', location] = status === 0 ? stdout.split('\n') : [];
  if (location === undefined) return [];
  const path = resolve(cwd, location);
  const present = existsSync(path) ? readFileSync(path, 'utf8').trimEnd().split('\n') : [];
  const added = files
    .map((file) => `/${asGlob(posix.join(prefix, relative(cwd, file).replaceAll(sep, '/')))}*`)
    .filter((line) => !present.includes(line));
  return [{ path, content: [...present, ...added, ''].join('\n') }];
}

export function refuseTracked(rules: readonly IgnoreRule[]): void {
  const found = rules.map((rule) => ({ rule, files: trackedIn(rule) })).filter(({ files }) => files.length > 0);
  if (found.length === 0) return;
  const files = found.flatMap((one) => one.files);
  throw new BrownfieldError(
    `This output holds secrets, and Git tracks ${listOf(files, 3)}, so the next commit would have them. Nothing was written.`,
    `${found[0]?.rule.alternative ?? 'Take them out of Git, which leaves them on disk'}: git rm --cached ${files.map(shellWord).join(' ')}`,
  );
}

function trackedIn({ folder, untracked = [] }: IgnoreRule): string[] {
  if (untracked.length === 0) return [];
  // Git still tracks the files of a folder that has been deleted.
  const cwd = nearestExisting(folder);
  const below = asGlob(relative(cwd, resolve(folder)).replaceAll(sep, '/'));
  const pathspecs = untracked.map((pattern) => `:(glob)${posix.join(below, pattern)}`);
  // Without git, or outside a repository, nothing is tracked.
  const { status, stdout } = spawnSync('git', ['ls-files', '-z', '--', ...pathspecs], { cwd, encoding: 'utf8' });
  const names = status === 0 ? stdout.split('\0').filter(Boolean) : [];
  return names.map((name) => relative('.', join(cwd, name)));
}

function nearestExisting(folder: string): string {
  const path = resolve(folder);
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

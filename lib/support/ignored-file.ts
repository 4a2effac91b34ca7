import { readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

/** The .gitignore above a path that names it, or a file in it. Patterns are not followed: `import` names each file. */
export function ignoreFileNaming(path: string): string | undefined {
  for (let folder = dirname(path); ; folder = dirname(folder)) {
    const file = join(folder, '.gitignore');
    const below = relative(folder, path).replaceAll(sep, '/');
    const rules = rulesIn(file).map((rule) => rule.replace(/^\//, ''));
    if (rules.some((rule) => rule === below || rule.startsWith(`${below}/`))) return file;
    if (folder === dirname(folder)) return undefined;
  }
}

/** The lines of a .gitignore, without their escapes. */
export function rulesIn(file: string): string[] {
  try {
    return readFileSync(file, 'utf8')
      .split('\n')
      .map((line) => line.trim().replace(/\\(.)/g, '$1'));
  } catch {
    return [];
  }
}

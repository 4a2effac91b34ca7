import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { readFiles, ROOT } from './scratch';

const filesIn = (folder: string) =>
  Object.entries(readFiles(join(ROOT, folder))).map(([name, text]): [string, string] => [`${folder}/${name}`, text]);

export const PAGES: [string, string][] = [
  ['README.md', readFileSync(join(ROOT, 'README.md'), 'utf8')],
  ...[...filesIn('docs'), ...filesIn('apps')].filter(([path]) => path.endsWith('.md')),
];

/** Each code block in a language, with its page. */
export function blocksIn(language: string) {
  return PAGES.flatMap(([page, text]) =>
    [...text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\`$`, 'gm'))].map(([, code]) => [page, code]),
  );
}

/** Each `$ command` of a page, with the output that it shows. */
export function commandsOn(page: string) {
  return blocksIn('console')
    .filter(([one]) => one === page)
    .flatMap(([, code]) => code.split(/^\$ /m).slice(1))
    .map((text) => ({ command: text.split('\n')[0], shown: text.slice(text.indexOf('\n') + 1) }));
}

/** The name that a tutorial gives a program, in a comment on its first line. */
export const fileNameOf = (code: string) => /^\/\/ (\w+\.ts)\n/.exec(code)?.[1];

/** The roles and bindings that docs/permissions.md offers. */
export function documentedRoles(): any[] {
  return filesIn('docs/examples').flatMap(([path, text]) => (path.includes('/rbac-') ? loadAll(text) : []));
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readFiles, ROOT } from './scratch';

export const PAGES: [string, string][] = [
  ['README.md', readFileSync(join(ROOT, 'README.md'), 'utf8')],
  ...Object.entries(readFiles(join(ROOT, 'docs'))).map(([name, text]): [string, string] => [`docs/${name}`, text]),
];

/** Each code block in a language, with its page. */
export function blocksIn(language: string) {
  return PAGES.flatMap(([page, text]) =>
    [...text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\`$`, 'gm'))].map(([, code]) => [page, code]),
  );
}

// Regenerates the JSON Schema for editors, the addons' classes and props, and the manual's reference.
// With --check, it lists what is out of date. It runs the sources, because the build needs what it writes.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createJiti } from 'jiti';
import { format, resolveConfig } from 'prettier';

const jiti = createJiti(import.meta.url, { fsCache: false });
const { configJsonSchema } = await jiti.import('../lib/config/json-schema.ts');
const { typings } = await jiti.import('./typings.ts');
const { helmDifferencesPage } = await jiti.import('./helm-differences-page.ts');
const { problemsPage } = await jiti.import('./problems-page.ts');
const { referencePages } = await jiti.import('./reference-pages.ts');

const sources = {
  ...(await typings()),
  ...(await referencePages()),
  'docs/reference/problems.md': problemsPage(),
  'docs/reference/helm-differences.md': helmDifferencesPage(),
};
const files = {};
for (const [filepath, source] of Object.entries(sources))
  files[filepath] = await format(source, { ...(await resolveConfig(filepath)), filepath });
files['schema/brownfield.json'] = `${JSON.stringify(await configJsonSchema(), null, 2)}\n`;

for (const [path, content] of Object.entries(files)) {
  if (existsSync(path) && readFileSync(path, 'utf8') === content) continue;
  if (process.argv.includes('--check')) {
    console.error(`${path} is out of date. Run: npm run schema`);
    process.exitCode = 1;
  } else writeFileSync(path, content);
}

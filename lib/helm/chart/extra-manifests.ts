import { toYaml } from '../../kubernetes/yaml/write';
import { readDocuments } from '../../secrets/inputs/sops';
import { allTogether } from '../../support/errors';

/** The objects in these files, as if a chart had printed them. */
export async function printedManifests(files: readonly string[]): Promise<string> {
  const documents = await allTogether(files.map(readDocuments));
  return documents
    .flat()
    .map(({ value }) => `\n---\n# Source: extraManifests\n${toYaml(value)}`)
    .join('');
}

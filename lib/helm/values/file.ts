import { formatPath } from '../../kubernetes/objects/field-path';
import { type FieldPath, type Fields, forEachChild, isFields } from '../../kubernetes/objects/object';
import { readDocumentsAs } from '../../secrets/inputs/sops';
import { BrownfieldError } from '../../support/errors';
import type { HelmContext } from '../chart/context';
import { isHelm3 } from '../program/run';

/** The maps that Helm takes from a file of values. A later one wins. */
export async function layersInFile(file: string): Promise<Fields[]> {
  return (await readValueFile(file)).layers;
}

export async function warnOfIgnoredDocuments(context: HelmContext, files: readonly string[]): Promise<void> {
  for (const { ignored } of await Promise.all(files.map(readValueFile))) {
    if (ignored === undefined) continue;
    context.warn(
      'values-ignored',
      `${ignored}: Helm 3 reads only the first document of a values file, so ${context.name} ignores the rest. Helm 4 would merge them.`,
      'Move them to a file of their own and list it under "valueFiles", or delete them.',
    );
  }
}

/** @returns In `ignored`, the place from which the file has no effect. */
async function readValueFile(file: string): Promise<{ layers: Fields[]; ignored?: string }> {
  if (file.endsWith('.gotmpl'))
    throw new BrownfieldError(
      `${file} is a template for helmfile, and a values file is plain YAML.`,
      'Move what it computes to "values" in the config, where { $var: NAME } works, and save the rest as a .yaml file.',
    );
  const documents = await readDocumentsAs(file, 'values');
  const count = documents.length > 1 && (await isHelm3()) ? 1 : documents.length;
  const layers = documents.slice(0, count).map(({ value, place }) => {
    if (isFields(value)) return withoutVariables(value, file);
    const subject = documents.length > 1 ? `The document at ${place}` : file;
    throw new BrownfieldError(`${subject} is not one map of values.`, 'Write it as "key: value" lines.');
  });
  return { layers, ignored: documents[count]?.place };
}

/** The chart would get one as a map. */
function withoutVariables(values: Fields, file: string): Fields {
  const visit = (value: unknown, path: FieldPath): void =>
    forEachChild(value, (child, step) => {
      visit(child, [...path, step]);
      if (step !== '$var') return;
      throw BrownfieldError.at(
        file,
        `${formatPath(path)} is a variable, which works only in the config.`,
        'Move that key to "values" in the addon\'s entry.',
      );
    });
  visit(values, []);
  return values;
}

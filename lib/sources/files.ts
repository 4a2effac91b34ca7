import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { objectsIn, type PlacedObject } from '../kubernetes/yaml/manifest';
import { readDocuments } from '../secrets/inputs/sops';
import { allTogether, BrownfieldError } from '../support/errors';
import { LIMITS } from '../support/limits';
import { byText } from '../support/text';
import { cannotRead, readTextFile } from '../support/text-file';
import { emptyInKustomization } from './empty-files';
import { buildKustomization, kustomizationIn } from './kustomize';

export interface ManifestSource {
  readonly objects: PlacedObject[];
  /** Its files that yield no object, and its folders with nothing in them. */
  readonly empty: string[];
}

/** The objects in a file, in a kustomize folder, or in the .yaml, .yml and .json files of a folder and those below it. */
export async function readManifestSource(path: string): Promise<ManifestSource> {
  const source =
    kustomizationIn(path) === undefined
      ? await readFiles(path)
      : { objects: await buildKustomization(path), empty: emptyInKustomization(path) };
  // An empty source would prune all that it used to declare.
  if (source.objects.length === 0)
    throw new BrownfieldError(`${path} holds no Kubernetes objects.`, 'Check the path, or remove it from the list.');
  return source;
}

/** The texts that `readManifestSource` will parse. A pipe is left out, since it can be read only once. */
export function* manifestTextsAt(path: string): Generator<string> {
  if (kustomizationIn(path) !== undefined) return;
  for (const file of filesAt(path, new Set(), []))
    if (statSync(file).isFile()) yield readTextFile(file, LIMITS.yamlBytes);
}

async function readFiles(path: string): Promise<ManifestSource> {
  const emptyFolders: string[] = [];
  const files = filesAt(path, new Set(), emptyFolders);
  const documents = await allTogether(files.map(readDocuments));
  const objects = documents.map((ofFile) => ofFile.flatMap(({ value, place }) => objectsIn(value, place)));
  return {
    objects: objects.flat(),
    empty: [...files.filter((_, index) => objects[index]?.length === 0), ...emptyFolders],
  };
}

function filesAt(path: string, visited: Set<string>, emptyFolders: string[]): string[] {
  try {
    if (!statSync(path).isDirectory()) return [path];
    const real = realpathSync(path);
    if (visited.has(real)) return [];
    visited.add(real);
    const names = readdirSync(path);
    if (names.length === 0) emptyFolders.push(path);
    return names
      .filter((name) => !name.startsWith('.'))
      .sort(byText)
      .map((name) => join(path, name))
      .filter((child) => /\.(ya?ml|json)$/i.test(child) || statSync(child, { throwIfNoEntry: false })?.isDirectory())
      .flatMap((child) => filesAt(child, visited, emptyFolders));
  } catch (error) {
    throw BrownfieldError.is(error) ? error : cannotRead(path, error);
  }
}

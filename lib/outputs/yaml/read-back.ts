import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';
import { hasCiphertext, readDocuments } from '../../secrets/inputs/sops';

// Reads single objects back from what an earlier run wrote.

/** In our stage folders, or wherever a cdk8s app has put it. */
export async function inYamlOutput(folder: string, platform: string, key: ObjectKey): Promise<KubeObject | undefined> {
  const { name } = parseKey(key);
  for (const file of yamlFilesIn(folder)) {
    const text = readFileSync(file, 'utf8');
    // A file that the user has encrypted may hide its names.
    const mayHaveIt = text.includes(name) || (hasCiphertext(text) && !file.endsWith('.sops.yaml'));
    if (!mayHaveIt || !text.includes('brownfield/')) continue;
    const found = (await readDocuments(file))
      .map(({ value }) => value as KubeObject)
      .find((object) => textAt(object, 'metadata', 'name') === name && keyOf(object) === key);
    if (found && (found.metadata.labels?.[PLATFORM_LABEL] ?? platform) === platform) return found;
  }
  return undefined;
}

function yamlFilesIn(folder: string, depth: number = 2): string[] {
  if (depth === 0 || !existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return /^\.|^node_modules$/.test(entry.name) ? [] : yamlFilesIn(path, depth - 1);
    return /\.(k8s|sops)\.yaml$/.test(entry.name) ? path : [];
  });
}

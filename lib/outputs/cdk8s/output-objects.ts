import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { stageOf } from '../../kubernetes/objects/kinds';
import {
  at,
  fieldsAt,
  filterEntries,
  isEmpty,
  type KubeObject,
  mapStrings,
  mapValues,
  omit,
  textAt,
  withMetadata,
} from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';
import { hasCiphertext, readDocuments } from '../../secrets/inputs/sops';
import { BrownfieldError } from '../../support/errors';
import { MANIFEST, manifestNames, stackName } from '../../terraform/emit/address';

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

/** A Secret whose values the stack leaves as they are is marked as withheld. */
export function inTerraformOutput(
  folder: string,
  platform: string,
  portable: boolean,
  key: ObjectKey,
): KubeObject | undefined {
  const { kind } = parseKey(key);
  const stack = readStack(join(folder, 'stacks', stackName(platform, stageOf(kind), portable), 'cdk.tf.json'));
  const manifest = manifestNames(key)
    .map((name) => at(stack, 'resource', MANIFEST, name, 'manifest'))
    .find((one) => one !== undefined);
  if (manifest === undefined) return undefined;
  const unescaped = (value: unknown): KubeObject =>
    mapStrings(value, (text) => text.replace(/([$%])\1\{/g, '$1{')) as KubeObject;
  if (kind !== 'Secret') return unescaped(manifest);

  const localIn = (expression: unknown): unknown => {
    const name = /^\$\{\w+\(local\.(\w+)\)\}$/.exec(String(expression))?.[1];
    return name === undefined ? undefined : at(stack, 'locals', name);
  };
  const values = fieldsAt(localIn(at(manifest, 'data')));
  const data = filterEntries(values, (_, value) => localIn(value) === undefined);
  const stringData = mapValues(omit(values, Object.keys(data)), localIn);
  const secret = unescaped({ ...fieldsAt(manifest), data, stringData });
  return isEmpty(values) ? withMetadata(secret, { withheld: true }) : secret;
}

function readStack(file: string): unknown {
  if (!existsSync(file)) return undefined;
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch {
    throw new BrownfieldError(
      `${file} is not readable JSON, and may hold the only copy of values that a chart generated.`,
      'Restore it. If it was never applied, or you plan against the live cluster, delete that one file.',
    );
  }
}

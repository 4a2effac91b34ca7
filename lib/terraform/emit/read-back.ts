import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { stageOf } from '../../kubernetes/objects/kinds';
import {
  at,
  fieldsAt,
  filterEntries,
  isEmpty,
  type KubeObject,
  listAt,
  mapStrings,
  mapValues,
  omit,
  withMetadata,
} from '../../kubernetes/objects/object';
import type { StackReader } from '../../outputs/yaml/last-output';
import { BrownfieldError } from '../../support/errors';
import { MANIFEST, manifestNames, stackName } from './address';
import { unescapeText } from './expression';
import { listJoinedIn } from './locals';

/** Reads single objects back from the stacks that an earlier run wrote. */
export function stackReader(platform: string, portable: boolean): StackReader {
  return (folder, key) => {
    const name = stackName(platform, stageOf(parseKey(key).kind), portable);
    return objectIn(readStack(join(folder, 'stacks', name, 'cdk.tf.json')), key);
  };
}

/** A Secret whose values the stack leaves as they are is marked as withheld. */
function objectIn(stack: unknown, key: ObjectKey): KubeObject | undefined {
  const manifest = manifestNames(key)
    .map((name) => at(stack, 'resource', MANIFEST, name, 'manifest'))
    .find((one) => one !== undefined);
  if (manifest === undefined) return undefined;
  const textOf = (text: string): string => {
    const list = listJoinedIn(text);
    return (list === undefined ? [text] : listAt(stack, 'locals', list).map(String)).map(unescapeText).join('');
  };
  const unescaped = (value: unknown): KubeObject => mapStrings(value, textOf) as KubeObject;
  if (parseKey(key).kind !== 'Secret') return unescaped(manifest);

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

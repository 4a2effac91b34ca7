import type { AddonContext } from '../../constructs/contract';
import { isPrivateFile } from '../../secrets/inputs/private-files';
import { lackingKeys } from '../../secrets/inputs/value-keys';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { identify, namespaceOf } from '../chart/items';
import { type HelmOptions, releaseOf } from '../chart/options';
import { readOutput } from '../chart/output';
import type { Release } from '../chart/revision';
import { mergedValues } from '../program/render';
import { keysOfChangingPasswords } from './dropped-values';

type Context = AddonContext<HelmOptions>;

// A private file that has lost a key is valid YAML. The chart would fall back on its default, or leave the password out.

export async function requireValues(context: Context): Promise<void> {
  await refuseLacking(context, context.options.requiredValues ?? [], 'remove its line from "requiredValues"');
}

/** Where the config lists no keys, Helm's record tells which passwords there were. Only a change can drop one. */
export async function requireRecordedValues(context: Context, { items, isApplied }: Release): Promise<void> {
  const { options } = context;
  if (isApplied || options.requiredValues !== undefined || privateFilesOf(context).length === 0) return;
  const recorded = await context.recordedRelease(releaseOf(options), options.namespace);
  if (!recorded) return;
  const declared = new Map(items.map(({ object }) => [identify(context, object), object]));
  const objects = await Promise.all(
    readOutput(recorded.manifest).objects.map(async ({ object }) => {
      const { apiVersion, kind, metadata } = object;
      const query = { apiVersion, kind, namespace: namespaceOf(context, object), name: metadata.name };
      const live = (await context.lookUp(query)).find(({ isWithheld }) => !isWithheld)?.object;
      return { recorded: object, live, declared: declared.get(identify(context, object)) };
    }),
  );
  const keys = keysOfChangingPasswords(recorded.values, objects);
  await refuseLacking(context, keys, 'list the keys that you do need under "requiredValues", or set that to []');
}

async function refuseLacking(context: Context, keys: readonly string[], ifMeant: string): Promise<void> {
  if (keys.length === 0) return;
  const { options } = context;
  const valueFiles = options.valueFiles.map((file) => context.resolvePath(file));
  const lacking = lackingKeys(keys, await mergedValues({ valueFiles, values: options.values }), options.values);
  if (lacking.length === 0) return;
  const files = privateFilesOf(context);
  const subject = `The addon ${context.name} has no value for ${listOf(lacking, 12)}`;
  throw new BrownfieldError(
    files.length > 0 ? `${subject}, so ${listOf(files)} may be incomplete.` : `${subject}.`,
    files.length > 0
      ? `Put it back from your backup, or run "brownfield import helm ${options.namespace}/${releaseOf(options)}". To do without a value, ${ifMeant}.`
      : `Give it under "values" or in one of the "valueFiles". To do without a value, ${ifMeant}.`,
  );
}

function privateFilesOf(context: Context): string[] {
  return context.options.valueFiles.map((file) => context.resolvePath(file)).filter(isPrivateFile);
}

import { formatPath } from '../../kubernetes/objects/field-path';
import { describeObject } from '../../kubernetes/objects/identity';
import { sameJson } from '../../kubernetes/objects/object';
import { blankedSecrets, emptiesOnPurpose } from '../../secrets/inputs/blanked';
import { isPrivateFile, mayLackValues } from '../../secrets/inputs/private-files';
import { lackingKeys } from '../../secrets/inputs/value-keys';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import type { HelmContext } from '../chart/context';
import { identify, liveOf, namespaceOf } from '../chart/items';
import { releaseOf } from '../chart/options';
import { readManifest } from '../chart/output';
import type { Release } from '../chart/revision';
import { isSecret } from '../generated/paths';
import { mergedValues } from '../program/render';
import { keysOfChangingPasswords } from './dropped-values';

// A private file that has lost a key is still valid YAML, so the chart would fall back on its default, or leave the
// password out. Three things can tell: the keys that the config lists, Helm's record, and the live objects. One that is
// blank or cut off never gets this far, since reading it fails.

/** Before the chart is rendered. This alone needs no cluster. */
export async function requireValues(context: HelmContext): Promise<void> {
  await refuseLacking(context, context.options.requiredValues ?? [], 'remove its line from "requiredValues"');
}

/** Once it is rendered. */
export async function refuseLostValues(context: HelmContext, release: Release): Promise<void> {
  await requireRecordedValues(context, release);
  refuseBlankedPasswords(context, release);
}

/** Where the config lists no keys, Helm's record tells which passwords there were. Only a change can drop one. */
async function requireRecordedValues(context: HelmContext, { items, isApplied }: Release): Promise<void> {
  const { options } = context;
  if (isApplied || options.requiredValues !== undefined || privateFilesOf(context).length === 0) return;
  const recorded = await context.releases.recorded({ name: releaseOf(options), namespace: options.namespace });
  if (!recorded) return;
  const declared = new Map(items.map(({ object }) => [identify(context, object), object]));
  const objects = await Promise.all(
    readManifest(recorded.manifest).map(async ({ object }) => {
      const { apiVersion, kind, metadata } = object;
      const query = { apiVersion, kind, namespace: namespaceOf(context, object), name: metadata.name };
      const live = (await context.lookUp(query)).find(({ isWithheld }) => !isWithheld)?.object;
      return { recorded: object, live, declared: declared.get(identify(context, object)) };
    }),
  );
  const keys = keysOfChangingPasswords(recorded.values, objects);
  await refuseLacking(context, keys, 'list the keys that you do need under "requiredValues", or set that to []');
}

/** For what neither list knows, such as a password that was added since. */
function refuseBlankedPasswords(context: HelmContext, { items, secrets }: Release): void {
  const files = valueFilesOf(context).filter(mayLackValues);
  if (files.length === 0) return;
  const blanked = items.flatMap((item) => {
    const live = isSecret(item.object) ? secrets.visible(item) : liveOf(context, item.object);
    return (live ? blankedSecrets(item.object, live) : [])
      .filter((path) => !item.generated.some((generated) => sameJson(generated, path)))
      .map((path) => ({ path, object: item.object }));
  });
  const paths = blanked.map(({ path }) => path);
  if (paths.length === 0 || emptiesOnPurpose(context.options.values, paths)) return;
  const fields = blanked.map(({ path, object }) => `${formatPath(path)} of ${describeObject(object)}`);
  throw new BrownfieldError(
    `The chart of ${context.name} would empty a live password, so a value is probably missing from ${listOf(files)}: ${listOf(fields)}.`,
    'Restore the whole file. To empty a password on purpose, set it to "" under "values" in the config.',
  );
}

async function refuseLacking(context: HelmContext, keys: readonly string[], ifMeant: string): Promise<void> {
  if (keys.length === 0) return;
  const { options } = context;
  const valueFiles = valueFilesOf(context);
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

function valueFilesOf(context: HelmContext): string[] {
  return context.options.valueFiles.map((file) => context.resolvePath(file));
}

function privateFilesOf(context: HelmContext): string[] {
  return valueFilesOf(context).filter(isPrivateFile);
}

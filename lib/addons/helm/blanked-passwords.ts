import {
  type AddonContext,
  blankedSecrets,
  BrownfieldError,
  describeObject,
  formatPath,
  listOf,
  mapStrings,
  mayLackValues,
  sameJson,
} from '../../addon';
import { isSecret } from './generated';
import { liveOf } from './items';
import type { HelmOptions } from './options';
import type { Release } from './revision';

/** A private file that has lost some of its lines is valid YAML. It is told by the passwords that it would empty. */
export function refuseBlankedPasswords(context: AddonContext<HelmOptions>, { items, secrets }: Release): void {
  const { valueFiles, values } = context.options;
  const files = valueFiles.map((file) => context.resolvePath(file)).filter(mayLackValues);
  if (files.length === 0 || hasEmptyText(values)) return;
  const blanked = items.flatMap((item) => {
    const live = isSecret(item.object) ? secrets.visible(item) : liveOf(context, item.object);
    return (live ? blankedSecrets(item.object, live) : [])
      .filter((path) => !item.generated.some((generated) => sameJson(generated, path)))
      .map((path) => `${formatPath(path)} of ${describeObject(item.object)}`);
  });
  if (blanked.length === 0) return;
  throw new BrownfieldError(
    `The chart of ${context.name} would empty a live password, so a value is probably missing from ${listOf(files)}: ${listOf(blanked)}.`,
    'Restore the whole file. To empty a password on purpose, set it to "" under "values" in the config.',
  );
}

function hasEmptyText(values: unknown): boolean {
  let isFound = false;
  mapStrings(values, (text) => (isFound ||= text === ''));
  return isFound;
}

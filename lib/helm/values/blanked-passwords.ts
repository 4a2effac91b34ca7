import type { AddonContext } from '../../constructs/contract';
import { describeObject } from '../../kubernetes/objects/identity';
import { formatPath, sameJson } from '../../kubernetes/objects/object';
import { blankedSecrets, emptiesOnPurpose } from '../../secrets/inputs/blanked';
import { mayLackValues } from '../../secrets/inputs/private-files';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { liveOf } from '../chart/items';
import type { HelmOptions } from '../chart/options';
import type { Release } from '../chart/revision';
import { isSecret } from '../generated/paths';

/** A private file that has lost some of its lines is valid YAML. It is told by the passwords that it would empty. */
export function refuseBlankedPasswords(context: AddonContext<HelmOptions>, { items, secrets }: Release): void {
  const { valueFiles, values } = context.options;
  const files = valueFiles.map((file) => context.resolvePath(file)).filter(mayLackValues);
  if (files.length === 0) return;
  const blanked = items.flatMap((item) => {
    const live = isSecret(item.object) ? secrets.visible(item) : liveOf(context, item.object);
    return (live ? blankedSecrets(item.object, live) : [])
      .filter((path) => !item.generated.some((generated) => sameJson(generated, path)))
      .map((path) => ({ path, object: item.object }));
  });
  const paths = blanked.map(({ path }) => path);
  if (paths.length === 0 || emptiesOnPurpose(values, paths)) return;
  const fields = blanked.map(({ path, object }) => `${formatPath(path)} of ${describeObject(object)}`);
  throw new BrownfieldError(
    `The chart of ${context.name} would empty a live password, so a value is probably missing from ${listOf(files)}: ${listOf(fields)}.`,
    'Restore the whole file. To empty a password on purpose, set it to "" under "values" in the config.',
  );
}

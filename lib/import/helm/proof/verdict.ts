import { dirname, resolve } from 'node:path';
import { isInput, readInput } from '../../../config/inputs';
import { parseOptions } from '../../../constructs/options';
import { type Patch, patchSchema } from '../../../constructs/patches';
import { printedManifests } from '../../../helm/chart/extra-manifests';
import { options as helmOptions } from '../../../helm/chart/options';
import { formatPath } from '../../../kubernetes/objects/field-path';
import { describeKey } from '../../../kubernetes/objects/identity';
import { isFields, isList, listAt, mapValues, textAt } from '../../../kubernetes/objects/object';
import { registerSecretInputs } from '../../../secrets/text/known';
import { redactText } from '../../../secrets/text/mask';
import { groupBy, unique } from '../../../support/collections';
import { BrownfieldError } from '../../../support/errors';
import { listOf } from '../../../support/text';
import type { AddonEntry, ImportProject } from '../../project/project';
import { sourceOf } from '../chart-source';
import { chartAt } from './charts';
import type { Difference } from './differences';
import { HOOK, type Trial, type Trials } from './trial';

const MOST_OBJECTS = 30;

export function agreement({ stored }: Trials): string {
  return `Checked: the entry renders what Helm applied in revision ${stored.revision}.`;
}

/** Renders an entry from its files, and says whether that is what Helm applied. It names fields, and no values. */
export async function verdictOn(entry: AddonEntry, trials: Trials, project: ImportProject): Promise<string[]> {
  const { differences, fault } = await trialOf(entry, trials, dirname(project.path)).catch((cause: unknown) => {
    if (BrownfieldError.is(cause)) return { differences: [], fault: cause.fault };
    throw cause;
  });
  if (fault !== undefined) return [`Not checked against what Helm applied, so read the plan. ${fault}`];
  const isOfHook = ({ key }: Difference): boolean => key.startsWith(HOOK);
  const [ofHooks, others] = [differences.filter(isOfHook), differences.filter((one) => !isOfHook(one))];
  return [
    others.length > 0
      ? `The entry does not render what Helm applied in revision ${trials.stored.revision}. The take-over changes:`
      : agreement(trials),
    ...linesFor(others),
    ...(ofHooks.length > 0 ? ["These hooks differ from Helm's, which counts when they next run:"] : []),
    ...linesFor(ofHooks),
  ];
}

async function trialOf(entry: AddonEntry, trials: Trials, directory: string): Promise<Trial> {
  const written = withInputs({ with: entry.with, patches: entry.patches, registry: entry.registry }, directory);
  const subject = ['The entry', 'Correct it.'] as const;
  const options = parseOptions(helmOptions, isFields(written) && written.with, ...subject);
  const patches: Patch[] = listAt(written, 'patches').map((patch) => parseOptions(patchSchema, patch, ...subject));
  const { values, integers, chartDefaultsWin } = options;
  return trials.run({
    chart: await chartAt(sourceOf(options), directory),
    valueFiles: options.valueFiles.map((file) => resolve(directory, file)),
    extra: await printedManifests((options.extraManifests ?? []).map((file) => resolve(directory, file))),
    customization: { patches, registry: textAt(written, 'registry') },
    values,
    integers,
    chartDefaultsWin,
  });
}

function withInputs(value: unknown, directory: string): unknown {
  if (isInput(value)) {
    const text = readInput(value, directory);
    registerSecretInputs([text]);
    return text;
  }
  if (isList(value)) return value.map((item) => withInputs(item, directory));
  return isFields(value) ? mapValues(value, (child) => withInputs(child, directory)) : value;
}

function linesFor(differences: readonly Difference[]): string[] {
  const lines = [...groupBy(differences, ({ key }) => key)].map(([key, found]) => {
    const whole = found.find(({ path }) => path.length === 0);
    const fields = listOf(unique(found.map(({ path }) => redactText(formatPath(path)))), 12);
    const what = whole ? (whole.ours === undefined ? 'no longer declared' : 'new') : fields;
    return `  ${describeKey(key.replace(HOOK, ''))}: ${what}`;
  });
  const rest = lines.length - MOST_OBJECTS;
  return rest > 1 ? [...lines.slice(0, MOST_OBJECTS), `  and ${rest} more objects, which the plan shows`] : lines;
}

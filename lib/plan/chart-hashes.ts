import { type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import { runsToCompletion } from '../kubernetes/objects/kinds';
import { at, type KubeObject, omit, textAt } from '../kubernetes/objects/object';
import { HOOK_RUN_ANNOTATION, RELEASE_PREFIX } from '../model/marks';
import type { Plan } from '../model/plan';
import { isManagedStep, type Step } from '../model/step';
import { credentialsIn, forEachValue, namingOf } from '../secrets/classifier';
import { withoutSecretInputs } from '../secrets/inputs/stand-ins';
import { withoutChecksums } from '../secrets/text/hashes';
import { MASK } from '../secrets/text/shapes';
import { groupBy } from '../support/collections';
import { nameOfChild } from './masking';

// A chart's revision is a digest of all that it renders outside Secrets, checksums of passwords included, and its hooks
// are named after that. Clusters store both, so they stay as they are, and are kept out of what is printed.

const HOOK_SUFFIX = /(?<=-)[\da-f]{8}$/;

/** The charts' revisions, the marks of their hooks' runs, and the ends of their hooks' names where those may derive from a secret. */
export function chartHashesIn(plan: Plan): string[] {
  return chartsIn(plan).flatMap((steps) => {
    const revisions = steps
      .filter(isRecord)
      .flatMap(versionsOf)
      .flatMap((record) => textAt(record, 'data', 'revision')?.split('-', 1) ?? []);
    const suffixes = steps.filter(isHookRun).flatMap(({ key }) => HOOK_SUFFIX.exec(key) ?? []);
    const runs = steps.flatMap(versionsOf).flatMap(({ metadata }) => metadata.annotations?.[HOOK_RUN_ANNOTATION] ?? []);
    return [...revisions, ...runs, ...(suffixes.length > 0 && steps.some(bearsOnSecret) ? suffixes : [])];
  });
}

/** For each hook that runs, a key that does not follow its chart's revision. */
export function steadyHookKeys(plan: Plan): Map<ObjectKey, ObjectKey> {
  const alike = groupBy(chartsIn(plan).flat().filter(isHookRun), (step) =>
    step.key.replace(HOOK_SUFFIX, isManagedStep(step) ? MASK : `${MASK} (earlier)`),
  );
  return new Map(
    [...alike].flatMap(([steady, steps]) =>
      steps.map(({ key }, index) => [key, index === 0 ? steady : `${steady} (${index + 1})`] as const),
    ),
  );
}

function chartsIn({ steps }: Plan): Step[][] {
  const charts = new Set(steps.filter(isRecord).map(({ addon }) => addon));
  return [...charts].map((name) => steps.filter(({ addon }) => addon === name));
}

function isRecord({ key }: Step): boolean {
  return key.startsWith('ConfigMap/') && parseKey(key).name.startsWith(RELEASE_PREFIX);
}

function isHookRun({ key }: Step): boolean {
  return HOOK_SUFFIX.test(key) && runsToCompletion(parseKey(key).kind);
}

/** The hooks of the last revision are in the plan too, so the live object counts as well. */
function versionsOf(step: Step): KubeObject[] {
  const declared = isManagedStep(step) ? step.declaration.object : undefined;
  return [declared, 'live' in step ? step.live : undefined].filter((object) => object !== undefined);
}

/** A revision leaves out a Secret's values, secret inputs and what the chart generates. */
function bearsOnSecret(step: Step): boolean {
  const generated = (isManagedStep(step) ? step.declaration.handling.generated : undefined) ?? [];
  const isDrawn = (text: string): boolean => generated.some((field) => field.text?.includes(text));
  return versionsOf(step).some(({ metadata: { labels, annotations = {} }, ...rest }) => {
    const ours = Object.keys(annotations).filter((key) => key.startsWith('brownfield/'));
    const object = withoutSecretInputs({
      ...(rest.kind === 'Secret' ? {} : omit(rest, ['status'])),
      metadata: { labels, annotations: omit(annotations, ours) },
    });
    const naming = namingOf(rest as KubeObject);
    const found = credentialsIn(object, naming).filter((text) => !text.includes(MASK));
    forEachValue(object, naming, (text, _, path) => {
      const name = nameOfChild(at(object, ...path.slice(0, -1)), path.at(-1) ?? '');
      if (withoutChecksums(text, name) !== text) found.push(text);
    });
    return !found.every(isDrawn);
  });
}

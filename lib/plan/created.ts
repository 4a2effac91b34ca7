import { CRD, kindOf } from '../kubernetes/objects/identity';
import { type FieldPath, type Fields, isFields, isList, mapStrings } from '../kubernetes/objects/object';
import { showReferences } from '../kubernetes/objects/reference';
import type { Declaration } from '../model/declaration';
import type { Plan } from '../model/plan';
import { isInventoryStep, isManagedStep, type ManagedStep, type Step } from '../model/step';
import { isSecret, type Naming, namingOf, namingOfChild, shownLines } from '../secrets/classifier';
import { redactText } from '../secrets/text/mask';
import { MASK } from '../secrets/text/shapes';
import { MASKED, showsSecretInput } from './diff/difference';
import type { PlanReport } from './report';

/** `if-few` spares the work where there are more than a pull request's comment could hold. */
export type ShowCreated = boolean | 'if-few';

const FEW = 400;
const OPEN_IN_SECRET: readonly unknown[] = ['apiVersion', 'kind', 'metadata', 'type', 'immutable'];
/** They may repeat a Secret's values, or be a hash of them. */
const REVEALING_ANNOTATION = /checksum|last-applied-configuration$/i;

/** The plan's report, with each new object as people may see it. */
export function withCreated(report: PlanReport, { steps }: Plan, show: ShowCreated = false): PlanReport {
  if (!show || (show === 'if-few' && steps.filter(isCreation).length > FEW)) return report;
  const objects = report.objects.map((reported, index) => {
    const step = steps[index];
    return step && isCreation(step) ? { ...reported, object: maskedObject(step.declaration) } : reported;
  });
  return { ...report, objects };
}

export function withoutCreated(report: PlanReport): PlanReport {
  return { ...report, objects: report.objects.map((reported) => ({ ...reported, object: undefined })) };
}

function isCreation(step: Step): step is ManagedStep {
  return step.action === 'create' && isManagedStep(step) && !isInventoryStep(step);
}

/** The object as declared, masked as its differences would be. A CRD is without its schemas. */
export function maskedObject({
  object,
  handling: { generatedValues = [] },
}: Pick<Declaration, 'object' | 'handling'>): Fields {
  const kind = kindOf(object);
  const isHidden = (value: unknown, path: FieldPath): boolean =>
    (kind === 'Secret' && !OPEN_IN_SECRET.includes(path[0])) ||
    (path.at(-2) === 'annotations' && REVEALING_ANNOTATION.test(String(path.at(-1)))) ||
    generatedValues.includes(JSON.stringify(value)) ||
    showsSecretInput(value, path);

  const masked = (value: unknown, path: FieldPath, naming: Naming): unknown => {
    const child = (item: unknown, step: string | number): unknown =>
      kind === CRD && step === 'openAPIV3Schema'
        ? '(left out)'
        : masked(item, [...path, step], namingOfChild(value, step, naming));
    if (isList(value)) return value.map(child);
    if (!isFields(value)) return isHidden(value, path) ? MASKED : maskedScalar(value, naming);
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    // A map of tokens may have them as its keys.
    const shown = (key: string, index: number): string =>
      naming !== 'fixed' && isSecret(key, 'free') ? `${MASK} (${index + 1})` : key;
    return Object.fromEntries(entries.map(([key, item], index) => [shown(key, index), child(item, key)]));
  };
  return mapStrings(masked(object, [], namingOf(object)), redactText, redactText) as Fields;
}

function maskedScalar(value: unknown, naming: Naming): unknown {
  if (typeof value === 'number') return isSecret(String(value), naming) ? MASKED : value;
  if (typeof value !== 'string') return value;
  const lines = shownLines(showReferences(value), naming).map(({ shown }) => shown);
  return lines.length === 1 && lines[0] === MASK ? MASKED : lines.join('\n');
}

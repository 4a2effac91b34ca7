import { LAST_APPLIED } from '../cluster/owners/managed-fields';
import { kindOf } from '../kubernetes/objects/identity';
import type { FieldPath, Fields } from '../kubernetes/objects/object';
import type { Declaration } from '../model/declaration';
import type { Plan } from '../model/plan';
import { isInventoryStep, isManagedStep, type ManagedStep, type Step } from '../model/step';
import { namingOf } from '../secrets/classifier';
import { redactText } from '../secrets/text/mask';
import { MASK } from '../secrets/text/shapes';
import { MASKED, showsSecretInput } from './diff/difference';
import { hasInputsWithinLines, masking, type MaskRules, publicLines } from './masking';
import type { PlanReport } from './report';

/** `if-few` spares the work where there are more than a pull request's comment could hold. */
export type ShowCreated = boolean | 'if-few';

const FEW = 400;
const OPEN_IN_SECRET: readonly unknown[] = ['apiVersion', 'kind', 'metadata', 'type', 'immutable'];

/** The plan's report, with each new object as people may see it. */
export function withCreated(report: PlanReport, { steps }: Plan, show: ShowCreated = false): PlanReport {
  if (!show || (show === 'if-few' && steps.filter(isCreation).length > FEW)) return report;
  const objects = report.objects.map((reported, index) => {
    const step = steps[index];
    return step && isCreation(step) ? { ...reported, object: maskedObject(step.declaration) } : reported;
  });
  return { ...report, objects };
}

/** Whether `if-few` found too many new objects to show. */
export function leavesOutCreated({ objects }: PlanReport): boolean {
  return objects.filter(({ action, object }) => action === 'create' && !object).length > FEW;
}

export function withoutCreated(report: PlanReport): PlanReport {
  return { ...report, objects: report.objects.map((reported) => ({ ...reported, object: undefined })) };
}

function isCreation(step: Step): step is ManagedStep {
  return step.action === 'create' && isManagedStep(step) && !isInventoryStep(step);
}

/**
 * The object as declared, masked as its differences would be.
 * @param schema What stands for each schema of a CRD.
 */
export function maskedObject(
  { object, handling: { generatedValues = [] } }: Pick<Declaration, 'object' | 'handling'>,
  schema: MaskRules['schema'] = () => '(left out)',
): Fields {
  const isHidden = (value: unknown, path: FieldPath): boolean =>
    (kindOf(object) === 'Secret' && !OPEN_IN_SECRET.includes(path[0])) ||
    // It repeats a Secret's values.
    path.at(-1) === LAST_APPLIED ||
    generatedValues.includes(JSON.stringify(value)) ||
    (showsSecretInput(value, path) && !hasInputsWithinLines(value));

  const masked = masking({
    scalar: (value, naming, name, path) => {
      if (isHidden(value, path)) return MASKED;
      const lines = publicLines(String(value), naming, name).map(({ shown }) => shown);
      const text = redactText(lines.join('\n'));
      if (typeof value === 'number') return text === String(value) ? value : MASKED;
      return text === MASK ? MASKED : text;
    },
    schema,
  });
  return masked(object, namingOf(object)) as Fields;
}

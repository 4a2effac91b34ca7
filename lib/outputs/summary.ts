import { WORDING_ANNOTATION } from '../helm/chart/marks';
import { digestOf } from '../kubernetes/objects/digest';
import { describeKey } from '../kubernetes/objects/identity';
import { STAGES } from '../kubernetes/objects/kinds';
import { at, type Fields, type KubeObject, omit, withMetadata, withValueAt } from '../kubernetes/objects/object';
import { toYaml } from '../kubernetes/yaml/write';
import {
  DIGEST_ANNOTATION,
  HOOK_RUN_ANNOTATION,
  KEPT_ANNOTATION,
  KEPT_OVER_ANNOTATION,
  MOVES_ANNOTATION,
  WRITTEN_ANNOTATION,
} from '../model/marks';
import type { Plan } from '../model/plan';
import { isInventoryStep, isManagedStep, isWritingStep, stageOfStep, type Step, type WritingStep } from '../model/step';
import { chartHashesIn } from '../plan/chart-hashes';
import { maskedObject } from '../plan/created';
import { MASKED } from '../plan/diff/difference';
import { withoutSecretInputs } from '../secrets/inputs/stand-ins';
import { MASK } from '../secrets/text/shapes';
import { groupBy } from '../support/collections';
import { secretsAmong } from './files/secret-content';
import { sideFiles } from './files/side-files';
import { manifestToApply } from './yaml/manifest';

/** They follow from the rest of the object, or from its past. */
const BOOKKEEPING = [
  DIGEST_ANNOTATION,
  HOOK_RUN_ANNOTATION,
  KEPT_ANNOTATION,
  KEPT_OVER_ANNOTATION,
  MOVES_ANNOTATION,
  WORDING_ANNOTATION,
  WRITTEN_ANNOTATION,
];

/** All that a plan writes, as text that may be committed, and that is the same for the same declarations. */
export function summaryOf(plan: Plan): string {
  const { name, id } = plan.platform;
  const byStage = groupBy(plan.steps, stageOfStep);
  const steps = STAGES.flatMap((stage) => byStage.get(stage) ?? []);
  const objects = new Map(steps.filter(isWritingStep).map((step) => [step, steadyObject(step)]));
  const secrets = secretsAmong([...objects.values()]);
  const others = steps.filter((step) => !isWritingStep(step)).map(headingOf);
  const waits = plan.inventory.dependencies.map(
    ({ first, next }) => `# ${next.map(describeKey).join(', ')} after ${first.map(describeKey).join(', ')}\n`,
  );
  const outside = plan.addons.flatMap((addon) =>
    addon.terraform.map((extras) => `# Terraform of ${addon.name}\n${toYaml(masked({ ...extras }))}`),
  );
  const files = sideFiles(plan).map(({ path, content }) => `# file ${path}\n${toYaml(masked({ content }))}`);
  const documents = [
    [`# platform ${name}${id === undefined ? '' : `, id ${id}`}\n`, ...others, ...waits].join(''),
    ...[...objects].map(([step, object]) => {
      const shown = maskedObject({ object, handling: {} }, digestOfSchema);
      // What masking leaves as it is, such as the copy of a Secret's value, goes whole.
      const left = (secrets.get(object) ?? []).filter((path) => at(shown, ...path) === at(object, ...path));
      return headingOf(step) + toYaml(left.reduce((rest, path) => withValueAt(rest, path, MASKED), shown));
    }),
    ...outside,
    ...files,
  ];
  return chartHashesIn(plan).reduce((text, hash) => text.replaceAll(hash, MASK), documents.join('---\n'));
}

function headingOf(step: Step): string {
  const notes = [isInventoryStep(step) ? 'the inventory' : step.addon];
  if (isManagedStep(step) && !isInventoryStep(step)) {
    if (step.entry.order !== 0) notes.push(`order ${step.entry.order}`);
    notes.push(...(step.declaration.ignore ?? []).map((path) => `ignoring ${path}`));
  }
  return `# ${step.action} ${describeKey(step.key)} (${notes.join(', ')})\n`;
}

function steadyObject(step: WritingStep): KubeObject {
  const written = manifestToApply(step) ?? step.write.body;
  const annotations = omit(written.metadata.annotations, BOOKKEEPING);
  const object = withValueAt(withMetadata(written, { annotations }), ['metadata', 'uid'], undefined);
  if (isInventoryStep(step)) return withValueAt(object, ['data'], undefined);
  const generated = (isManagedStep(step) ? step.declaration.handling.generated : undefined) ?? [];
  return generated.reduce((rest, { path, wording }) => withValueAt(rest, path, wording), object);
}

function digestOfSchema(schema: unknown): string {
  return `digest ${digestOf(withoutSecretInputs(schema))}`;
}

/** For what is no Kubernetes object. */
function masked(fields: Fields): unknown {
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: '' }, data: fields };
  return maskedObject({ object, handling: {} }).data;
}

import type { Construct } from 'constructs';
import { type Fields, fieldsAt, isFields, isList, mapValues } from '../../../kubernetes/objects/object';
import { isError } from '../../../model/problem';
import { BrownfieldError } from '../../../support/errors';
import { ROOT_FOLDER } from '../model';
import type { AdoptionReport, AdoptOptions } from '../types';
import { blocksIn } from './configuration';
import { generate } from './generate';

interface HostStack extends Construct {
  toTerraform(): unknown;
  toHclTerraform(): unknown;
}

const ADOPTED = Symbol.for('brownfield.Adopted');
/** How many labels deep an override's arguments are. */
const OVERRIDE_DEPTHS: Readonly<Record<string, number>> = { resource: 2, data: 2, module: 1, output: 1, locals: 0 };

/** @param warn Shows a warning when the stack is synthesized. */
export function adoptStackPortably(
  stack: HostStack,
  options: AdoptOptions,
  warn: (message: string) => void,
): AdoptionReport {
  const { id } = stack.node;
  if (ADOPTED in stack) throw new BrownfieldError(`adoptExisting was called twice for stack ${id}.`, 'Call it once.');
  const unusable = (['cluster', 'onExisting', 'objects'] as const).find((option) => options[option] !== undefined);
  if (unusable) {
    const remedy = 'Leave it out. Users choose with the variables brownfield_reuse and brownfield_adopt.';
    throw new BrownfieldError(`Stack ${id} is portable, so adoptExisting takes no "${unusable}".`, remedy);
  }
  const hostJson = stack.toTerraform.bind(stack);
  const complete = (): { report: AdoptionReport; json: Fields } => {
    const json = fieldsAt(hostJson());
    const { report, modules } = generate({ folder: ROOT_FOLDER, blocks: blocksIn([{ json }]), children: new Map() });
    const errors = report.problems.filter(isError).map(({ message, remedy }) => `\n- ${message}\n  ${remedy}`);
    if (report.blocked)
      throw new BrownfieldError(`Stack ${id} cannot adopt what exists:${errors.join('')}`, 'Nothing was written.');
    const { blocks = {}, overrides = {} } = modules.get(ROOT_FOLDER) ?? {};
    const overridden = mapValues(overrides, (override, type) =>
      merged(json[type], override, OVERRIDE_DEPTHS[type] ?? 0),
    );
    const locals = isList(blocks.locals) ? (Object.assign({}, ...blocks.locals, { '//': undefined }) as Fields) : {};
    return { report, json: merged({ ...json, ...overridden }, { ...blocks, locals }, 2) };
  };
  const { report } = complete();
  for (const { message, remedy } of report.problems) warn(`${message} ${remedy}`);

  Object.defineProperty(stack, ADOPTED, { value: true });
  // Only then are all references known, those from other stacks included.
  stack.toTerraform = (): unknown => complete().json;
  stack.toHclTerraform = (): never => {
    throw new BrownfieldError(
      `Stack ${id} uses adoptExisting, which does not work with HCL output.`,
      'Synthesize JSON.',
    );
  };
  return report;
}

/** Below `depth` levels of labels, ours replace theirs. A `lifecycle` is merged, as from an override file. */
function merged(theirs: unknown, ours: unknown, depth: number): Fields {
  const both = mapValues(fieldsAt(ours), (own, key) => {
    const other = fieldsAt(theirs)[key];
    if (depth > 0 && isList(own) && isList(other)) return [...other, ...own];
    return (depth > 0 || key === 'lifecycle') && isFields(own) ? merged(other, own, depth - 1) : own;
  });
  return { ...fieldsAt(theirs), ...both };
}

import type { IConstruct } from 'constructs';
import { unlessUnknown } from '../../cluster/snapshot/cluster';
import { Addon } from '../../constructs/addon';
import type { AddonDefinition } from '../../constructs/contract';
import { fillOutputs, latestValue, type OutputValue, type OutputValues, recordOutputs } from '../../constructs/outputs';
import { addonsUnder } from '../../constructs/tree';
import { textAt } from '../../kubernetes/objects/object';
import { error, type Problem } from '../../model/problem';
import type { Provision } from '../../plan/capabilities/provision';
import type { Frame, Rendering } from './rendering';

/** The addons' outputs in one plan. */
export class PlanOutputs {
  /** For each output that is used, and unknown because its addon is blocked. */
  readonly problems = new Map<string, Problem>();
  private readonly values = new Map<IConstruct, OutputValues>();
  private readonly blocked = new Set<IConstruct>();

  constructor(platform: IConstruct) {
    const enabled = new Set(addonsUnder(platform));
    for (const addon of platform.node.findAll().filter((one) => Addon.isAddon(one))) {
      if (!enabled.has(addon)) this.record(addon, withoutValues(addon, 'the addon is disabled'), false);
    }
  }

  record(addon: Addon, values: OutputValues, isBlocked: boolean): void {
    this.values.set(addon, values);
    this.blocked[isBlocked ? 'add' : 'delete'](addon);
    recordOutputs(addon, values);
  }

  fill<Value>(value: Value, place: string): Value {
    return fillOutputs(value, place, (output) => {
      const { addon, name } = output;
      const known = this.values.get(addon)?.[name] ?? latestValue(output);
      if (typeof known === 'string' || !this.blocked.has(addon)) return known;
      // The plan goes on, blocked, so that it shows what is wrong with that addon.
      const message = `The output ${name} of the addon ${addon.node.path} is unknown, because that addon is blocked.`;
      this.problems.set(`${addon.node.path}#${name}`, error('unknown', message, "Fix that addon's problems."));
      return 'unknown';
    });
  }
}

/** @param equivalent The installation that the addon reuses. */
export async function readOutputs(
  definition: AddonDefinition,
  rendering: Rendering,
  frame: Frame,
  equivalent?: Provision,
): Promise<OutputValues> {
  const values: Record<string, OutputValue> = {};
  for (const [name, output] of Object.entries(definition.outputs ?? {})) {
    // What is unknown matters only if the output is used.
    const value: unknown = await unlessUnknown(
      () => rendering.run(frame, (context) => output.value(context, equivalent)),
      ({ message }) => ({ missing: message }),
    );
    values[name] =
      typeof value === 'string' ? value : { missing: textAt(value, 'missing') ?? 'the addon gave no value' };
  }
  return values;
}

export function withoutValues({ definition }: Addon, missing: string): OutputValues {
  return Object.fromEntries(Object.keys(definition.outputs ?? {}).map((name) => [name, { missing }]));
}

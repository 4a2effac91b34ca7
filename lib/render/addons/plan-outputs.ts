import type { IConstruct } from 'constructs';
import { Addon } from '../../constructs/addon';
import { fillOutputs, latestValue, type OutputValues, recordOutputs } from '../../constructs/outputs';
import { addonsUnder } from '../../constructs/tree';
import { error, type Problem } from '../../model/problem';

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

export function withoutValues({ definition }: Addon, missing: string): OutputValues {
  return Object.fromEntries(Object.keys(definition.outputs ?? {}).map((name) => [name, { missing }]));
}

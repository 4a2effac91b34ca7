import type { OptionFault } from '../constructs/options';
import { at, type FieldPath, forEachChild } from '../kubernetes/objects/object';
import { booleanToHelm } from '../kubernetes/yaml/scalars';
import { isInput } from './inputs';
import { isVariableUse } from './variables';

/**
 * The bare words among a chart's values that are text in a config, and true or false in a values file.
 * @param asHelmReads The same values, read as Helm would. That takes long, and few configs need it.
 */
export function ambiguousIn(values: unknown, asHelmReads: () => unknown, path: FieldPath = []): OptionFault[] {
  const meaning = booleanToHelm(values);
  if (meaning !== undefined && at(asHelmReads(), ...path) === meaning) {
    const word = String(values);
    const message = `${word} is ambiguous: here it is text, and in a values file it is ${meaning}. Write ${meaning}, or "${word}" in quotes.`;
    return [{ path, message }];
  }
  if (isInput(values) || isVariableUse(values)) return [];
  const faults: OptionFault[] = [];
  forEachChild(values, (child, key) => {
    const below = [...path, key];
    const asKey = booleanToHelm(key);
    if (asKey === undefined || at(asHelmReads(), ...below) !== undefined)
      faults.push(...ambiguousIn(child, asHelmReads, below));
    else {
      const message = `this key is ambiguous: in a values file Helm reads ${key} as ${asKey}. Write "${key}" in quotes, or ${asKey} if the chart expects that.`;
      faults.push({ path: below, message });
    }
  });
  return faults;
}

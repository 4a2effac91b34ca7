// Slips that are valid YAML and fit the schema, and would quietly give a cluster other settings.

import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { at, type FieldPath, forEachChild, type StringMap } from '../kubernetes/objects/object';
import { BrownfieldError, throwTogether } from '../support/errors';
import { closestTo } from '../support/text';
import type { ConfigFile } from './file';

/** A variable that is left blank, or a version such as 1.10, which as a number is 1.1. */
export function refuseMistypedValues(file: ConfigFile, vars: FieldPath): void {
  let asText: unknown;
  const typedAt = (path: FieldPath): unknown => at((asText ??= everyScalarAsText(file.text)), ...path);
  const faults: unknown[] = [];
  const visit = (value: unknown, path: FieldPath): void => {
    const refuse = (fault: string, remedy: string): void =>
      void faults.push(file.placed(path, new BrownfieldError(fault, remedy)));
    const typed = typeof value === 'number' || value === null ? typedAt(path) : undefined;
    if (typed === null && path.length === vars.length + 1)
      refuse('this variable is blank.', 'Give it a value, write null, or remove it.');
    else if (typeof typed === 'string' && /^\d+\.\d*0$/.test(typed))
      refuse(
        `${typed} is the number ${String(value)}.`,
        `Write "${typed}" in quotes if it is text, or else ${String(value)}.`,
      );
    forEachChild(value, (child, step) => visit(child, [...path, step]));
  };
  forEachChild(at(file.value, ...vars), (value, name) => visit(value, [...vars, name]));
  throwTogether(faults);
}

/** Undefined if the text has a tag such as `!!int`. */
function everyScalarAsText(text: string): unknown {
  try {
    return load(text, { schema: FAILSAFE_SCHEMA, json: true });
  } catch {
    return undefined;
  }
}

/** A cluster's label that no profile asks for, where one asks for the same value under nearly that key. */
export function refuseMistypedLabels(
  file: ConfigFile,
  clusters: readonly { readonly labels: StringMap }[],
  selectors: readonly StringMap[],
): void {
  const asked = selectors.flatMap((selector) => Object.entries(selector));
  const faults = clusters.flatMap(({ labels }, index) =>
    Object.entries(labels).flatMap(([key, value]) => {
      const lacking = asked.flatMap(([one, wanted]) => (wanted === value && !Object.hasOwn(labels, one) ? one : []));
      const meant = asked.some(([one]) => one === key) ? undefined : closestTo(key, lacking);
      const fault = new BrownfieldError('no profile selects by this label.', `Did you mean "${meant ?? ''}"?`);
      return meant === undefined ? [] : [file.placed(['clusters', index, 'labels', key], fault)];
    }),
  );
  throwTogether(faults);
}

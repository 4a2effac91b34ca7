// A Secret with a generated part is not written while its live values cannot be seen. Nothing else tells whether a value
// that the user gives it has changed, since no hash of one is stored.

import { formatPath } from '../../kubernetes/objects/field-path';
import { describeObject } from '../../kubernetes/objects/identity';
import { textAt } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { listOf } from '../../support/text';
import type { HelmContext } from '../chart/context';
import type { Item } from '../chart/items';
import type { Renderer } from '../chart/renderer';
import { FORMS } from './forms';
import { decode, drawsIn, encode, isWordCharacter, type Part, steadyText } from './parts';
import { PasswordHashes } from './password-hashes';
import { secretPaths } from './paths';
import { splitTexts } from './split';

const MOST_NAMED = 5;
/** A shorter value, such as a number of replicas, is in many texts by chance. */
const SHORTEST_VALUE = 3;
/** A shorter one counts only as a whole word. */
const SHORTEST_WITHIN_WORD = 8;

/** @param hidden The chart's Secrets that exist, and whose values cannot be seen. */
export async function blockUndeliveredValues(
  context: HelmContext,
  hidden: readonly Item[],
  renderer: Renderer,
): Promise<void> {
  const unwritten = hidden.filter(({ generated }) => generated.length > 0);
  if (unwritten.length === 0) return;
  const values = (await renderer.userValues()).filter(({ length }) => length >= SHORTEST_VALUE);
  const spellings = values.flatMap((value) => [encode(value), ...FORMS.map((form) => form.write(value))]);
  const hashes = new PasswordHashes(() => Promise.resolve(values));
  const holdsValue = async (parts: readonly Part[]): Promise<boolean> => {
    const text = steadyText(parts);
    if (spellings.some((spelling) => standsIn(text, spelling))) return true;
    const passwords = await hashes.passwordsOf(drawsIn(parts));
    return [...passwords.values()].some((password) => typeof password === 'string');
  };

  for (const { object, samples } of unwritten) {
    const keys: string[] = [];
    for (const path of secretPaths(withEncodedData(object))) {
      const texts = samples.map((sample) => textAt(sample, ...path) ?? '');
      if (await holdsValue(partsOf(texts))) keys.push(formatPath(path));
    }
    if (keys.length === 0) continue;
    context.block(
      'unknown',
      `The chart of ${context.name} puts your values in ${listOf(keys, MOST_NAMED)} of ${describeObject(object)}, beside what it generates. The live Secret cannot be read, so a change to those values would not reach the cluster.`,
      "Plan against the live cluster, with permission to read that Secret: leave out --cluster. Or set what is generated in the chart's values too.",
    );
  }
}

function partsOf(samples: readonly string[]): readonly Part[] {
  const [first = ''] = samples;
  if (samples.every((sample) => sample === first)) return [decode(first) ?? first];
  return splitTexts([{ samples, isBase64: true }]).flat();
}

function standsIn(text: string, value: string): boolean {
  if (value.length >= SHORTEST_WITHIN_WORD) return text.includes(value);
  const around = text.split(value);
  return around.slice(1).some((after, index) => !isWordCharacter(around[index]?.at(-1)) && !isWordCharacter(after[0]));
}

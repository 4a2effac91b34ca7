import { digestOf } from '../../kubernetes/objects/digest';
import { formatPath } from '../../kubernetes/objects/field-path';
import { at, fieldsAt, mapStrings, withValueAt } from '../../kubernetes/objects/object';
import { hasBareReference, hasReference, splitReferences, terraformRef } from '../../kubernetes/objects/reference';
import { BrownfieldError } from '../../support/errors';
import { generatedPaths, isSecret } from '../generated/paths';
import type { ChartOutput } from './output';

type Pair = readonly [ChartOutput, ChartOutput];

/**
 * Renders a chart whose values hold Terraform references. Helm gets a stand-in for each, and a second render with other
 * stand-ins shows whether the chart does more than copy them.
 */
export async function withReferences<Values>(values: Values, render: (values: Values) => Promise<Pair>): Promise<Pair> {
  if (!hasReference(JSON.stringify(values))) return render(values);
  const [bare] = Object.entries(fieldsAt(values)).find((entry) => hasBareReference(JSON.stringify(entry))) ?? [];
  if (bare !== undefined) {
    throw new BrownfieldError(
      `values.${bare} holds a cdktf token, and Helm renders the chart before Terraform knows its value.`,
      'Set that field with "patches". If the chart only copies the value, wrap the token in terraformRef().',
    );
  }
  const [short, long] = [new StandIns('a'), new StandIns('Longer.b')];
  const [first, second] = (await render(short.hide(values))).map((output) => short.restore(output)) as [
    ChartOutput,
    ChartOutput,
  ];
  const other = long.restore((await render(long.hide(values)))[0]);

  const altered = first.objects.flatMap(({ object, place }, index) => {
    const generated = generatedPaths(object, second.objects[index]?.object).map(formatPath);
    return (
      generatedPaths(object, other.objects[index]?.object)
        // A checksum only restarts pods. It follows the expression, though not its value.
        .filter(
          (path) =>
            !generated.includes(formatPath(path)) &&
            !/template\.metadata\.annotations.*(checksum|hash)/i.test(formatPath(path)),
        )
        .map((path) => `${formatPath(path) || 'an object'} in ${place}`)
    );
  });
  const lost = short.expressions.find(
    (expression) => !JSON.stringify(first.objects).includes(terraformRef(expression)),
  );
  if (altered[0] === undefined && lost === undefined) return [first, second];
  throw new BrownfieldError(
    altered[0] === undefined
      ? `The chart does not copy the Terraform reference ${lost ?? ''} into any object, so its value would be lost.`
      : `The chart computes ${altered[0]} from a Terraform reference, whose value is not known yet.`,
    'Give that value as text, or put the reference in a Secret or a ConfigMap of your own and name that in the values.',
  );
}

class StandIns {
  private readonly suffix: string;
  private readonly byText = new Map<string, string>();

  constructor(suffix: string) {
    this.suffix = suffix;
  }

  get expressions(): string[] {
    return [...this.byText.values()];
  }

  hide<Values>(values: Values): Values {
    const standIn = (expression: string): string => {
      const text = `Terraform-${digestOf(expression, 12)}-${this.suffix}`;
      this.byText.set(text, expression);
      return text;
    };
    const convert = (text: string): string =>
      splitReferences(text)
        .map((part) => ('text' in part ? part.text : standIn(part.expression)))
        .join('');
    return mapStrings(values, convert) as Values;
  }

  restore(output: ChartOutput): ChartOutput {
    const restoreText = (text: string): string =>
      [...this.byText].reduce(
        (rest, [standIn, expression]) => rest.replaceAll(standIn, terraformRef(expression)),
        text,
      );
    const restoreObject = <Value>(object: Value): Value => mapStrings(this.decoded(object), restoreText) as Value;
    return {
      ...output,
      objects: output.objects.map((item) => ({
        ...item,
        object: restoreObject(item.object),
        verbatim: restoreObject(item.verbatim),
      })),
    };
  }

  /** Terraform encodes what stands in `stringData` once it knows the value. */
  private decoded(object: unknown): unknown {
    return Object.keys(isSecret(object) ? fieldsAt(object, 'data') : {}).reduce((secret, key) => {
      const text = Buffer.from(String(at(secret, 'data', key)), 'base64').toString();
      if (![...this.byText.keys()].some((standIn) => text.includes(standIn))) return secret;
      return withValueAt(withValueAt(secret, ['data', key], undefined), ['stringData', key], text);
    }, object);
  }
}

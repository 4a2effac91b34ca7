// What the plan says of the values that a chart generates.

import { formatPath } from '../../kubernetes/objects/field-path';
import { describeObject } from '../../kubernetes/objects/identity';
import { sameJson } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { listOf } from '../../support/text';
import type { HelmContext } from '../chart/context';
import { type Item, namespaceOf } from '../chart/items';
import { checksumPaths } from './checksums';
import type { Field, KeptItems } from './kept-values';
import { isSecret, secretPaths } from './paths';

const MOST_NAMED = 5;
const FIX_IN_VALUES = "To control such a value, set it in the chart's values, or name a Secret of your own there.";

/** @param isHidden Whether a Secret exists, and its values cannot be seen. */
export function noteGenerated(
  context: HelmContext,
  declared: readonly Item[],
  exists: (item: Item) => boolean,
  isHidden: (item: Item) => boolean,
): void {
  const withoutChecksums = (item: Item): Item => {
    const steadied = context.cluster.assumed && !exists(item) ? [] : checksumPaths(item);
    return { ...item, generated: item.generated.filter((path) => !steadied.includes(path)) };
  };
  for (const item of declared.map(withoutChecksums).filter(({ generated }) => generated.length > 0)) {
    const fields = listOf(item.generated.map(formatPath), MOST_NAMED);
    const remedy =
      exists(item) || context.isApplied
        ? FIX_IN_VALUES
        : `Keep the output folder, or inspect again once it is applied. ${FIX_IN_VALUES}`;
    context.warn(
      isSecret(item.object) ? 'generated-secret' : 'generated-field',
      `The chart of ${context.name} generates ${fields} of ${describeObject(item.object)} again on every render. ${howKept(context, item, exists(item), isHidden(item))}`,
      isHidden(item) ? 'To update it, plan against the live cluster: leave out --cluster.' : remedy,
    );
  }
}

function howKept({ isApplied }: HelmContext, { object, generated }: Item, exists: boolean, isHidden: boolean): string {
  if (!exists && !isApplied) return 'Until the object is seen to exist, the value in the last output is kept.';
  if (!isHidden) return 'Once the object exists, what was generated is kept, and the text around it follows the chart.';
  const stable = secretPaths(withEncodedData(object)).filter(
    (path) => !generated.some((other) => sameJson(path, other)),
  );
  const others = stable.length > 0 ? `changes to ${listOf(stable.map(formatPath), MOST_NAMED)}, and ` : '';
  return `Its live values cannot be read, so it is not updated: ${others}keys added later or text around a generated value will not reach the cluster.`;
}

export function noteTroubles(context: HelmContext, troubles: KeptItems['troubles']): void {
  const chart = `The chart of ${context.name}`;
  for (const { kind, place, holders } of troubles) {
    const [here, there] = [describeField(place), listOf([...new Set(holders.map(describeField))], MOST_NAMED)];
    switch (kind) {
      case 'hidden':
        context.block(
          'unknown',
          `${chart} gives ${here} the value that it generated for ${there}, which a snapshot does not contain.`,
          'Plan against the live cluster: leave out --cluster.',
        );
        break;
      case 'unreadable':
        context.block(
          'cannot-keep-generated',
          `${chart} needs a value that it generated for ${here}, but ${there} now differs too much to tell which part that is.`,
          "Set that value in the chart's values. Or edit the live text to be as the chart now words it, with the old value in its place.",
        );
        break;
      case 'ambiguous':
        context.block(
          'cannot-keep-generated',
          `${chart} generates one value for ${here} and for ${there}, but those hold different ones.`,
          "Give them the same value with kubectl, or set it in the chart's values.",
        );
        break;
      case 'unsigned':
        context.block(
          'cannot-keep-generated',
          `${chart} generates certificates that work only together, and ${here} would not match ${there}.`,
          `Set them in the chart's values. Or have all of them made anew, by applying again after: ${deleteCommands(context, holders)}. Then restart the pods that use them.`,
        );
        break;
      case 'apart':
        context.warn(
          'generated-apart',
          `${chart} generates one value for ${there}, but they hold different ones. They are left as they are.`,
          "If they must match, give them the same value with kubectl, or set it in the chart's values.",
        );
    }
  }
}

function describeField({ holder, path }: Field): string {
  return `${formatPath(path)} of ${describeObject(holder.item.object)}`;
}

/** Only the keys go, since a Secret may also hold a password. */
function deleteCommands(context: HelmContext, fields: readonly Field[]): string {
  const commands = [...new Set(fields.map(({ holder }) => holder))].map((holder) => {
    const { object } = holder.item;
    const target = `-n ${namespaceOf(context, object)} ${object.kind.toLowerCase()}/${object.metadata.name}`;
    const keys = fields.filter((field) => field.holder === holder).map(({ path }) => String(path[1]));
    const removals = JSON.stringify({ data: Object.fromEntries(keys.map((key) => [key, null])) });
    const isPatchable =
      ['Secret', 'ConfigMap'].includes(object.kind) && object.type !== 'kubernetes.io/tls' && object.immutable !== true;
    return isPatchable ? `kubectl patch ${target} --type=merge -p '${removals}'` : `kubectl delete ${target}`;
  });
  return commands.join(' && ');
}

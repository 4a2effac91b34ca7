import { kindOf } from '../../kubernetes/objects/identity';
import { type FieldPath, type KubeObject, textAt, withValueAt } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { generatedPaths, stablePart } from '../generated/paths';
import { isRun } from '../hooks/schedule';
import type { HelmContext } from './context';
import { releaseOf } from './options';
import type { ChartObject } from './output';
import type { Renders } from './renderer';

/** An object of a chart, compared between two renders. */
export interface Item extends ChartObject {
  /** Where it differs from render to render. For a Secret, the paths are in `data`. */
  readonly generated: readonly FieldPath[];
  /** The object in each render, with a Secret's values in `data`. Empty if it generates nothing. */
  readonly samples: readonly KubeObject[];
  /** Each of its generated values is one that existed before. */
  readonly isKept?: boolean;
  /** If a generated text now says something else around what is generated: a digest of that. */
  readonly newWording?: string;
  /** A hook to which the chart gives a random name. */
  readonly isUnnamed?: boolean;
  /** For a hook that runs: its live namesake is this very run, and no earlier one. */
  readonly hasStarted?: boolean;
  /** Its part in the revision. Clusters store a digest of this, and another would run the upgrade hooks. */
  readonly stable: unknown;
}

/** @returns Apart, the objects whose names differ from render to render. */
export function itemsOf(context: HelmContext, { outputs }: Renders): { items: Item[]; unstable: ChartObject[] } {
  const [{ objects: first }, { objects: second }] = outputs;
  const samplesAt = (index: number): KubeObject[] =>
    outputs
      .flatMap(({ objects }) => objects[index] ?? second[index] ?? [])
      .map(({ object }) => withEncodedData(object));
  const stem = `${releaseOf(context.options)}-hook`;
  const unstable = second.slice(first.length);
  const items = first.flatMap((item, index): Item[] => {
    const { object: other, verbatim } = second[index] ?? {};
    if (other && identify(context, other) === identify(context, item.object)) {
      const generated =
        other === item.object ? [] : generatedPaths(withEncodedData(item.object), withEncodedData(other));
      const samples = generated.length > 0 ? samplesAt(index) : [];
      return [{ ...item, generated, samples, stable: stablePart(item.verbatim, verbatim) }];
    }
    if (other?.kind !== item.object.kind || item.hooks.length === 0 || !isRun(other)) {
      unstable.push(item);
      return [];
    }
    // A random name is only the chart's way of running the hook anew.
    const withStem = <Value>(object: Value): Value => withValueAt(object, ['metadata', 'name'], stem);
    const object = withStem(item.object);
    const stable = stablePart(withStem(item.verbatim), withStem(verbatim));
    const generated = generatedPaths(object, withStem(other));
    return [{ ...item, object, generated, samples: samplesAt(index), stable, isUnnamed: true }];
  });
  return { items, unstable };
}

export function namespaceOf({ options }: HelmContext, object: KubeObject): string {
  const given = textAt(object, 'metadata', 'namespace') ?? '';
  return given === '' ? options.namespace : given;
}

export function identify(context: HelmContext, object: KubeObject): string {
  return `${kindOf(object)}/${namespaceOf(context, object)}/${object.metadata.name}`;
}

/** A template does not tell whether its kind is namespaced, so both are tried. */
export function liveOf(context: HelmContext, object: KubeObject): KubeObject | undefined {
  const [kind, name] = [kindOf(object), object.metadata.name];
  return context.cluster.ours(kind, name, namespaceOf(context, object)) ?? context.cluster.ours(kind, name);
}

/** What an earlier run of a hook says is no guide to the next. */
export function liveOfItem(context: HelmContext, { object, hooks, hasStarted = false }: Item): KubeObject | undefined {
  return hooks.length > 0 && isRun(object) && !hasStarted ? undefined : liveOf(context, object);
}

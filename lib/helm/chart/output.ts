import { at, fieldsAt, textAt, withValueAt } from '../../kubernetes/objects/object';
import { objectsIn, type ParsedObject, type PlacedObject } from '../../kubernetes/yaml/manifest';
import { parseYaml, type YamlDocument } from '../../kubernetes/yaml/read';
import { BrownfieldError } from '../../support/errors';
import { DELETE_EVENTS } from '../hooks/delete-hooks-secret';
import { HOOK_ANNOTATION, ROLLBACK_EVENTS } from '../hooks/marks';

export type HelmEvent = 'install' | 'upgrade';

/** An object of a chart, without Helm's hook annotations, on which Argo CD would act. */
export interface ChartObject extends PlacedObject {
  /** The chart's file that it comes from. */
  readonly template: string;
  /** The object with its nulls. */
  readonly verbatim: unknown;
  /** It comes from a `crds/` folder. */
  readonly isBundledCrd: boolean;
  /** Such as `pre-install`; empty for an ordinary object. */
  readonly hooks: readonly string[];
  readonly weight: number;
  /** Such as `hook-succeeded`. */
  readonly deletePolicies: readonly string[];
}

export interface ChartOutput {
  readonly objects: readonly ChartObject[];
  /** They are no part of a revision. One may also be among `objects`, for another event. */
  readonly deleteHooks: readonly ChartObject[];
  /** Nor are these. Each has its other events too. */
  readonly rollbackHooks: readonly ChartObject[];
  /** The templates of the hooks that no install, upgrade or removal runs. */
  readonly ignored: readonly string[];
  /** Those of them that no rollback runs either. */
  readonly neverRun: readonly string[];
}

const APPLIED_HOOK = /^(pre|post)-(install|upgrade)$/;
const SOURCE = /^---\n# Source: (.*)\n/m;

/** The objects in a record's manifest or hooks. A post-renderer may have dropped the comments that name their templates. */
export function readManifest(text: string): readonly ChartObject[] {
  return readOutput(`---\n# Source: Helm's manifest\n${text}`).objects;
}

/**
 * Reads what `helm template` printed.
 * @param parsed By their text, the documents of earlier renders. Most templates print the same each time.
 */
export function readOutput(text: string, parsed: Map<string, YamlDocument[]> = new Map()): ChartOutput {
  const objects: ChartObject[] = [];
  const deleteHooks: ChartObject[] = [];
  const rollbackHooks: ChartObject[] = [];
  const [ignored, neverRun] = [new Set<string>(), new Set<string>()];
  const parts = text.split(SOURCE);
  for (let index = 1; index < parts.length; index += 2) {
    const [source = '', body = ''] = parts.slice(index, index + 2);
    const place = `${source} (rendered)`;
    const documents = parsed.get(body) ?? parseYaml(body, place, 'helm');
    parsed.set(body, documents);
    for (const { value } of documents) {
      const annotations = fieldsAt(value, 'metadata', 'annotations');
      const events = textAt(annotations, HOOK_ANNOTATION)
        ?.toLowerCase()
        .split(',')
        .map((event) => event.trim());
      const hooks = events?.filter((event) => APPLIED_HOOK.test(event)) ?? [];
      const onDelete = DELETE_EVENTS.filter((event) => events?.includes(event));
      const onRollback = ROLLBACK_EVENTS.filter((event) => events?.includes(event));
      const isIgnored = events !== undefined && hooks.length === 0 && onDelete.length === 0;
      if (isIgnored) ignored.add(source);
      if (isIgnored && onRollback.length === 0) {
        neverRun.add(source);
        continue;
      }
      const plain = Object.keys(annotations)
        .filter((key) => key === HOOK_ANNOTATION || key.startsWith(`${HOOK_ANNOTATION}-`))
        .reduce((rest, key) => withValueAt(rest, ['metadata', 'annotations', key], undefined), value);
      const weight = Math.trunc(Number(at(annotations, `${HOOK_ANNOTATION}-weight`))) || 0;
      const deletePolicies = (textAt(annotations, `${HOOK_ANNOTATION}-delete-policy`) ?? '')
        .toLowerCase()
        .split(',')
        .map((policy) => policy.trim());
      const isBundledCrd = /^[^/]+(\/charts\/[^/]+)*\/crds\//.test(source);
      const found = parseObjects(events ? named(plain) : plain, place, isIgnored);
      if (!found) neverRun.add(source);
      for (const { object, verbatim } of found ?? []) {
        const item = { object, verbatim, place, template: source, isBundledCrd, hooks, weight, deletePolicies };
        if (!events || hooks.length > 0) objects.push(item);
        if (onDelete.length > 0) deleteHooks.push({ ...item, hooks: onDelete });
        if (onRollback.length > 0) rollbackHooks.push({ ...item, hooks: [...hooks, ...onRollback] });
      }
    }
  }
  return { objects, deleteHooks, rollbackHooks, ignored: [...ignored], neverRun: [...neverRun] };
}

/** @param isOptional Helm installs a chart whose rollback hook is malformed. The result is then undefined. */
function parseObjects(value: unknown, place: string, isOptional: boolean): ParsedObject[] | undefined {
  try {
    return objectsIn(value, `${place}:1`);
  } catch (cause) {
    if (isOptional && BrownfieldError.is(cause)) return undefined;
    throw cause;
  }
}

/** A hook may leave its name to the server, but what is planned needs one. */
function named(hook: unknown): unknown {
  const prefix = textAt(hook, 'metadata', 'generateName');
  if (prefix === undefined) return hook;
  const name = textAt(hook, 'metadata', 'name') ?? prefix.replace(/[-.]+$/, '');
  return withValueAt(withValueAt(hook, ['metadata', 'name'], name), ['metadata', 'generateName'], undefined);
}

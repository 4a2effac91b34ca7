import { BUILT_IN_NAMES } from '../../addons/catalogue';
import { formatPath } from '../../kubernetes/objects/field-path';
import { CRD, kindOf } from '../../kubernetes/objects/identity';
import {
  type Fields,
  fieldsAt,
  isFields,
  isList,
  type KubeObject,
  mapValues,
  omit,
  withValueAt,
} from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import { fieldManagers } from '../../model/marks';
import type { Plan } from '../../model/plan';
import { isInventoryStep, type ManagedStep, type Step, type Write } from '../../model/step';
import { LABELS, MANIFEST, manifestName, resourceName } from './address';
import { computedFields } from './computed-fields';
import { evaluated } from './expression';
import { localName } from './locals';
import type { Stack } from './stack';

export interface ResourceOptions {
  readonly platform: string;
  /** An expression: whether the resource exists. */
  readonly enabled: string;
  readonly dependsOn?: readonly string[];
  readonly preventDestroy?: boolean;
  /** Whether we, and not the user or a chart, wrote the object's texts. */
  readonly isComposed?: boolean;
}

/** Leaves room for a text's key and its indentation. */
const TEXT_ROOM = 100;

const ESTABLISHED = { condition: [{ type: 'Established', status: 'True' }] };

/** The parts of a step that its resource is made from. */
export type ResourceSource = Pick<ManagedStep, 'key' | 'write'> &
  Partial<Pick<ManagedStep, 'live' | 'declaration' | 'wait' | 'crd' | 'mutation'>>;

/** The others pass on what a chart or the user wrote. */
const COMPOSING_ADDONS = BUILT_IN_NAMES.filter((name) => !['cert-manager', 'helm', 'manifests'].includes(name));

/** Tells the objects whose texts we compose: the inventory, and those of built-in addons. */
export function composedIn({ addons }: Plan): (step: Step) => boolean {
  const ours = addons.filter(({ addonId }) => COMPOSING_ADDONS.includes(addonId.replace(/:.*/s, '')));
  const names = new Set(ours.map(({ name }) => name));
  return (step) => isInventoryStep(step) || names.has(step.addon);
}

/** Adds an object's `kubernetes_manifest`, and returns its address. */
export function addManifest(stack: Stack, step: ResourceSource, options: ResourceOptions): string {
  const { body, method, force } = step.write;
  // A Secret's data is one value to Terraform, so there the keys are left out.
  const leftToControllers = kindOf(body) === 'Secret' ? [] : step.write.leftToControllers;
  const object = manifestOf(step.write);
  const name = resourceName(step.key);
  const kind = kindOf(object);
  const managers = fieldManagers(options.platform);
  const frozen = method === 'none';
  const isShared = step.live?.metadata.writers?.some(({ manager, content }) => content && manager !== managers.objects);
  const declared = kind === 'Secret' ? omit(object, ['data', 'stringData']) : object;
  const isFolded = options.isComposed === true && kind !== 'Secret' && kind !== CRD;
  const manifest = { ...fieldsAt(isFolded ? withTextsAsLines(stack, name, declared) : stack.value(declared)) };
  const computed = computedFields(object, step.crd, {
    shared: isShared ? step.live : undefined,
    leftToControllers: leftToControllers.map(({ path }) => path),
    mutation: frozen ? undefined : step.mutation,
  });
  if (kind === 'Secret')
    manifest.data = evaluated(`sensitive(${stack.locals.add(name, frozen ? {} : secretData(stack, name, object))})`);
  if (kind === CRD && frozen) {
    // With no spec at all, the provider would send the imported one back and come to co-own it, and the next
    // server-side upgrade by the CRD's users would conflict with us. An empty, computed spec owns nothing.
    manifest.spec = {};
    computed.push('spec');
  }
  const ignored = step.declaration?.handling.writeOnce
    ? ['manifest.data', 'field_manager[0].name']
    : leftToControllers.map(({ path }) => formatPath(['manifest', ...path]));
  const lifecycle = {
    prevent_destroy: options.preventDestroy ? true : undefined,
    ignore_changes: ignored.length > 0 ? ignored : undefined,
  };
  return stack.resource(MANIFEST, manifestName(step), {
    count: stack.countIf(options.enabled),
    depends_on: options.dependsOn,
    manifest,
    computed_fields: computed,
    field_manager: { name: frozen ? managers.marks : managers.objects, force_conflicts: force },
    wait: step.wait === 'always' && !frozen ? ESTABLISHED : undefined,
    lifecycle: Object.values(lifecycle).some(Boolean) ? lifecycle : undefined,
  });
}

/** Adds our labels to someone else's namespace. Destroying the resource removes only those. */
export function addLabels(
  stack: Stack,
  key: string,
  namespace: string,
  labels: Fields,
  options: ResourceOptions,
): string {
  return stack.resource(LABELS, resourceName(key), {
    count: stack.countIf(options.enabled),
    depends_on: options.dependsOn,
    api_version: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace },
    labels: stack.value(labels),
    field_manager: fieldManagers(options.platform).labels,
  });
}

/** A long text of several lines is joined from a list of them, so that a diff shows the line that changed. */
function withTextsAsLines(stack: Stack, name: string, value: unknown, key: string = 'text'): unknown {
  if (isList(value)) return value.map((item) => withTextsAsLines(stack, name, item, key));
  if (isFields(value)) {
    const fields = Object.entries(value);
    return Object.fromEntries(fields.map(([at, one]) => [stack.value(at), withTextsAsLines(stack, name, one, at)]));
  }
  if (typeof value !== 'string' || !value.includes('\n') || hasReference(value)) return stack.value(value);
  return stack.locals.text(value, TEXT_ROOM, localName(`lines_of_${key.replace(/\W/g, '_').slice(0, 20)}`, name));
}

/** Only values that Terraform has yet to work out are left in stringData. */
function secretData(stack: Stack, name: string, secret: KubeObject): Fields {
  const encoded = Object.entries(fieldsAt(secret, 'stringData')).map(([key, value], index): [string, string] => [
    key,
    evaluated(`base64encode(${stack.locals.add(`${name}_${index}`, stack.value(value))})`),
  ]);
  return { ...mapValues(fieldsAt(secret, 'data'), (value) => stack.value(value)), ...Object.fromEntries(encoded) };
}

/**
 * The provider takes a field that leaves the manifest for a change. One that stays, and is computed, keeps its live value.
 * But the write that follows an import sends the manifest as it is, so that must hold the live value too.
 */
export function manifestOf({ body, leftToControllers }: Pick<Write, 'body' | 'leftToControllers'>): KubeObject {
  if (kindOf(body) === 'Secret') return body;
  return leftToControllers.reduce((rest, { path, value }) => withValueAt(rest, path, value), body);
}

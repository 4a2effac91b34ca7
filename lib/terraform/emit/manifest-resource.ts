import { formatPath } from '../../kubernetes/objects/field-path';
import { CRD, kindOf } from '../../kubernetes/objects/identity';
import { type Fields, fieldsAt, type KubeObject, mapValues, omit, withValueAt } from '../../kubernetes/objects/object';
import { fieldManagers } from '../../model/marks';
import type { ManagedStep, Write } from '../../model/step';
import { LABELS, MANIFEST, manifestName, resourceName } from './address';
import { computedFields } from './computed-fields';
import { countIf, evaluated } from './expression';
import type { Condition, Stack } from './stack';

export interface ResourceOptions {
  readonly platform: string;
  /** An expression: whether the resource exists. */
  readonly enabled: string;
  readonly dependsOn?: readonly string[];
  readonly preventDestroy?: boolean;
  readonly preconditions?: readonly Condition[];
}

const ESTABLISHED = { condition: [{ type: 'Established', status: 'True' }] };

/** The parts of a step that its resource is made from. */
export type ResourceSource = Pick<ManagedStep, 'key' | 'write'> &
  Partial<Pick<ManagedStep, 'live' | 'declaration' | 'wait' | 'crd' | 'mutation'>>;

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
  const manifest = { ...fieldsAt(stack.value(kind === 'Secret' ? omit(object, ['data', 'stringData']) : object)) };
  const computed = computedFields(object, step.crd, {
    shared: isShared ? step.live : undefined,
    leftToControllers: leftToControllers.map(({ path }) => path),
    mutation: frozen ? undefined : step.mutation,
  });
  if (kind === 'Secret')
    manifest.data = evaluated(`sensitive(${stack.local(name, frozen ? {} : secretData(stack, name, object))})`);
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
    precondition: options.preconditions?.length ? options.preconditions : undefined,
  };
  return stack.resource(MANIFEST, manifestName(step), {
    count: countIf(options.enabled),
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
    count: countIf(options.enabled),
    depends_on: options.dependsOn,
    api_version: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace },
    labels: stack.value(labels),
    field_manager: fieldManagers(options.platform).labels,
    lifecycle: options.preconditions?.length ? { precondition: options.preconditions } : undefined,
  });
}

/** Only values that Terraform has yet to work out are left in stringData. */
function secretData(stack: Stack, name: string, secret: KubeObject): Fields {
  const encoded = Object.entries(fieldsAt(secret, 'stringData')).map(([key, value], index): [string, string] => [
    key,
    evaluated(`base64encode(${stack.local(`${name}_${index}`, stack.value(value))})`),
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

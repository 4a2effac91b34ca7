import { type Fields, isFields, isList, mapValues } from '../../kubernetes/objects/object';
import { items } from '../../kubernetes/views/tolerant';
import { MANIFEST } from '../emit/address';
import type { StateResource, TerraformState } from './json';
import type { Removal } from './plan';

/**
 * The state as it would be had Terraform applied these manifests. The provider has no other way to take in an object
 * without a schema: it replaces one that it imports, too. The next refresh reads the live values.
 */
export function withApplied(state: TerraformState, manifests: readonly Removal[]): Fields {
  const isRecorded = (resource: StateResource): boolean =>
    resource.type === MANIFEST && resource.module === undefined && manifests.some(({ name }) => name === resource.name);
  const recorded = manifests.map(({ name, provider, after }) => {
    const manifest = { value: after.manifest, type: typeOf(after.manifest) };
    return {
      mode: 'managed',
      type: MANIFEST,
      name,
      provider: `provider[${JSON.stringify(provider)}]`,
      instances: [{ index_key: 0, schema_version: 1, attributes: { ...after, manifest, object: manifest } }],
    };
  });
  const others = items(state.resources).filter((resource) => !isRecorded(resource));
  return { ...state, serial: Number(state.serial) + 1, resources: [...others, ...recorded] };
}

/** The type that Terraform gives a literal, as its state spells it. */
function typeOf(value: unknown): unknown {
  if (isList(value)) return ['tuple', value.map(typeOf)];
  if (isFields(value)) return ['object', mapValues(value, typeOf)];
  if (value === null) return 'dynamic';
  return typeof value === 'boolean' ? 'bool' : typeof value;
}

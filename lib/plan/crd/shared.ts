import { CRD, keyOf, kindOf } from '../../kubernetes/objects/identity';
import { type KubeObject, mapValues, sameJson, withValueAt } from '../../kubernetes/objects/object';
import { type CrdVersion, fieldSchema, type Schema, versionsOf } from '../../kubernetes/schemas/schema';
import { hasConversionWebhook } from '../../kubernetes/views/extensions';
import type { Declaration } from '../../model/declaration';
import { groupBy } from '../../support/collections';
import { lossesIn } from './change';
import { compareCrds } from './compare';
import { directionOf } from './direction';

/**
 * Every release of a chart brings its `crds/`, and a cluster has each CRD once. This has them all declare one that serves
 * each of them. Where there is none, they stay as they are, and clash.
 */
export function withSharedCrds(declarations: readonly Declaration[]): readonly Declaration[] {
  const crds = declarations.filter(({ object, skip }) => skip === undefined && kindOf(object) === CRD);
  const shared = new Map<Declaration, KubeObject>();
  for (const all of groupBy(crds, ({ object }) => keyOf(object)).values()) {
    const object = all.length > 1 ? servingAll(all) : undefined;
    if (object) for (const one of all) if (one.handling.isBundledCrd) shared.set(one, object);
  }
  if (shared.size === 0) return declarations;
  return declarations.map((one) => {
    const object = shared.get(one);
    return object ? { ...one, object } : one;
  });
}

function servingAll(all: readonly Declaration[]): KubeObject | undefined {
  const bundled = all.filter(({ handling }) => handling.isBundledCrd).map(({ object }) => object);
  // One that is declared in any other way is meant to be just so.
  const exact = all.find(({ handling }) => !handling.isBundledCrd)?.object;
  const crd = exact ?? bundled.reduce(widened, bundled.reduce(newer));
  return bundled.every((one) => serves(crd, one)) ? crd : undefined;
}

function newer(first: KubeObject, second: KubeObject): KubeObject {
  if (sameJson(first, second)) return first;
  const { is } = directionOf([{ from: first, to: second }]);
  if (is !== 'unclear') return is === 'newer' ? second : first;
  const losses = (from: KubeObject, to: KubeObject): number => lossesIn(compareCrds(from, to)).length;
  return losses(first, second) < losses(second, first) ? second : first;
}

/** Whether a release that was built for another CRD finds its versions and fields in this one. */
function serves(crd: KubeObject, other: KubeObject): boolean {
  return !lossesIn(compareCrds(other, crd)).some(
    ({ effect, rule }) => effect === 'refused' || ['served-versions', 'removed', 'type'].includes(rule),
  );
}

/** With the versions and fields that only an earlier CRD has. A webhook may no longer convert such a version. */
function widened(crd: KubeObject, earlier: KubeObject): KubeObject {
  if (serves(crd, earlier)) return crd;
  const [versions, others] = [versionsOf(crd), versionsOf(earlier).filter(({ served }) => served)];
  const canAdd = !hasConversionWebhook(crd) && !hasConversionWebhook(earlier);
  const kept = versions.map((version): CrdVersion => {
    const other = others.find(({ name }) => name === version.name);
    const [schema, otherSchema] = [version, other].map((one) => one?.schema?.openAPIV3Schema);
    if (!schema || !otherSchema) return version;
    return {
      ...version,
      served: canAdd || version.served,
      schema: { openAPIV3Schema: withFieldsOf(schema, otherSchema) },
    };
  });
  const added = others.filter(({ name }) => canAdd && !versions.some((version) => version.name === name));
  return withValueAt(crd, ['spec', 'versions'], [...kept, ...added.map((version) => ({ ...version, storage: false }))]);
}

function withFieldsOf(schema: Schema, other: Schema): Schema {
  const { properties = {}, items, additionalProperties: values } = schema;
  const lacking = Object.entries(other.properties ?? {}).filter(([name]) => !fieldSchema(schema, name));
  const fields = {
    ...mapValues(properties, (field, name) => withFieldsOf(field, other.properties?.[name] ?? {})),
    ...Object.fromEntries(lacking),
  };
  const otherValues = other.additionalProperties;
  return {
    ...schema,
    ...(Object.keys(fields).length > 0 && { properties: fields }),
    ...(items && other.items && { items: withFieldsOf(items, other.items) }),
    ...(typeof values === 'object' &&
      typeof otherValues === 'object' && { additionalProperties: withFieldsOf(values, otherValues) }),
  };
}

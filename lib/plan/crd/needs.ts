import { servedBy } from '../../cluster/snapshot/cluster';
import { formatPath } from '../../kubernetes/objects/field-path';
import { describeObject, splitApiVersion } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { keepsField, servedSchema } from '../../kubernetes/schemas/schema';
import { CUSTOM, describeFault, faultsIn } from '../../kubernetes/schemas/validate';
import { type CustomResourceDefinition, preservesUnknownFields } from '../../kubernetes/views/extensions';
import type { Declaration } from '../../model/declaration';
import { listOf } from '../../support/text';
import { compareCrds } from './compare';

/** Why a CRD would refuse or prune a custom resource; undefined if it takes it whole. */
export function whyRejected(resource: KubeObject, crd: KubeObject): string | undefined {
  const { version } = splitApiVersion(resource.apiVersion);
  const schema = servedSchema(crd, version);
  if (!schema) return `it is declared in ${version}, and the CRD serves only ${listOf(servedBy(crd).versions)}`;
  const faults = faultsIn(resource, schema, CUSTOM)
    .filter(({ kind }) => kind !== 'unknown' || !preservesUnknownFields(crd))
    .map((fault) => `${formatPath(fault.path)} ${describeFault(fault)}`);
  return faults.length > 0 ? listOf(faults, 3) : undefined;
}

/** What keeps a live CRD from standing in for the declared one. Empty if it has all that the platform needs. */
export function unmetNeeds(
  live: KubeObject,
  { object, handling }: Declaration,
  resources: readonly KubeObject[],
): string[] {
  const { versions = [], fields = [] } = handling.needs ?? {};
  const [served, declared] = [servedBy(live).versions, servedBy(object).versions];
  const shared = declared.filter((version) => served.includes(version));
  const missingVersions = shared.length === 0 ? declared : versions.filter((version) => !served.includes(version));
  const missingFields =
    fields === 'all'
      ? compareCrds(object, live)
          .filter(({ rule }) => rule === 'removed')
          .map(({ path }) => path)
      : fields.filter((field) => shared.some((version) => !keepsField(servedSchema(live, version) ?? {}, field)));
  const { spec: liveSpec }: CustomResourceDefinition = live;
  const { spec: declaredSpec }: CustomResourceDefinition = object;
  return [
    ...difference('kind', liveSpec?.names?.kind, declaredSpec?.names?.kind),
    ...difference('scope', liveSpec?.scope, declaredSpec?.scope),
    ...(missingVersions.length > 0 ? [`it serves ${listOf(served)}, not ${listOf(missingVersions)}`] : []),
    ...(missingFields.length > 0 ? [`it lacks ${listOf(missingFields, 3)}`] : []),
    // A resource that the declared CRD rejects too is at fault itself, and is reported on its own.
    ...resources
      .filter((resource) => whyRejected(resource, live) && !whyRejected(resource, object))
      .map((resource) => `it does not accept every field of ${describeObject(resource)}`),
  ];
}

function difference(field: string, actual: string = '', wanted: string = ''): string[] {
  return actual === wanted ? [] : [`its ${field} is ${actual}, not ${wanted}`];
}

/** The live custom resources that would lose a field under the declared CRD. */
export function prunedBy(crd: KubeObject, resources: readonly KubeObject[]): string[] {
  return resources.flatMap((resource) => {
    const schema = servedSchema(crd, splitApiVersion(resource.apiVersion).version) ?? { type: 'object' };
    const pruned = faultsIn(resource, schema, CUSTOM).filter(({ kind }) => kind === 'unknown');
    const paths = pruned.map(({ path }) => formatPath(path));
    return paths.length > 0 ? `${describeObject(resource)} (${listOf(paths, 3)})` : [];
  });
}

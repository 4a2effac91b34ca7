import type { Listing } from '../../cluster/snapshot/source';
import { digestOf } from '../../kubernetes/objects/digest';
import { keyOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { OPEN, servedSchema, versionsOf } from '../../kubernetes/schemas/schema';
import { CUSTOM, faultsIn } from '../../kubernetes/schemas/validate';
import type { CustomResourceDefinition } from '../../kubernetes/views/extensions';
import { asList } from '../../kubernetes/views/tolerant';
import type { CrdVerdict, ResourceFault } from '../../model/crd-verdict';
import { groupBy, unique } from '../../support/collections';
import { byText } from '../../support/text';
import { type CrdChange, fingerprintOf, lossesIn } from './change';
import { compareCrds } from './compare';
import { asResourceFault, faultsOfChange, withDefaults } from './field-faults';

/** A live CRD, and the one that would replace it. */
export interface Replacement {
  readonly from: KubeObject;
  readonly to: KubeObject;
}

/** One question to ask of every resource, as it reads in one version. */
interface Question {
  readonly version: string;
  readonly ask: (resource: KubeObject) => ResourceFault[];
}

/** Ties a verdict to this CRD and this change. */
export function changeDigest({ from, to }: Replacement): string {
  const schemas = [from, to].map(({ spec }: CustomResourceDefinition) => spec?.versions);
  return digestOf([from.metadata.uid, storedVersionsOf(from), schemas, fingerprintOf(lossesIn(compareCrds(from, to)))]);
}

/** The versions in which the resources must be read. None, if the change can touch no stored resource. */
export function versionsToRead(replacement: Replacement): string[] {
  return unique(questionsFor(replacement).map(({ version }) => version));
}

/** @param listings The kind's resources, in each of `versionsToRead`. */
export function checkLiveResources(replacement: Replacement, listings: ReadonlyMap<string, Listing>): CrdVerdict {
  const change = changeDigest(replacement);
  const answers: { key: string; faults: ResourceFault[] }[] = [];
  for (const [version, questions] of groupBy(questionsFor(replacement), (question) => question.version)) {
    const listing = listings.get(version) ?? { unread: `${version} was not listed` };
    if ('unread' in listing) return { change, checked: 0, affected: [], unread: listing.unread };
    for (const resource of listing.resources)
      answers.push({ key: keyOf(resource), faults: questions.flatMap(({ ask }) => ask(resource)) });
  }
  const resources = [...groupBy(answers, ({ key }) => key)].map(([key, ofResource]) => ({
    key,
    faults: distinct(ofResource.flatMap(({ faults }) => faults)),
  }));
  const affected = resources.filter(({ faults }) => faults.length > 0).sort((a, b) => byText(a.key, b.key));
  return { change, checked: resources.length, affected };
}

/** The faults of one resource, taken to read the same in every version. */
export function faultsOf(resource: KubeObject, replacement: Replacement): ResourceFault[] {
  return questionsFor(replacement).flatMap(({ ask }) => ask(resource));
}

function questionsFor(replacement: Replacement): Question[] {
  const { from, to } = replacement;
  const defaulted = defaulter(to);
  return lossesIn(compareCrds(from, to)).flatMap((loss): Question[] => {
    const { field, rule } = loss;
    if (!field) return aboutDefinition(loss, replacement);
    const { version, nextVersion } = field;
    if (servedSchema(from, version)) {
      const ask = (resource: KubeObject): ResourceFault[] =>
        faultsOfChange(rule === 'default' ? resource : defaulted(resource, nextVersion), rule, field);
      return [{ version, ask }];
    }
    const isStored = storedVersionsOf(from).includes(version);
    return isStored ? [unprovenForAll(from, version, 'may hold it, and is not served, so it cannot be read')] : [];
  });
}

function aboutDefinition({ rule, path, what }: CrdChange, { from, to }: Replacement): Question[] {
  const served = versionsOf(to).filter((version) => version.served);
  const version = readableVersion(from);
  switch (rule) {
    case 'release':
      return [];
    case 'served-versions':
      // Dropping a stored version is refused before this, and any other version holds nothing.
      return served.length > 0 ? [] : [unprovenForAll(from, path, 'is the last version that is served')];
    case 'conversion': {
      const inUse = versionsOf(to).flatMap(({ name, served, storage }) => (served || storage ? name : []));
      const isNeverConverted = unique([...inUse, ...storedVersionsOf(from)]).length === 1;
      return isNeverConverted ? [] : [unprovenForAll(from, path, 'changes, so it may read differently')];
    }
    case 'subresources': {
      const fault: ResourceFault = { kind: 'unproven', path: 'status', why: 'would be written in another way' };
      const ask = (resource: KubeObject): ResourceFault[] => (resource.status === undefined ? [] : [fault]);
      return path.endsWith('.status') ? [{ version, ask }] : [];
    }
    case 'pruning': {
      const schema = versionsOf(to).find(({ storage }) => storage)?.schema?.openAPIV3Schema ?? OPEN;
      const ask = (resource: KubeObject): ResourceFault[] => faultsIn(resource, schema, CUSTOM).map(asResourceFault);
      return [{ version, ask }];
    }
    default:
      return [unprovenForAll(from, path, `is ${what}, and the effect is unknown`)];
  }
}

function unprovenForAll(crd: KubeObject, path: string, why: string): Question {
  return { version: readableVersion(crd), ask: () => [{ kind: 'unproven', path, why }] };
}

/** The storage version if it is served, since that needs no conversion. */
function readableVersion(crd: KubeObject): string {
  const served = versionsOf(crd).filter((version) => version.served);
  return (served.find(({ storage }) => storage) ?? served[0] ?? versionsOf(crd)[0])?.name ?? '';
}

function storedVersionsOf(crd: KubeObject): string[] {
  const storage = versionsOf(crd).flatMap(({ name, storage }) => (storage ? name : []));
  const { status }: CustomResourceDefinition = crd;
  return unique([...asList(status?.storedVersions).map(String), ...storage]);
}

/** Fills in a CRD's defaults, once for each resource and version. */
function defaulter(crd: KubeObject): (resource: KubeObject, version: string) => unknown {
  let last: { resource: KubeObject; version: string; value: unknown } | undefined;
  return (resource, version) => {
    if (last?.resource !== resource || last.version !== version) {
      const schema = versionsOf(crd).find(({ name }) => name === version)?.schema?.openAPIV3Schema;
      last = { resource, version, value: withDefaults(resource, schema) };
    }
    return last.value;
  };
}

function distinct(faults: readonly ResourceFault[]): ResourceFault[] {
  return [...new Map(faults.map((fault) => [`${fault.path} ${fault.why}`, fault])).values()];
}

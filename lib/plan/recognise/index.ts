import { unlessUnknown } from '../../cluster/snapshot/cluster';
import { isWithheld, Withheld } from '../../cluster/snapshot/withheld';
import { describeObject, keyOf, type KindId, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS, INGRESS_CLASS, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { isScaledToZero, type Provision, provisionBy } from '../capabilities/provision';
import { isNamedAfter, isSameProgram, mayBeSameProgram, type Program, programOf } from './programs';
import { controllerOf, type List, type Role, rolesOf } from './roles';

/** What some objects would install, as far as it can be recognised. */
export interface Software {
  /** The chart's name, or else the addon's. */
  readonly name: string;
  readonly declared: readonly KubeObject[];
  readonly programs: readonly Program[];
  readonly roles: readonly Role[];
}

/** A cluster in which to look. What could not be read throws. */
export interface Surroundings {
  readonly list: List;
  isOurs(object: KubeObject): boolean;
  /** Whether the platform's inventory has the object, whether or not it exists. */
  isListed(key: ObjectKey): boolean;
  /** What the addon's own `detect` found. It knows better than images do. */
  readonly known?: Provision;
  /** Count workloads that are scaled to zero. */
  readonly withPaused?: boolean;
}

/** Someone else's installation of the same software. */
export interface Equivalent {
  readonly provision: Provision;
  /** The live objects by which it holds roles that ours would take. */
  readonly held: readonly KubeObject[];
  /** It is only something that ours bundles, as an application's chart may bundle an operator. */
  readonly isPart?: boolean;
}

/** @param declared Each with its namespace. */
export function softwareOf(name: string, declared: readonly KubeObject[]): Software {
  const programs = declared.filter((one) => CONTROLLERS.includes(kindOf(one))).flatMap((one) => programOf(one) ?? []);
  return { name, declared, programs, roles: programs.length > 0 ? rolesOf(declared, programs) : [] };
}

/** What `findClash` and `findEquivalent` list, beside workloads and Services. */
export function kindsToRead({ roles }: Software): KindId[] {
  return unique(roles.map(({ kind }) => kind));
}

/**
 * An installation that would fight with ours. To adopt or keep what runs already starts no fight.
 * @throws Unknown
 */
export function findClash(software: Software, cluster: Surroundings): Equivalent | undefined {
  if (software.roles.length === 0) return undefined;
  const find = (): Equivalent | undefined => {
    const live = liveWorkloads(cluster);
    const keys = new Set(live.map(keyOf));
    const own = live.filter((one) => cluster.isOurs(one)).flatMap((one) => programOf(one) ?? []);
    const isThere = (program: Program): boolean =>
      keys.has(keyOf(program.workload)) ||
      cluster.isListed(keyOf(program.workload)) ||
      own.some((one) => isSameProgram(program, one));
    const fresh = software.roles.filter((role) => !takersOf(role, software).some(isThere));
    return holderOf(fresh, software, cluster);
  };
  // Where no role is held, it does not matter what runs.
  return unlessUnknown(find, (unknown) => {
    if (contested(software.roles, cluster).some((role) => role.heldBy(cluster.list))) throw unknown;
    return undefined;
  });
}

/**
 * Any installation that could be used in the place of ours.
 * @throws Unknown
 */
export function findEquivalent(software: Software, cluster: Surroundings): Equivalent | undefined {
  if (software.programs.length === 0) return undefined;
  const holder = holderOf(software.roles, software, cluster);
  if (holder) return holder;
  const theirs = theirPrograms(cluster);
  const takers = unique(software.roles.flatMap(({ takers }) => takers));
  const [found] = matches(takers, software, theirs, isSameProgram);
  if (!found) requireImages(theirs);
  return found && equivalentOf(found, [], software, cluster);
}

function holderOf(roles: readonly Role[], software: Software, cluster: Surroundings): Equivalent | undefined {
  if (roles.length === 0) return undefined;
  const { known, list } = cluster;
  if (known) {
    const held = unique(
      contested(roles, cluster).flatMap((role) => role.heldBy(list, known.evidence ?? NOTHING) ?? []),
    );
    return held.length > 0 ? { provision: withEvidenceNamed(known), held } : undefined;
  }
  const theirs = theirPrograms(cluster);
  const candidates = new Map(roles.map((role) => [role, matches(role.takers, software, theirs, mayBeSameProgram)]));
  const isRun = [...candidates.values()].some((found) => found.length > 0);
  const holdings = (isRun ? contested(roles, cluster) : []).flatMap((role) =>
    (candidates.get(role) ?? []).flatMap((program) => {
      const object = role.heldBy(list, program.workload);
      return object ? { program, object } : [];
    }),
  );
  // Of an installation's workloads, the one with the most roles stands for it.
  const count = (program: Program): number => holdings.filter((one) => one.program === program).length;
  const [main] = unique(holdings.map(({ program }) => program)).sort((left, right) => count(right) - count(left));
  if (main) return equivalentOf(main, unique(holdings.map((one) => one.object)), software, cluster);
  requireImages(theirs);
  return undefined;
}

const NOTHING: KubeObject = { apiVersion: 'v1', kind: 'Pod', metadata: { name: '' } };

/** A controller for a class that nobody has shares its CRDs and webhooks with its namesakes by design. */
function contested(roles: readonly Role[], { list }: Surroundings): readonly Role[] {
  const classes = roles.filter(({ isClass }) => isClass);
  if (classes.length === 0 || classes.some((role) => role.heldBy(list))) return roles;
  const serving = new Set(classes.flatMap(({ takers }) => takers));
  return serving.size === 0
    ? []
    : roles.filter(({ takers }) => takers.length > 0 && !takers.some((one) => serving.has(one)));
}

function takersOf({ takers }: Role, { programs }: Software): readonly Program[] {
  return takers.length > 0 ? takers : programs;
}

/**
 * Their programs that are one of `ours`. Without any to go by, it takes those that the software is named after, or else
 * all of it must run: a bundled database is not the application.
 */
function matches(
  ours: readonly Program[],
  { name, programs }: Software,
  theirs: readonly Program[],
  isSame: (ours: Program, theirs: Program) => boolean,
): Program[] {
  const telling = ours.length > 0 ? ours : programs.filter((program) => isNamedAfter(program, name));
  const found = (telling.length > 0 ? telling : programs).map((program) => {
    const same = theirs.filter((other) => isSame(program, other));
    const isNear = ({ workload }: Program): boolean =>
      workload.metadata.namespace === program.workload.metadata.namespace;
    return [...same.filter(isNear), ...same];
  });
  return telling.length > 0 || found.every((same) => same.length > 0) ? unique(found.flat()) : [];
}

function liveWorkloads({ list }: Surroundings): KubeObject[] {
  return CONTROLLERS.flatMap((kind) => list(kind)).filter(({ metadata }) => !('deletionTimestamp' in metadata));
}

function theirPrograms(cluster: Surroundings): Program[] {
  return liveWorkloads(cluster)
    .filter((one) => !cluster.isOurs(one) && (cluster.withPaused === true || !isScaledToZero(one)))
    .flatMap((one) => programOf(one) ?? []);
}

function requireImages(theirs: readonly Program[]): void {
  const hidden = theirs.find(({ reference }) => isWithheld(reference));
  if (hidden) throw new Withheld(`the image of ${describeObject(hidden.workload)}`);
}

function equivalentOf(found: Program, held: KubeObject[], software: Software, cluster: Surroundings): Equivalent {
  const theirs = theirPrograms(cluster);
  const lacking = software.programs.filter((ours) => !theirs.some((one) => mayBeSameProgram(ours, one)));
  const named = software.programs.filter((one) => isNamedAfter(one, software.name));
  const nameOf = ({ image }: Program): string => unique(image.essential).join('-');
  const product = named.some((one) => mayBeSameProgram(one, found)) ? software.name : nameOf(found);
  const provision = provisionBy(product, found, classFacts(software, cluster));
  return {
    provision: {
      ...withEvidenceNamed(provision),
      doubt: lacking.length > 0 ? `nothing runs its ${listOf(unique(lacking.map(nameOf)), 3)}` : undefined,
    },
    held,
    isPart: named.length > 0 && named.every((one) => lacking.includes(one)),
  };
}

function withEvidenceNamed(provision: Provision): Provision {
  const { provider, evidence } = provision;
  if (!evidence || !CONTROLLERS.includes(kindOf(evidence))) return provision;
  return { ...provision, provider: `${provider} (${evidence.kind} ${evidence.metadata.name})` };
}

/** Those who require it need the name of the class that is there, and not of the one that we would create. */
function classFacts({ declared, roles }: Software, { list }: Surroundings): { className?: string } {
  const [live] = declared
    .filter(
      (one) => [INGRESS_CLASS, STORAGE_CLASS].includes(kindOf(one)) && roles.some(({ key }) => key === keyOf(one)),
    )
    .flatMap((ours) => {
      const alike = list(kindOf(ours)).filter((one) => controllerOf(one) === controllerOf(ours));
      return alike.find(({ metadata }) => metadata.name === ours.metadata.name) ?? alike;
    });
  return live ? { className: live.metadata.name } : {};
}

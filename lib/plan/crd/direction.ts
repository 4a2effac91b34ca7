import type { Ownership } from '../../cluster/owners/ownership';
import type { Cluster } from '../../cluster/snapshot/cluster';
import { CRD, describeObject, keyOf, kindOf } from '../../kubernetes/objects/identity';
import { CONTROLLERS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { versionsOf } from '../../kubernetes/schemas/schema';
import type { CustomResourceDefinition } from '../../kubernetes/views/extensions';
import type { Declaration } from '../../model/declaration';
import type { Direction } from '../decide/context';
import { compareCrds } from './compare';
import { mayWrite } from './evidence';
import type { Replacement } from './live-resources';
import { imageChanges, markChanges } from './release-marks';

const NEWER: Direction = { is: 'newer' };

/**
 * The direction of a CRD, among its addon's others. Those that another owner manages do not count.
 * The function that it returns throws Unknown.
 */
export function crdDirections(
  declarations: readonly Declaration[],
  cluster: Cluster,
  ownership: Ownership,
  isRollback: boolean = false,
): (declaration: Declaration) => Direction {
  const known = new Map<string, Replacement[]>();
  const replacementsOf = (name: string): Replacement[] =>
    declarations.flatMap((declaration) => {
      const { object, addon, skip } = declaration;
      const live =
        addon === name && skip === undefined && kindOf(object) === CRD && cluster.get(CRD, object.metadata.name);
      return live && mayWrite({ declaration, live, ownership }) ? { from: live, to: object } : [];
    });
  return ({ addon, object }) => {
    const ofAddon = known.get(addon) ?? replacementsOf(addon);
    known.set(addon, ofAddon);
    const ofGroup = ofAddon.filter(({ to }) => groupOf(to) === groupOf(object));
    const own = ofGroup.filter(({ to }) => to.metadata.name === object.metadata.name);
    // The live CRDs may be of several releases, so the others' upgrade does not excuse this one's downgrade.
    const direction = [own, ofGroup].map(directionOf).find(({ is }) => is === 'older') ?? directionOf(ofAddon);
    if (isRollback && direction.is === 'unclear') return { is: 'older', sign: 'it is that of an earlier revision' };
    return direction.is === 'older' ? direction : { ...direction, rollback: rollbackOf(addon, declarations, cluster) };
  };
}

function rollbackOf(name: string, declarations: readonly Declaration[], cluster: Cluster): string | undefined {
  const workloads = declarations.filter(({ addon, object }) => addon === name && CONTROLLERS.includes(kindOf(object)));
  const signs = workloads.flatMap(({ object }) => {
    const live = cluster.listKnown(kindOf(object)).find((one) => keyOf(one) === keyOf(object));
    const changes = live ? [...markChanges(live, object), ...imageChanges(live, object)] : [];
    return changes.flatMap(({ isOlder, before, after }) =>
      isOlder ? `${describeObject(object)} goes from ${before} to ${after}` : [],
    );
  });
  return signs[0];
}

/** CRDs that are released together are checked together, since most show no sign alone. The surest sign decides. */
export function directionOf(replacements: readonly Replacement[]): Direction {
  return (
    byMarks(replacements, false) ??
    byApiVersions(replacements) ??
    byMarks(replacements, true) ??
    byShape(replacements) ?? { is: 'unclear' }
  );
}

function byMarks(replacements: readonly Replacement[], ofGenerator: boolean): Direction | undefined {
  const marks = replacements.flatMap(({ from, to }) =>
    markChanges(from, to).flatMap((mark) => (mark.isOfGenerator === ofGenerator ? { ...mark, of: to } : [])),
  );
  const older = marks.find(({ isOlder }) => isOlder);
  if (!older) return marks.length > 0 ? NEWER : undefined;
  const subject = `${ofGenerator ? 'the generator of ' : ''}${older.of.metadata.name}`;
  return { is: 'older', sign: `${subject} goes from ${older.before} to ${older.after}` };
}

function byApiVersions(replacements: readonly Replacement[]): Direction | undefined {
  const older = replacements.find(({ from, to }) => newestVersion(to) < newestVersion(from));
  if (older) return { is: 'older', sign: `${older.to.metadata.name} loses its newest API version` };
  return replacements.some(({ from, to }) => newestVersion(to) > newestVersion(from)) ? NEWER : undefined;
}

/** A number that orders v1alpha1, v1beta1, v1 and v2alpha1 as they are released. */
function newestVersion(crd: KubeObject): number {
  const ranks = versionsOf(crd).map(({ name }) => {
    const [, major = 0, stage = '', minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(name) ?? [];
    return Number(major) * 1e6 + ['alpha', 'beta', ''].indexOf(stage) * 1e3 + Number(minor);
  });
  return Math.max(0, ...ranks);
}

/** Releases mostly add fields and checks. */
function byShape(replacements: readonly Replacement[]): Direction | undefined {
  const changes = replacements
    .flatMap(({ from, to }) => compareCrds(from, to))
    .filter(({ field }) => field && field.version === field.nextVersion);
  const removed = changes.filter(({ rule }) => rule === 'removed').length;
  const lost = removed + changes.filter(({ effect }) => effect === 'relaxes').length;
  // A narrower enum or bound is no new check: it may be an older release's, before it was widened.
  const gained = changes.filter(({ brings }) => brings !== undefined).length;
  const added = changes.filter(({ brings }) => brings === 'field').length;
  if (added > removed) return NEWER;
  if (removed > added && lost > gained) return { is: 'older', sign: 'the declared CRDs remove more than they add' };
  return gained > lost ? NEWER : undefined;
}

function groupOf({ spec }: CustomResourceDefinition): string | undefined {
  return spec?.group;
}

import type { Addon } from '../../constructs/addon';
import type { Patch } from '../../constructs/patches';
import type { PlatformRoot } from '../../constructs/platform-root';
import { forObject } from '../../kubernetes/objects/failure';
import { describeObject, keyOf, type KindId, kindOf } from '../../kubernetes/objects/identity';
import { normalize } from '../../kubernetes/objects/normalize';
import { type KubeObject, textAt, withValueAt } from '../../kubernetes/objects/object';
import type { AddonOutcome, Declaration } from '../../model/declaration';
import { about, error, type Problem } from '../../model/problem';
import { BrownfieldError, messageOf } from '../../support/errors';
import { AmbiguousItem } from './merge-patch';
import { applyPatch, isTargetOf } from './patch';
import { withRegistry } from './registry';

export interface Customized {
  readonly declarations: readonly Declaration[];
  readonly problems: readonly Problem[];
}

/**
 * Applies the user's `patches` and `registry` to what an addon declares.
 * @param others What else of the addon a patch may be meant for.
 */
export function customize(
  declarations: readonly Declaration[],
  { patches = [], registry }: Customization,
  outcome: Pick<AddonOutcome, 'name' | 'action' | 'place'>,
  crds: ReadonlyMap<KindId, KubeObject>,
  others: readonly KubeObject[] = [],
): Customized {
  if (patches.length === 0 && registry === undefined) return { declarations, problems: [] };
  const used = new Set(patches.filter((patch) => others.some((object) => isTargetOf(patch, object))));
  const customizeOne = (declaration: Declaration): Declaration | [] => {
    let object: KubeObject | undefined = declaration.object;
    for (const [index, patch] of patches.entries()) {
      if (!object || !isTargetOf(patch, object)) continue;
      used.add(patch);
      object = patched(
        patch,
        object,
        `Addon ${outcome.name}, patches[${index}]`,
        declaration.place,
        crds.get(kindOf(object)),
      );
    }
    return object
      ? { ...declaration, object: normalize(registry === undefined ? object : withRegistry(object, registry)) }
      : [];
  };
  const customized = declarations.flatMap((one) => forObject(keyOf(one.object), one.place, () => customizeOne(one)));
  // A reused addon declares little, so its patches are expected to miss.
  const missed = outcome.action === 'install' ? patches.filter((patch) => !used.has(patch)) : [];
  const problems = missed.map(({ target }) =>
    about(
      { addon: outcome.name, place: outcome.place },
      error(
        'patch-matches-nothing',
        `The addon ${outcome.name} declares no ${[target.kind, target.name].join(' ').trim()} to patch.`,
        'Correct the target; "brownfield plan --verbose" lists the objects.',
      ),
    ),
  );
  return { declarations: customized, problems };
}

export type Customization = Pick<Addon['common'], 'patches' | 'registry'>;

/** @param addon Undefined for the objects that stand directly under the platform. */
export function customizationOf({ settings }: PlatformRoot, addon?: Addon): Customization {
  return { patches: addon?.common.patches, registry: addon?.common.registry ?? settings.registry };
}

/**
 * What `customize` will make of one object. Undefined if a patch deletes it.
 * @param namespace For an object that names none.
 */
export function asCustomized(
  object: KubeObject,
  namespace: string,
  { patches = [], registry }: Customization,
  crd?: KubeObject,
): KubeObject | undefined {
  const placed = withValueAt(object, ['metadata', 'namespace'], textAt(object.metadata, 'namespace') ?? namespace);
  let result: KubeObject | undefined = normalize(object);
  for (const patch of patches.filter((one) => isTargetOf(one, placed))) {
    try {
      result &&= applyPatch(patch, result, kindOf(object), crd);
    } catch {
      // The plan names a patch that does not apply.
    }
  }
  return result && normalize(registry === undefined ? result : withRegistry(result, registry));
}

function patched(
  patch: Patch,
  object: KubeObject,
  place: string,
  objectPlace: string,
  crd?: KubeObject,
): KubeObject | undefined {
  try {
    return applyPatch(patch, object, place, crd);
  } catch (cause) {
    if (BrownfieldError.is(cause)) throw cause;
    // After its first line, the library's message prints the whole object, which may be a Secret.
    const [fault] = messageOf(cause).split('\n');
    throw new BrownfieldError(
      `${place} does not apply to ${describeObject(object)}: ${fault ?? ''}`,
      `${cause instanceof AmbiguousItem ? cause.remedy : 'Correct its path.'} The object comes from ${objectPlace}.`,
    );
  }
}

import { unlessUnknown } from '../../cluster/snapshot/cluster';
import type { PlatformRoot } from '../../constructs/platform-root';
import type { Adapter } from '../../constructs/tree';
import { forObject } from '../../kubernetes/objects/failure';
import { keyOf, matchesKey, namesakeOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { normalize } from '../../kubernetes/objects/normalize';
import { withoutNulls } from '../../kubernetes/objects/nulls';
import { type KubeObject, omit, withMetadata } from '../../kubernetes/objects/object';
import { type Declaration, ON_EXISTING, type OnExisting } from '../../model/declaration';
import type { AddonIdentity } from '../../model/inventory';
import { OUR_ANNOTATIONS, PLATFORM_LABEL } from '../../model/marks';
import { type Problem, warning } from '../../model/problem';
import { BrownfieldError } from '../../support/errors';
import { suggest } from '../../support/text';
import type { Added } from '../addons/rendering';

/** Sets the policy on one object, in its manifest. It does not reach the cluster. */
const ON_EXISTING_ANNOTATION = 'brownfield/on-existing';

type Rule = PlatformRoot['settings']['objects'][string];

/** The objects of one addon, or those placed directly under the platform. */
export interface Batch extends AddonIdentity {
  readonly addon: string;
  readonly onExisting?: OnExisting;
  readonly added: readonly Added[];
}

export function ruleFor({ settings }: PlatformRoot, key: ObjectKey): Rule | undefined {
  return Object.entries(settings.objects).find(([typed]) => matchesKey(typed, key))?.[1];
}

/** Gives each object its final form, and the nearest of the policies that apply to it. */
export function declare(
  platform: PlatformRoot,
  batch: Batch,
  inScope: (object: KubeObject, fallback: string) => KubeObject,
  capability: Parameters<Adapter>[1],
): Declaration[] {
  const declareOne = (added: Added): Declaration => {
    const {
      place,
      options: { namespace = added.listNamespace ?? 'default', skip, ...handling },
    } = added;
    const given = adapted(added, capability);
    const object = inScope(normalize(unmarked(given)), namespace);
    const rule = ruleFor(platform, keyOf(object));
    const own = rule?.onExisting ?? annotatedPolicy(given, place);
    // An addon's preference for some objects refines "auto"; it does not overrule a platform that says "fail".
    const preferred = platform.settings.onExisting === 'fail' && !handling.merge ? undefined : handling.onExisting;
    return {
      object,
      addon: batch.addon,
      addonId: batch.addonId,
      isAddonReused: batch.isAddonReused,
      place,
      isMadeInCode: added.isMadeInCode,
      onExisting:
        own ??
        (handling.merge ? preferred : undefined) ??
        batch.onExisting ??
        preferred ??
        platform.settings.onExisting,
      isPolicyOnObject: own !== undefined,
      acceptChanges: rule?.acceptChanges,
      ignore: rule?.ignore,
      skip,
      handling: {
        ...handling,
        writeOnce: handling.writeOnce && (object.kind === 'Secret' || handling.hook !== undefined),
      },
    };
  };
  return batch.added.map((added) => forObject(keyOf(added.object), added.place, () => declareOne(added)));
}

function adapted({ object, adapt }: Added, capability: Parameters<Adapter>[1]): KubeObject {
  // The planner asks the same question, and blocks the object with a remedy.
  return adapt
    ? unlessUnknown(
        () => withoutNulls(adapt(object, capability)),
        () => object,
      )
    : object;
}

/** An export carries the marks of the cluster that it came from, which must not pass for this one's. */
function unmarked(object: KubeObject): KubeObject {
  const { labels, annotations } = object.metadata;
  if (!labels && !annotations) return object;
  return withMetadata(object, {
    labels: omit(labels, [PLATFORM_LABEL]),
    annotations: omit(annotations, [ON_EXISTING_ANNOTATION, ...OUR_ANNOTATIONS]),
  });
}

function annotatedPolicy({ metadata }: KubeObject, place: string): OnExisting | undefined {
  const typed = metadata.annotations?.[ON_EXISTING_ANNOTATION];
  const policy = ON_EXISTING.find((known) => known === typed);
  if (typed === undefined || policy) return policy;
  throw BrownfieldError.at(
    place,
    `${ON_EXISTING_ANNOTATION} cannot be ${JSON.stringify(typed)}.`,
    suggest(typed, ON_EXISTING),
  );
}

/** A rule that names no declared object is most likely mistyped. */
export function unusedRules(
  { settings }: PlatformRoot,
  keys: readonly ObjectKey[],
  isByFlag: boolean = false,
): Problem[] {
  return Object.keys(settings.objects)
    .filter((typed) => !keys.some((key) => matchesKey(typed, key)))
    .map((typed) => {
      const meant = namesakeOf(typed, keys);
      const remedy = meant ? `Did you mean "${meant}"?` : 'Correct it, or remove it.';
      const rule = isByFlag ? `--${settings.objects[typed]?.onExisting ?? 'adopt'}` : '"objects"';
      return warning('unused-object-rule', `${rule} names ${typed}, which nothing declares.`, remedy);
    });
}

import { HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE } from '../../../cluster/owners/owner-marks';
import { managingTool } from '../../../cluster/owners/owners';
import { unlessUnknown } from '../../../cluster/snapshot/cluster';
import { redact } from '../../../cluster/snapshot/redact';
import { crdsByKind, scoper } from '../../../cluster/snapshot/scope';
import type { ChartObject } from '../../../helm/chart/output';
import { HOOK_ANNOTATION } from '../../../helm/hooks/marks';
import { CRD, describeObject, kindOf, NAMESPACE } from '../../../kubernetes/objects/identity';
import type { Fields, KubeObject } from '../../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../../model/marks';
import type { HelmRelease } from '../../../model/snapshot';
import { BrownfieldError } from '../../../support/errors';
import type { Instance } from '../model';
import { chartOf, type Doubt, doubtOf, liveObjectOf, objectsOfChart, type Site } from './chart';
import { entriesOf, unknownAmong, valuesOf } from './values';

/** An object of a chart that exists before the chart is installed. */
export interface Collision {
  /** Such as `Namespace shop`. */
  readonly object: string;
  readonly owner: string | undefined;
  /**
   * - `refused`: the install fails, for "invalid ownership metadata".
   * - `taken`: it becomes the release's, and goes when that does.
   * - `replaced`: it has a hook's name, so Helm deletes it first.
   * - `in-the-way`: it has the name of a hook that is not deleted first, so the install fails.
   * - `skipped`: it is in `crds/`, and stays as it is.
   */
  readonly outcome: 'refused' | 'taken' | 'replaced' | 'in-the-way' | 'skipped';
}

/** What installing a chart would meet. */
export interface Installation {
  readonly collisions: readonly Collision[];
  /** Those of the chart that do not exist yet. */
  readonly services: readonly KubeObject[];
  /** The chart has the namespace that `create_namespace` would make just before it. */
  readonly createsNamespaceTwice?: boolean;
  readonly doubt?: Doubt;
}

export async function tryInstall(instance: Instance, release: HelmRelease, site: Site): Promise<Installation> {
  const { values: given } = instance;
  const { cluster } = site;
  try {
    const unknown = unknownAmong(instance, ['chart', 'repository']);
    if (unknown) throw new BrownfieldError(`its "${unknown}" is not known before an apply`, 'Give it as a plain text.');
    const request = { ...release, values: valuesOf(instance), event: 'install' as const };
    const rendered = (await objectsOfChart(chartOf(given, site.directory), request, site)).filter(
      ({ isBundledCrd, hooks }) =>
        !(isBundledCrd && given.skip_crds === true) && !(hooks.length > 0 && given.disable_webhooks === true),
    );
    const inScope = scoper(cluster, crdsByKind(cluster, []));
    let doubt: Doubt | undefined =
      entriesOf(given.postrender).length > 0
        ? { why: 'its postrender program was not run', remedy: 'Check what that adds or renames.' }
        : undefined;
    const found = await Promise.all(
      rendered.map(async (one) => {
        const object = inScope(one.object, release.namespace);
        const live = await liveObjectOf(object, site).catch((cause: unknown) => void (doubt ??= doubtOf(cause)));
        return { ...one, object, live };
      }),
    );
    const collisions = found.flatMap(({ live, ...one }) => {
      const outcome = live && outcomeOf(one, live, release, given);
      return outcome ? { object: describeObject(one.object), owner: ownerOf(live, site), outcome } : [];
    });
    const absent = found.filter(({ live, hooks }) => !live && hooks.length === 0).map(({ object }) => object);
    return {
      collisions,
      services: absent.filter((object) => kindOf(object) === 'Service'),
      createsNamespaceTwice:
        given.create_namespace === true &&
        absent.some((object) => kindOf(object) === NAMESPACE && object.metadata.name === release.namespace),
      doubt,
    };
  } catch (cause) {
    return { collisions: [], services: [], doubt: doubtOf(cause) };
  }
}

function outcomeOf(
  { isBundledCrd, hooks, deletePolicies }: ChartObject,
  live: KubeObject,
  { name, namespace }: HelmRelease,
  given: Fields,
): Collision['outcome'] | undefined {
  const { labels = {}, annotations = {} } = live.metadata;
  if (isBundledCrd) return 'skipped';
  if (hooks.length > 0) {
    const isDeletedFirst =
      deletePolicies.every((policy) => policy === '') || deletePolicies.includes('before-hook-creation');
    if (!isDeletedFirst || kindOf(live) === CRD) return 'in-the-way';
    // An uninstall leaves hooks behind, for the next install to replace.
    return HOOK_ANNOTATION in annotations ? undefined : 'replaced';
  }
  const isMarked =
    labels['app.kubernetes.io/managed-by'] === 'Helm' &&
    annotations[HELM_RELEASE_NAME] === name &&
    annotations[HELM_RELEASE_NAMESPACE] === namespace;
  return isMarked || given.take_ownership === true ? 'taken' : 'refused';
}

function ownerOf(live: KubeObject, { cluster, list }: Site): string | undefined {
  const platform = live.metadata.labels?.[PLATFORM_LABEL];
  if (platform !== undefined) return `the platform ${platform}`;
  return unlessUnknown(() => managingTool(list ? redact(live, true) : live, cluster))?.name;
}

import { at, type FieldPath, fieldsAt, type KubeObject } from '../../kubernetes/objects/object';
import { holds } from '../../kubernetes/schemas/field-set';
import { PLATFORM_LABEL } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import { isWithheld } from '../snapshot/withheld';
import { LAST_APPLIED } from './managed-fields';

/** What applies our output. `flux-merging` is Flux, for an object that has its `Merge` policy. */
export type Applier = 'kubectl' | 'argocd' | 'flux' | 'flux-merging';

interface Replaced {
  readonly managers: RegExp;
  /** Also whichever manager holds one of these. */
  readonly holdersOf: readonly (readonly string[])[];
}

const CLIENT_SIDE_APPLY = ['f:metadata', 'f:annotations', `f:${LAST_APPLIED}`];
const OUR_LABEL = ['f:metadata', 'f:labels', `f:${PLATFORM_LABEL}`];

/** The managers whose fields a server-side apply of our output replaces, by each tool's own rule. */
const REPLACED: Readonly<Record<Applier, Replaced>> = {
  kubectl: {
    managers: /^(?:kubectl(?:-client-side-apply|-last-applied)?$|brownfield-)/,
    holdersOf: [CLIENT_SIDE_APPLY, OUR_LABEL],
  },
  // Argo CD applies with kubectl's code, which takes over a client-side apply whatever the sync options say.
  argocd: {
    managers: /^(?:argocd-(?:application-)?controller|kubectl-client-side-apply)$/,
    holdersOf: [CLIENT_SIDE_APPLY],
  },
  flux: { managers: /^(?:kubectl|before-first-apply$|brownfield-)/, holdersOf: [CLIENT_SIDE_APPLY, OUR_LABEL] },
  'flux-merging': { managers: /^kustomize-controller$/, holdersOf: [] },
};

/** Whether a label, an annotation or a ConfigMap's key would go, if the manifest that is applied did not repeat it. */
export function isLostUnlessRepeated(
  { metadata: { fieldSets, writers = [] } }: LiveObject,
  path: FieldPath,
  applier: Applier,
): boolean {
  const { managers, holdersOf } = REPLACED[applier];
  if (!fieldSets)
    return writers.length === 0 || writers.some(({ manager, marked }) => marked ?? managers.test(manager));
  const id = path.map((step) => `f:${step}`);
  const holders = fieldSets.filter(({ fields }) => holds(fields, id));
  // The first apply gives what nobody holds to one manager, along with the record of any client-side apply.
  if (holders.length === 0) return holdersOf.includes(CLIENT_SIDE_APPLY);
  return holders.every(({ manager, fields }) => managers.test(manager) || holdersOf.some((one) => holds(fields, one)));
}

/** The maps outside `metadata` to which others add keys. */
export function sharedMapsOf(live: LiveObject): string[] {
  return live.kind === 'ConfigMap' ? ['data', 'binaryData'].filter((map) => map in live) : [];
}

/** Others' entries that a snapshot withholds, and that would be stripped, since the output cannot repeat them. */
export function lostEntries(live: LiveObject, body: KubeObject, applier: Applier): FieldPath[] {
  return [['metadata', 'annotations'], ...sharedMapsOf(live).map((map) => [map])]
    .flatMap((map) => Object.keys(fieldsAt(live, ...map)).map((key) => [...map, key]))
    .filter((path) => isWithheld(at(live, ...path)) && at(body, ...path) === undefined)
    .filter((path) => isLostUnlessRepeated(live, path, applier));
}

import { kindOfManager } from '../../cluster/owners/managed-fields';
import type { Ownership } from '../../cluster/owners/ownership';
import type { Cluster } from '../../cluster/snapshot/cluster';
import { isWithheld, Withheld } from '../../cluster/snapshot/withheld';
import { pathsMatching } from '../../kubernetes/objects/field-path';
import { describeObject, keyOf, type KindId, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { AUTOSCALER } from '../../kubernetes/objects/kinds';
import { fieldsAt, isZero, type KubeObject, sameJson, startsWithPath } from '../../kubernetes/objects/object';
import { withoutRepeats } from '../../kubernetes/objects/repeats';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { rootField } from '../../kubernetes/schemas/field-set';
import { schemaFor } from '../../kubernetes/schemas/structure';
import type { Declaration } from '../../model/declaration';
import { fieldManagers } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import { namingAt } from '../../secrets/classifier';
import type { WriteContext } from '../write/context';
import { isRedeclared, lacksMarks } from '../write/marks';
import { fingerprintOfAnswer, fingerprintOfField, fingerprintOfValues, mayBeRewritten } from './answers';
import { type FieldMismatch, mismatches } from './compare';
import type { Comparison } from './comparison';
import { controllerFields, withoutControllerFields } from './controller-fields';
import { droppedFields, NOTHING_DROPPED } from './dropped';
import { immutableMismatches } from './immutable';
import { Managers } from './managers';
import { fieldsLeftOut } from './removals';
import { repeatsLeftAlone, withRepeatsLeftAlone } from './repeated-items';
import { withBothAccountFields } from './service-account';
import { sharedLists, withSharedLists } from './shared-lists';
import type { Sides } from './sides';

export interface ComparisonContext extends WriteContext {
  readonly cluster: Cluster;
  readonly ownership: Ownership;
  readonly declaredOfKind: (kind: KindId) => readonly KubeObject[];
  /** The write leaves what an earlier tool applied and is not declared. */
  readonly keepsUndeclared?: boolean;
}

/** `kubectl rollout restart` sets it, which is nothing to warn of. */
const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

/** @throws Unknown */
export function compareWithLive(declaration: Declaration, actual: LiveObject, context: ComparisonContext): Comparison {
  const { cluster, ownership, platform } = context;
  const live = withoutRepeats(actual);
  const { object } = declaration;
  const kind = kindOf(object);
  const isOurs = ownership.isOurs(live);
  const inheritance = ownership.inheritanceOf(live);
  const schema = schemaFor(object, cluster.knownCrdOf(kind));
  const managers = new Managers(live, platform, inheritance !== undefined);
  const declared = withEncodedData(object);
  const sides: Sides = {
    declaration,
    desired: declared,
    live,
    schema,
    managers,
    isOurs,
    autoscaler: () => autoscalerOf(live, context),
  };
  const differences = (from: KubeObject): FieldMismatch[] =>
    mismatches(from, live, { schema, isExact: isOurs && managers.isKnown });

  const found = differences(declared);
  // A namespace's labels have rules of their own.
  if (kind === NAMESPACE)
    return {
      desired: declared,
      changes: found.filter((one) => !isWithheld(one.live)),
      dropped: NOTHING_DROPPED,
      leftToControllers: [],
      sharedLists: [],
      answers: [],
      additions: [],
      managers,
    };

  const lists = sharedLists(found, sides);
  const leftToControllers = controllerFields(
    found.filter(({ path }) => !lists.some(({ field }) => startsWithPath(path, field.path))),
    sides,
  );
  const desired = withoutControllerFields(withSharedLists(declared, lists), leftToControllers, sides);
  const differing = desired === declared ? found : differences(desired);
  // Whoever took a field from us changed it. Of any other withheld value, nothing is known.
  const unseen = differing.filter(
    ({ id, live: value }) => isWithheld(value) && !(isOurs && managers.isKnown && managers.takerOf(id)),
  );
  const remaining = differing.filter((one) => !unseen.includes(one));
  const [firstUnseen] = unseen;
  const isDecidedByIt =
    declaration.onExisting === 'adopt' || (declaration.onExisting !== 'reuse' && remaining.length === 0);
  if (firstUnseen && !isOurs && isDecidedByIt) throw new Withheld(`${firstUnseen.keyedPath}, so it cannot be compared`);
  const remembered = ownership.inventory.answers?.[keyOf(live)] ?? [];
  const isAnswer = answerTest(sides, context);
  const isAdopted = !isOurs || ownership.originOf(live) === 'adopted';
  const changes = remaining.filter((one) => !isAnswer(one));
  // While the declaration stands, nothing has been dropped from it.
  const isNewDeclaration =
    !isOurs || declaration.handling.isGenerated === true || isRedeclared(object, live) || lacksMarks(live);
  const isExamined = (isNewDeclaration || changes.length > 0) && !live.metadata.withheld && !context.keepsUndeclared;
  const dropped = isExamined
    ? droppedFields(
        desired,
        sides,
        {
          isAdopted,
          isNewDeclaration,
          inherited: inheritance?.manifests[keyOf(live)],
          unsent: repeatsLeftAlone(actual, sides, isAdopted),
        },
        context,
      )
    : NOTHING_DROPPED;
  const comparison: Comparison = {
    desired: withBothAccountFields(desired, dropped.removals, sides),
    changes: changes.map((one) => ({ ...one, manager: isOurs ? managers.takerOf(one.id)?.manager : undefined })),
    dropped: {
      ...dropped,
      removals: dropped.removals.map((one) => ({
        ...one,
        isSensitive: one.isSensitive || kind === 'Secret',
        naming: namingAt(live, one.path),
      })),
    },
    leftToControllers,
    sharedLists: lists,
    answers:
      kind === 'Secret'
        ? []
        : [
            ...remaining.filter(isAnswer).map(fingerprintOfAnswer),
            ...unseen.map(fingerprintOfField).filter((one) => remembered.includes(one)),
          ],
    additions: isOurs ? additionsTo(sides) : [],
    managers,
  };
  return live === actual
    ? comparison
    : withRepeatsLeftAlone(comparison, actual, sides, !context.consumer.resendsLiveFields);
}

/**
 * A field that we still hold, and that differs, was rewritten on our own write. `apply` remembers those values. Other
 * tools cannot, so for them it counts as rewritten while the declaration stands and the cluster has such admission.
 */
function answerTest(
  { declaration, live, managers, isOurs }: Sides,
  { cluster, ownership, platform, consumer }: ComparisonContext,
): (found: FieldMismatch) => boolean {
  const kind = kindOf(live);
  const { answers } = ownership.inventory;
  const remembered = answers?.[keyOf(live)] ?? [];
  const isRecorded =
    answers !== undefined &&
    !consumer.usesTerraform &&
    managers.ours.every(({ manager }) => manager === fieldManagers(platform).objects);
  const isSameDeclaration = !lacksMarks(live) && !isRedeclared(declaration.object, live);
  const isTrusted = !isRecorded && isSameDeclaration && mayBeRewritten(kind, cluster);
  return (found) => {
    if (!isOurs || !managers.isKnown || kind === 'Secret' || !managers.isOurs(found.id)) return false;
    if (isTrusted || remembered.includes(fingerprintOfValues(found))) return true;
    if (isSameDeclaration && remembered.includes(fingerprintOfField(found))) return true;
    // The server may have defaults that we do not know. And nobody can have edited an immutable field.
    const mayBeDefault = !isRecorded && (found.declared === undefined || isZero(found.declared));
    return isSameDeclaration && (mayBeDefault || immutableMismatches(live, [found]).length > 0);
  };
}

function additionsTo({ declaration, desired, live, schema, managers }: Sides): Comparison['additions'] {
  const ignored = (declaration.ignore ?? []).flatMap((pattern) => pathsMatching(pattern, live));
  const editors = managers.others.filter((set) => kindOfManager(set) === 'editor' && !set.subresource);
  return editors.flatMap(({ manager, fields }) => {
    const added = fieldsLeftOut(
      fields,
      managers.ours.map((set) => set.fields),
      desired,
      live,
      rootField(schema),
    ).filter(
      ({ path, live: value }) =>
        !path.includes(RESTARTED_AT) &&
        !sameJson(Object.keys(fieldsAt(value)), [RESTARTED_AT]) &&
        !ignored.some((prefix) => startsWithPath(path, prefix)),
    );
    return added.length > 0 ? { manager, fields: added } : [];
  });
}

function autoscalerOf(
  { kind, metadata: { name, namespace } }: LiveObject,
  { cluster, declaredOfKind }: ComparisonContext,
): string | undefined {
  const autoscaler = [...cluster.listKnown(AUTOSCALER), ...declaredOfKind(AUTOSCALER)].find((one) => {
    const target = fieldsAt(one, 'spec', 'scaleTargetRef');
    return one.metadata.namespace === namespace && target.kind === kind && target.name === name;
  });
  return autoscaler && describeObject(autoscaler);
}

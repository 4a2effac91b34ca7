import type { Cluster } from '../../cluster/snapshot/cluster';
import { keyOf, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { startsWithPath } from '../../kubernetes/objects/object';
import { schemaFor } from '../../kubernetes/schemas/structure';
import type { Block, Decision } from '../../model/decision';
import { isAnotherCluster, isFrozenHook, isTakeOver } from '../../model/declaration';
import type { FieldMismatch } from '../diff/compare';
import { listShownPaths, showMismatch } from '../diff/difference';
import { describeEdits, type HandEdit, handEditsTo } from '../diff/hand-edits';
import { block, objectRule, policyRule, type Subject } from './subject';

/** Blocks an adoption that would overwrite what the config cannot know of. `adopt` on the object itself goes ahead. */
export function unlessOverwriting(decision: Decision, subject: Subject, cluster: Cluster): Decision {
  if (decision.action !== 'adopt' || isTakeOver(subject.declaration)) return decision;
  if (isFrozenHook(subject.declaration)) return decision;
  return blockIfEditedByHand(subject, cluster) ?? blockIfNotAsImported(decision, subject, cluster) ?? decision;
}

function blockIfEditedByHand(subject: Subject, cluster: Cluster): Block | undefined {
  const { live, ownership, declaration } = subject;
  const manifest = ownership.inheritanceOf(live)?.manifests[keyOf(live)];
  if (!manifest) return undefined;
  const { changes, dropped } = subject.comparison();
  const written = [...changes, ...dropped.removals];
  if (written.length === 0) return undefined;
  const edits = handEditsTo(live, manifest, schemaFor(declaration.object, cluster.knownCrdOf(kindOf(live))));
  const undone = edits.filter((edit) => written.some((one) => overlaps(one, edit)));
  if (undone.length === 0) return undefined;
  const undoing = written.filter((one) => undone.some((edit) => overlaps(one, edit)));
  const reason = `since its release last wrote it, ${describeEdits(undone)}. The take-over would undo that`;
  const remedy = `To keep it, put the same change in the chart's values, or ${howToKeep(subject, undone, undoing)}. To undo it, set ${policyRule(subject, 'adopt')}.`;
  return { ...block(subject, 'changed-by-hand', reason, remedy), differences: undoing.map(showMismatch) };
}

function overlaps(one: FieldMismatch, other: FieldMismatch): boolean {
  return startsWithPath(one.id, other.id) || startsWithPath(other.id, one.id);
}

function howToKeep(subject: Subject, undone: readonly HandEdit[], undoing: readonly FieldMismatch[]): string {
  const { kind, metadata } = subject.live;
  // "ignore" keeps a live value, and a list item that is gone has none.
  const removed = undoing.filter(({ live, path }) => live === undefined && typeof path.at(-1) === 'number');
  const ignored = undone.filter((edit) => !removed.some((one) => overlaps(one, edit)));
  const patterns = ignored.map(({ keyedPath }) => `'${keyedPath.replaceAll("'", "''")}'`);
  const operations = removed.toReversed().map(({ path }) => `{ op: remove, path: "/${path.join('/')}" }`);
  const target = `{ kind: ${kind}, name: "${metadata.name}" }`;
  return [
    ...(patterns.length > 0 ? [`set ${objectRule(subject, `ignore: [${patterns.join(', ')}]`)}`] : []),
    ...(operations.length > 0
      ? [`give the addon patches: [{ target: ${target}, patch: [${operations.join(', ')}] }]`]
      : []),
  ].join(' and ');
}

function blockIfNotAsImported({ differences = [] }: Decision, subject: Subject, cluster: Cluster): Block | undefined {
  const { live, declaration } = subject;
  const from = declaration.handling.importedFrom;
  if (!from || (kindOf(live) === NAMESPACE && differences.length === 0)) return undefined;
  const command = `brownfield import namespace ${live.metadata.namespace ?? live.metadata.name}`;
  if (isAnotherCluster(from, cluster.snapshot.cluster.id)) {
    return block(
      subject,
      'imported-elsewhere',
      `it exists here, and the addon ${declaration.addon} was imported from another cluster`,
      `Check the kubeconfig and its context. To adopt this cluster's objects, give it a config of its own: ${command} -f FOLDER/brownfield.yaml`,
    );
  }
  const isWrittenSince = Number(live.metadata.resourceVersion) > Number(from.resourceVersion);
  if (!isWrittenSince || differences.length === 0) return undefined;
  const reason = `it has changed since it was imported, and adopting it would overwrite ${listShownPaths(differences)}`;
  const remedy = `If your file is right, set ${policyRule(subject, 'adopt')}. Otherwise bring it up to date: ${command}`;
  return { ...block(subject, 'import-outdated', reason, remedy), differences };
}

import type { Owner } from '../../cluster/owners/owners';
import type { Ownership } from '../../cluster/owners/ownership';
import { pathsMatching } from '../../kubernetes/objects/field-path';
import { describeObject } from '../../kubernetes/objects/identity';
import { isSystemNamespace } from '../../kubernetes/objects/kinds';
import { at, filterEntries, isEmpty, type StringMap, withValueAt } from '../../kubernetes/objects/object';
import type { Decision, LabelChanges, PatchLabels, Reuse } from '../../model/decision';
import { type Declaration, isTakeOver } from '../../model/declaration';
import { warning } from '../../model/problem';
import type { LiveObject } from '../../model/snapshot';
import { lookUp } from '../../support/collections';
import { listOf } from '../../support/text';
import { type Mismatch, mismatches } from '../diff/compare';
import { listPaths, showMismatch } from '../diff/difference';
import { decideOurs } from './object';
import { block, managedEntry, policyReason, policyRule, type Subject, takeOverWarnings } from './subject';

const KUBERNETES_OWN = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

/** Which of a namespace's labels are ours to set and to remove. One that someone else set first stays theirs. */
export function labelChanges(declared: StringMap, live: LiveObject, ownership: Ownership): LabelChanges {
  const added = ownership.labelsAddedTo(live);
  return {
    ours: filterEntries(
      declared,
      (key) => Object.hasOwn(added, key) || !Object.hasOwn(live.metadata.labels ?? {}, key),
    ),
    dropped: Object.keys(added).filter((key) => !Object.hasOwn(declared, key)),
  };
}

/** A namespace is merged and not applied, so a label that is declared with its live value is left alone. */
export function withIgnoredAsLive(declaration: Declaration, live: LiveObject): Declaration {
  const paths = (declaration.ignore ?? []).flatMap((pattern) => pathsMatching(pattern, declaration.object));
  const object = paths.reduce((rest, path) => withValueAt(rest, path, at(live, ...path)), declaration.object);
  return { ...declaration, object };
}

export function decideNamespace(subject: Subject, isOurs: boolean): Decision {
  const { declaration, live, ownership } = subject;
  const { onExisting, object } = declaration;
  const labels = labelChanges(object.metadata.labels ?? {}, live, ownership);
  const found = mismatches(object, live);
  const added = { ...lookUp(ownership.inventory.labels, live.metadata.name), ...ownership.labelsAddedTo(live) };
  const overwritten = found.filter(
    ({ path: [, map, key = ''], live: value }) => value !== undefined && (map !== 'labels' || added[key] !== value),
  );

  if (isOurs) {
    const theirs = overwritten.filter(({ path: [, map, key = ''] }) => map === 'labels' && !Object.hasOwn(added, key));
    const lacksConsent = theirs.length > 0 && ownership.originOf(live) === 'adopted' && onExisting !== 'adopt';
    if (lacksConsent) return blockOverwrite(subject, theirs);
    const decision = decideOurs(subject);
    if (decision.action === 'blocked') return decision;
    const dropped = labels.dropped.map((key) =>
      showMismatch({ path: ['metadata', 'labels', key], declared: undefined, live: added[key], isSensitive: false }),
    );
    return { ...decision, labels, differences: [...(decision.differences ?? []), ...dropped] };
  }

  const isSystem = isSystemNamespace(live.metadata.name);
  const owner = isSystem ? undefined : ownership.ownerOf(live);
  if (!isSystem && (owner ? isTakeOver(declaration) : onExisting !== 'reuse')) {
    if (overwritten.length > 0 && onExisting !== 'adopt') return blockOverwrite(subject, overwritten);
    return {
      action: 'adopt',
      reason: `${owner ? policyReason(subject, 'adopt') : 'it exists, and nobody manages it'}; its existing labels are kept, and it is never deleted`,
      owner: owner?.name,
      entry: managedEntry(subject, 'adopted'),
      labels,
      differences: found.map(showMismatch),
      problems: takeOverWarnings(subject, owner),
    };
  }

  const clashes = overwritten.filter(({ path }) => path[1] === 'labels');
  if (clashes.length > 0) return blockOverwrite(subject, clashes, owner);
  let why = 'it already exists, and is used without being adopted';
  if (KUBERNETES_OWN.includes(live.metadata.name)) why = "Kubernetes' own namespace";
  else if (isSystem) why = 'Kubernetes reserves the prefix "kube-", so it is never adopted';
  else if (owner) why = "another owner's namespace";
  return { ...share(why, labels), owner: owner?.name, problems: annotationWarnings(live, found) };
}

function share(why: string, labels: LabelChanges): Reuse | PatchLabels {
  if (isEmpty(labels.ours) && labels.dropped.length === 0) return { action: 'reuse', reason: why };
  return { action: 'patch', reason: whyPatched(why, labels), labels };
}

/** @param why Says whose namespace it is. */
export function whyPatched(why: string, labels: LabelChanges): string {
  const ours = Object.entries(labels.ours).map(([key, value]) => `${key}=${value}`);
  const effects = [
    ...(ours.length > 0 ? [`sets ${listOf(ours)}`] : []),
    ...(labels.dropped.length > 0 ? [`removes ${listOf(labels.dropped)}`] : []),
  ];
  return `${why}; the platform only ${listOf(effects)}`;
}

function annotationWarnings(live: LiveObject, found: readonly Mismatch[]): Decision['problems'] {
  const annotations = found.filter(({ path }) => path[1] === 'annotations');
  if (annotations.length === 0) return [];
  const message = `${describeObject(live)} is reused, so it does not get ${listPaths(annotations)}.`;
  return [
    warning('annotations-not-set', message, 'Only labels are added to a reused namespace. Ask its owner to add these.'),
  ];
}

function blockOverwrite(subject: Subject, clashes: readonly Mismatch[], owner?: Owner): Decision {
  const differences = clashes.map(showMismatch);
  const reason = listOf(differences.map(({ path, from = '', to = '' }) => `${path} is ${from}, not ${to}`));
  const overwrite = isSystemNamespace(subject.live.metadata.name)
    ? ''
    : `, or overwrite it with ${policyRule(subject, 'adopt')}`;
  return {
    ...block(subject, 'label-conflict', reason, `Declare the live value or change it by hand${overwrite}.`, owner),
    differences,
  };
}

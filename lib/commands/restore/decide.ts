import type { Ownership } from '../../cluster/owners/ownership';
import { type Cluster, kindDefinedBy, servedBy, unlessUnknown } from '../../cluster/snapshot/cluster';
import { redact } from '../../cluster/snapshot/redact';
import { HIDDEN_OWNER, TAKEN_OVER_BY } from '../../helm/records/read';
import {
  CRD,
  describeKey,
  formatKey,
  kindOf,
  NAMESPACE,
  type ObjectKey,
  splitApiVersion,
} from '../../kubernetes/objects/identity';
import { at, isEmpty, type KubeObject, listAt } from '../../kubernetes/objects/object';
import { restoringManager } from '../../model/marks';
import { about, error, type Problem } from '../../model/problem';
import type { ErrorCode } from '../../model/problem-codes';
import { volumesLostByReplacing } from '../../plan/checks/volume-loss';
import { listChanges, lossesIn } from '../../plan/crd/change';
import { compareCrds } from '../../plan/crd/compare';
import { accountOf, type Body, bodyOf, relatedTo } from './body';
import { sameContent } from './content';
import { type Image, numbered } from './images';

/** An object to restore, and what is there now. */
export interface Subject {
  readonly key: ObjectKey;
  readonly image: Image;
  readonly live?: KubeObject;
}

export interface Facts {
  readonly subjects: readonly Subject[];
  readonly cluster: Cluster;
  readonly ownership: Ownership;
  /** The subjects' owners, ServiceAccounts and scale targets, as far as they exist and can be read. */
  readonly related: ReadonlyMap<ObjectKey, KubeObject>;
}

export interface Restoration extends Subject, Body {
  readonly action: 'create' | 'update' | 'unchanged' | 'blocked';
  readonly problem?: Problem;
}

/** What happens to each object, in the order of the writes. Pure. */
export function decideAll(facts: Facts): Restoration[] {
  const { subjects, cluster, related } = facts;
  const around = {
    related,
    restored: new Set(subjects.map(({ key }) => key)),
    services: cluster.listKnown('Service'),
    isNamespaced: namespacedIn(cluster, subjects),
  };
  return inOrder(subjects, around.isNamespaced).map((subject) => {
    const { image, live } = subject;
    const body = bodyOf(image.object, { ...around, live });
    const planned: Restoration = { ...subject, ...body, action: live ? 'update' : 'create' };
    if (isRestored(planned, facts.ownership.platform.name) && image.doubts.length === 0)
      return { ...planned, action: 'unchanged', notes: [] };
    return unlessUnknown(
      () => {
        const obstacle = OBSTACLES.reduce<Obstacle>((found, find) => found ?? find(planned, facts), undefined);
        return obstacle ? blocked(planned, ...obstacle) : withNamesakeNote(planned, facts);
      },
      ({ message, remedy }) => blocked(planned, 'unknown', `it cannot be checked, because ${message}`, remedy),
    );
  });
}

/** A run that was cut short may have written the content, and not yet the managedFields. */
export function isRestored({ live, object, newOwners }: Restoration, platform: string): boolean {
  if (!live || live.metadata.deletionTimestamp || !isEmpty(newOwners) || !sameContent(live, object)) return false;
  return !listAt(live.metadata.managedFields).some((entry) => at(entry, 'manager') === restoringManager(platform));
}

export function blocked(planned: Restoration, code: ErrorCode, why: string, remedy: string): Restoration {
  const { key } = planned;
  return {
    ...planned,
    action: 'blocked',
    problem: about({ key }, error(code, `${describeKey(key)}: ${why}.`, remedy)),
  };
}

export function namespacedIn(cluster: Cluster, subjects: readonly Subject[]): (kind: string) => boolean {
  return (kind) => {
    const crd = restoredCrdOf(kind, subjects);
    return (cluster.snapshot.served[kind] ?? (crd && servedBy(crd.image.object)))?.namespaced ?? true;
  };
}

export function restoredCrdOf<One extends Subject>(kind: string, subjects: readonly One[]): One | undefined {
  return subjects.find(({ image: { object } }) => kindOf(object) === CRD && kindDefinedBy(object) === kind);
}

/** What others need comes first, and each owner before what it owns. */
function inOrder(subjects: readonly Subject[], isNamespaced: (kind: string) => boolean): Subject[] {
  const first = [NAMESPACE, CRD, 'ServiceAccount', 'Secret', 'ConfigMap'];
  const rankOf = ({ image: { object } }: Subject): number => {
    if (first.includes(kindOf(object))) return first.indexOf(kindOf(object));
    return first.length + Number(!/^(?:Cluster)?Role$/.test(object.kind));
  };
  const [seen, ordered] = [new Set<Subject>(), [] as Subject[]];
  const visit = (subject: Subject): void => {
    if (seen.has(subject)) return;
    seen.add(subject);
    const related = relatedTo(subject.image.object, isNamespaced);
    subjects.filter(({ key }) => related.includes(key)).forEach(visit);
    ordered.push(subject);
  };
  subjects.toSorted((one, other) => rankOf(one) - rankOf(other)).forEach(visit);
  return ordered;
}

type Obstacle = readonly [code: ErrorCode, why: string, remedy: string] | undefined;
/** @throws Unknown */
type Check = (planned: Restoration, facts: Facts) => Obstacle;

const inDoubt: Check = ({ image: { doubts, revision } }) =>
  doubts.length === 0
    ? undefined
    : [
        'revision-incomplete',
        `${numbered(doubts)} may have stored it too, and a part of that is gone or cannot be read`,
        `Check that you may "get" Secrets in its namespace. To take it as revision ${revision.revision} stored it, pass --from ${revision.revision}.`,
      ];

const beingDeleted: Check = ({ live }) =>
  live?.metadata.deletionTimestamp
    ? ['being-deleted', 'it is being deleted', 'Wait until it is gone, and run the command again.']
    : undefined;

/** Helm's view of a release must change as a whole. A record that it cannot see, and whose name is free, harms nothing. */
const helmRecord: Check = ({ object, live }, { cluster }) => {
  const { name, namespace = '', labels = {} } = object.metadata;
  if (!name.startsWith('sh.helm.release.') || !['helm', HIDDEN_OWNER].includes(labels.owner ?? '')) return undefined;
  if (!live && TAKEN_OVER_BY in labels && !cluster.hasHelmRelease(labels.name ?? '', namespace)) return undefined;
  return [
    'not-restorable',
    "it is one of Helm's records, and restoring it would leave the release with two owners or a broken history",
    'To give a release back to Helm, run "brownfield eject". To take one over, set "takeOver" and apply.',
  ];
};

const withoutNamespace: Check = ({ object: { metadata }, live }, { cluster, subjects }) => {
  const { namespace: name } = metadata;
  if (live || name === undefined) return undefined;
  // Where it may not be read, the dry run tells.
  const namespace = unlessUnknown(() => cluster.get(NAMESPACE, name) ?? null);
  if (namespace?.metadata.deletionTimestamp)
    return ['being-deleted', 'its namespace is being deleted', 'Wait until that is gone, and create it again.'];
  if (namespace !== null || subjects.some(({ key }) => key === formatKey({ kind: NAMESPACE, name }))) return undefined;
  const remedy = `Run "kubectl create namespace ${name}", and then this command again.`;
  return ['missing-namespace', `its namespace ${name} does not exist`, remedy];
};

const unserved: Check = ({ object }, { cluster, subjects }) => {
  const crd = restoredCrdOf(kindOf(object), subjects)?.image.object;
  const served = crd ? servedBy(crd) : cluster.served(kindOf(object));
  if (served?.versions.includes(splitApiVersion(object.apiVersion).version)) return undefined;
  return [
    'not-restorable',
    `it was stored as ${object.apiVersion}, in which the cluster no longer serves ${object.kind}`,
    'Install a CRD that serves that version, and run the command again.',
  ];
};

const withoutAccount: Check = ({ object, live }, { related, subjects }) => {
  const account = accountOf(object);
  if (live || account === undefined || related.has(account) || subjects.some(({ key }) => key === account))
    return undefined;
  const why = `Kubernetes would delete it at once, because ${describeKey(account)} does not exist`;
  return ['not-restorable', why, `Restore ${account} with it, or create that first.`];
};

const managedByAnother: Check = ({ image, live }, { ownership }) => {
  if (!live) return undefined;
  const present = redact(live, true);
  const owner = ownership.isOurs(present) ? undefined : ownership.ownerOf(present);
  if (!owner) return undefined;
  const isSameObject = live.metadata.uid === image.object.metadata.uid;
  // We wrote to it while it was theirs, so this undoes only our own change.
  if (isSameObject && ownership.ownerOf(redact(image.object, true))?.name === owner.name) return undefined;
  return [
    'owned-by-another',
    `${isSameObject ? '' : 'a different object has its name now, and '}${owner.name} manages it`,
    'Make the change there. Or remove the object there, and run this command again.',
  ];
};

const lossyCrd: Check = ({ object, live }) => {
  const losses = live && kindOf(object) === CRD ? lossesIn(compareCrds(live, object)) : [];
  if (losses.length === 0) return undefined;
  return [
    'crd-unsafe-change',
    `its earlier schema could lose data: ${listChanges(losses)}`,
    'Keep the present schema. Or declare the earlier one and run "brownfield plan", which says how to accept these changes.',
  ];
};

const losesVolumes: Check = ({ object, live }, { cluster, related }) => {
  const loss = volumesLostByReplacing(live, object, related, cluster);
  return (
    loss && [
      'would-delete-volumes',
      loss.fault,
      'Choose another revision with --from, or set its other fields back by hand.',
    ]
  );
};

const OBSTACLES = [
  inDoubt,
  beingDeleted,
  helmRecord,
  withoutNamespace,
  unserved,
  withoutAccount,
  managedByAnother,
  lossyCrd,
  losesVolumes,
];

function withNamesakeNote(planned: Restoration, { ownership }: Facts): Restoration {
  const { image, live, notes } = planned;
  if (!live || live.metadata.uid === image.object.metadata.uid) return planned;
  const whose = ownership.isOurs(redact(live, true)) ? 'This platform manages it' : 'No tool is known to manage it';
  const created = String(live.metadata.creationTimestamp);
  return {
    ...planned,
    notes: [`This overwrites a different object of that name, created ${created}. ${whose}.`, ...notes],
  };
}

import { formatKey, type Identity, type KindId, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { isBuiltInNamespaced } from '../../kubernetes/objects/kinds';
import { kindsUsing } from '../../kubernetes/objects/uses';
import type { Survey, Ties } from '../../model/survey';
import { groupBy } from '../../support/collections';
import { describePermission } from '../client/permissions';
import { type Cluster, servedBy, Unknown } from '../snapshot/cluster';

/** Answers questions about a survey. Each throws `Unknown` for what was not read. */
export class DeletionSurvey {
  private readonly survey: Survey;
  private readonly cluster: Cluster;
  private readonly byKey: ReadonlyMap<ObjectKey, Ties>;
  private readonly byKind: ReadonlyMap<KindId, Ties[]>;
  private readonly byUsed: ReadonlyMap<ObjectKey, (readonly [ObjectKey, Ties])[]>;

  constructor(survey: Survey, cluster: Cluster) {
    this.survey = survey;
    this.cluster = cluster;
    this.byKey = new Map(survey.ties.map((ties) => [ties.key, ties]));
    this.byKind = groupBy(survey.ties, ({ key }) => parseKey(key).kind);
    const uses = survey.ties.flatMap((ties) => (ties.uses ?? []).map((used) => [used, ties] as const));
    this.byUsed = groupBy(uses, ([used]) => used);
  }

  get(key: ObjectKey): Ties | undefined {
    const { kind, namespace } = parseKey(key);
    this.require(kind, namespace);
    return this.byKey.get(key);
  }

  /** Undefined also if the object's kind was not read. */
  known(key: ObjectKey): Ties | undefined {
    return this.byKey.get(key);
  }

  list(kind: KindId, namespace?: string): readonly Ties[] {
    this.require(kind, namespace);
    const all = this.byKind.get(kind) ?? [];
    return namespace === undefined ? all : all.filter(({ key }) => parseKey(key).namespace === namespace);
  }

  /** @param inAnyNamespace Objects in other namespaces than its own may use it too. */
  usersOf(key: ObjectKey, inAnyNamespace: boolean = false): Ties[] {
    const { kind, namespace } = parseKey(key);
    for (const user of kindsUsing(kind)) this.require(user, inAnyNamespace ? undefined : namespace);
    return (this.byUsed.get(key) ?? []).map(([, ties]) => ties);
  }

  ownersOf({ key, owners = [] }: Ties): { key: ObjectKey; uid: string }[] {
    return owners.map((owner) => ({ key: ownerKey(owner, key, this.cluster), uid: owner.uid }));
  }

  private require(kind: KindId, namespace: string | undefined): void {
    const where = this.survey.read[kind];
    if (where === 'everywhere' || (namespace !== undefined && where?.includes(namespace))) return;
    throw cannotList(kind, namespace, this.survey.unread[kind], this.cluster);
  }
}

/** An ownerReference has no namespace: the owner is in its dependant's, or in none. */
export function ownerKey({ kind, name }: Identity, dependant: ObjectKey, cluster: Cluster): ObjectKey {
  const crd = cluster.knownCrdOf(kind);
  const { namespaced = isBuiltInNamespaced(kind) ?? true } =
    cluster.snapshot.served[kind] ?? (crd ? servedBy(crd) : {});
  return formatKey({ kind, name, namespace: namespaced ? parseKey(dependant).namespace : undefined });
}

export function cannotList(
  kind: KindId,
  namespace: string | undefined,
  why: string | undefined,
  cluster: Cluster,
): Unknown {
  const place = namespace === undefined ? 'the whole cluster' : `the namespace ${namespace}`;
  const ifForbidden = `Grant ${describePermission(cluster.snapshot, 'list', kind, namespace)}.`;
  return new Unknown(`${kind} objects in ${place}`, why, { ifForbidden });
}

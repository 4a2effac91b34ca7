import { CRD, kindOf } from '../../kubernetes/objects/identity';
import { at, fieldsAt, isFields, listAt, sameJson } from '../../kubernetes/objects/object';
import type { CustomResourceDefinition } from '../../kubernetes/views/extensions';
import { podSpecOf } from '../../kubernetes/views/workloads';
import { mismatches } from '../../plan/diff/compare';
import { unique } from '../../support/collections';
import { MANIFEST } from '../emit/address';
import type { Decided, Setting, Taken } from './decided';
import type { Block } from './model';
import { isHidden, othersArguments } from './others-arguments';
import { writerOf } from './writers';

/** Kubernetes or kubectl writes these again. */
const RESTORED_KEY = /\/(metadata\.name|last-applied-.*|revision)$|^deprecated\.daemonset\./;

/** A typed resource spells out two defaults of a pod template, which makes that a new one. */
export function wouldRestart({ type }: Block, { live }: Taken): boolean {
  const pod = type !== MANIFEST && writerOf(type) === 'object' ? podSpecOf(live) : undefined;
  return !!pod && ['automountServiceAccountToken', 'enableServiceLinks'].some((field) => at(pod, field) === undefined);
}

/** As kubectl does, a kubectl_manifest removes what an earlier "kubectl apply" set and it does not declare. */
export function losesAppliedFields({ live, declared }: Taken): boolean {
  const { lastApplied, labels = {} } = live.metadata;
  // A snapshot does not say which labels were applied.
  const mayBeLost = (key: string): boolean => !RESTORED_KEY.test(key) && declared.metadata.labels?.[key] === undefined;
  return lastApplied !== undefined && (hasMoreFields(lastApplied, declared) || Object.keys(labels).some(mayBeLost));
}

function hasMoreFields(applied: unknown, declared: unknown): boolean {
  return Object.entries(fieldsAt(applied)).some(([key, value]) =>
    isFields(value) ? hasMoreFields(value, at(declared, key)) : at(declared, key) === undefined,
  );
}

export function othersIn(
  members: readonly Decided[],
  { ignoredEarlier = [] }: Setting,
): ReturnType<typeof othersArguments> {
  const found = members.flatMap(({ instance, taken }) =>
    taken ? othersArguments(instance, taken, ignoredEarlier) : [],
  );
  return {
    ignored: unique(found.flatMap(({ ignored }) => ignored)),
    sharedLists: unique(found.flatMap(({ sharedLists }) => sharedLists)),
    lost: unique(found.flatMap(({ lost }) => lost)),
    replaced: unique(found.flatMap(({ replaced }) => replaced)),
  };
}

/** The provider updates subjects by position, and keeps the API group of the one that was there. */
export function misplacesSubject({ declared, live }: Taken): boolean {
  return listAt(declared, 'subjects').some(
    (subject, index) => at(subject, 'kind') === 'ServiceAccount' && !!at(live, 'subjects', index, 'apiGroup'),
  );
}

/** The provider replaces a whole map that looks empty to it. */
export function losesHiddenKeys({ declared, live }: Taken): boolean {
  return (['labels', 'annotations'] as const).some((map) => {
    const keys = Object.keys(live.metadata[map] ?? {}).filter((key) => !RESTORED_KEY.test(key));
    const isAddedTo = Object.keys(declared.metadata[map] ?? {}).some((key) => !keys.includes(key));
    return isAddedTo && keys.length > 0 && keys.every((key) => isHidden(['metadata'], key));
  });
}

/** Whether applying the declared object would change nothing. A CRD's versions are replaced as a whole. */
export function isAsDeclared({ declared, live }: Taken): boolean {
  const versions = (crd: CustomResourceDefinition): unknown => crd.spec?.versions;
  if (kindOf(live) === CRD && !sameJson(versions(declared), versions(live))) return false;
  return mismatches(declared, live).length === 0;
}

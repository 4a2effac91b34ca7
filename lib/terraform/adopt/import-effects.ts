import { CRD, type KindId, kindOf } from '../../kubernetes/objects/identity';
import { at, type FieldPath, fieldsAt, isFields, listAt, sameJson } from '../../kubernetes/objects/object';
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
  const unset = members.flatMap(({ taken }) => (taken ? unsetAndForcingNew(taken) : []));
  return {
    ignored: unique([...found.flatMap(({ ignored }) => ignored), ...unset]),
    sharedLists: unique(found.flatMap(({ sharedLists }) => sharedLists)),
    lost: unique(found.flatMap(({ lost }) => lost)),
    replaced: unique(found.flatMap(({ replaced }) => replaced)),
  };
}

/** The provider has a default for each of these arguments, and would replace an object that lacks the field to set it. */
function unsetAndForcingNew({ declared, live }: Taken): string[] {
  const pod = ['spec', 'template', 'spec'];
  const defaults: Partial<Record<KindId, [path: FieldPath, argument: string, value: unknown][]>> = {
    'Job.batch': [
      [['spec', 'completions'], 'spec[0].completions', 1],
      [[...pod, 'automountServiceAccountToken'], 'spec[0].template[0].spec[0].automount_service_account_token', true],
      [[...pod, 'enableServiceLinks'], 'spec[0].template[0].spec[0].enable_service_links', true],
    ],
    'CronJob.batch': [
      [['spec', 'jobTemplate', 'spec', 'completions'], 'spec[0].job_template[0].spec[0].completions', 1],
    ],
    'StatefulSet.apps': listAt(live, 'spec', 'volumeClaimTemplates').map((_, index) => [
      ['spec', 'volumeClaimTemplates', index, 'metadata', 'namespace'],
      `spec[0].volume_claim_template[${index}].metadata[0].namespace`,
      'default',
    ]),
  };
  return (defaults[kindOf(live)] ?? [])
    .filter(([path, , value]) => at(live, ...path) === undefined && (at(declared, ...path) ?? value) === value)
    .map(([, argument]) => argument);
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

import { isCopyOfObject } from '../../cluster/snapshot/redact';
import { CRD, kindOf } from '../../kubernetes/objects/identity';
import {
  at,
  type Fields,
  filterEntries,
  isEmpty,
  isFields,
  isList,
  type KubeObject,
  omit,
  pick,
  sameJson,
} from '../../kubernetes/objects/object';
import { childField, counterpart, type Field, rootField } from '../../kubernetes/schemas/field-set';
import { isAtomic, itemId, schemaFor } from '../../kubernetes/schemas/structure';
import type { Difference } from '../../model/decision';
import { OUR_ANNOTATIONS } from '../../model/marks';
import { compareCrds } from '../../plan/crd/compare';
import { showMismatch } from '../../plan/diff/difference';
import { type Naming, namingOf, namingOfChild, strictestOf } from '../../secrets/classifier';
import { unique } from '../../support/collections';

/** Annotations in which Kubernetes keeps track of one very object. */
const BOOKKEEPING = /^(?:deployment\.kubernetes\.io\/|deprecated\.daemonset\.|pv\.kubernetes\.io\/b)/;

export function isBookkeeping(annotation: string): boolean {
  return BOOKKEEPING.test(annotation);
}

/** The part of an object that `restore` puts back over a live one. */
function contentOf(object: KubeObject): Fields {
  const annotations = filterEntries(object.metadata.annotations, (key) => !isBookkeeping(key));
  const metadata = { ...pick(object.metadata, ['labels', 'ownerReferences']), annotations };
  return {
    ...omit(object, ['apiVersion', 'kind', 'metadata', 'status']),
    metadata: filterEntries<unknown>(metadata, (_, value) => !isEmpty(value as object | undefined)),
  };
}

export function sameContent(one: KubeObject, other: KubeObject): boolean {
  return sameJson(contentOf(one), contentOf(other));
}

/** All that changes, masked, but for our own annotations. Unlike in an apply, what only the live object has goes. */
export function differencesBetween(live: KubeObject, restored: KubeObject, crd?: KubeObject): Difference[] {
  const kind = kindOf(live);
  const found: Difference[] = [];
  const compare = (from: unknown, to: unknown, field: Field, naming: Naming): void => {
    const { path, schema } = field;
    const annotation = path[0] === 'metadata' && path[1] === 'annotations' ? String(path[2]) : '';
    if (sameJson(from, to) || OUR_ANNOTATIONS.includes(annotation)) return;
    const descend = (parent: unknown, step: string | number, before: unknown, after: unknown): void => {
      const holders = typeof step === 'string' ? [from, to].filter((one) => at(one, step) !== undefined) : [parent];
      const namings = holders.map((holder) => namingOfChild(holder, step, naming));
      compare(before, after, childField(field, parent, step), strictestOf(namings));
    };
    // What comes or goes is shown whole, but for the keys of maps such as data and annotations.
    const isOuter = path.length <= (path[0] === 'metadata' ? 2 : 1);
    const keys = [from, to].every((one) => isFields(one) || (one === undefined && isOuter))
      ? unique([to, from].flatMap((one) => Object.keys(one ?? {})))
      : [];
    if (keys.length > 0) {
      for (const key of keys) descend(to ?? from, key, at(from, key), at(to, key));
      return;
    }
    const count = found.length;
    if (isList(from) && isList(to) && !isAtomic(to, schema) && [from, to].every((list) => hasNoRepeats(list, field))) {
      to.forEach((item, index) => descend(to, index, counterpart(from, to, index, schema), item));
      from.forEach((item, index) => {
        if (counterpart(to, from, index, schema) === undefined) descend(from, index, item, undefined);
      });
      // Otherwise only the order differs.
      if (found.length > count) return;
    }
    const isSensitive = (kind === 'Secret' && path[0] === 'data') || isCopyOfObject(annotation);
    found.push(showMismatch({ ...field, declared: to, live: from, isSensitive, naming }));
  };
  const ofSchema = kind === CRD ? compareCrds(live, restored).map(({ path, what }) => ({ path, to: what })) : [];
  const [from, to] = [live, restored].map((one) => omit(contentOf(one), ofSchema.length > 0 ? ['spec'] : []));
  compare(from, to, rootField(schemaFor(restored, crd)), namingOf(restored));
  return [...ofSchema, ...found];
}

function hasNoRepeats(list: readonly unknown[], { schema }: Field): boolean {
  return new Set(list.map((item) => itemId(item, schema))).size === list.length;
}

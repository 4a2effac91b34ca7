import { describeObject, keyOf, kindOf } from '../../kubernetes/objects/identity';
import { at, type FieldPath, withValueAt } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import { about, warning } from '../../model/problem';
import { listOf } from '../../support/text';
import type { Customized } from './customize';

const TTL: FieldPath = ['spec', 'ttlSecondsAfterFinished'];

function expires({ object, skip }: Declaration): boolean {
  return skip === undefined && kindOf(object) === 'Job.batch' && at(object, ...TTL) !== undefined;
}

/** A Job that the cluster deleted would take its outcome with it, and every later apply would run it again. */
export function keepFinishedJobs({ declarations, problems }: Customized): Customized {
  const kept = (one: Declaration): Declaration => ({ ...one, object: withValueAt(one.object, TTL, undefined) });
  // A Job with an order is a hook, and its addon says what becomes of hooks.
  const jobs = declarations.filter((one) => expires(one) && !one.handling.order);
  const names = listOf(
    jobs.map(({ object }) => describeObject(object)),
    5,
  );
  const warnings = jobs
    .slice(0, 1)
    .map(({ object, addon, place }) =>
      about(
        jobs.length > 1 ? { addon } : { key: keyOf(object), addon, place },
        warning(
          'job-kept',
          `The addon ${addon} drops ttlSecondsAfterFinished from ${names}, or every apply would run it again.`,
          'To run a Job again, delete it and apply.',
        ),
      ),
    );
  return {
    declarations: declarations.map((one) => (expires(one) ? kept(one) : one)),
    problems: [...problems, ...warnings],
  };
}

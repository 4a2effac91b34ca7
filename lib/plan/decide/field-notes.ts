import { pathsMatching } from '../../kubernetes/objects/field-path';
import { describeObject } from '../../kubernetes/objects/identity';
import { at } from '../../kubernetes/objects/object';
import { type Problem, warning } from '../../model/problem';
import { groupBy } from '../../support/collections';
import { listOf } from '../../support/text';
import type { Comparison } from '../diff/comparison';
import { listPaths } from '../diff/difference';
import type { Subject } from './subject';

/** Who holds the declared fields that we leave to others. */
export function notesOnOthersFields({ leftToControllers, sharedLists }: Comparison): string[] {
  const byHolder = groupBy(
    leftToControllers.filter(({ why }) => why === 'controller'),
    ({ holder }) => holder ?? 'a controller',
  );
  return [
    ...[...byHolder].map(
      ([holder, fields]) =>
        `${listOf(
          fields.map(({ field }) => field.keyedPath),
          3,
        )} left to ${holder}`,
    ),
    ...sharedLists.map(({ field, holder = 'a controller' }) => `${field.keyedPath} keeps what ${holder} added`),
  ];
}

export function fieldWarnings(subject: Subject, { leftToControllers, additions, dropped }: Comparison): Problem[] {
  const name = describeObject(subject.live);
  const isLeftByOutput = dropped.handover !== undefined && dropped.removals.length > 0 && !subject.consumer.movesFields;
  return [
    ...leftToControllers
      .filter(({ why }) => why === 'data')
      .map(({ field, holder = 'someone' }) =>
        warning(
          'drift-kept',
          `${name}: ${holder} changed ${field.keyedPath}. It is not reverted, because that could delete data.`,
          'Declare the live value, or revert it by hand.',
        ),
      ),
    ...(subject.declaration.ignore ?? [])
      .filter((pattern) =>
        [subject.declaration.object, subject.live].every((one) =>
          pathsMatching(pattern, one).every((path) => at(one, ...path) === undefined),
        ),
      )
      .map((pattern) =>
        warning(
          'unused-object-rule',
          `"ignore" names ${pattern} of ${name}, which has no such field.`,
          'Correct it, or remove it.',
        ),
      ),
    ...additions.map(({ manager, fields }) =>
      warning(
        'field-added',
        `${name}: ${manager} added ${listPaths(fields)}, which is not declared. It stays.`,
        'Declare it, remove it by hand, or list it under "ignore" for that object.',
      ),
    ),
    ...(isLeftByOutput
      ? [
          warning(
            'removal-needs-apply',
            `${name}: ${listPaths(dropped.removals)} must first be taken from another field manager, which kubectl and Terraform may fail to do when you run them yourself.`,
            'Use "brownfield apply" for this change, with either target.',
          ),
        ]
      : []),
  ];
}

import { isBlocked, type Plan } from '../model/plan';
import { isError } from '../model/problem';
import { BrownfieldError } from '../support/errors';
import { type PlanReport, reportOf } from './report';

/** The plan has errors, so nothing was written. */
export class BlockedError extends BrownfieldError {
  declare readonly plan: PlanReport;

  constructor(report: PlanReport) {
    const errors = report.problems.filter(isError).map(({ message, remedy }) => `\n- ${message}\n  ${remedy}`);
    super(`The plan of ${report.platform} is blocked:${errors.join('')}`, 'Nothing was written.');
    // Node prints each enumerable property of an error that nobody catches.
    Object.defineProperty(this, 'plan', { value: report });
  }
}

/** @internal */
export function unlessBlocked(made: Plan): Plan {
  if (isBlocked(made)) throw new BlockedError(reportOf(made));
  return made;
}

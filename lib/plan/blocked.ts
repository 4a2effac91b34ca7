import { isBlocked, type Plan } from '../model/plan';
import { isError } from '../model/problem';
import { BrownfieldError } from '../support/errors';
import { type PlanReport, reportOf } from './report';

/** The plan has errors, so nothing was written. */
export class BlockedError extends BrownfieldError {
  readonly plan: PlanReport;

  constructor(report: PlanReport) {
    const errors = report.problems.filter(isError).map(({ message, remedy }) => `\n- ${message}\n  ${remedy}`);
    super(`The plan of ${report.platform} is blocked:${errors.join('')}`, 'Nothing was written.');
    this.plan = report;
  }
}

/** @internal */
export function unlessBlocked(made: Plan): Plan {
  if (isBlocked(made)) throw new BlockedError(reportOf(made));
  return made;
}

import { mayHaveOwnCodes, type PlatformRoot } from '../constructs/platform-root';
import { isError, type Problem } from '../model/problem';
import { isListed, SEE_THE_CODES, whyMisspelt } from '../model/warning-codes';
import { BrownfieldError } from '../support/errors';
import { printable } from '../support/text';

export interface FailOn {
  /** A warning with one of these codes counts as an error. */
  readonly failOn?: readonly string[];
}

interface WarningOptions extends FailOn {
  readonly progress?: (message: string) => void;
}

/**
 * A plan as the user is to see it: warnings that `failOn` names are errors, and the other quiet ones are gone.
 * Call it last, since the dry run and the outputs add problems of their own.
 */
export function withWarningRules<Subject extends { readonly problems: readonly Problem[] }>(
  plan: Subject,
  platform: PlatformRoot,
  { failOn = [], progress }: WarningOptions = {},
): Subject {
  const { quiet = [] } = platform.settings;
  if (failOn.length === 0 && quiet.length === 0) return plan;
  const seen = plan.problems.map(({ code }): string => code);
  const faults = failOn.flatMap((code) => whyMisspelt(code, mayHaveOwnCodes(platform), seen) ?? []);
  if (faults.length > 0)
    throw new BrownfieldError(
      faults.map((fault) => `--fail-on: ${fault}`),
      SEE_THE_CODES,
    );
  for (const code of failOn.filter((named) => !seen.includes(named) && !isListed(named)))
    progress?.(`--fail-on: "${code}" is not a built-in code, and no addon reported it. Its spelling was not checked.`);

  const problems = plan.problems.flatMap((problem): Problem[] => {
    if (isError(problem)) return [problem];
    if (!failOn.includes(problem.code)) return quiet.includes(problem.code) ? [] : [problem];
    return [{ ...problem, severity: 'error', remedy: `${problem.remedy} (--fail-on makes this warning an error.)` }];
  });
  return { ...plan, problems };
}

/** For `resolve` and `mount`, whose callers seldom read the plan that they return. */
export function tellWarnings(
  { problems }: { readonly problems: readonly Problem[] },
  tell: (message: string) => void = (message): void => void process.stderr.write(`${message}\n`),
): void {
  for (const { code, message, remedy } of problems) tell(printable(`warning [${code}]: ${message}\n  ${remedy}`));
}

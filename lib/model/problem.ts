import type { ErrorCode, ProblemCode, WarningCode } from './problem-codes';

/** Extended by listed-codes-only.d.ts, in this repository alone. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface CodeRules {}

/** One of these codes of the catalogue or, in an addon from another package, a code of its own. */
export type CodeOrOwn<Listed extends ProblemCode> = CodeRules extends { readonly listedOnly: true }
  ? Listed
  : Listed | (string & {});

export interface Problem {
  readonly severity: 'error' | 'warning';
  /** A stable name for scripts. */
  readonly code: CodeOrOwn<ProblemCode>;
  readonly message: string;
  readonly remedy: string;
}

export function error(code: ErrorCode, message: string, remedy: string): Problem {
  return { severity: 'error', code, message, remedy };
}

export function warning(code: WarningCode, message: string, remedy: string): Problem {
  return { severity: 'warning', code, message, remedy };
}

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

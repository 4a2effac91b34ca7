export interface Problem {
  readonly severity: 'error' | 'warning';
  /** A stable name for scripts. */
  readonly code: string;
  readonly message: string;
  readonly remedy: string;
}

export function error(code: string, message: string, remedy: string): Problem {
  return { severity: 'error', code, message, remedy };
}

export function warning(code: string, message: string, remedy: string): Problem {
  return { severity: 'warning', code, message, remedy };
}

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

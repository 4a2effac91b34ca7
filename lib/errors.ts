const BRAND: unique symbol = Symbol.for('brownfield.Error');

/** A fault that the user can mend. The command line prints it without a stack trace. */
export class BrownfieldError extends Error {
  /** Recognises the error across copies of this package, which `instanceof` cannot. */
  static is(value: unknown): value is BrownfieldError {
    return typeof value === 'object' && value !== null && BRAND in value;
  }

  readonly [BRAND] = true;
  /** What is wrong, and where. */
  readonly fault: string;
  /** What to do about it. */
  readonly remedy: string;

  constructor(fault: string, remedy: string, options?: ErrorOptions) {
    super(`${fault}\n${remedy}`, options);
    this.name = 'BrownfieldError';
    this.fault = fault;
    this.remedy = remedy;
  }
}

export function messageOf(error: unknown): string {
  return typeof error === 'object' && error !== null && 'message' in error ? String(error.message) : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : undefined;
}

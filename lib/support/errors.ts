import { redactError, redactText } from '../secrets/text/mask';
import { unique } from './collections';

const BRAND: unique symbol = Symbol.for('brownfield.Error');

export interface BrownfieldErrorOptions {
  readonly cause?: unknown;
  readonly place?: string;
}

/** A fault that the user can mend. The command line prints it without a stack trace. It holds no known secret. */
export class BrownfieldError extends Error {
  /** Recognises the error across copies of this package, which `instanceof` cannot. */
  static is(value: unknown): value is BrownfieldError {
    return typeof value === 'object' && value !== null && BRAND in value;
  }

  /** An error whose message begins with its place. */
  static at(place: string, fault: string, remedy: string, options?: ErrorOptions): BrownfieldError {
    return new BrownfieldError(`${place}: ${fault}`, remedy, { ...options, place });
  }

  readonly [BRAND] = true;
  /** What is wrong, and where. */
  readonly fault: string;
  /**
   * The same, one by one.
   * @internal
   */
  readonly eachFault: readonly string[];
  /** What to do about it. */
  readonly remedy: string;
  /** Where the first fault is, if known: a file and line, or a construct's path. */
  readonly place?: string;

  constructor(faults: string | readonly string[], remedy: string, options?: BrownfieldErrorOptions) {
    const each = [faults].flat();
    const fault = each.join('\n');
    super(
      redactText(`${fault}\n${remedy}`),
      options?.cause === undefined ? undefined : { cause: redactError(options.cause) },
    );
    this.name = 'BrownfieldError';
    this.fault = redactText(fault);
    this.eachFault = each.map(redactText);
    this.remedy = redactText(remedy);
    this.place = options?.place && redactText(options.place);
  }
}

/** Reports the faults of all at once. An error that is not ours is thrown as it is. */
export function throwTogether(errors: readonly unknown[]): void {
  const ours = errors.map((error) => {
    if (!BrownfieldError.is(error)) throw error;
    return error;
  });
  if (ours.length === 0) return;
  throw new BrownfieldError(
    unique(ours.flatMap(({ eachFault }) => eachFault)),
    unique(ours.map(({ remedy }) => remedy)).join('\n'),
    { cause: ours.find(({ cause }) => cause !== undefined)?.cause, place: ours[0]?.place },
  );
}

/** As `Promise.all`, but it waits for all, and reports every fault. */
export async function allTogether<Value>(work: readonly Promise<Value>[]): Promise<Value[]> {
  const outcomes = await Promise.allSettled(work);
  throwTogether(outcomes.flatMap((outcome): unknown[] => (outcome.status === 'rejected' ? [outcome.reason] : [])));
  return Promise.all(work);
}

export function messageOf(error: unknown): string {
  return typeof error === 'object' && error !== null && 'message' in error ? String(error.message) : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : undefined;
}

import { Unknown } from '../cluster/snapshot/cluster';
import { redactError } from '../secrets/text/mask';
import { BrownfieldError } from '../support/errors';

export interface Failure {
  readonly message: string;
  readonly remedy: string;
}

/** What went wrong and what to do about it, masked. */
export function failureOf(error: unknown): Failure {
  if (BrownfieldError.is(error)) return { message: error.fault, remedy: error.remedy };
  const { message } = redactError(error);
  if (Unknown.is(error)) return { message: `${message}.`, remedy: error.remedy };
  const remedy = 'This looks like a bug in brownfield. Run again with BROWNFIELD_DEBUG=1, and report what it prints.';
  return { message, remedy };
}

export function describeFailure(error: unknown): string {
  if (process.env.BROWNFIELD_DEBUG) return stacksOf(BrownfieldError.is(error) ? error : redactError(error));
  if (BrownfieldError.is(error)) return error.message;
  const { message, remedy } = failureOf(error);
  return `${message}\n${remedy}`;
}

function stacksOf({ stack, message, cause }: Error): string {
  return `${stack ?? message}${cause instanceof Error ? `\nCaused by: ${stacksOf(cause)}` : ''}`;
}

import { Unknown } from '../cluster/snapshot/cluster';
import { redactError } from '../secrets/text/mask';
import { BrownfieldError } from '../support/errors';

export function describeFailure(error: unknown): string {
  if (process.env.BROWNFIELD_DEBUG) return stacksOf(BrownfieldError.is(error) ? error : redactError(error));
  if (BrownfieldError.is(error)) return error.message;
  if (Unknown.is(error)) return `${redactError(error).message}.\n${error.remedy}`;
  return `${redactError(error).message}\nThis looks like a bug in brownfield. Run again with BROWNFIELD_DEBUG=1, and report what it prints.`;
}

function stacksOf({ stack, message, cause }: Error): string {
  return `${stack ?? message}${cause instanceof Error ? `\nCaused by: ${stacksOf(cause)}` : ''}`;
}

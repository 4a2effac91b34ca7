import { BrownfieldError, messageOf } from '../errors';

export function describeFailure(error: unknown): string {
  if (process.env.BROWNFIELD_DEBUG && error instanceof Error) return stacksOf(error);
  if (BrownfieldError.is(error)) return error.message;
  return `${messageOf(error)}\nThis looks like a fault in brownfield. Run again with BROWNFIELD_DEBUG=1, and report what it prints.`;
}

function stacksOf({ stack, message, cause }: Error): string {
  return `${stack ?? message}${cause instanceof Error ? `\nCaused by: ${stacksOf(cause)}` : ''}`;
}

import { BrownfieldError, messageOf } from '../errors';

export function describeFailure(error: unknown): string {
  if (process.env.BROWNFIELD_DEBUG && error instanceof Error) return error.stack ?? error.message;
  if (BrownfieldError.is(error)) return error.message;
  return `${messageOf(error)}\nThis looks like a fault in brownfield. Run again with BROWNFIELD_DEBUG=1, and report what it prints.`;
}

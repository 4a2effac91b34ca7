import { BlockedError, BrownfieldError } from 'brownfield';

/** Runs an app, and reports a blocked plan or bad input without a stack trace. */
export function runApp(app: () => Promise<void>): void {
  app().catch((error: unknown) => {
    console.error(BrownfieldError.is(error) ? error.message : error);
    process.exitCode = error instanceof BlockedError ? 2 : 1;
  });
}

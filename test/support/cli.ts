import { main } from '../../lib/cli/main';

/** Runs the command line in this process. */
export async function cli(...args: string[]) {
  const result = { status: 0, stdout: '', stderr: '' };
  result.status = await main(args, {
    out: (text) => void (result.stdout += text),
    err: (text) => void (result.stderr += text),
    hasColour: () => false,
    ask: async () => undefined,
  });
  return result;
}

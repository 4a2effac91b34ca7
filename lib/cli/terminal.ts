/** Results go to `out`; progress, questions and errors to `err`. */
export interface Terminal {
  readonly out: (text: string) => void;
  readonly err: (text: string) => void;
  readonly hasColour: () => boolean;
  /** Undefined if nobody is there to answer. */
  readonly ask: (question: string) => Promise<string | undefined>;
}

export const EXIT = { fine: 0, failed: 1, blocked: 2, changes: 3 } as const;

export function processTerminal(): Terminal {
  return {
    out: (text) => void process.stdout.write(text),
    err: (text) => void process.stderr.write(text),
    hasColour: () => process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
    ask: async (question) => {
      if (!process.stdin.isTTY) return undefined;
      const { createInterface } = await import('node:readline/promises');
      const lines = createInterface({ input: process.stdin, output: process.stderr });
      try {
        return await Promise.race([
          lines.question(question),
          new Promise<string>((resolve) =>
            lines.once('close', () => {
              resolve('');
            }),
          ),
        ]);
      } catch {
        return '';
      } finally {
        lines.close();
      }
    },
  };
}

export function progressTo(terminal: Terminal): (message: string) => void {
  return (message) => {
    terminal.err(`${message}\n`);
  };
}

import { fchmodSync, fstatSync, writeFileSync } from 'node:fs';
import { redactOutput, redactText } from '../secrets/text/mask';

/** Results go to `out`; progress, questions and errors to `err`. */
export interface Terminal {
  /** @param isSnapshot It is to be read back, so no mask may alter it. A file that it goes to is made private. */
  readonly out: (text: string, isSnapshot?: boolean) => void;
  readonly err: (text: string) => void;
  readonly hasColour: () => boolean;
  /** Undefined if nobody is there to answer. */
  readonly ask: (question: string) => Promise<string | undefined>;
}

export const EXIT = { fine: 0, failed: 1, blocked: 2, changes: 3, notReady: 3 } as const;

/** Every command prints through this. */
export function redacting(terminal: Terminal): Terminal {
  return {
    ...terminal,
    out: (text, isSnapshot) => terminal.out(isSnapshot ? text : redactOutput(text), isSnapshot),
    err: (text) => terminal.err(redactText(text)),
  };
}

/** Told when a stream takes no more. The command goes on without it, so that no run stops half-way. */
export type OnLost = (stream: string, error: unknown) => void;

function writerTo(stream: NodeJS.WriteStream & { fd: number }, name: string, onLost: OnLost): Terminal['out'] {
  // Node's stream takes a short write to a file, as on a disk that is filling up, for a whole one.
  const target = fstatSync(stream.fd);
  const isFile = target.isFile();
  stream.on('error', (error) => onLost(name, error));
  return (text, isSnapshot) => {
    try {
      if (isSnapshot && isFile && target.uid === process.getuid?.()) fchmodSync(stream.fd, 0o600);
      if (isFile) writeFileSync(stream.fd, text);
      else stream.write(text);
    } catch (error) {
      onLost(name, error);
    }
  };
}

export function processTerminal(onLost: OnLost): Terminal {
  return {
    out: writerTo(process.stdout, 'standard output', onLost),
    err: writerTo(process.stderr, 'standard error', onLost),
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

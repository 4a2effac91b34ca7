import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import which from 'which';
import { during } from './activity';
import { BrownfieldError, codeOf, messageOf } from './errors';

/** As much as a manifest may hold. */
const MOST_PRINTED_MIB = 32;

export interface RunOptions {
  /** @default the current folder */
  readonly cwd?: string;
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Written to standard input. */
  readonly input?: string;
  /**
   * With this, what the program may print is limited too, as a file that we read is.
   * @default no limit
   */
  readonly timeoutSeconds?: number;
  /** What it works on, for the message if it passes a limit. */
  readonly subject?: string;
  /** Called with standard output as it arrives. */
  readonly onOutput?: (text: string) => void;
  /** Interrupts the program, as Ctrl-C would. The result still waits for it to end. */
  readonly signal?: AbortSignal;
  /**
   * Starts it in a process group of its own, which the terminal's signals do not reach, and is told the group's id.
   * On Windows it stays with the console, whose Ctrl-C is the only signal there that does not kill.
   */
  readonly inOwnGroup?: (id: number) => void;
}

export interface RunResult {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program without a shell. Throws only if it cannot be started, or passes a limit. */
export function run(program: string, args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const subject = options.subject === undefined ? '' : ` for ${options.subject}`;
  return during(`Running ${basename(program)}${subject}`, () => runToEnd(program, args, options));
}

function runToEnd(program: string, args: readonly string[], options: RunOptions): Promise<RunResult> {
  return new Promise((resolve, reject) => {
    const { cwd, timeoutSeconds, signal, inOwnGroup } = options;
    const env = environmentWith(options.env ?? {});
    const child = spawn(program, args, {
      cwd,
      env,
      detached: inOwnGroup !== undefined && process.platform !== 'win32',
    });
    if (child.pid !== undefined) inOwnGroup?.(child.pid);
    const interrupt = (): void => void child.kill('SIGINT');
    signal?.addEventListener('abort', interrupt);
    const giveUp = (fault: string, remedy: string): void => {
      child.kill('SIGKILL');
      // A program that it started may still hold them open.
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      reject(new BrownfieldError(`${program} ${fault}${options.subject ? `, for ${options.subject}` : ''}.`, remedy));
    };
    const onTimeout = (): void =>
      giveUp(
        `did not finish within ${timeoutSeconds ?? 0} seconds`,
        `Check that what it connects to is reachable, and that it ends when you run it by hand.`,
      );
    const timer = timeoutSeconds === undefined ? undefined : setTimeout(onTimeout, timeoutSeconds * 1000);
    let printedBytes = 0;
    const measure = (text: string): void => {
      if ((printedBytes += Buffer.byteLength(text)) <= MOST_PRINTED_MIB * 1024 * 1024) return;
      giveUp(
        `printed more than the limit of ${MOST_PRINTED_MIB} MiB`,
        'Check that its input is what you meant; if so, split it.',
      );
    };
    if (timer) for (const stream of [child.stdout, child.stderr]) stream.on('data', measure);
    let stdout = '';
    let stderr = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
      options.onOutput?.(text);
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    // A program may exit without reading its input; its status tells the story.
    child.stdin.on('error', () => undefined).end(options.input);
    child.on('error', (error) => {
      clearTimeout(timer);
      reject(cannotStart(program, error));
    });
    child.on('close', (status) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', interrupt);
      resolve({ ok: status === 0, stdout, stderr });
    });
  });
}

/** Windows ignores the case of a variable's name, so an inherited `Kube_Host` would outlive a removed `KUBE_HOST`. */
function environmentWith(changes: NonNullable<RunOptions['env']>): NodeJS.ProcessEnv {
  const isReplaced = (name: string): boolean => process.platform === 'win32' && name.toUpperCase() in changes;
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isReplaced(name))), ...changes };
}

/** Whether `run` can start it. On Windows, a script or a .cmd file needs a shell, so it does not count. */
export function isOnPath(program: string): boolean {
  return which.sync(program, { nothrow: true, pathExt: '.EXE;.COM' }) !== null;
}

export function cannotStart(program: string, error: unknown): BrownfieldError {
  const what =
    process.platform === 'win32' ? `${program} as an .exe file (a .cmd file or a script is not enough)` : program;
  return codeOf(error) === 'ENOENT'
    ? new BrownfieldError(`${program} is not on PATH.`, `Install ${what}, and try again.`)
    : new BrownfieldError(`Cannot start ${program}: ${messageOf(error)}`, `Check that ${program} runs by hand.`);
}

/** A short run of kubectl or Helm spends up to a third of its time collecting garbage. The user's own settings win. */
export function lazyGoCollector(): Record<string, string> {
  const { GOGC = '400', GOMEMLIMIT = '400MiB' } = process.env;
  return { GOGC, GOMEMLIMIT };
}

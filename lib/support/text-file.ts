import { readBounded } from './bounded-read';
import { BrownfieldError, codeOf, messageOf } from './errors';
import { ignoreFileNaming } from './ignored-file';
import { formatMebibytes, LIMITS } from './limits';

/** Reads UTF-8 or UTF-16 text, with or without a byte order mark. */
export function readTextFile(file: string, maxBytes: number): string {
  return decodeText(readBytes(file, maxBytes), file);
}

export function decodeText(bytes: Buffer, source: string): string {
  const encoding = encodingOf(bytes);
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lenient = new TextDecoder(encoding).decode(bytes);
    throw notText(source, lenient, lenient.indexOf('\uFFFD'), `is not valid ${encoding.toUpperCase()}`);
  }
  if (text.includes('\0')) throw notText(source, text, text.indexOf('\0'), 'holds a NUL byte, so it is not text');
  return text;
}

export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let found = text.indexOf('\n'); found >= 0 && found < offset; found = text.indexOf('\n', found + 1)) line++;
  return line;
}

function notText(source: string, text: string, offset: number, fault: string): BrownfieldError {
  return BrownfieldError.at(`${source}:${lineAt(text, offset)}`, `the file ${fault}.`, 'Save it as UTF-8.');
}

/** By the rule of YAML 1.2, section 5.2. Libraries go by the byte order mark alone, or guess, and miss short files. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}

export function readBytes(file: string, maxBytes: number): Buffer {
  let outcome: ReturnType<typeof readBounded>;
  try {
    outcome = readBounded(file, maxBytes);
  } catch (error) {
    throw cannotRead(file, error);
  }
  if (typeof outcome !== 'string') return outcome;
  if (outcome !== 'too-large') {
    const fault =
      outcome === 'no-end'
        ? `did not end within the limit of ${LIMITS.pipeSeconds} seconds`
        : `is a pipe that nothing wrote to within the limit of ${LIMITS.pipeWriterSeconds} seconds`;
    throw new BrownfieldError(
      `${file} ${fault}.`,
      'Check the program that writes it, or save its output to a file first.',
    );
  }
  throw new BrownfieldError(
    `${file} is larger than the limit of ${formatMebibytes(maxBytes)}.`,
    'Check that it is the file you meant; if so, split it.',
  );
}

export function cannotRead(path: string, error: unknown): BrownfieldError {
  switch (codeOf(error)) {
    case 'ENOENT':
      return new BrownfieldError(`${path} does not exist.`, remedyIfMissing(path));
    case 'EISDIR':
      return new BrownfieldError(`${path} is a folder.`, 'Name a file.');
    default:
      return new BrownfieldError(`Cannot read ${path}: ${messageOf(error)}`, 'Check the path and its permissions.');
  }
}

function remedyIfMissing(path: string): string {
  const ignoreFile = ignoreFileNaming(path);
  return ignoreFile === undefined
    ? 'Check the path.'
    : `${ignoreFile} keeps it out of Git, so a clone lacks it. Restore all the files listed there, from your backup or from where they were written.`;
}

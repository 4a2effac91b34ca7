import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { isPlatform, type PlatformRoot } from '../constructs/platform-root';
import type { Fields } from '../kubernetes/objects/object';
import { redactError } from '../secrets/text/mask';
import { BrownfieldError } from '../support/errors';

const ENTRY_POINTS = ['brownfield/addon', 'brownfield'];

export function isLocalModule(specifier: string): boolean {
  return /^\.\.?[/\\]/.test(specifier) || isAbsolute(specifier);
}

/** The exports of a package or of a TypeScript or JavaScript file; undefined if there is no such module. */
export async function importModule(specifier: string, directory: string): Promise<Fields | undefined> {
  const { createJiti } = await import('jiti');
  const importer = join(resolve(directory), 'brownfield.yaml');
  // A lone file next to a config works without a project of its own around it.
  const alias = canResolve(importer)
    ? {}
    : Object.fromEntries(ENTRY_POINTS.map((name) => [name, require.resolve(name)]));
  const jiti = createJiti(importer, { alias, fsCache: false, interopDefault: false });
  if (!jiti.esmResolve(specifier, { try: true })) return undefined;
  try {
    return await jiti.import<Fields>(specifier);
  } catch (cause) {
    if (BrownfieldError.is(cause)) throw cause;
    const [fault = '', place = ''] = redactError(cause).message.split('\n');
    throw new BrownfieldError(
      `${specifier} failed to load: ${fault.trim()}${fault.startsWith('ParseError') ? place : ''}`,
      'Fix the error in that module, or install what it imports.',
      { cause },
    );
  }
}

function canResolve(importer: string): boolean {
  try {
    createRequire(importer).resolve('brownfield');
    return true;
  } catch {
    return false;
  }
}

/** So that a platform made of constructs can be planned, applied and destroyed from the command line too. */
export async function importPlatform(path: string): Promise<PlatformRoot> {
  const exports = await importModule(resolve(path), dirname(path));
  if (!exports) throw new BrownfieldError(`${path} does not exist.`, 'Check the path.');
  const platform = [exports, ...Object.values(exports)].find((value) => isPlatform(value));
  if (!platform) throw new BrownfieldError(`${path} exports no Platform.`, 'Add: export default platform');
  return platform;
}

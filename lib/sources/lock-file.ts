import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { at, isFields } from '../kubernetes/objects/object';
import { parseYaml } from '../kubernetes/yaml/read';
import { toYaml } from '../kubernetes/yaml/write';
import { BrownfieldError } from '../support/errors';
import { LIMITS } from '../support/limits';
import { byText } from '../support/text';
import { lineAt, readTextFile } from '../support/text-file';

export const LOCK_FILE = 'brownfield.lock';

const LOCK_VERSION = 1;
const HEADING = '# The content of each chart that brownfield has downloaded. Commit this file.\n';
const RESTORE = 'Restore it from Git. If you delete it, each chart is pinned again as it is published now.';

/** The sha256 of each chart's archive, by the chart's address and version. One line each, so that branches merge. */
export class LockFile {
  readonly path: string;
  private readonly text: string = '';
  private readonly digests = new Map<string, string>();

  constructor(folder: string) {
    this.path = join(folder, LOCK_FILE);
    if (!existsSync(this.path)) return;
    this.text = readTextFile(this.path, LIMITS.yamlBytes);
    const conflict = this.text.search(/^(?:<{7}|={7}|>{7})/m);
    if (conflict >= 0)
      throw BrownfieldError.at(
        `${this.path}:${lineAt(this.text, conflict)}`,
        'a merge conflict is left here.',
        'Keep the lines of both sides, each once, and delete the markers.',
      );
    const content = parseYaml(this.text, this.path, 'config')[0]?.value;
    if (Number(at(content, 'version')) > LOCK_VERSION)
      throw new BrownfieldError(`${this.path} was written by a newer brownfield.`, 'Upgrade brownfield.');
    // Someone who accepts a republished chart may delete the last line.
    const charts = at(content, 'charts') ?? {};
    if (at(content, 'version') !== LOCK_VERSION || !isFields(charts))
      throw new BrownfieldError(`${this.path} is empty or damaged.`, RESTORE);
    for (const [address, digest] of Object.entries(charts)) {
      const sha256 = /^sha256:([0-9a-f]{64})$/.exec(String(digest))?.[1];
      if (!sha256) throw BrownfieldError.at(this.placeOf(address), 'expected "sha256:" and 64 hex digits.', RESTORE);
      this.digests.set(address, sha256);
    }
  }

  get(address: string): string | undefined {
    return this.digests.get(address);
  }

  placeOf(address: string): string {
    const ends = [':', '"'].map((end) => this.text.indexOf(address + end));
    return `${this.path}:${lineAt(this.text, Math.max(...ends))}`;
  }

  /** The file with these changes, to be written. */
  with(
    added: Iterable<readonly [address: string, sha256: string]>,
    removed: readonly string[] = [],
  ): { readonly path: string; readonly content: string } {
    const kept = [...this.digests].filter(([address]) => !removed.includes(address));
    const entries = [...new Map([...kept, ...added])].sort(([left], [right]) => byText(left, right));
    const charts = Object.fromEntries(entries.map(([address, sha256]) => [address, `sha256:${sha256}`]));
    return { path: this.path, content: HEADING + toYaml({ version: LOCK_VERSION, charts }) };
  }
}

import type { Draw } from './parts';

// Helm's "htpasswd" and "bcrypt" draw a new salt on every render. Keeping such a hash would keep an old password.

const LONGEST_PASSWORD = 72;
const SALT_LENGTH = 29;
/** Each try takes about a tenth of a second. */
const MOST_TRIED = 50;
const TRIED_BEFORE_DRAWS = 3;

type Bcrypt = typeof import('bcryptjs');

/** Finds out what a chart has hashed. It remembers each comparison, since they are slow on purpose. */
export class PasswordHashes {
  private readonly givenPasswords: () => Promise<readonly string[]>;
  private readonly compared = new Map<string, boolean>();
  private bcrypt?: Bcrypt;

  /** @param givenPasswords Texts that the chart does not draw, the likeliest first. */
  constructor(givenPasswords: () => Promise<readonly string[]>) {
    this.givenPasswords = givenPasswords;
  }

  /** By the id of each hash: its password, or the draw that is its password. */
  async passwordsOf(draws: readonly Draw[]): Promise<Map<string, string | Draw>> {
    const hashes = draws.filter(({ shape }) => shape === 'bcrypt');
    if (hashes.length === 0) return new Map();
    // Loaded late, since few charts need it.
    this.bcrypt ??= await import('bcryptjs');
    const textOf = (one: string | Draw): string =>
      typeof one === 'string' ? one : (one.form.read?.(one.samples[0] ?? '') ?? '');
    const given = await this.givenPasswords();
    const drawn = draws.filter(({ shape, form }) => shape === 'plain' && form.read);
    const all = [...given.slice(0, TRIED_BEFORE_DRAWS), ...drawn, ...given.slice(TRIED_BEFORE_DRAWS)];
    const candidates = [...new Map(all.map((one) => [textOf(one), one]))]
      .filter(([text]) => Buffer.byteLength(text) <= LONGEST_PASSWORD)
      .slice(0, MOST_TRIED);
    return new Map(
      hashes.flatMap(({ id, samples: [hash = ''] }) => {
        const [, password] = candidates.find(([text]) => this.matches(text, hash)) ?? [];
        return password === undefined ? [] : [[id, password]];
      }),
    );
  }

  matches(password: string, hash: string): boolean {
    const key = `${hash} ${password}`;
    const isMatch = this.compared.get(key) ?? this.bcrypt?.compareSync(password, hash) ?? false;
    this.compared.set(key, isMatch);
    return isMatch;
  }

  /** With the salt of a hash that the chart rendered. */
  hash(password: string, rendered: string): string {
    return this.bcrypt?.hashSync(password, rendered.slice(0, SALT_LENGTH)) ?? rendered;
  }
}

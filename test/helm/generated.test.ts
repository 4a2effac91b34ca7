import { createHash } from 'node:crypto';
import { compareSync, hashSync } from 'bcryptjs';
import fc from 'fast-check';
import { Draws } from '../../lib/helm/generated/keep';
import { PasswordHashes } from '../../lib/helm/generated/password-hashes';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
const ASCII = Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index)).join('');

/** Helm's random functions, by a seed. */
function helm(seed: string) {
  const bytes = (name: string, count: number) =>
    createHash('shake256', { outputLength: count }).update(`${seed} ${name}`).digest();
  const from = (alphabet: string) => (name: string, count: number) =>
    [...bytes(name, count)].map((byte) => alphabet[byte % alphabet.length]).join('');
  const [word, hex] = [from(LETTERS), from('0123456789abcdef')];
  return {
    word: (name: string, count = 20) => word(name, count),
    digits: (name: string) => from('0123456789')(name, 12),
    ascii: (name: string) => from(ASCII)(name, 20),
    bytes: (name: string) => bytes(name, 32).toString('base64'),
    encoded: (name: string) => btoa(word(name, 16)),
    hex: (name: string) => hex(name, 64),
    uuid: (name: string) => hex(name, 30).replace(/(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-a$4-'),
  };
}
type Chart = (random: ReturnType<typeof helm>) => string[];

/** As the addon does it: two renders, and four if the live texts do not fit those. */
async function keep(chart: Chart, live: (string | undefined)[], seed = '', passwords: string[] = []) {
  const drawsOf = (count: number) => {
    const renders = Array.from({ length: count }, (_, index) => chart(helm(`${seed} ${index}`)));
    const places = renders[0].map((_, index) => ({
      samples: renders.map((texts) => texts[index]),
      live: live[index],
      isBase64: false,
      isHidden: false,
      isEdited: false,
      rank: 'secret' as const,
    }));
    return new Draws(places, new PasswordHashes(async () => passwords));
  };
  const draws = drawsOf(2).allFit ? drawsOf(2) : drawsOf(4);
  const kept = [...(await draws.keep()).values()];
  return { texts: kept.map(({ text }) => text), troubles: draws.troubles.map(({ kind }) => kind) };
}

const TEXTS: ((drawn: string, other: string, given: string) => string)[] = [
  (drawn) => drawn,
  (drawn, _, given) => `postgres://${given}:${drawn}@db:5432/shop`,
  (drawn, _, given) => `redis://:${drawn}@${given}/0`,
  (drawn, other, given) => `[db]\npassword = ${drawn}\n[mail]\npassword = ${given}\nsalt = ${other}\n`,
  (drawn, other, given) => `{"token": "${other}", "user": "${given}", "password": "${drawn}"}`,
  (drawn, _, given) => `{"auth": "${btoa(`${given}:${drawn}`)}"}`,
  (drawn, other, given) => `owner: ${given}\nkeys:\n  - ${other}\n  - ${drawn}\n`,
];

test('each text gets the values that were drawn first, and what the config now says', () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom('word', 'digits', 'ascii', 'bytes', 'encoded', 'hex', 'uuid'),
      fc.uniqueArray(fc.constantFrom(...TEXTS), { minLength: 1, maxLength: 4 }),
      fc.tuple(...[0, 1].map(() => fc.constantFrom('admin', 'Tr0ub4dor3xyzzyplugh', 'p@ss:word/1', 'shop_user2'))),
      fc.subarray(TEXTS.filter((text) => text.length !== 3 || !text('', '<', '').includes('<'))),
      fc.nat(),
      async (kind, texts, [before, after], lost, seed) => {
        const chart = (given: string) => (random) =>
          texts.map((text, index) => text(random[kind]('shared'), random[kind](`own ${index}`), given));
        const first = helm(`${seed} live`);
        const live = chart(before)(first).map((text, index) =>
          index > 0 && lost.includes(texts[index]) ? undefined : text,
        );
        expect(await keep(chart(after), live, String(seed))).toEqual({ texts: chart(after)(first), troubles: [] });
      },
    ),
    { numRuns: Number(process.env.RUNS ?? 300), seed: Number(process.env.SEED ?? 1) },
  ));

const OLD = helm('live').word('old');
const NEW = helm(' 0').word('new');

test.each<[string, Chart, string, string]>([
  ['its line is renamed', (h) => [`secret_key: ${h.word('old')}\n`], `secret=${OLD}\n`, `secret_key: ${OLD}\n`],
  ['it becomes a part of a URL', (h) => [`db://me:${h.word('old')}@db`], OLD, `db://me:${OLD}@db`],
  ['the chart draws a shorter one', (h) => [`a=2\nkey=${h.word('old', 10)}`], `a=1\nkey=${OLD}`, `a=2\nkey=${OLD}`],
  [
    'it was set by hand',
    (h) => [`db://you:${h.word('old')}@db\nx=2`],
    'db://you:hunter2@db\nx=1',
    'db://you:hunter2@db\nx=2',
  ],
  ['it follows a value at once', (h) => [`pepper2${h.word('old')}`], `pepper1${OLD}`, `pepper2${OLD}`],
  ['a line after it goes', (h) => [`key=${h.word('old')}`], `key=${OLD}\npassword=old`, `key=${OLD}`],
  [
    'the chart draws one more',
    (h) => [`new_key = ${h.word('new')}\nold_key = ${h.word('old')}\n`],
    `old_key = ${OLD}\n`,
    `new_key = ${NEW}\nold_key = ${OLD}\n`,
  ],
  [
    'the text also has the time',
    (h) => [`# ${new Date().toISOString().slice(0, 19)}Z\nkey=${h.word('old')}`],
    `# 2020-01-01T00:00:00Z\nkey=${OLD}`,
    `# 2020-01-01T00:00:00Z\nkey=${OLD}`,
  ],
])('a value is kept when %s', async (_, chart, live, expected) => {
  expect(await keep(chart, [live])).toEqual({ texts: [expected], troubles: [] });
});

test('a value that cannot be told apart, or on which its holders disagree, is reported', async () => {
  const url = (h) => `db://you:${h.word('old')}@there`;
  expect((await keep((h) => [url(h)], ['db://me:set4byHand@here'])).troubles).toEqual(['unreadable']);
  const thrice = (h) => [h.word('old'), h.word('old'), url(h)];
  expect((await keep(thrice, [OLD, 'another', undefined])).troubles).toEqual(['apart', 'ambiguous']);
});

test('lines that a chart prints in any order stay, until one of them changes', async () => {
  let turn = 0;
  const chart = (last: string) => () => [turn++ % 2 ? `a=1\n${last}\n` : `${last}\na=1\n`];
  expect((await keep(chart('b=2'), ['a=1\nb=2\n'])).texts).toEqual(['a=1\nb=2\n']);
  expect((await keep(chart('b=3'), ['a=1\nb=2\n'])).texts[0]).toContain('b=3');
});

test('a hash beside a generated part stays while its password does', async () => {
  const chart = (password: string) => (h) => [`admin:${hashSync(password, 4)}\nkey=${h.word('old')}`];
  const live = chart('first')(helm('live'));
  expect((await keep(chart('first'), live, '', ['first'])).texts).toEqual(live);
  const [hash, key] = (await keep(chart('second'), live, '', ['second'])).texts[0].slice('admin:'.length).split('\n');
  expect([compareSync('second', hash), key]).toEqual([true, `key=${OLD}`]);
});

import fc from 'fast-check';
import { showMismatch } from '../../lib/plan/diff/difference';
import { registerSecretInputs, registerSecrets } from '../../lib/secrets/text/known';
import { inScope, newScope } from '../../lib/secrets/text/scope';

beforeAll(() => registerSecrets(['newPlum4tree', 'aliceFigs7']));

const diff = (live: string[], declared: string[]) =>
  showMismatch({
    path: ['data', 'script'],
    live: `set -e\n${live.join('\n')}\n`,
    declared: `set -e\n${declared.join('\n')}\n`,
    isSensitive: false,
  }).lines?.filter((line) => /^[-+]/.test(line));

test.each([
  ['is replaced', ['add bob oldbadger'], ['add bob newPlum4tree'], ['-add bob ***', '+add bob ***']],
  [
    'goes while a like line stays',
    ['echo aliceFigs7 >> $F', 'echo oldbadger >> $F'],
    ['echo aliceFigs7 >> $F'],
    ['-echo *** >> $F'],
  ],
  [
    'goes, beside the name of a credential',
    ['echo oldBadger9 >> $SECRETKEY_TMP'],
    ['true'],
    ['-echo *** >> $SECRETKEY_TMP', '+true'],
  ],
  ['goes, in quotes', ['set_password bob "oldBadger9"'], ['true'], ['-set_password bob "***"', '+true']],
])('a password that is no longer declared is masked if it %s', (_, live, declared, expected) => {
  expect(diff(live, declared)).toEqual(expected);
});

test.each([
  'tokenTtl: 3600000',
  'secretName: old-tls-2024',
  '# Set the password before installing.',
  'echo true >> $F',
  'grant readOnly2 to guests',
])('the removed line "%s" is shown', (line) => {
  expect(diff(['echo aliceFigs7 >> $F', line], ['echo aliceFigs7 >> $F'])).toEqual([`-${line}`]);
});

describe('a script that holds a secret input', () => {
  const diffWith = (input: string, live: string[], declared: string[]) =>
    inScope(newScope(), () => {
      registerSecretInputs([input]);
      return diff(live, declared);
    });

  test('shows the other lines that change', () => {
    const script = (input: string, host: string) => [`register ${input}`, 'sleep 5', `ping ${host}.example.com`];
    const edit = ['-ping old.example.com', '+ping new.example.com'];
    expect(diffWith('same-input1', script('same-input1', 'old'), script('same-input1', 'new'))).toEqual(edit);
    expect(diffWith('next input', script('last input', 'old'), script('next input', 'new'))).toEqual([
      ...['-register ***', '+register ***'],
      ...edit,
    ]);
  });

  test('shows neither the last input nor the next, wherever they stand', () => {
    const input = fc.stringMatching(/^zq[a-z]{4,9}(?:[ @:=-]zq[A-Za-z\d]{3,6})?$/);
    const forms = ['§', 'echo §', 'run --as=§ now', 'A="§"; go', 'use § and §', 'mysql --password § db', 'echo hello'];
    const script = fc.array(fc.constantFrom(...forms), { minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(input, input, script, script, (last, next, live, declared) => {
        const filled = (lines: string[], value: string) => lines.map((line) => line.replaceAll('§', value));
        const lines = diffWith(next, filled(live, last), filled([...declared, 'login §'], next));
        expect(lines?.join('\n') ?? '').not.toContain('zq');
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test('is masked whole if the input has several lines', () => {
    const input = 'a first long line\npin\na second long line';
    expect(
      diffWith(input, ['true'], ['cat <<END', ...input.split('\n').map((line) => `  ${line}`), 'END']),
    ).toBeUndefined();
  });
});

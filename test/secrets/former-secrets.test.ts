import { showMismatch } from '../../lib/plan/diff/difference';
import { registerSecrets } from '../../lib/secrets/text/known';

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

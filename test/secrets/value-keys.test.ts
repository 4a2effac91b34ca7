import { requiredKeysOf, withKeysFrom } from '../../lib/import/helm/required-keys';
import { lackingKeys } from '../../lib/secrets/inputs/value-keys';
import { Passwords } from '../../lib/secrets/passwords';

const VALUES = {
  db: { password: 'Walrus-1' },
  files: { 'app.ini': 'password = Walrus-2\n' },
  env: [
    { name: 'MODE', value: 'app' },
    { name: 'API_TOKEN', value: 'Walrus-3' },
  ],
  args: ['--verbose', '--password=Walrus-4'],
};
const keysOf = (values) => requiredKeysOf(values, new Passwords([], values));
const KEYS = ['db.password', 'files["app.ini"]', 'env[name=API_TOKEN].value', 'args'];

test('keys name the passwords, whatever the order of a list', () => {
  expect(keysOf(VALUES)).toEqual(KEYS);
  expect(lackingKeys(KEYS, { ...VALUES, env: VALUES.env.slice(1), args: VALUES.args.slice(1) }, {})).toEqual([]);
});

test('a key that is a secret itself is not listed', () => {
  expect(keysOf({ routes: { 'https://bot:Walrus-5@example.com': 'alerts' } })).toEqual(['routes']);
});

test.each([[undefined], [null], [{}], [{ password: null }], [{ password: ' ' }]])('%j supplies nothing', (db) => {
  expect(lackingKeys(KEYS, { ...VALUES, db }, {})).toEqual(['db.password']);
});

test("what the config's own values empty is meant", () => {
  const inline = { db: null, env: [], files: { 'app.ini': '' } };
  expect(lackingKeys(KEYS, inline, inline)).toEqual(['args']);
});

test('putting keys back keeps what else was edited', () => {
  const edited = { db: { password: 'New-1' }, env: [{ name: 'MODE', value: 'edited' }] };
  expect(withKeysFrom(VALUES, lackingKeys(KEYS, edited, {}), edited)).toEqual({
    ...VALUES,
    db: edited.db,
    env: [edited.env[0], VALUES.env[1]],
  });
});

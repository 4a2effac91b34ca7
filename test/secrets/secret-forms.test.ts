import { createHash } from 'node:crypto';
import { emptyCluster, formatPlan } from 'brownfield';
import { forSaving } from '../../lib/cluster/snapshot/saving';
import { WITHHELD } from '../../lib/cluster/snapshot/withheld';
import { splitValues } from '../../lib/import/helm/values';
import { maskedObject } from '../../lib/plan/created';
import { mismatches } from '../../lib/plan/diff/compare';
import { showMismatch } from '../../lib/plan/diff/difference';
import { isSecret, secretsIn, shownLines } from '../../lib/secrets/classifier';
import { unhashedWordsIn } from '../../lib/secrets/inputs/unhashed-words';
import { Passwords } from '../../lib/secrets/passwords';
import { clusterWithOurs, planObjects } from '../support/declare';
import { configMap, deployment } from '../support/objects';
import { ORDINARY_FORMS, SECRET_FORMS } from '../support/secret-forms';

const resource = (spec: object): any => ({ apiVersion: 'example.com/v1', kind: 'App', metadata: { name: 'a' }, spec });

/** Each place where a setting may stand: the object with it, with another value, and without it. */
function placesOf(name: string, value: unknown): any[][] {
  const places: ((settings: object) => object)[] = [resource, (settings) => resource({ items: [settings] })];
  if (typeof value === 'string')
    places.push(
      (settings) => configMap('a', settings),
      (settings) => configMap('a', {}, { annotations: settings }),
      (settings) =>
        deployment('a', { env: Object.entries(settings).map(([key, text]) => ({ name: key, value: text })) }),
    );
  return places.map((place) => [
    place({ [name]: value }),
    place({ [name]: value === String(value) ? '' : 0 }),
    place({}),
  ]);
}

const saved = (object) =>
  JSON.stringify(forSaving({ snapshot: { ...emptyCluster(), objects: [object] }, declared: [object] }).objects);
const shown = (declared, live) => JSON.stringify(mismatches(declared, live, { isExact: true }).map(showMismatch));
const created = (object) => JSON.stringify(maskedObject({ object, handling: {} }));

// Nothing here is registered as a known secret, so each form is found by itself.
test.each(SECRET_FORMS)('the secret in %s reaches neither Git, nor a plan, nor a snapshot', (name, value, hidden) => {
  const values = { replicas: 2, [name]: value };
  expect(JSON.stringify(values)).toContain(hidden);
  expect(JSON.stringify(splitValues(values, new Passwords([], values)).open)).not.toContain(hidden);
  for (const [object, other, without] of placesOf(name, value)) {
    expect(new Passwords([]).areInObject(object)).toBe(true);
    expect(saved(object)).not.toContain(hidden);
    expect(created(object)).not.toContain(hidden);
    for (const difference of [shown(object, other), shown(other, object), shown(object, without)]) {
      expect(difference).toContain('(masked)');
      expect(difference).not.toContain(hidden);
    }
  }
});

test.each(ORDINARY_FORMS)('%s: %j is there for a reviewer to see', (name, value) => {
  const values = { [name]: value };
  expect(splitValues(values, new Passwords([], values)).open).toEqual(values);
  for (const [object, , without] of placesOf(name, value)) {
    expect(new Passwords([object]).areInObject(object)).toBe(false);
    expect(saved(object)).not.toContain(WITHHELD);
    expect(shown(object, without)).toMatch(/"to":/);
    if (name.startsWith('checksum/')) {
      // It may be a Secret's hash, so a reviewer sees only that it changes.
      expect(created(object) + shown(object, without)).not.toContain(value);
      continue;
    }
    expect(created(object)).toBe(JSON.stringify(object));
    expect(shown(object, without)).not.toMatch(/\(masked\)|\*\*\*/);
  }
});

test.each(['oauth2-proxy', 'external-secrets', 'token-service', 'password-reset'])(
  'an upgrade of %s shows its image, labels, paths and resources',
  async (name) => {
    const at = (version: string) => {
      const labels = { 'app.kubernetes.io/version': version, 'helm.sh/chart': `${name}-${version}` };
      const container = {
        name,
        image: `quay.io/${name}/${name}:v${version}`,
        args: [`--config=/etc/${name}/${version}.cfg`],
        env: [{ name: 'GOOGLE_APPLICATION_CREDENTIALS', value: `/credentials/cloud-${version}` }],
        volumeMounts: [{ name: 'secrets', mountPath: '/credentials', subPath: version }],
        resources: { limits: { cpu: version.charAt(2) } },
      };
      return deployment(name, container, { labels });
    };
    const page = formatPlan(await planObjects([at('7.6.0')], await clusterWithOurs([at('7.5.0')])));
    expect(page).not.toMatch(/masked|\*\*\*/);
    for (const text of [`${name}:v7.6.0`, `${name}-7.6.0`, '/credentials/cloud-7.6.0', '7.6.0.cfg'])
      expect(page).toContain(text);
  },
);

test('a map whose keys are tokens moves whole, so that no path gives one away', () => {
  const token = createHash('md5').update('key').digest('hex');
  const values = { tenants: { [token]: 'shop', other: 'blog' }, replicas: 2 };
  expect(splitValues(values, new Passwords([], values))).toMatchObject({
    open: { replicas: 2 },
    secretPaths: [['tenants']],
  });
  expect(shown(resource(values), resource({}))).not.toContain(token);
  expect(created(resource(values))).not.toContain(token);
});

test.each([
  ['letters and digits', 24, /[^a-z\d]/gi],
  ['base64', 32, /=/g],
  ['lower case and digits', 32, /[^a-z\d]/g],
])('generated text of %s is found', (_, length, others) => {
  const missed = Array.from({ length: 500 }, (__, seed) =>
    createHash('shake256', { outputLength: 120 })
      .update(`${seed}`)
      .digest('base64')
      .replace(others, '')
      .slice(0, length),
  ).filter((text) => !isSecret(text, 'free'));
  expect(missed).toEqual([]);
});

test('no piece of base64 is shown, whatever names or marks it has by chance', () => {
  const key = (seed: string, outputLength: number) =>
    createHash('shake256', { outputLength }).update(seed).digest('base64');
  const leaked = Array.from({ length: 1500 }, (_, seed) => [key(`a${seed}`, 32 + (seed % 300)), key(`b${seed}`, 32)])
    .flatMap(([one, two]) => shownLines(`${one}\n${two}\nother: ${two}`, 'free'))
    .filter(({ shown: text }) => /[\w+/]{8}/.test(text));
  expect(leaked).toEqual([]);
});

test.each(['a://b:', 'a/', 'a.', '-----BEGIN CERTIFICATE-----', 'aB3', 'name: ', '$2a$', 'ab_'])(
  'a long run of %j is searched to its end',
  (piece) =>
    expect(secretsIn(`${piece.repeat(200_000 / piece.length)}\n-----END X-----\npassword=at-the-end`)).toContain(
      'at-the-end',
    ),
);

test('the words that stored digests leave out stay the same, whatever is masked', () => {
  const values = {
    OAUTH_CLIENT: 'shop',
    privateZone: 'inner',
    fernetKey: 'word',
    secrets: { a: 'ClusterIP', b: 'admin' },
  };
  expect([...unhashedWordsIn(values)]).toEqual(['shop', 'inner', 'ClusterIP']);
});

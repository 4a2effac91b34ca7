import { inspect } from 'node:util';
import { BrownfieldError, emptyCluster, Manifests, plan, Platform } from 'brownfield';
import fc from 'fast-check';
import { forSaving } from '../../lib/cluster/snapshot/saving';
import { credentialsIn, registerSecretsOf } from '../../lib/secrets/classifier';
import { Passwords } from '../../lib/secrets/passwords';
import { redactOutput, redactQuoted, redactText, registerSecrets } from '../../lib/secrets/text/mask';
import { holdsCredential } from '../../lib/secrets/text/names';
import { textLines } from '../../lib/secrets/text/text-lines';
import { configMap, deployment, guardOn, service } from '../support/objects';
import { listOf, scratch } from '../support/scratch';

const SEEDED = { seed: 12, numRuns: 100 };
const secret = (stringData: object): any => ({ ...configMap('keys'), kind: 'Secret', data: undefined, stringData });

test.each(['DB_PASS', 'DBPASS', 'adminPass', 'DB_PW', 'MYSQL_PWD', 'SIGNING_KEY', 'STRIPE_KEY', 'GITHUB_PAT', 'creds'])(
  '%s names a credential',
  (name) => expect(holdsCredential(name)).toBe(true),
);

test.each(['BYPASS', 'proxy_pass', 'passHostHeader', 'passthrough', 'topologyKey', 'PUBLIC_KEY', 'key', 'TOKEN_TTL'])(
  '%s names none',
  (name) => expect(holdsCredential(name)).toBe(false),
);

test('a Secret that holds a common word or a declared name hides neither', () => {
  registerSecretsOf([service('shop-db-1'), secret({ a: 'true', b: 'default', c: 'shop-db-1', d: 'update' })]);
  const sentence = 'update Service default/shop-db-1: true';
  expect(redactText(sentence)).toBe(sentence);
  expect(redactQuoted('update is weak, updated')).toBe('*** is weak, updated');
});

test("another program's text loses a key that nobody registered, and keeps UIDs and the names of pods", () => {
  const rest = 'in web-5d8f7c9b6-x2x9z, 0b7e3c1a-52d4-4f6e-9a80-3c5d7e9f1b24, of /tmp/brownfield-Xk3jQ9/chart.tgz';
  expect(redactQuoted(`denied: Xk29fjq0Lm3zPw8vB4 is not allowed ${rest}`)).toBe(`denied: *** is not allowed ${rest}`);
});

test('JSON stays valid and keeps its fields, whatever the secret is', () => {
  const awkward = fc.constantFrom('": "', '"value"', '12345678', 'n-1234', '\\"x\\"', '},\n  {');
  fc.assert(
    fc.property(fc.oneof(awkward, fc.stringMatching(/^[!-~]{8,20}#$/)), (value) => {
      registerSecrets([value]);
      const output = JSON.stringify([{ value: `is ${value}.`, count: 12345678, text: '\n-1234' }, {}], null, 2);
      expect(JSON.parse(redactOutput(output))).toEqual([{ value: 'is ***.', count: 12345678, text: '\n-1234' }, {}]);
    }),
    SEEDED,
  );
});

test('overlapping secrets leave no end of either', () => {
  registerSecrets(['Ab12-Cd34', 'Cd34-Ef56']);
  expect(redactText('x Ab12-Cd34-Ef56 y')).toBe('x *** y');
});

test("an error keeps nothing of its cause but the message, masked, and the stack's frames", () => {
  registerSecrets(['Kx81-in-error']);
  const cause = Object.assign(new Error('password=other, Kx81-in-error'), { input: 'the whole file' });
  const shown = inspect(new BrownfieldError('Kx81-in-error is refused.', 'Change it.', { cause }), { depth: 9 });
  expect(shown).toContain('*** is refused.');
  expect(shown).not.toMatch(/Kx81|=other|whole file/);
});

test("the library's report holds no value of a Secret, wherever else it is written", async () => {
  const objects = listOf(secret({ key: 'Lm40-in-report' }), configMap('copy', { colour: 'Lm40-in-report' }));
  const platform = new Platform('p', { directory: scratch({ 'all.json': objects }), onExisting: 'adopt' });
  new Manifests(platform, 'all', { paths: ['all.json'] });
  const cluster = emptyCluster();
  const report = await plan(platform, { cluster: { ...cluster, objects: [...cluster.objects, configMap('copy')] } });
  expect(report.objects.find(({ name }) => name === 'copy')?.differences?.[0].to).toBe('(masked)');
  expect(JSON.stringify(report)).not.toContain('Lm40');
});

test('a saved snapshot keeps no free text of an undeclared object, whatever it is called', () => {
  const name = fc.oneof(
    fc.constantFrom('name', 'key', 'type', 'image', 'labels', 'args'),
    fc.stringMatching(/^[a-z]{3,9}$/),
  );
  fc.assert(
    fc.property(name, (key) => {
      const value = 'Planted7';
      const objects = [
        configMap('a', { [key]: value }, { annotations: { [key]: value } }),
        deployment('b', { env: [{ name: key, value }], args: [`--${key}=${value}`] }),
        {
          apiVersion: 'storage.k8s.io/v1',
          kind: 'StorageClass',
          metadata: { name: 'c' },
          parameters: { [key]: value },
        },
        { apiVersion: 'helm.cattle.io/v1', kind: 'HelmChartConfig', metadata: { name: 'd' }, spec: { [key]: value } },
        guardOn('e', 'apps/deployments', { clientConfig: { url: `https://example.com/${value}?${key}=${value}` } }),
      ];
      expect(JSON.stringify(forSaving({ snapshot: { ...emptyCluster(), objects } }))).not.toContain(value);
    }),
    SEEDED,
  );
});

describe('a password in free text', () => {
  const shown = (text: string) =>
    textLines(text)
      .map((line) => line.shown)
      .join('\n');
  const isPrivate = (object) => new Passwords([]).areInObject(object);

  test.each([
    ["define('DB_PASSWORD', §);", "'Zq7 x'"],
    ['define(\n  "AUTH_SALT",\n  §\n);', '"Zq7"'],
    ["define('DB_PASSWORD', §);", "'$Zq7\\'x'"],
    ['props.setProperty("db.password",§);', '"Zq7"'],
    ['source.setPassword(§);', '"Zq7"'],
    ["['user' => 'app', 'password' => § ]", "'Zq7'"],
    ['[{rabbit, [{default_pass, <<§>>}]}].', '"Zq7"'],
    ['<db><password>§</password></db>', '<![CDATA[Zq7<x]]>'],
    ['<entry key="db.password">§</entry>', 'Zq7'],
    ['<property name="password">\n  <value>§</value>\n</property>', 'Zq7'],
    ['<property>\n  <name>db.password</name>\n  <value>§</value>\n</property>', 'Zq7'],
    ['<add key="ApiKey" value=§ />', '"Zq7"'],
    ['CREATE USER app IDENTIFIED BY §;', 'Zq7'],
    ["ALTER USER 'app'@'%' IDENTIFIED WITH caching_sha2_password\n  BY §;", "'Zq7''x'"],
    ['SET PASSWORD FOR app = §;', "'Zq7'"],
    ['app:§@tcp(db:3306)/shop', 'Zq7'],
    ['mysqldump -h db -P3306 -uroot -p§ shop > /b/x.sql', 'Zq7'],
    ['sh -c "/usr/bin/mariadb-dump -p§ shop"', "'Zq7 ;x'"],
    ['mysql \\\n  -h db \\\n  -p§ \\\n  shop', 'Zq7'],
    ['run(["mysqldump", "-uroot", "-p§, "shop"])', 'Zq7"'],
    ['command:\n  - redis-cli\n  - -a\n  - §\n  - ping', 'Zq7'],
    ['sshpass -p § ssh -p 2222 host', 'Zq7'],
    ['mkdir -p /b && redis-cli -h cache -p 6379 -a § save', 'Zq7'],
    ['curl -fsSu app:§ example.com', 'Zq7'],
    ['curl \\\n  --user=app:§ example.com', 'Zq7'],
    ['docker login -u app -p § example.com', 'Zq7'],
    ['mongodump -u app -p §', '"Zq7"'],
    ['ldapsearch -D cn=admin -w § -b dc=example', 'Zq7'],
    ['keytool -list -storepass § -v', 'Zq7'],
    ['htpasswd -bc users app §', 'Zq7'],
  ])('is masked, and kept out of Git, in %j', (form, password) => {
    const text = form.replace('§', () => password);
    expect(shown(text)).toBe(form.replace('§', '***'));
    expect(isPrivate(configMap('a', { file: text }))).toBe(true);
  });

  test.each([
    'mkdir -p /var/lib/mysql && cp -pr a b',
    'docker run --name mysql -p 8080:80 example.com/a',
    'mysql -uroot -p shop; tar -pxf a.tar',
    'mysqldump -uroot -p"$PW" shop\nls -pl',
    'redis-cli -p 6379 -a $(PW) ping | grep -a PONG',
    'sshpass -e ssh -p 2222 host',
    'curl -u app example.com:8080',
    'curl -u "app:${PW}" example.com',
    "define('DB_USER', 'shop');",
    'required = ["password", "user"]',
    '<entry key="db.host">db</entry>',
    'Each row is identified by its number.',
  ])('is not seen in %j', (text) => {
    expect(shown(text)).toBe(text);
    expect(isPrivate(configMap('a', { file: text }))).toBe(false);
  });

  test.each([
    [{ command: ['mysqldump', '-uroot', '-pZq7x', 'shop'] }, ['-pZq7x']],
    [{ command: ['/bin/redis-cli'], args: ['-p', '6379', '-a', 'Zq7x'] }, ['Zq7x']],
    [{ image: 'example.com:5000/curl:8', args: ['-u', 'app:Zq7x', 'example.com'] }, ['app:Zq7x']],
    [{ command: ['sshpass', '-p', 'Zq7x', 'ssh', '-p', '2222'] }, ['Zq7x']],
    [{ command: ['serve'], args: ['-p', '8080'] }, []],
  ])("is found among a container's arguments: %j", (container, found) => {
    expect(credentialsIn(deployment('a', container), 'fixed')).toEqual(found);
    expect(isPrivate(deployment('a', container))).toBe(found.length > 0);
  });

  test.each(['mysql ', '("a", ', '<a b ', 'a:', 'identified ', "curl '", '<password><![CDATA['])(
    'is looked for quickly in a long run of %j',
    (piece) => {
      const start = Date.now();
      credentialsIn({ file: piece.repeat(100_000 / piece.length) });
      expect(Date.now() - start).toBeLessThan(5000);
    },
  );
});

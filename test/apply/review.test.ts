import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { departuresFrom } from '../../lib/apply/review/compare';
import { readExpected } from '../../lib/apply/review/file';
import { sharedWording } from '../../lib/helm/generated/wording';
import type { Review } from '../../lib/model/review';
import { cli } from '../support/cli';
import { listOf, scratch } from '../support/scratch';

const KEY = 'ConfigMap/shop/web';
const BASE: Review = {
  version: 1,
  platform: 'shop',
  clusterId: 'one',
  source: 'cluster',
  target: 'yaml',
  objects: [
    { key: KEY, action: 'update', fingerprint: 'a', fields: [{ path: 'data.a', from: '1', fingerprint: 'b' }] },
  ],
  outside: [],
};
const withObject = (changes: object) => ({ objects: [{ ...BASE.objects[0], ...changes }] });

describe('comparing', () => {
  const compare = (now: object, isUnderWay = false) =>
    departuresFrom({ file: 'plan.json', review: BASE }, { ...BASE, ...now }, isUnderWay).map(({ message }) => message);

  test.each([
    [{ clusterId: 'two' }, 'for the cluster one, and this run is for the cluster two'],
    [{ platform: 'wiki' }, 'this run is for the platform wiki'],
    [{ platformId: 'abc' }, 'this run is for the platform shop (id abc)'],
    [{ target: 'terraform' }, 'this run is with --target terraform'],
    [{ addons: ['web'] }, 'this run is with --addon web'],
    [{ outside: [{ addon: 'ebs', fingerprint: 'a' }] }, 'Terraform resources of ebs'],
    [withObject({ fingerprint: 'c' }), 'other content'],
    [withObject({ fingerprint: 'c', keys: ['user'] }), 'it gains the key user'],
    [withObject({ action: 'delete' }), 'was to update it, and is now to delete it'],
    [withObject({ fields: [] }), 'no longer changes in data.a'],
    [withObject({ fields: [{ path: 'data.a', from: '2', fingerprint: 'c' }] }), 'was 1 in the cluster, and is now 2'],
    [withObject({ fields: [{ path: 'data.a', from: '1', fingerprint: 'c' }] }), 'data.a has been edited'],
    [withObject({ action: 'unchanged' }), 'has been applied already'],
    [withObject({ action: 'unchanged', fingerprint: 'c' }), 'is now to leave it alone'],
    [{ objects: [...BASE.objects, { key: 'Secret/shop/db', action: 'delete' }] }, 'Secret shop/db is not as reviewed'],
  ])('%j departs: %s', (now, message) => {
    expect(compare(now)).toEqual([expect.stringContaining(message)]);
  });

  test('a hook that now has another name is not said to have run', () => {
    const withHook = (name: string) => ({
      ...BASE,
      objects: [{ key: `Job.batch/shop/${name}`, action: 'create', transient: true }],
    });
    const [first] = departuresFrom({ file: 'plan.json', review: withHook('seed-1') }, withHook('seed-2'));
    expect(first.message).toContain('the plan was to create it, and the plan no longer has it');
  });

  test('the same plan passes, also if the cluster cannot be identified, or this run has done a part', () => {
    expect(compare({})).toEqual([]);
    expect(compare({ clusterId: undefined })).toEqual([]);
    expect(compare(withObject({ action: 'unchanged' }), true)).toEqual([]);
  });
});

describe('the file', () => {
  const plan = { version: 1, blocked: false, objects: [], review: BASE };
  const json = JSON.stringify(plan, null, 2);
  const fleet = (...clusters: object[]) => JSON.stringify({ version: 1, clusters });
  const read = (content: string | Buffer, entry?: string) => {
    const file = join(scratch(), 'plan.json');
    writeFileSync(file, content);
    return readExpected(file, entry).review;
  };

  test('may have a byte order mark, be UTF-16, or be that of a fleet', () => {
    expect(read(`\uFEFF${json}`)).toEqual(BASE);
    expect(read(Buffer.from(`\uFEFF${json.replaceAll('\n', '\r\n')}`, 'utf16le'))).toEqual(BASE);
    expect(read(fleet({ name: 'prod', plan }))).toEqual(BASE);
    expect(read(fleet({ name: 'test' }, { name: 'prod', plan }), 'prod')).toEqual(BASE);
  });

  test.each([
    ['is empty', '\n'],
    ['is not complete JSON', json.slice(0, 80)],
    ['has other text before its JSON', `Reading context prod\n${json}`],
    ['is not JSON', '## Plan for shop\n'],
    ['is not a plan', 'null'],
    ['holds a blocked plan', JSON.stringify({ ...plan, blocked: true })],
    ['has no fingerprints', JSON.stringify({ ...plan, review: undefined })],
    ['was written by a newer', JSON.stringify({ ...plan, review: { version: 2 } })],
    ['is damaged at review.objects', JSON.stringify({ ...plan, review: { ...BASE, objects: 1 } })],
    ['was planned with --assume-empty', JSON.stringify({ ...plan, review: { ...BASE, source: 'assumed-empty' } })],
    ['holds the plans of several clusters', fleet({ name: 'test', plan }, { name: 'prod', plan })],
    ['says that planning failed for prod', fleet({ name: 'prod', error: 'down' })],
  ])('is refused if it %s', (fault, content) => {
    expect(() => read(content)).toThrow(`plan.json ${fault}`);
  });

  test('is refused if it lacks this cluster', () => {
    expect(() => read(fleet({ name: 'test', plan }), 'prod')).toThrow('has no plan for prod, only for test');
  });

  test('is read before any cluster is reached', async () => {
    const folder = scratch({ 'brownfield.yaml': { name: 'shop', addons: [] } });
    const { status, stderr } = await cli('apply', '-f', join(folder, 'brownfield.yaml'), '--expect', 'missing.json');
    expect([status, stderr]).toEqual([1, expect.stringContaining('missing.json does not exist')]);
  });
});

describe('fingerprints', () => {
  async function reviewWith([stored, inline, inUrl, input]: string[], last = 'info') {
    const object = (kind: string, rest: object, annotations = {}) => ({
      apiVersion: 'v1',
      kind,
      metadata: { name: 'web', namespace: 'default', annotations },
      ...rest,
    });
    const checksum = (algorithm: string) => createHash(algorithm).update(stored).digest('hex');
    const env = [
      { name: 'DB_PASSWORD', value: inline },
      { name: 'DATABASE', value: `postgres://shop:${inUrl}@db/shop` },
    ];
    const folder = scratch({
      input,
      'objects.json': listOf(
        object('Secret', { stringData: { key: stored } }),
        object('ConfigMap', { data: { copy: stored, 'app.ini': `password = ${inline}\n${'#\n'.repeat(99)}${last}` } }),
        object(
          'Pod',
          { spec: { containers: [{ name: 'main', image: 'example.com/web:1', env }] } },
          { 'checksum/secret': checksum('sha1'), restart: checksum('sha256') },
        ),
      ),
      'brownfield.yaml': {
        name: 'shop',
        addons: [
          { use: 'manifests', with: { paths: ['objects.json'] } },
          { use: 'namespaces', with: { names: ['team'], annotations: { note: { $file: './input' } } } },
        ],
      },
    });
    const { stdout, stderr } = await cli('plan', '--json', '--assume-empty', '-f', join(folder, 'brownfield.yaml'));
    expect(stderr).toBe('');
    return JSON.parse(stdout).review;
  }
  const FIRST = ['first-stored1', 'first-inline1', 'first-in-url1', 'first-input1'];

  test('are the same for two plans that differ only in secret values', async () => {
    const first = await reviewWith(FIRST);
    expect(first.objects.filter(({ fingerprint }) => fingerprint)).toHaveLength(4);
    const secrets = fc.array(fc.stringMatching(/^[A-Za-z][A-Za-z\d_-]{6,30}\d$/), { minLength: 4, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(secrets, async (values) => expect(await reviewWith(values)).toEqual(first)),
      { seed: 1, numRuns: 30 },
    );
  });

  test('differ for a change at the end of a long text that holds a secret', async () => {
    expect(await reviewWith(FIRST, 'debug')).not.toEqual(await reviewWith(FIRST));
  });

  async function fingerprintOf(name: string, value: string, input = 'an-input1') {
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'web', namespace: 'default' } };
    const folder = scratch({
      input,
      'objects.json': listOf({ ...object, data: { [name]: value.replace('§', input) } }),
      'brownfield.yaml': {
        name: 'shop',
        addons: [
          { use: 'manifests', with: { paths: ['objects.json'] } },
          { use: 'namespaces', with: { names: ['team'], annotations: { note: { $file: './input' } } } },
        ],
      },
    });
    const { stdout } = await cli('plan', '--json', '--assume-empty', '-f', join(folder, 'brownfield.yaml'));
    return JSON.parse(stdout).review.objects.find(({ key }) => key === 'ConfigMap/default/web').fingerprint;
  }

  test.each([
    ['DATABASE_DSN', 'postgres://shop:PASS@HOST:5432/shop'],
    ['DATABASE_DSN', 'postgres://shop:a@PASS/x@db/HOST?sslmode=require'],
    ['DATABASE_DSN', 'postgres://HOST/shop?password=a@PASS'],
    ['DATABASE_DSN', 'shop:PASS@tcp(HOST:3306)/shop'],
    ['DATABASE_DSN', 'host=HOST password=PASS dbname=shop'],
    ['DATABASE_DSN', 'postgres://shop:§@HOST/shop'],
    ['CONNECTION_STRING', 'Server=HOST;Password=PASS;Database=shop'],
    ['settings', 'Password=PASS;Server=HOST'],
    ['app.yaml', 'level: info\ndsn: mongodb://shop:PASS@a:1,HOST:2/shop\n'],
    ['WEBHOOK_URL', 'https://HOST/hooks/PASS'],
    ['run.sh', 'register §\nping HOST\n'],
    ['run.sh', 'set -e\nPGPASSWORD=§ psql -h HOST\n'],
    ['password', 'register §\nping HOST\n'],
  ])('of %s: %j cover all but the secret', async (name, form) => {
    const of = (password: string, host: string) =>
      fingerprintOf(name, form.replace(/\bPASS\b/, password).replace('HOST', host), `in-${password}`);
    const first = await of('Plum4tree', 'alpha');
    expect(await of('Figs7bush', 'alpha')).toBe(first);
    expect(await of('Plum4tree', 'beta')).not.toBe(first);
  });

  test('keep the words around a generated value, whatever two draws share', () => {
    const text = (drawn: string) => `level: info\nurl: postgres://shop:${drawn}@db/shop\nid=${drawn}`;
    const drawn = fc.stringMatching(/^[ab-]{4}$/);
    fc.assert(
      fc.property(drawn, drawn, (first, second) => {
        fc.pre(first !== second);
        expect(sharedWording(text(first), text(second))).toBe(text('(generated)'));
      }),
      { seed: 1 },
    );
  });
});

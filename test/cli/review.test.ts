import { formatPlan } from 'brownfield';
import fc from 'fast-check';
import { formatFleet, formatFleetAsMarkdown } from '../../lib/cli/format/fleet';
import { formatMarkdown } from '../../lib/cli/format/markdown';
import { listPaths, showMismatch } from '../../lib/plan/diff/difference';
import { clusterWithOurs, planObjects } from '../support/declare';
import { configMap, deployment } from '../support/objects';

const SEEDED = { seed: 47, numRuns: 500 };
const show = (live: unknown, declared: unknown, isSensitive = false) =>
  showMismatch({ path: ['data', 'file'], live, declared, isSensitive });
const upgrade = async (before: object[], after: object[]) => planObjects(after, await clusterWithOurs(before));
const numbered = (count: number, word = 'rule') => Array.from({ length: count }, (_, row) => `${word} ${row + 1}\n`);

/** A report in which one object has this difference. */
const reportWith = (difference: object): any => ({
  version: 1,
  platform: 'test',
  blocked: false,
  hasChanges: true,
  objects: [{ kind: 'ConfigMap', name: 'x', action: 'update', reason: 'ours', addon: 'a', differences: [difference] }],
  addons: [],
  capabilities: [],
  problems: [],
  waves: [],
  repeats: [],
});

describe('a line diff', () => {
  test('shows the last line of a long policy in every format, and JSON keeps from and to', async () => {
    const policy = (last: string) => configMap('x', { policy: `${numbered(40).join('')}${last}\n` });
    const plan = await upgrade([policy('deny auth to guests')], [policy('allow auth to guests')]);
    const lines = [
      '@@ line 38 @@',
      ' rule 38',
      ' rule 39',
      ' rule 40',
      '-deny auth to guests',
      '+allow auth to guests',
    ];
    const start = expect.stringMatching(/^"rule 1.*\.\.\.$/);
    expect(plan.object('ConfigMap', 'x')?.differences).toEqual([
      { path: 'data.policy', from: start, to: start, lines },
    ]);
    expect(formatPlan(plan)).toContain(lines.map((line) => `${' '.repeat(18)}${line}`).join('\n'));
    expect(formatMarkdown(plan)).toContain(['```diff', ...lines, '```'].join('\n'));
    expect(show('a'.repeat(99), 'b').from).toBe(`"${'a'.repeat(79)}...`);
  });

  test.each([
    ['a\nb\n', 'a\nb', [' a', ' b', '+(no newline at the end)']],
    ['a\nb\n', 'a \nb\n', ['-a', '+a·', ' b']],
    ['a\n  b\n', 'a\r\n\tb\n', ['-a', '-  b', '+a␍', '+→b']],
    ['a b', 'a\u00A0b', ['-a b', '+a\\u{a0}b']],
    ['auth:\n  policy: a\n', 'auth:\n  policy: b\n', [' auth:', '-  policy: a', '+  policy: b']],
    ['password: a', 'password: bb', ['-password: ***', '+password: ***', '\\ A masked value changed']],
  ])('of %j and %j', (before, after, lines) => {
    expect(show(before, after).lines).toEqual(lines);
  });

  test('shows each changed part of a long line', () => {
    const line = (...words: string[]) => ['', ...words, ''].join(`${' filler'.repeat(500)} `);
    expect(show(line('red', 'cat', 'red'), line('blue', 'dog', 'blue')).lines).toEqual([
      expect.stringMatching(/^-….{29} red .{29}…$/),
      expect.stringMatching(/^\+….{29} blue .{29}…$/),
      '\\ The same in 2 places of this line',
      expect.stringMatching(/^-….{29} cat .{29}…$/),
      expect.stringMatching(/^\+….{29} dog .{29}…$/),
    ]);
  });

  test('shows a list as YAML, whatever the order of its keys', () => {
    const lines = show([{ verbs: ['get'], resources: ['secrets'] }], [{ resources: ['secrets'], verbs: ['get', '*'] }]);
    expect(lines.lines?.slice(-3)).toEqual(['   verbs:', '     - get', '+    - "*"']);
  });

  test('of huge texts with nothing in common is complete, and says what the page leaves out', () => {
    const difference = show(numbered(50_000).join(''), numbered(50_000, 'other').join(''));
    expect(difference.lines).toHaveLength(100_000);
    expect(formatPlan(reportWith(difference))).toContain('99800 more changed lines (see --verbose)');
    expect(formatPlan(reportWith(difference), { verbose: true })).toContain('+other 50000');
  });

  test('shows a change between any two texts', () => {
    const piece = fc.constantFrom('a', 'b', ' ', '\n', '\n', '\t', '\r', '\u200B', '\0', '😀', '`', 'x'.repeat(90));
    const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(''));
    fc.assert(
      fc.property(text, text, text, text, (start, one, two, end) => {
        fc.pre(one !== two);
        const difference = show(start + one + end, start + two + end);
        const signed = (sign: string) => difference.lines?.filter((line) => line[0] === sign);
        const [removed, added] = ['-', '+'].map((sign) => signed(sign)?.map((line) => line.slice(1)));
        expect(removed ?? difference.from).not.toEqual(added ?? difference.to);
        expect(formatPlan(reportWith(difference))).toMatch(/^ {18}[+-]| -> /m);
      }),
      SEEDED,
    );
  });

  test('cannot break out of its fence', () => {
    const page = formatMarkdown(reportWith(show('```\n<img>\n', '```\n````\n@all\n')));
    expect(page).toContain('`````diff\n ```\n-<img>\n+````\n+@all\n`````\n');
  });
});

describe('credentials', () => {
  const TEXTS = [
    'password: §',
    'db.password = two words §',
    'export DB_PASS="§"',
    'example.com/token: §',
    '{"user":"a","apiKey":"§"}',
    '{"user":"a","tokens":["a", "§"]}',
    'url: postgres://app:§@db/app',
    'curl -H "Authorization: Bearer §" example.com',
    'curl -s -u app:§ example.com',
    'mysqldump -uroot -p§ shop',
    "define('DB_PASSWORD', '§');",
    'run --token § --fast',
    'run --token \\\n  §',
    'allow if input.token == "§"',
    'requirepass §',
    "CREATE USER app PASSWORD '§';",
    'machine example.com login app password §',
    '<db><password>§</password></db>',
    '<password>\n§\n</password>',
    '<property name="password" value="§"/>',
    'secret: |\n  one\n\n  §: x',
    'password:\n  §',
    'passwords:\n  alice: §',
    'tokens:\n- §',
    'auth:\n  user: a\n  token: §',
    'token = """\n§\n"""',
    'token = <<EOT\n§\nEOT',
    '- name: DB_PASSWORD\n  value: §',
    '-----BEGIN RSA PRIVATE KEY-----\nAAAA\n§\n-----END RSA PRIVATE KEY-----',
  ];
  const WRAPPERS: ((text: string, secret: string) => unknown)[] = [
    (text) => text,
    (text) => text.replaceAll('\n', '\r\n'),
    (text) => ({ 'app.conf': text }),
    (text, secret) => ['--password', secret, text],
    (text, secret) => ['redis-cli', '-a', secret, text],
    (text, secret) => [{ name: 'API_TOKEN', value: secret }, { credentials: { a: secret } }, { script: text }],
  ];

  test('never appear, in changed lines or in context', () => {
    const secret = fc.stringMatching(/^Zq[A-Za-z0-9]{10,20}$/);
    const forms = fc.array(fc.constantFrom(...TEXTS), { minLength: 1, maxLength: 3 });
    fc.assert(
      fc.property(forms, fc.constantFrom(...WRAPPERS), secret, secret, fc.nat(2), (texts, wrap, old, next, mode) => {
        const value = (word: string, last: string) =>
          wrap(`${texts.join('\n').replaceAll('§', word)}\n${last}\n`, word);
        const report = reportWith(show([value(old, 'before'), value(next, 'before')][mode], value(next, 'after')));
        for (const output of [formatPlan(report), formatMarkdown(report), JSON.stringify(report)]) {
          expect(output).not.toContain('Zq');
          expect(output).toContain('after');
        }
      }),
      SEEDED,
    );
  });

  test('under a sensitive name, nothing is told of a value', () => {
    expect(show('a\nb', { c: 'd' }, true)).toEqual({ path: 'data.file', from: '(masked)', to: '(masked)' });
    expect(show(undefined, 'topsecret1')).toEqual({ path: 'data.file', to: '(masked)' });
  });
});

test('list items are named by their keys, and path keeps the index', () => {
  const keyedPath = 'containers[name=web].image';
  const mismatch = { path: ['containers', 0, 'image'], keyedPath, live: 'a', declared: 'b', isSensitive: false };
  expect(listPaths([mismatch])).toBe(keyedPath);
  expect(showMismatch(mismatch).path).toBe('containers[0].image');
  expect(formatPlan(reportWith(showMismatch(mismatch)))).toContain(`${keyedPath}: "a" -> "b"`);
});

test('a change that repeats is said once, and --verbose names its objects', async () => {
  const chart = (version: string) => {
    const labels = { chart: version };
    const app = deployment('app', {}, { labels });
    Object.assign(app.spec.template.metadata.labels, labels);
    return [
      app,
      configMap('own', { version }, { labels }),
      ...[...'abcd'].map((name) => configMap(name, { a: 'b' }, { labels })),
    ];
  };
  const plan = await upgrade(chart('1'), chart('2'));
  for (const page of [formatPlan(plan), formatMarkdown(plan)]) {
    expect(page.match(/labels\.chart/g)).toHaveLength(1);
    expect(page).toContain('6 objects and 1 pod template');
    expect(page).toMatch(/update.* 5 objects.*the repeated changes only/);
    expect(page).toContain('data.version: "1"');
    expect(page).toContain('Deployment default/app: a rolling update');
  }
  expect(formatPlan(plan, { verbose: true })).toContain('ConfigMap default/d');
  expect(plan.object('ConfigMap', 'd')?.differences).toHaveLength(1);
  expect(plan.repeats).toEqual([
    { addon: 'objects', path: 'metadata.labels.chart', from: '"1"', to: '"2"', objects: 6, podTemplates: 1 },
  ]);
  const fleet: any = [{ name: 'east', status: 'fine', plan }];
  for (const page of [formatFleet(fleet, {}), formatFleetAsMarkdown(fleet, {})])
    expect(page).toMatch(/1 pod template[^]*changes, 1 restart/);
});

describe('restarts', () => {
  const workload = (kind: string, image: string, spec: object = {}) => {
    const base = deployment('app', { image });
    return { ...base, kind, spec: { ...base.spec, ...spec } };
  };
  const partition = (at: number) => ({ replicas: 3, updateStrategy: { rollingUpdate: { partition: at } } });

  test.each([
    ['Deployment', {}, true],
    ['DaemonSet', {}, true],
    ['StatefulSet', partition(2), true],
    ['StatefulSet', partition(3), false],
    ['DaemonSet', { updateStrategy: { type: 'OnDelete' } }, false],
    ['Deployment', { paused: true }, false],
    ['Deployment', { replicas: 0 }, false],
  ])('a new image in a %s with %j: %s', async (kind, spec, restarts) => {
    const plan = await upgrade([workload(kind, 'app:1', spec)], [workload(kind, 'app:2', spec)]);
    expect(plan.object(kind, 'app')?.rollout?.restarts).toBe(restarts);
    expect(formatPlan(plan)).toContain(restarts ? 'Will restart' : 'Will not restart');
  });

  test('adoption restarts only if the template changes, and minds what others set', async () => {
    const adopt = async (image: string, spec: object = {}) => {
      const live = [workload('Deployment', 'app:1', spec)];
      const plan = await planObjects([workload('Deployment', image)], live, { onExisting: 'adopt' });
      return plan.object('Deployment', 'app')?.rollout?.restarts;
    };
    expect([await adopt('app:1'), await adopt('app:2'), await adopt('app:2', { paused: true })]).toEqual([
      undefined,
      true,
      false,
    ]);
  });

  test('scaling and a CronJob restart nothing', async () => {
    const objects = (count: number) => {
      const { template } = deployment('job', { image: `job:${count}` }).spec;
      const spec = { schedule: '@daily', jobTemplate: { spec: { template } } };
      const job = { apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name: 'job', namespace: 'default' }, spec };
      return [job, workload('Deployment', 'app:1', { replicas: count })];
    };
    const page = formatPlan(await upgrade(objects(1), objects(2)));
    expect(page).toMatch(/update +CronJob default\/job[^]*update +Deployment default\/app/);
    expect(page).not.toContain('restart');
  });
});

test('a report saved without waves is shown', () => {
  expect(formatPlan(reportWith({ path: 'data.a', from: '"1"', to: '"2"' }), { verbose: true })).toContain('"1" -> "2"');
});

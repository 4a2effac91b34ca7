import { join } from 'node:path';
import { formatPlan, Traefik } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { formatMarkdown } from '../../lib/cli/format/markdown';
import { processTerminal } from '../../lib/cli/terminal';
import { cli } from '../support/cli';
import { clusterWithOurs, planObjects } from '../support/declare';
import { configMap } from '../support/objects';
import { readFiles, ROOT, scratch } from '../support/scratch';

const EXAMPLE = ['-f', join(ROOT, 'apps/k3s/brownfield.yaml'), '--cluster', join(ROOT, 'apps/k3s/snapshot.json')];

test('ten CRDs are one line, unless all is asked for', async () => {
  const plan = await testPlan((platform) => new Traefik(platform, 'traefik'));
  expect(formatPlan(plan).match(/.*CustomResourceDefinition.*/g)).toEqual([
    expect.stringContaining('create    10 CustomResourceDefinitions (ingressroutes.traefik.io,'),
  ]);
  expect(formatPlan(plan, { verbose: true }).match(/CustomResourceDefinition/g)).toHaveLength(10);
});

test('markdown has the problems, a graph and a table for each addon', async () => {
  expect((await cli('plan', ...EXAMPLE, '--format', 'markdown')).stdout).toMatchSnapshot();
});

test("a cluster's text stays text, on a page and on a terminal", async () => {
  const owner = { annotations: { 'argocd.argoproj.io/tracking-id': '<img>|@all\u001B[2J' } };
  const plan = await planObjects([configMap('x')], [configMap('x', undefined, owner)]);
  expect(formatMarkdown(plan)).toContain('&#60;img&#62;\\|@\u200Ball');
  expect(formatPlan(plan)).not.toContain('\u001B');
  expect(formatPlan(plan, { colour: true })).toContain('\u001B[2m');
});

test.each([
  [true, '', true],
  [true, '1', false],
  [false, '', false],
])('on a terminal: %s, with NO_COLOR "%s", colour is %s', (isTTY, NO_COLOR, expected) => {
  const [env, before] = [process.env, process.stdout.isTTY];
  Object.assign(process.stdout, { isTTY });
  process.env = { ...env, NO_COLOR, TERM: 'xterm' };
  const hasColour = processTerminal().hasColour();
  process.env = env;
  Object.assign(process.stdout, { isTTY: before });
  expect(hasColour).toBe(expected);
});

test('--detailed-exitcode is 3 for changes and 0 for none', async () => {
  const config = { name: 'test', addons: [{ use: 'manifests', with: { paths: ['x.json'] } }] };
  const folder = scratch({
    'brownfield.yaml': config,
    'x.json': configMap('x'),
    'empty.json': new TestCluster().snapshot(),
  });
  const applied = await clusterWithOurs([configMap('x')]);
  const snapshot = JSON.stringify(applied.snapshot()).replaceAll('\\"objects\\":', '\\"manifests\\":');
  const settled = join(scratch({ 's.json': snapshot }), 's.json');
  const statusOn = async (file: string) =>
    (await cli('plan', '-f', join(folder, 'brownfield.yaml'), '--cluster', file, '--detailed-exitcode')).status;
  expect([await statusOn(join(folder, 'empty.json')), await statusOn(settled)]).toEqual([3, 0]);
});

test('init reads the cluster, writes a config that plans, and overwrites nothing', async () => {
  const folder = join(scratch(), 'My Shop');
  expect((await cli('init', folder, ...EXAMPLE.slice(2))).status).toBe(0);
  const written = readFiles(folder);
  expect(written['brownfield.yaml']).toMatch(/ingress: IngressClass traefik[^]*name: my-shop/);
  expect((await cli('plan', '-f', join(folder, 'brownfield.yaml'), ...EXAMPLE.slice(2))).stdout).toContain(
    'traefik (reuse)',
  );
  expect(await cli('init', folder, '--assume-empty')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('exists already'),
  });
  expect(readFiles(folder)).toEqual(written);
});

test("addons lists the options, every command's help has an example, and a mistyped one gets a suggestion", async () => {
  expect((await cli('addons', 'traefik')).stdout).toContain(
    '  namespace (text, default "traefik")\n      Where to install it.',
  );
  const commands = [...(await cli('--help')).stdout.matchAll(/^ {2}([a-z]+) \[options\]/gm)].map(([, name]) => name);
  expect(commands).toEqual(expect.arrayContaining(['init', 'plan', 'eject', 'vendor']));
  for (const command of commands) expect((await cli(command, '--help')).stdout).toContain(`$ brownfield ${command}`);
  expect(await cli('plna')).toMatchObject({ status: 1, stderr: expect.stringContaining('Did you mean plan?') });
});

test('each format shows the changed last line of a long policy, and not the password above it', async () => {
  const rules = Array.from({ length: 200 }, (_, row) => `allow team-${row} to read tokens\n`).join('');
  const policy = (last: string) => [configMap('x', { policy: `${rules}password: hunter2\n${last}\n` })];
  const plan = await planObjects(policy('allow guests'), await clusterWithOurs(policy('deny guests')));
  // A test's plan also has the manifests, which the report of the command line lacks.
  for (const page of [formatPlan(plan), formatMarkdown(plan), JSON.stringify({ ...plan, manifests: undefined })]) {
    expect(page).toMatch(/team-199[^]*-deny guests[^]*\+allow guests/);
    expect(page).not.toMatch(/hunter2|team-100/);
  }
});

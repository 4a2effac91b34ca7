// Every command that has no row beside a peer, once on a usual input and once on ten times as much.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { later, listOf, scratch } from '../test/support/scratch';
import { envOf } from './clusters';
import { applicationObject } from './inputs';
import { brownfield, type Command, type Cost, costOf, peer, prepare } from './measure';

const USUAL_OBJECTS = 100;
const OBJECTS_PER_CHART = 20;

type Where = Required<Pick<Command, 'cwd' | 'env'>>;
/** Runs a command, checks what it printed, and notes its cost under a name. */
type Timed = (name: string, where: Where, argv: readonly string[], printed: RegExp) => Promise<void>;

interface Setting {
  readonly size: number;
  readonly cluster: ControlPlane;
  readonly env: Where['env'];
  readonly timed: Timed;
}

const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));
const objectsIn = (namespace: string, size: number): object[] =>
  times(size, (index) => applicationObject(index, namespace));
const namespaceNamed = (name: string): object => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
const chartOf = (namespace: string, size: number): Record<string, unknown> => ({
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  ...Object.fromEntries(
    objectsIn(namespace, size).map((one, index) => [`chart/templates/${index}.yaml`, dump(one, { noRefs: true })]),
  ),
});

/** A Helm release and a namespace of kubectl's, which are brought in and given back. */
async function inherited({ size, cluster, env, timed }: Setting): Promise<void> {
  const where = { cwd: scratch(chartOf('released', size)), env };
  await prepare({
    ...where,
    argv: ['helm', 'install', 'app', './chart', '--namespace=released', '--create-namespace'],
  });
  await cluster.create(namespaceNamed('applied'), ...objectsIn('applied', size));
  await timed('`addons`', where, brownfield('addons'), /traefik/);
  await timed('`init`', { cwd: scratch(), env }, brownfield('init', '--name', 'bench'), /brownfield/);
  await timed('`doctor`', where, brownfield('doctor'), /ingress/);
  await timed('`import`', where, brownfield('import'), /released\/app/);
  await timed('`import helm`', where, brownfield('import', 'helm', 'released/app', '--chart', './chart'), /Checked/);
  await timed('`import namespace`', where, brownfield('import', 'namespace', 'applied'), /imported\/applied/);
  await timed('`apply` that takes both over', where, brownfield('apply', '--yes', '--no-wait'), /adopt[^]*Applied/);
  await timed('`eject`', where, brownfield('eject', 'app', '--yes'), /Helm/);
  await timed('`forget`', where, brownfield('forget', '--addon', 'applied', '--yes'), /app-0/);
}

async function installed({ size, env, timed }: Setting): Promise<void> {
  const addons = [{ use: 'helm', with: { chart: './chart', namespace: 'ours' } }];
  const where = { cwd: scratch({ 'brownfield.yaml': { name: 'ours', addons }, ...chartOf('ours', size) }), env };
  await prepare({ ...where, argv: brownfield('apply', '--yes') });
  await timed('`status`', where, brownfield('status'), /ready/);
  await timed('`inspect`, for a config', where, brownfield('inspect'), /app-0/);
  await timed('`destroy`', where, brownfield('destroy', '--yes'), /delete/);
  await timed('`history`', where, brownfield('history'), /destroy/);
  await timed('`restore` of one object', where, brownfield('restore', 'ConfigMap/ours/app-0', '--yes'), /app-0/);
  await timed('`rollback` of the `destroy`', where, brownfield('rollback', '1', '--yes', '--no-wait'), /create/);
}

/** There are more charts, and more versions of each. */
async function published({ size, env, timed }: Setting): Promise<void> {
  const folder = scratch(chartOf('{{ .Release.Name }}', OBJECTS_PER_CHART));
  await prepare({ cwd: folder, argv: ['helm', 'package', 'chart'] });
  const names = times(size / OBJECTS_PER_CHART, (index) => `chart-${index}`);
  const versionsOf = (name: string): object[] =>
    times(size / 10, (patch) => ({ apiVersion: 'v2', name, version: `1.0.${patch}`, urls: ['app-1.0.0.tgz'] }));
  const index = dump({ apiVersion: 'v1', entries: Object.fromEntries(names.map((name) => [name, versionsOf(name)])) });
  const server = createServer(({ url }, response) =>
    response.end(url === '/index.yaml' ? index : readFileSync(join(folder, 'app-1.0.0.tgz'))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  later(() => server.close());
  const repo = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const addons = names.map((name) => ({
    use: 'helm',
    name,
    with: { chart: name, repo, version: '1.0.0', namespace: name },
  }));
  const where = { cwd: scratch({ 'brownfield.yaml': { name: 'published', addons } }), env };
  await timed('`vendor`', where, brownfield('vendor', 'mirror'), /chart-0:1.0.0[^]*example.com\/app/);
  await timed('`outdated`', where, brownfield('outdated'), /chart-0 .* outdated/);
}

async function ownTerraform({ size, cluster, env, timed }: Setting): Promise<void> {
  const maps = times(size, (index) => ({
    metadata: { name: `map-${index}`, namespace: 'own' },
    data: { key: 'value' },
  }));
  await cluster.create(namespaceNamed('own'), ...maps.map((map) => ({ apiVersion: 'v1', kind: 'ConfigMap', ...map })));
  const blocks = maps.map(
    ({ metadata: { name } }) =>
      `resource "kubernetes_config_map_v1" "${name}" {\n  metadata {\n    name = "${name}"\n    namespace = "own"\n  }\n  data = { key = "value" }\n}\n`,
  );
  const module = (): Where => ({ cwd: scratch({ 'main.tf': blocks.join('\n') }), env });
  const where = module();
  await prepare({ ...where, argv: ['terraform', 'init'] });
  await timed('`adopt`', where, brownfield('adopt', '.'), /map-0/);
  await timed('`adopt --portable`', module(), brownfield('adopt', '.', '--portable'), /\S/);

  const app = {
    cwd: scratch({ 'maps.json': listOf(...maps), 'all.json': listOf(...objectsIn('default', size)) }),
    env,
  };
  await timed(
    '`adoptExisting`',
    app,
    peer('cdktf-adopt.cjs', 'adopted', 'maps.json'),
    new RegExp(`^${size} resources`),
  );
  await timed('`resolve`', app, peer('cdk8s-platform.cjs', 'resolved', 'all.json'), /^$/);
  await timed('`mount`', app, peer('cdktf-mount.cjs', 'mounted', 'all.json'), /^$/);
  for (const output of ['resolved', 'mounted/stacks/bench-addons']) assert.ok(existsSync(join(app.cwd, output)));
}

async function costsAt(size: number): Promise<Map<string, Cost>> {
  const costs = new Map<string, Cost>();
  const timed: Timed = async (name, where, argv, printed) =>
    void costs.set(name, await costOf({ ...where, argv, check: (stdout) => assert.match(stdout, printed) }));
  const cluster = await ControlPlane.start();
  const env = {
    ...envOf(cluster),
    BROWNFIELD_CACHE: scratch(),
    HELM_CACHE_HOME: scratch(),
    HELM_CONFIG_HOME: scratch(),
  };
  for (const story of [inherited, installed, published, ownTerraform]) await story({ size, cluster, env, timed });
  await cluster.stop();
  return costs;
}

export async function scale(): Promise<string> {
  const [usual, large] = [await costsAt(USUAL_OBJECTS), await costsAt(10 * USUAL_OBJECTS)];
  const describe = ({ milliseconds, megabytes }: Cost): string => `${Math.round(milliseconds)} ms, ${megabytes} MB`;
  const rows = [...usual].map(([name, small]) => {
    const big = large.get(name) ?? small;
    return [name, describe(small), describe(big), `${(big.milliseconds / small.milliseconds).toFixed(1)}x`];
  });
  const heading = ['Command', `${USUAL_OBJECTS} objects`, `${10 * USUAL_OBJECTS} objects`, 'Time grows'];
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

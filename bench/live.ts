import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { ROOT, scratch, writeFiles } from '../test/support/scratch';
import { distantEnvOf, envOf, type Reach, ROUND_TRIP_MS } from './clusters';
import {
  chainedProject,
  LONGHORN,
  LONGHORN_CONFIG,
  type Manifest,
  manifestsBelow,
  readManifests,
  sixtyRealCrds,
} from './inputs';
import { brownfield, prepare, type Command, type Comparison, floor, time } from './measure';

interface Report {
  readonly objects: readonly { readonly action: string }[];
}

const STAGES = ['retained', 'addons', 'resources'];
function s1Folder(): string {
  const folder = scratch();
  for (const name of ['brownfield.yaml', 'routes.yaml']) cpSync(join(ROOT, 'apps/k3s', name), join(folder, name));
  return folder;
}

/** Each side has a cluster of its own, on which it installed the manifest itself. */
export async function livePlan(reach: Reach = envOf): Promise<Comparison> {
  const env = await reach(await ControlPlane.start({ standIn: false }));
  await prepare({ env, argv: ['kubectl', 'apply', '--server-side', '-f', LONGHORN] });
  const where = {
    cwd: scratch({ 'brownfield.yaml': LONGHORN_CONFIG }),
    env: await reach(await ControlPlane.start({ standIn: false })),
  };
  await prepare({ ...where, argv: brownfield('apply', '--yes', '--no-wait') });
  const unchanged = Array<string>(readManifests(LONGHORN).length + 1).fill('unchanged');
  const check = (stdout: string): void =>
    assert.deepEqual(
      (JSON.parse(stdout) as Report).objects.map(({ action }) => action),
      unchanged,
    );
  return {
    work: 'Live `plan` of the Longhorn manifest, installed',
    peer: '`kubectl diff --server-side`',
    ours: [{ ...where, argv: brownfield('plan', '--json'), check }],
    theirs: [
      { env, argv: ['kubectl', 'diff', '--server-side', '-f', LONGHORN], check: (stdout) => assert.equal(stdout, '') },
    ],
    floor: [{ ...floor('plan', LONGHORN), ...where }],
    maxRatio: 0.5,
  };
}

export async function distantPlan(): Promise<Comparison> {
  const near = await livePlan(distantEnvOf);
  return { ...near, work: `${near.work}, ${ROUND_TRIP_MS} ms away`, maxRatio: 0.25, pairs: 3 };
}

export async function inspect(): Promise<Comparison> {
  const cluster = await ControlPlane.start({ standIn: false });
  await cluster.create(...sixtyRealCrds());
  await cluster.create(
    ...Array.from({ length: 1996 }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: `team-${index}` },
    })),
  );
  const where = { cwd: scratch(), env: envOf(cluster) };
  await prepare({ ...where, argv: brownfield('inspect', '-o', 'snapshot.json') });
  const { read } = JSON.parse(readFileSync(join(where.cwd, 'snapshot.json'), 'utf8')) as { read: object };
  const kinds = Object.keys(read).map((kind) => kind.replace(/\..*/, ''));
  const expectAllIn =
    (list: 'objects' | 'items') =>
    (stdout: string): void => {
      const objects = (JSON.parse(stdout) as Record<typeof list, Manifest[]>)[list];
      assert.deepEqual(
        ['CustomResourceDefinition', 'Namespace'].map(
          (kind) => objects.filter((object) => object.kind === kind).length,
        ),
        [60, 2000],
      );
    };
  return {
    work: '`inspect` with 60 real CRDs and 2,000 namespaces',
    peer: '`kubectl get -o json` of the same kinds',
    ours: [{ ...where, argv: brownfield('inspect'), check: expectAllIn('objects') }],
    theirs: [
      {
        ...where,
        argv: ['kubectl', 'get', Object.keys(read).join(','), '-A', '-o', 'json'],
        check: expectAllIn('items'),
      },
    ],
    floor: [{ ...floor('inspect', ...kinds), ...where, check: expectAllIn('objects') }],
    maxRatio: 0.35,
  };
}

/** The k3s example, against a hundred files that each hold a snapshot of k3s with all its CRDs. */
export async function fleet(): Promise<Comparison> {
  const cluster = await ControlPlane.start({ standIn: false, load: ['k3s-1.33', 'tenants'] });
  const cwd = s1Folder();
  await prepare({ cwd, env: envOf(cluster), argv: brownfield('inspect', '-o', 'snapshot.json') });
  await cluster.stop();
  const synth = (size: number): Command[] => {
    const names = Array.from({ length: size }, (_, index) => `cluster-${index}`);
    for (const name of names) cpSync(join(cwd, 'snapshot.json'), join(cwd, `${name}.json`));
    const clusters = JSON.stringify(names.map((name) => ({ name, snapshot: `${name}.json` })));
    writeFiles(cwd, {
      [`fleet-${size}.yaml`]: `${readFileSync(join(cwd, 'brownfield.yaml'), 'utf8')}clusters: ${clusters}\n`,
    });
    const check = (): void =>
      assert.equal(
        manifestsBelow(join(cwd, `out-${size}`)).filter(({ kind }) => kind === 'HelmChartConfig').length,
        size,
      );
    return [
      { cwd, argv: brownfield('synth', '-f', `fleet-${size}.yaml`, '-o', `out-${size}`), outdir: `out-${size}`, check },
    ];
  };
  return {
    work: '`synth` of a fleet of 100 k3s snapshots',
    peer: 'A fleet of one',
    ours: synth(100),
    theirs: synth(1),
    maxRatio: 15,
    maxMegabytes: 1000,
    pairs: 5,
  };
}

/** By hand means one stack of bare manifests, with no lookups, imports or guard; the floor is three such stacks. Each side has a cluster of its own. */
export async function terraformPlan(): Promise<Comparison> {
  const cwd = s1Folder();
  const start = async (): Promise<Record<string, string>> => envOf(await ControlPlane.start({ standIn: false }));
  const [ourEnv, theirEnv, floorEnv] = [await start(), await start(), await start()];
  await prepare({ cwd, env: ourEnv, argv: brownfield('apply', '--yes', '--no-wait', '--target', 'terraform') });
  await prepare({ cwd, argv: brownfield('synth', '--assume-empty') });

  const applyByHand = async (
    folder: string,
    objects: readonly Manifest[],
    env: Record<string, string>,
  ): Promise<void> => {
    const manifests = Object.fromEntries(objects.map((manifest, position) => [`object_${position}`, { manifest }]));
    writeFiles(folder, { 'main.tf.json': { resource: { kubernetes_manifest: manifests } } });
    for (const args of [['init'], ['apply', '-auto-approve']])
      await prepare({ cwd: folder, env, argv: ['terraform', ...args] });
  };
  const byHand = scratch();
  const byStage: string[] = [];
  const objects: Manifest[] = [];
  for (const [index, stage] of STAGES.entries()) {
    const own = manifestsBelow(join(cwd, `dist/${index + 1}-${stage}`)).filter(
      ({ metadata }) => metadata.name !== 'default',
    );
    const folder = scratch();
    objects.push(...own);
    byStage.push(folder);
    await applyByHand(byHand, objects, theirEnv);
    await applyByHand(folder, own, floorEnv);
  }
  const plan = (folder: string, env: Record<string, string>): Command => ({
    cwd: folder,
    env,
    argv: ['terraform', 'plan'],
    check: (stdout) => assert.match(stdout, /No changes/),
  });
  return {
    work: 'No-op `terraform plan` of the k3s example, three stacks',
    peer: 'One hand-written stack of the same objects',
    ours: STAGES.map((stage) => plan(join(cwd, `cdktf.out/stacks/nebari-${stage}`), ourEnv)),
    theirs: [plan(byHand, theirEnv)],
    floor: byStage.map((folder) => plan(folder, floorEnv)),
    maxRatio: 1.2,
    pairs: 3,
  };
}

/** From the server's audit log. The objects are of four kinds, and a page holds 500. */
export async function requestCounts(): Promise<string> {
  const cluster = await ControlPlane.start({ standIn: false });
  const counts: string[] = [];
  for (const addonCount of [1, 9, 12]) {
    const where = { cwd: chainedProject(addonCount).folder, env: envOf(cluster) };
    await prepare({ ...where, argv: brownfield('apply', '--yes', '--no-wait') });
    const before = cluster.requests().length;
    await time({
      ...where,
      argv: brownfield('plan'),
      check: (stdout) => assert.match(stdout, new RegExp(`No changes: ${addonCount * 200 + 1} unchanged`)),
    });
    counts.push(`${cluster.requests().length - before} for ${addonCount * 200} objects`);
  }
  return `API requests of a live plan: ${counts.join(', ')}.`;
}

import assert from 'node:assert/strict';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { textOf } from '../test/e2e/support/corpus-files';
import { scratch } from '../test/support/scratch';
import { chainedProject, manifestsIn } from './inputs';
import { distantEnvOf, envOf, onEmptyCluster, type Reach, ROUND_TRIP_MS } from './clusters';
import { brownfield, prepare, type Command, type Comparison, floor } from './measure';

const APPLY = brownfield('apply', '--yes', '--no-wait');

interface KubePrometheus {
  readonly cwd: string;
  readonly objectCount: number;
  readonly ours: Command;
  /** As its makers say to install it: the CRDs and the namespace, a wait, and the rest. */
  readonly passes: readonly Command[];
}

function kubePrometheus(): KubePrometheus {
  const all = textOf('kube-prometheus', 'new');
  const documents = all.split(/^---$/m);
  const isSetup = (text: string): boolean => /^kind: (?:CustomResourceDefinition|Namespace)$/m.test(text);
  const cwd = scratch({
    'brownfield.yaml': { name: 'bench', addons: [{ use: 'manifests', with: { paths: ['all.yaml'] } }] },
    'all.yaml': all,
    'setup.yaml': documents.filter(isSetup).join('---'),
    'rest.yaml': documents.filter((text) => !isSetup(text)).join('---'),
  });
  const objectCount = manifestsIn(all).flatMap((object) => object.items ?? object).length;
  const setupCount = documents.filter(isSetup).length;
  const wait = ['kubectl', 'wait', '--for=condition=Established', '--all', 'crd'];
  return {
    cwd,
    objectCount,
    ours: {
      cwd,
      argv: APPLY,
      check: (stdout) => assert.match(stdout, new RegExp(`Plan: ${objectCount + 1} create[^]*Applied`)),
    },
    passes: [
      kubectlApply(cwd, 'setup.yaml', setupCount),
      { cwd, argv: wait, check: (stdout) => assert.match(stdout, /condition met/) },
      kubectlApply(cwd, 'rest.yaml', objectCount - setupCount),
    ],
  };
}

function kubectlApply(cwd: string, file: string, objectCount: number): Command {
  return {
    cwd,
    argv: ['kubectl', 'apply', '--server-side', '-f', file],
    check: (stdout) => assert.equal(stdout.match(/serverside-applied/g)?.length, objectCount),
  };
}

export function firstApply(reach: Reach = envOf): Comparison {
  const { cwd, objectCount, ours, passes } = kubePrometheus();
  return {
    work: `First \`apply --no-wait\` of kube-prometheus, ${objectCount} objects`,
    peer: '`kubectl apply --server-side`, `wait`, and `apply` again',
    ours: onEmptyCluster([ours], reach),
    theirs: onEmptyCluster(passes, reach),
    floor: onEmptyCluster([{ ...floor('apply', 'all.yaml'), cwd }], reach),
    maxRatio: 0.5,
    pairs: 3,
  };
}

export function distantApply(): Comparison {
  const near = firstApply(distantEnvOf);
  return { ...near, work: `${near.work}, ${ROUND_TRIP_MS} ms away`, maxRatio: 0.25 };
}

/** Each side has a cluster of its own, on which it installed the manifests itself. */
export async function noChangeApply(): Promise<Comparison> {
  const { cwd, objectCount, ours, passes } = kubePrometheus();
  const [ourEnv, theirEnv] = [
    envOf(await ControlPlane.start({ standIn: false })),
    envOf(await ControlPlane.start({ standIn: false })),
  ];
  await prepare({ ...ours, env: ourEnv });
  for (const pass of passes) await prepare({ ...pass, env: theirEnv });
  return {
    work: 'No-change `apply --no-wait` of kube-prometheus',
    peer: '`kubectl apply --server-side`',
    ours: [{ ...ours, env: ourEnv, check: (stdout) => assert.match(stdout, /No changes/) }],
    theirs: [{ ...kubectlApply(cwd, 'all.yaml', objectCount), env: theirEnv }],
    maxRatio: 0.5,
    pairs: 5,
  };
}

const GROWTH = { peer: '300 objects', maxRatio: 10, maxMemoryRatio: 3, pairs: 3 };

function applyOf(objectCount: number): Command {
  return {
    cwd: chainedProject(objectCount / 100, 'yaml', 100).folder,
    argv: APPLY,
    check: (stdout) => assert.match(stdout, new RegExp(`Plan: ${objectCount + 1} create[^]*Applied`)),
  };
}

export function applyGrowth(): Comparison {
  return {
    ...GROWTH,
    work: 'First `apply --no-wait` of 3,000 objects',
    ours: onEmptyCluster([applyOf(3000)]),
    theirs: onEmptyCluster([applyOf(300)]),
  };
}

export async function planGrowth(): Promise<Comparison> {
  const planOf = async (objectCount: number): Promise<Command[]> => {
    const applied = { ...applyOf(objectCount), env: envOf(await ControlPlane.start({ standIn: false })) };
    await prepare(applied);
    const check = (stdout: string): void => assert.match(stdout, new RegExp(`No changes: ${objectCount + 1} unch`));
    return [{ ...applied, argv: brownfield('plan'), check }];
  };
  return {
    ...GROWTH,
    work: 'Live `plan` of 3,000 objects, installed',
    ours: await planOf(3000),
    theirs: await planOf(300),
  };
}

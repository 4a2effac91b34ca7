import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../test/support/scratch';
import {
  chainedProject,
  LONGHORN,
  LONGHORN_CONFIG,
  manifestsBelow,
  manifestsIn,
  readManifests,
  terraformManifestCount,
} from './inputs';
import { brownfield, type Command, type Comparison, peer, floor } from './measure';

function synthLonghorn(): Command {
  const cwd = scratch({ 'brownfield.yaml': LONGHORN_CONFIG });
  return {
    argv: brownfield('synth', '--assume-empty'),
    cwd,
    outdir: 'dist',
    check: () => expectLonghorn(manifestsBelow(join(cwd, 'dist'))),
  };
}

function expectLonghorn(objects: readonly unknown[]): void {
  assert.equal(objects.length, readManifests(LONGHORN).length);
}

export function synthYaml(): Comparison {
  const outdir = scratch();
  return {
    work: 'Offline `synth` of the Longhorn manifest',
    peer: 'A cdk8s app that `Include`s it',
    ours: [synthLonghorn()],
    theirs: [
      { argv: peer('cdk8s-include.cjs', LONGHORN, outdir), check: () => expectLonghorn(manifestsBelow(outdir)) },
    ],
    maxRatio: 0.6,
  };
}

export function helmTemplate(): Comparison {
  const chart = scratch({
    'Chart.yaml': { apiVersion: 'v2', name: 'peer', version: '1.0.0' },
    'templates/all.yaml': readFileSync(LONGHORN),
  });
  return {
    work: 'Offline `synth` of the Longhorn manifest',
    peer: '`helm template` of the same objects',
    ours: [synthLonghorn()],
    theirs: [{ argv: ['helm', 'template', chart], check: (stdout) => expectLonghorn(manifestsIn(stdout)) }],
    maxRatio: 2.5,
    pairs: 31,
  };
}

/** Both sides read YAML with the same parser. */
export function synthTerraform(): Comparison {
  const { folder: cwd, files } = chainedProject(50, 'yaml');
  const expectAll = (outdir: string, stack: string) => (): void =>
    assert.equal(terraformManifestCount(join(cwd, outdir), stack), 10_000);
  return {
    work: 'Offline `synth` of 10,000 objects, from YAML to Terraform',
    peer: 'A cdktf app with the same `Manifest`s',
    ours: [
      {
        argv: brownfield('synth', '--assume-empty', '--target', 'terraform'),
        cwd,
        outdir: 'cdktf.out',
        check: expectAll('cdktf.out', 'bench-addons'),
      },
    ],
    theirs: [{ argv: peer('cdktf-manifests.cjs', 'peer', ...files), cwd, check: expectAll('peer', 'peer') }],
    floor: [{ ...floor('terraform', ...files), cwd }],
    maxRatio: 0.3,
    pairs: 5,
  };
}

export function cdk8sApp(): Comparison {
  const { folder: cwd, files } = chainedProject(50);
  const app = (name: string, outdir: string): Command[] => [
    {
      argv: peer(name, outdir, ...files),
      cwd,
      outdir,
      check: () => {
        const objects = manifestsBelow(join(cwd, outdir)).filter(({ metadata }) => metadata.name.startsWith('app-'));
        assert.equal(objects.length, 10_000);
      },
    },
  ];
  return {
    work: 'A cdk8s app with 10,000 objects in a platform',
    peer: 'The same objects in a plain chart',
    ours: app('cdk8s-platform.cjs', 'ours'),
    theirs: app('cdk8s-chart.cjs', 'peer'),
    maxRatio: 2,
    pairs: 5,
  };
}

export function cdktfApp(): Comparison {
  const { folder: cwd, files } = chainedProject(50);
  const app = (name: string, outdir: string, stack: string): Command[] => [
    {
      argv: peer(name, outdir, ...files),
      cwd,
      outdir,
      check: () => assert.equal(terraformManifestCount(join(cwd, outdir), stack), 10_000),
    },
  ];
  return {
    work: 'A cdktf app that mounts 10,000 objects',
    peer: 'A cdktf app with the same `Manifest`s',
    ours: app('cdktf-mount.cjs', 'ours', 'bench-addons'),
    theirs: app('cdktf-manifests.cjs', 'peer', 'peer'),
    maxRatio: 1.5,
    pairs: 5,
  };
}

export function growth(): Comparison {
  const synth = (addonCount: number): Command[] => {
    const { folder: cwd } = chainedProject(addonCount);
    return [
      {
        argv: brownfield('synth', '--assume-empty'),
        cwd,
        outdir: 'dist',
        check: () => assert.equal(manifestsBelow(join(cwd, 'dist')).length, addonCount * 200),
      },
    ];
  };
  return {
    work: '`synth` of 10,000 objects in 50 chained addons',
    peer: '1,000 in 5',
    ours: synth(50),
    theirs: synth(5),
    maxRatio: 10,
    maxMegabytes: 500,
    pairs: 5,
  };
}

export function help(): Comparison {
  return {
    work: '`brownfield --help`',
    peer: '`node -e 0`',
    ours: [{ argv: brownfield('--help'), check: (stdout) => assert.match(stdout, /Usage: brownfield/) }],
    theirs: [{ argv: [process.execPath, '-e', '0'], check: (stdout) => assert.equal(stdout, '') }],
    maxRatio: 2,
    pairs: 31,
  };
}

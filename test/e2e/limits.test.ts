import { chmodSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { configMap } from '../support/objects';
import { listOf, scratch } from '../support/scratch';
import { exec } from './support/exec';
import { BIN } from './support/project';

const levels = (line: (level: number) => string) =>
  Array.from({ length: 30 }, (_, index) => line(index + 1)).join('\n');
const HOSTILE = {
  'an alias bomb': [
    `a0: &a0 [x, x]\n${levels((n) => `a${n}: &a${n} [${Array(9).fill(`*a${n - 1}`)}]`)}`,
    /aliases expand to more than the limit|not a brownfield snapshot/,
  ],
  'an alias that contains itself': ['a: &a [*a]', /nesting is deeper than the limit|not a brownfield snapshot/],
  '100,000 levels of nesting': [
    `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`,
    /nesting is deeper than the limit of 200 levels/,
  ],
  '30 MB of empty maps': [`{"a":[${'{},'.repeat(10_000_000)}{}]}`, /more than the limit of [\d,]+ keys and values/],
  'a 1 GB file': ['', /is larger than the limit of \d+ MiB/],
} as const;

const planWithSmallHeap = (cwd: string, ...args: string[]) =>
  exec('node', ['--max-old-space-size=512', BIN, 'plan', ...args], { cwd });
const CONFIG = { name: 'p', addons: [{ use: 'manifests', with: { paths: ['input'] } }] };

describe.each([
  ['config', ['-f', 'input', '--assume-empty']],
  ['manifest', ['--assume-empty']],
  ['snapshot', ['--cluster', 'input']],
])('as a %s, under a 512 MB heap', (_, args) => {
  test.each(Object.entries(HOSTILE))('%s is refused', async (__, [content, message]) => {
    const folder = scratch({ 'brownfield.yaml': CONFIG, input: content });
    if (!content) truncateSync(join(folder, 'input'), 1024 ** 3);
    const { status, stderr } = await planWithSmallHeap(folder, ...args);
    expect([status, stderr.split('\n')]).toEqual([1, [expect.stringMatching(message), expect.any(String), '']]);
  });

  test('a device that never ends is refused', async () => {
    const folder = scratch({ 'brownfield.yaml': CONFIG });
    symlinkSync('/dev/zero', join(folder, 'input'));
    expect(await planWithSmallHeap(folder, ...args)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/is larger than the limit of \d+ MiB/),
    });
  });
});

describe('a pipe', () => {
  const MANIFEST = JSON.stringify(configMap('piped'));
  const planIn = (script: string, path: string) => {
    const config = { name: 'p', addons: [{ use: 'manifests', with: { paths: [path] } }] };
    const env = { PLAN: `${process.execPath} ${BIN} plan --assume-empty`, MANIFEST };
    return exec('bash', ['-c', script], { cwd: scratch({ 'brownfield.yaml': config }), env });
  };

  test.each([
    ['as standard input', '(sleep 1; echo "$MANIFEST") | $PLAN', '/dev/stdin'],
    ['by process substitution', '$PLAN 7< <(echo "$MANIFEST")', '/dev/fd/7'],
    ['whose writer comes late', 'mkfifo input; (sleep 1; echo "$MANIFEST" > input) & $PLAN', 'input'],
  ])('%s is read', async (_, script, path) => {
    expect(await planIn(script, path)).toMatchObject({ status: 0, stdout: expect.stringContaining('piped') });
  });

  test.each([
    ['that never ends', 'yes | $PLAN', '/dev/stdin', 'larger than the limit of 32 MiB'],
    ['with no writer', 'mkfifo input; $PLAN', 'input', 'nothing wrote to within the limit of 5 seconds'],
  ])('%s is refused', async (_, script, path, message) => {
    expect(await planIn(script, path)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  });
});

test.each([
  ['helm', { use: 'helm', with: { chart: './chart', release: 'shop', namespace: 'default' } }],
  ['kustomize', { use: 'manifests', with: { paths: ['base'] } }],
  ['sops', { use: 'manifests', with: { paths: ['encrypted.yaml'] } }],
])('%s is stopped once it has printed too much', async (program, addon) => {
  const folder = scratch({
    'brownfield.yaml': { name: 'p', addons: [addon] },
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'base/kustomization.yaml': { resources: [] },
    'encrypted.yaml': { sops: { mac: 'x' } },
    [`bin/${program}`]: '#!/bin/sh\nyes',
  });
  chmodSync(join(folder, 'bin', program), 0o755);
  const env = { PATH: `${join(folder, 'bin')}:${process.env.PATH}` };
  expect(await exec('node', [BIN, 'plan', '--assume-empty'], { cwd: folder, env })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${program} printed more than the limit of 32 MiB`),
  });
});

test('a chart that is a device is refused', async () => {
  const addons = [{ use: 'helm', with: { chart: '/dev/zero', release: 'shop', namespace: 'default' } }];
  const result = await planWithSmallHeap(scratch({ 'brownfield.yaml': { name: 'p', addons } }), '--assume-empty');
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('is a device or a pipe') });
});

test('too many objects are refused', async () => {
  const input = listOf(...Array.from({ length: 20_001 }, (_, index) => configMap(`c${index}`)));
  const result = await planWithSmallHeap(scratch({ 'brownfield.yaml': CONFIG, input }), '--assume-empty');
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('more than the limit of 20000') });
});

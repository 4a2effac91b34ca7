import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describeObject } from '../../lib/kubernetes/objects/identity';
import { parseManifests } from '../../lib/kubernetes/yaml/manifest';
import { readFiles, ROOT, scratch } from '../support/scratch';
import { withCluster } from './support/control-plane';
import { exec, succeed } from './support/exec';

/** A copy of the repository, so that its output and its state do not land in the real one. */
function checkout() {
  const folder = scratch();
  for (const name of [
    'package.json',
    'tsconfig.json',
    'cdk8s.yaml',
    'cdktf.json',
    'lib',
    'apps',
    'imports',
    'scripts',
    'build',
  ]) {
    if (existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  }
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  return folder;
}

const objectsIn = (files: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(files)
      .filter(([path]) => path.endsWith('.yaml'))
      .flatMap(([path, text]) => parseManifests(text, path))
      .map(({ object }) => [describeObject(object), object]),
  );

test("npm start, cdk8s synth and cdktf deploy '*' work from the repository's root", () =>
  withCluster({}, async (cluster) => {
    const cwd = checkout();
    const offline = { KUBECONFIG: undefined };
    expect(await succeed(exec('npm', ['start'], { cwd, env: offline }))).toContain(
      'HelmChartConfig kube-system/traefik',
    );
    const started = readFiles(join(cwd, 'dist'));
    expect(Object.keys(readFiles(join(cwd, 'cdktf.out/stacks')))).toHaveLength(3);

    await succeed(exec('npx', ['cdk8s', 'synth', '--no-check-upgrade'], { cwd, env: offline }));
    const synthesized = readFiles(join(cwd, 'dist'));
    expect(Object.keys(synthesized)).toContain('nebari-3-resources.k8s.yaml');
    expect(objectsIn(synthesized)).toEqual(objectsIn(started));

    const env = { KUBECONFIG: cluster.kubeconfig, CDKTF_HOME: join(cwd, '.cdktf') };
    await succeed(exec('cdktf', ['deploy', '*', '--auto-approve', '--skip-provider-lock'], { cwd, env }));
    expect((await cluster.get('ingressroute', 'hub')).metadata.labels).toEqual({ 'brownfield/platform': 'nebari' });
  }));

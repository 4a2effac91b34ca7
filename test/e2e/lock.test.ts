import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { main } from '../../lib/cli/main';
import { apply } from '../../lib/commands/apply';
import { loadFleet } from '../../lib/config/load';
import { configMap } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { APPLY, DESTROY, manifestProject, type Project, redeclare } from './support/project';
import { start } from './support/running';

let cluster: ControlPlane;
let withoutLeases: string;

beforeAll(async () => {
  cluster = await ControlPlane.start({ standIn: false });
  const groups = ['', 'apps', 'apiextensions.k8s.io', 'admissionregistration.k8s.io', 'apiregistration.k8s.io'];
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'no-leases' } };
  const rules = [
    { apiGroups: groups, resources: ['*'], verbs: ['*'] },
    { apiGroups: ['*'], resources: ['*'], verbs: ['list'] },
  ];
  await cluster.create({ ...rbac, kind: 'ClusterRole', rules });
  await cluster.kubectl('create', 'clusterrolebinding', 'no-leases', '--clusterrole=no-leases', '--user=viewer');
  withoutLeases = join(cluster.folder, 'viewer.kubeconfig');
});

/** No controller runs here, so a run waits for it until the test says that it is ready. */
const deployment = (name: string) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace: 'default' },
  spec: {
    selector: { matchLabels: { name } },
    template: { metadata: { labels: { name } }, spec: { containers: [{ name: 'app', image: 'app:1' }] } },
  },
});
const makeReady = (name: string) => {
  const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  return cluster.kubectl(
    'patch',
    'deployment',
    name,
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status }),
  );
};
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';
const leaseOf = ({ name }: Project) => cluster.get('lease', `brownfield-${name}`, '-n', 'kube-system');
const inventoryOf = async ({ name }: Project) =>
  (await cluster.get('configmap', `brownfield-${name}`, '-n', 'kube-system')).data;
const uidOf = async (name: string) => (await cluster.get('configmap', name))?.metadata.uid;

async function waitingApply(project: Project) {
  const run = start(project, 'apply', '--yes');
  await run.says('Waiting for Deployment');
  return run;
}

/** A run in this process, during whose question something else happens. */
async function whileAsking(project: Project, args: string[], meanwhile: () => unknown) {
  let said = '';
  const say = (text: string) => void (said += text);
  const flags = ['-f', join(project.folder, 'brownfield.yaml'), '-o', join(project.folder, 'slow')];
  const ask = async () => (await meanwhile(), 'yes');
  const status = await main([...args, ...flags, '--kubeconfig', withoutLeases], {
    out: say,
    err: say,
    hasColour: () => false,
    ask,
  });
  return { status, said };
}

/** Its first `terraform apply` hangs until it is interrupted. */
function withSlowTerraform(name: string) {
  const project = manifestProject(cluster, [configMap(name)]);
  project.terraformProgram = join(project.folder, 'slow-terraform');
  const script = `#!/bin/sh
[ "$1" = apply ] && [ ! -e "${project.folder}/started" ] || exec terraform "$@"
trap 'touch "${project.folder}/interrupted"; exit 1' INT
touch "${project.folder}/started"; sleep 60`;
  writeFileSync(project.terraformProgram, script, { mode: 0o700 });
  return project;
}
const untilTouched = ({ folder }: Project, name: string) =>
  eventually(() => expect(existsSync(join(folder, name))).toBe(true));

describe('with a Lease', () => {
  test('other runs are told who holds it, and write nothing; plans take none', async () => {
    const project = manifestProject(cluster, [deployment('first')]);
    const first = await waitingApply(project);
    redeclare(project, deployment('first'), configMap('one-more'));
    const before = cluster.writes();
    const others = [APPLY, DESTROY, ['forget', 'Deployment/default/first']].map((args) => project.try(...args));
    for (const { status, stderr } of await Promise.all(others)) {
      expect(stderr).toMatch(new RegExp(`error: .* locked by .*brownfield apply, pid ${first.pid},.* since 20\\d\\d-`));
      expect(status).toBe(1);
    }
    expect((await project.plan('--server-dry-run')).object('ConfigMap', 'one-more').action).toBe('create');
    expect(cluster.writes()).toEqual(before);
    await makeReady('first');
    expect(await first.ended).toMatchObject({ status: 0 });
    expect(await leaseOf(project)).toBeUndefined();
  });

  test.each(['SIGINT', 'SIGTERM'] as const)('%s to the whole process group releases it', async (signal) => {
    const project = manifestProject(cluster, [deployment(signal.toLowerCase())]);
    const run = await waitingApply(project);
    expect(await leaseOf(project)).toBeDefined();
    process.kill(-run.pid, signal);
    expect(await run.ended).toMatchObject({ signal });
    expect(await leaseOf(project)).toBeUndefined();
  });

  test('a caller that aborts during the question gets its reason back, and a late yes writes nothing', async () => {
    const project = manifestProject(cluster, [configMap('aborted')]);
    const [{ platform }] = await loadFleet(join(project.folder, 'brownfield.yaml'));
    const [stopping, reason] = [new AbortController(), new Error('The roll-out was called off.')];
    const [listeners, show] = [process.listenerCount('SIGINT'), jest.fn()];
    let sayYes: () => void;
    const confirm = async () => {
      expect([await leaseOf(project), process.listenerCount('SIGINT')]).toEqual([expect.anything(), listeners]);
      stopping.abort(reason);
      await new Promise<void>((resolve) => (sayYes = resolve));
    };
    const connection = { kubeconfig: cluster.env.KUBECONFIG };
    const context = { connection, signal: stopping.signal, progress: () => undefined, show, confirm };

    await expect(apply(platform, { outdir: project.folder }, context)).rejects.toBe(reason);
    expect(show.mock.calls).toEqual([[expect.objectContaining({ hasChanges: true })]]);
    expect(await leaseOf(project)).toBeUndefined();
    const before = cluster.writes();
    sayYes();
    expect((await project.plan()).object('ConfigMap', 'aborted').action).toBe('create');
    expect(cluster.writes()).toEqual(before);
  });

  // These each take a Lease's time, so they share it.
  test('a killed run is succeeded, a paused one stops writing, and one that was only busy goes on', async () => {
    const killed = async () => {
      const project = manifestProject(cluster, [deployment('killed')]);
      process.kill(-(await waitingApply(project)).pid, 'SIGKILL');
      const future = JSON.stringify({ spec: { renewTime: '2999-01-01T00:00:00.000000Z' } });
      await cluster.kubectl('patch', 'lease', `brownfield-${project.name}`, '-n', 'kube-system', '-p', future);
      await project.run(...APPLY);
      expect(await leaseOf(project)).toBeUndefined();
    };
    const paused = async (name: string, isOvertaken: boolean) => {
      const project = manifestProject(cluster, [configMap(name)]);
      await project.run(...APPLY);
      const uid = await uidOf(name);
      redeclare(project, deployment(name));
      const slow = start(project, 'apply', '--yes');
      await slow.says('Waiting for Deployment');
      process.kill(slow.pid, 'SIGSTOP');
      if (isOvertaken) {
        redeclare(project, deployment(name), configMap(name));
        await project.run(...APPLY);
      } else {
        await eventually(async () => {
          const { spec } = await cluster.call('GET', `${LEASES}/brownfield-${project.name}`);
          expect(Date.now() - Date.parse(spec.renewTime)).toBeGreaterThan(spec.leaseDurationSeconds * 1000);
        });
      }
      await makeReady(name);
      process.kill(slow.pid, 'SIGCONT');
      const stopped = { status: 1, said: expect.stringContaining('lost its lock') };
      expect(await slow.ended).toMatchObject(isOvertaken ? stopped : { status: 0 });
      expect(await uidOf(name)).toBe(isOvertaken ? uid : undefined);
      expect(await leaseOf(project)).toBeUndefined();
    };
    // It is interrupted although the run cannot act, and is run again since nobody took over.
    const pausedWithTerraform = async () => {
      const project = withSlowTerraform('paused-terraform');
      const run = start(project, ...APPLY, '--target', 'terraform');
      await untilTouched(project, 'started');
      process.kill(run.pid, 'SIGSTOP');
      await untilTouched(project, 'interrupted');
      process.kill(run.pid, 'SIGCONT');
      await run.says('retained: Apply complete');
      process.kill(run.pid, 'SIGTERM');
      expect(await run.ended).toMatchObject({ signal: 'SIGTERM' });
      expect(await leaseOf(project)).toBeUndefined();
    };
    await Promise.all([pausedWithTerraform(), killed(), paused('overtaken', true), paused('busy', false)]);
  });

  test('a run whose Lease is taken interrupts its Terraform, and leaves the Lease to its new holder', async () => {
    const project = withSlowTerraform('slow-terraform');
    const run = start(project, ...APPLY, '--target', 'terraform');
    await untilTouched(project, 'started');
    const theirs = JSON.stringify({ spec: { holderIdentity: 'another run' } });
    await cluster.kubectl('patch', 'lease', `brownfield-${project.name}`, '-n', 'kube-system', '-p', theirs);
    expect(await run.ended).toMatchObject({ status: 1, said: expect.stringContaining('lost its lock') });
    expect(existsSync(join(project.folder, 'interrupted'))).toBe(true);
    expect((await leaseOf(project)).spec.holderIdentity).toBe('another run');
  });

  test('a missing inventory namespace is still the plan’s error', async () => {
    const project = manifestProject(cluster, [configMap('nowhere')], { inventoryNamespace: 'absent' });
    expect(await project.try(...APPLY)).toMatchObject({
      status: 2,
      output: expect.stringContaining("The inventory's namespace absent does not exist"),
    });
  });
});

describe('where Leases are forbidden, the slower run', () => {
  const STOPPED = { status: 1, said: expect.stringContaining('changed by someone else during this run') };
  const installed = async (...objects: object[]) => {
    const project = manifestProject(cluster, objects);
    project.env.KUBECONFIG = withoutLeases;
    expect(await project.try(...APPLY)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('warning: Going on without a lock'),
    });
    return project;
  };

  test('does not prune, after its wait, what the newer run declared again', async () => {
    const project = await installed(deployment('waits'), configMap('again'));
    const uid = await uidOf('again');
    redeclare(project, deployment('waits'));
    const slow = await waitingApply(project);
    redeclare(project, deployment('waits'), configMap('again'));
    await project.run(...APPLY);
    const inventory = await inventoryOf(project);
    await makeReady('waits');
    expect(await slow.ended).toMatchObject(STOPPED);
    expect([await uidOf('again'), await inventoryOf(project)]).toEqual([uid, inventory]);
  });

  test.each([
    ['has no inventory to write', ['apply']],
    ['drives Terraform', ['apply', '--target', 'terraform']],
    ['destroys', ['destroy']],
  ])('writes nothing if it %s', async (_, args) => {
    const name = args.join('').replaceAll('-', '');
    const project = await installed(configMap(name));
    redeclare(project, configMap(name, { from: 'slower' }));
    let left: unknown[] = [];
    const outcome = await whileAsking(project, args, async () => {
      redeclare(project, configMap(name), configMap(`${name}-newer`));
      await project.run(...APPLY);
      left = [await inventoryOf(project), await cluster.get('configmap', name, `${name}-newer`)];
    });
    expect(outcome).toMatchObject(STOPPED);
    expect([await inventoryOf(project), await cluster.get('configmap', name, `${name}-newer`)]).toEqual(left);
  });

  test('stops destroying once the same config has been applied again', async () => {
    const held = configMap('held');
    const project = await installed({ ...held, metadata: { ...held.metadata, finalizers: ['example.com/hold'] } });
    const slow = start(project, ...DESTROY);
    await slow.says('Waiting for ConfigMap');
    process.kill(slow.pid, 'SIGSTOP');
    await cluster.kubectl('patch', 'configmap', 'held', '--type=merge', '-p', '{"metadata":{"finalizers":null}}');
    await project.run(...APPLY);
    const inventory = await inventoryOf(project);
    process.kill(slow.pid, 'SIGCONT');
    expect(await slow.ended).toMatchObject(STOPPED);
    expect(await inventoryOf(project)).toEqual(inventory);
  });

  test('is not needlessly stopped by its own Terraform', async () => {
    const project = await installed(configMap('alone'));
    redeclare(project, configMap('alone'), configMap('alone-too'));
    await project.run(...APPLY, '--target', 'terraform');
    expect((await inventoryOf(project)).objects).toContain('alone-too');
    await project.run(...DESTROY, '--target', 'terraform');
    expect(await uidOf('alone-too')).toBeUndefined();
  });
});

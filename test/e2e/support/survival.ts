import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { main } from '../../../lib/cli/main';
import { resourceName } from '../../../lib/terraform/emit/address';
import { configMap, theirTraefik } from '../../support/objects';
import { listOf } from '../../support/scratch';
import { ControlPlane, withCluster } from './control-plane';
import { eventually, succeed } from './exec';
import { Gateway } from './gateway';
import { APPLY, BIN, DESTROY, Project } from './project';
import { cdktf, cdktfAppFor, expectStoppedByGuard, leaveTraefikCrds, TENANT_THINGS, whyStopped } from './s1';
import { describeWithShared, shared } from './shared';
import { witness } from './witness';

const HOUSE_LIMITS = {
  apiVersion: 'v1',
  kind: 'LimitRange',
  metadata: { name: 'house-limits', namespace: 'team-2' },
  spec: { limits: [{ type: 'Container', defaultRequest: { cpu: '50m', memory: '64Mi' } }] },
};
const NAMESPACES = { use: 'namespaces', with: { names: ['team-1', 'team-2', 'team-3'], labels: { tier: 'data' } } };
const TRAEFIK = { use: 'traefik', with: { namespace: 'team-1' } };
const EXTRAS = { use: 'manifests', name: 'extras', with: { paths: ['extras.json'] } };
const RULES = { objects: { 'LimitRange/team-2/house-limits': { onExisting: 'adopt' } } };
const CRD_KEY = 'CustomResourceDefinition.apiextensions.k8s.io/ingressroutetcps.traefik.io';

/** One story, told for each way to deploy. After every chapter, all that was there before must be as it was. */
export function describeSurvival(driver: 'yaml' | 'terraform' | 'cdktf') {
  describeWithShared(
    `what was there survives ${driver === 'cdktf' ? 'bare cdktf' : `apply and destroy with --target ${driver}`}`,
    () => {
      const isBare = driver === 'cdktf';
      const target = ['--target', driver];
      let cluster: ControlPlane;
      let project: Project;
      let expectIntact: () => Promise<void>;
      const deploy = () => (isBare ? cdktf(project, 'deploy') : project.try(...APPLY, ...target));
      const declareExtras = (...objects: object[]) =>
        project.write({ 'extras.json': listOf(HOUSE_LIMITS, configMap('ours'), ...objects) });
      const ourTraefik = async () => (await cluster.get('deployment', 'traefik', '-n', 'team-1'))?.metadata.uid;
      const lookAgain = async (...more: string[][]) =>
        void (expectIntact = await witness(cluster, ...TENANT_THINGS, ...more));

      beforeAll(async () => {
        cluster = await ControlPlane.start({ controllers: true });
        await leaveTraefikCrds(cluster);
        await lookAgain();
        project = new Project(cluster, { name: 'survivor', addons: [NAMESPACES, TRAEFIK, EXTRAS], ...RULES });
        if (isBare) cdktfAppFor(project);
        declareExtras();
      });
      afterEach(async () => {
        project.env = { CDKTF_HOME: project.env.CDKTF_HOME };
        await expectIntact();
      });

      test('a process killed mid-apply, and run again', async () => {
        const [program, ...args] = isBare
          ? ['cdktf', 'deploy', '*', '--auto-approve', '--skip-provider-lock']
          : [process.execPath, BIN, ...APPLY, ...target];
        const gateway = await Gateway.start(cluster);
        const child = spawn(program, args, {
          cwd: project.folder,
          env: { ...process.env, ...project.environment, ...gateway.env },
          detached: true,
          stdio: 'ignore',
        });
        gateway.on(/^PATCH \/api\/v1\/namespaces\/[^/]+$/, async (forward) => {
          const reply = await forward();
          process.kill(-child.pid!, 'SIGKILL');
          return reply;
        });
        expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
        await expectIntact();

        // cdktf runs Terraform in a session of its own, which may hold the lock a moment longer.
        await eventually(() => succeed(deploy()), isBare ? 60 : 0);
        expect(await ourTraefik()).toBeDefined();
        await project.expectSettled();
      });

      test('a renamed construct, an equivalent installed later, and an adopted CRD upgraded by its users', async () => {
        const uid = await ourTraefik();
        await cluster.create(theirTraefik());
        await cluster.applyFile(shared('upstream/traefik/v3.7.1/crds.yaml'));
        await lookAgain(['deployment', 'their-traefik']);
        project.declare([NAMESPACES, { ...TRAEFIK, name: 'ingress' }, EXTRAS], RULES);

        expect((await project.expectSettled()).addon('ingress').action).toBe('install');
        await succeed(deploy());
        expect(await ourTraefik()).toBe(uid);
      });

      test('a flipped toggle', async () => {
        if (driver === 'yaml') {
          // Without Terraform, the only toggle is the policy.
          project.declare([NAMESPACES, TRAEFIK, EXTRAS], { onExisting: 'reuse' });
          await succeed(deploy());
          project.declare([NAMESPACES, TRAEFIK, EXTRAS], RULES);
          return;
        }
        for (const key of [CRD_KEY, 'Namespace/team-1']) project.env[`TF_VAR_enable_${resourceName(key)}`] = 'false';
        await expectStoppedByGuard(project, deploy(), 'retained');
      });

      test('deleted state', async () => {
        const uid = await ourTraefik();
        const states = (readdirSync(project.folder) as string[]).filter((name) => name.includes('.tfstate'));
        for (const name of [...states, 'cdktf.out'])
          rmSync(join(project.folder, name), { recursive: true, force: true });
        if (driver === 'yaml') await cluster.kubectl('delete', 'configmap', 'brownfield-survivor', '-n', 'kube-system');
        await succeed(deploy());
        expect(await ourTraefik()).toBe(uid);
        await project.expectSettled();
      });

      test('a stale snapshot', async () => {
        project.write({ 'extras.json': listOf(HOUSE_LIMITS, configMap('late', { from: 'us' })) });
        const meanwhile = async () => {
          await cluster.kubectl('delete', 'configmap', 'ours');
          await cluster.create(configMap('ours', { from: 'them' }), configMap('late', { from: 'them' }));
          await lookAgain(['deployment', 'their-traefik'], ['configmap', 'ours', 'late']);
        };
        if (isBare) {
          await project.run('inspect', '-o', 'stale.json');
          await meanwhile();
          project.env.SNAPSHOT = 'stale.json';
          expect(await whyStopped(project, deploy(), 'addons')).toContain(
            'ConfigMap default/ours has been replaced or changed by someone else',
          );
        } else {
          // apply inspects afresh, so its snapshot can go stale only while it waits for an answer.
          let said = '';
          const say = (text: string) => void (said += text);
          const flags = [
            '-f',
            join(project.folder, 'brownfield.yaml'),
            '-o',
            join(project.folder, 'cdktf.out'),
            '--kubeconfig',
            cluster.kubeconfig,
          ];
          const status = await main(['apply', '--no-wait', ...target, ...flags], {
            out: say,
            err: say,
            hasColour: () => false,
            ask: () => meanwhile().then(() => 'yes'),
          });
          expect({ status, said }).toMatchObject({ status: 1, said: expect.stringContaining('by someone else') });
        }
        project.write({ 'extras.json': listOf(HOUSE_LIMITS) });
      });

      test("another cluster's snapshot, or its state", () =>
        withCluster({}, async (other) => {
          await other.create(configMap('ours'));
          if (isBare) {
            project.declare([]);
            await project.run('inspect', '--kubeconfig', other.kubeconfig, '-o', 'other.json');
            project.env.SNAPSHOT = 'other.json';
            const writes = cluster.writes();
            expect(await whyStopped(project, deploy(), 'retained')).toContain('not the cluster that was inspected');
            expect(cluster.writes()).toEqual(writes);
            project.env = { ...project.env, ...other.env };
            expect((await project.terraform('addons', 'destroy')).output).toContain('belongs to another cluster');
          } else {
            const { output } = await project.try(...DESTROY, ...target, '--kubeconfig', other.kubeconfig);
            expect(output).toContain(driver === 'yaml' ? 'nothing to destroy' : 'belongs to another cluster');
          }
          expect(other.writes()).toEqual([]);
        }));

      test('a dropped addon', async () => {
        project.declare([TRAEFIK]);
        const plan = await project.plan();
        expect(plan.object('LimitRange', 'house-limits').action).toBe('release');
        expect(plan.object('Namespace', 'team-2').action).toBe('release');
        await succeed(deploy());
        expect((await cluster.get('namespace', 'team-3')).metadata.labels.tier).toBeUndefined();
        await project.expectSettled();
      });

      test('destroy', async () => {
        // What the witness saw in team-1 includes our own Traefik by now, which is about to go.
        expectIntact = await witness(
          cluster,
          ['crd'],
          ['namespace'],
          ['deployment/shop', 'secret/shop-db', 'ingressroutetcp.traefik.io/shop-db', '-n', 'team-1'],
          ['limitrange', '-n', 'team-2'],
          ['deployment,configmap'],
        );
        if (isBare) {
          await expectStoppedByGuard(project, cdktf(project, 'destroy'), 'addons', '-destroy');
          await expectIntact();
        }
        const destroy = [...DESTROY, '--target', isBare ? 'terraform' : driver];
        expect((await project.try(...destroy)).output).toContain('in use by IngressRouteTCP team-1/shop-db');
        const said = await project.run(...destroy, '--even-if-in-use');
        expect(said).toMatch(/Left in place:[^]*CustomResourceDefinition ingressroutes.traefik.io[^]*Namespace team-1/);
        expect(await ourTraefik()).toBeUndefined();
      });
    },
  );
}

import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { Project } from './support/project';

const RBAC = 'rbac.authorization.k8s.io';
const IS_DEFAULT = { 'ingressclass.kubernetes.io/is-default-class': 'true' };

let cluster: ControlPlane;

beforeAll(async () => {
  cluster = await ControlPlane.start();
});

async function rootModule(files: Record<string, unknown>) {
  const made = new Project(cluster, {}, files);
  made.env = { TF_DISABLE_PLUGIN_TLS: '1' };
  const tf = (command: string, ...args: string[]) => succeed(made.exec('terraform', [command, '-no-color', ...args]));
  await tf('init');
  return Object.assign(made, { tf });
}

test("others' subjects, rules and annotations outlast the apply, and no remedy removes them", async () => {
  const rules = ['services', 'pods'].map((resource) => ({ apiGroups: [''], resources: [resource], verbs: ['get'] }));
  const subjects = [
    { apiGroup: RBAC, kind: 'Group', name: 'oncall' },
    { kind: 'ServiceAccount', name: 'web', namespace: 'default' },
  ];
  const named = { apiVersion: `${RBAC}/v1`, metadata: { name: 'web' } };
  await cluster.create(
    { ...named, kind: 'ClusterRole', rules },
    { ...named, kind: 'ClusterRoleBinding', subjects, roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'web' } },
  );
  const root = await rootModule({
    'class.json': JSON.stringify({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'IngressClass',
      metadata: { name: 'web', annotations: IS_DEFAULT },
      spec: { controller: 'example.com/web' },
    }),
    'main.tf': `
      resource "kubernetes_cluster_role" "web" {
        metadata { name = "web" }
        rule {
          api_groups = [""]
          resources  = ["services"]
          verbs      = ["get"]
        }
      }
      resource "kubernetes_cluster_role_binding" "web" {
        metadata {
          name   = "web"
          labels = { tier = "one" }
        }
        role_ref {
          api_group = "${RBAC}"
          kind      = "ClusterRole"
          name      = "web"
        }
        subject {
          kind = "ServiceAccount"
          name = "web"
        }
      }
      resource "kubernetes_manifest" "class" {
        manifest = {
          apiVersion = "networking.k8s.io/v1"
          kind       = "IngressClass"
          metadata   = { name = "web", labels = { tier = "one" } }
          spec       = { controller = "example.com/web" }
        }
      }`,
  });
  await succeed(root.exec('kubectl', ['apply', '-f', 'class.json']));
  const shown = await root.run('adopt', '.', '--on-existing', 'adopt');
  expect(shown).toContain('others have entries in subject');
  expect(shown).not.toContain('is-default-class');
  await root.tf('apply', '-auto-approve');
  const labels = { tier: 'one' };
  expect(await cluster.get('clusterrole', 'web')).toMatchObject({ rules });
  expect(await cluster.get('clusterrolebinding', 'web')).toMatchObject({ subjects, metadata: { labels } });
  expect((await cluster.get('ingressclass', 'web')).metadata).toMatchObject({ labels, annotations: IS_DEFAULT });
  await root.run('adopt', '.', '--check');
});

const configMaps = (...names: string[]) =>
  names.map((name) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: 'default' },
    data: { mode: 'theirs' },
  }));

test('one for_each adopts, reuses and creates, and a null argument is no edit', async () => {
  await cluster.create(...configMaps('a', 'b', 'single'));
  const root = await rootModule({
    'main.tf': `
      variable "mode" { default = "ours" }
      variable "namespace" { default = null }
      resource "kubernetes_config_map_v1" "each" {
        for_each = toset(["a", "b", "c"])
        metadata { name = each.key }
        data = { mode = "ours" }
      }
      resource "kubernetes_config_map_v1" "single" {
        metadata {
          name      = "single"
          namespace = var.namespace
        }
        data = { mode = var.mode }
      }`,
  });
  const reused = ['b', 'single'].flatMap((name) => ['--reuse', `ConfigMap/default/${name}`]);
  await root.run('adopt', '.', '--adopt', 'ConfigMap/default/a', ...reused);
  expect(await root.tf('apply', '-auto-approve')).not.toContain('was edited');
  for (const [name, mode] of Object.entries({ a: 'ours', b: 'theirs', c: 'ours' }))
    expect((await cluster.get('configmap', name)).data).toEqual({ mode });
  expect(await root.tf('plan', '-var=mode=other')).toContain('single was edited');
  await root.run('adopt', '.', '--check');
});

test('a run that leaves an existing object to be created does not succeed', async () => {
  await cluster.create(...configMaps('old'));
  const root = await rootModule({
    'app/main.tf': `
      variable "name" {}
      resource "kubernetes_config_map_v1" "it" {
        metadata { name = var.name }
        data = { mode = "ours" }
      }`,
    'main.tf': `
      module "apps" {
        source   = "./app"
        for_each = toset(["old", "new"])
        name     = each.key
      }`,
  });
  for (const more of [[], ['--check']])
    expect(await root.try('adopt', '.', '--reuse', 'ConfigMap/default/old', ...more)).toMatchObject({
      status: 2,
      stdout: expect.stringContaining('An apply would fail'),
    });
});

test("no default of the provider's makes it replace a Job, a CronJob or a StatefulSet", async () => {
  const metadata = { name: 'work', namespace: 'default' };
  const labels = { app: 'work' };
  const pod = (restartPolicy: string) => ({
    metadata: { labels },
    spec: { restartPolicy, containers: [{ name: 'work', image: 'busybox:1' }] },
  });
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await cluster.create(
    { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template: pod('Never') } },
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata,
      spec: { schedule: '0 0 1 1 *', jobTemplate: { spec: { template: pod('Never') } } },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata,
      spec: {
        serviceName: 'work',
        selector: { matchLabels: labels },
        template: pod('Always'),
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
      },
    },
  );
  const template = (restart_policy: string, image: string) => ({
    metadata: { labels },
    spec: { restart_policy, container: { name: 'work', image } },
  });
  const configuration = (job: object) =>
    JSON.stringify({
      resource: {
        kubernetes_job_v1: {
          work: { metadata, wait_for_completion: false, spec: { template: template('Never', 'busybox:1') } },
        },
        kubernetes_cron_job_v1: {
          work: {
            metadata,
            spec: {
              schedule: '0 0 1 1 *',
              job_template: { metadata: {}, spec: { ...job, template: template('Never', 'busybox:2') } },
            },
          },
        },
        kubernetes_stateful_set_v1: {
          work: {
            metadata,
            wait_for_rollout: false,
            spec: {
              service_name: 'work',
              selector: { match_labels: labels },
              template: template('Always', 'busybox:2'),
              volume_claim_template: {
                metadata: { name: 'data' },
                spec: { access_modes: claim.accessModes, resources: claim.resources },
              },
            },
          },
        },
      },
    });
  const root = await rootModule({ 'main.tf.json': configuration({ completions: 3 }) });
  const refused = await root.try('adopt', '.', '--on-existing', 'adopt');
  expect(refused.status).toBe(1);
  expect(refused.stderr).toContain('would delete and recreate the object of kubernetes_cron_job_v1.work, because');
  await root.run('adopt', '.', '--on-existing', 'adopt', '--reuse', 'CronJob/default/work');

  const plain = await rootModule({ 'main.tf.json': configuration({}) });
  await plain.run('adopt', '.', '--on-existing', 'adopt');
  expect(await plain.tf('apply', '-auto-approve')).toMatch(/3 imported, .* 0 destroyed/);
  expect((await cluster.get('statefulset', 'work')).spec.template.spec.containers[0].image).toBe('busybox:2');
  expect(await plain.tf('plan')).toContain('No changes');
});

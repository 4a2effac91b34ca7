import { configMap, deployment, objectOf, widget, widgetCrd } from '../support/objects';
import { withCluster } from './support/control-plane';
import { APPLY, manifestProject, redeclare } from './support/project';
import { cdktfAppFor, deployApp, synthApp } from './support/s1';

const TEXTS = {
  home: '${HOME}',
  code: '%{http_code}',
  escaped: '$${x}',
  mode: '0o755',
  on: 'on',
  tab: '\tindented\nline\n',
  token: '${TfToken[TOKEN.9]}',
  empty: '',
};
const RBAC = 'rbac.authorization.k8s.io';

/** What the Terraform provider fails on when it is given such manifests as they are. */
function awkwardObjects(image = 'example.com/app:1') {
  const crd = widgetCrd({
    v1: objectOf({ size: { type: 'integer' }, note: { type: 'string', description: 'x'.repeat(400_000) } }),
  });
  Object.assign(crd, { status: { acceptedNames: { kind: '', plural: '' }, conditions: [], storedVersions: [] } });
  crd.spec.preserveUnknownFields = false;
  const app = deployment(
    'app',
    {
      image,
      args: [],
      env: [{ name: 'EMPTY', value: '' }],
      resources: { limits: { cpu: '1000m', memory: '1024Mi' }, requests: { cpu: 0.5 } },
      volumeMounts: [{ name: 'scratch', mountPath: '/scratch', readOnly: false }],
      readinessProbe: { initialDelaySeconds: 0, tcpSocket: { port: 80 } },
    },
    { creationTimestamp: null },
  );
  app.spec.replicas = 2;
  Object.assign(app.spec.template.spec, {
    hostNetwork: false,
    tolerations: [],
    nodeSelector: {},
    volumes: [{ name: 'scratch', emptyDir: { sizeLimit: '1024Mi' } }],
  });
  const hook = {
    name: 'widgets.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
  };
  return [
    crd,
    widget('one', { size: 0, note: '' }),
    app,
    configMap('texts', TEXTS),
    configMap('empty', {}),
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'plain' }, stringData: { password: 'a ${secret} value' } },
    {
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'quota' },
      spec: { hard: { 'requests.storage': '1024Gi' } },
    },
    {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'once' },
      spec: {
        template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/job' }] } },
      },
    },
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'deny' },
      spec: { podSelector: {}, ingress: [] },
    },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRole',
      metadata: { name: 'all:widgets' },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' } }] },
      rules: [],
    },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata: { name: 'view' },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'view' },
      subjects: [{ apiGroup: '', kind: 'ServiceAccount', name: 'default' }],
    },
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'widgets' },
      webhooks: [
        {
          ...hook,
          clientConfig: { caBundle: '', service: { name: 'hook', namespace: 'default' } },
          objectSelector: {},
          namespaceSelector: { matchLabels: { checked: 'yes' } },
        },
      ],
    },
  ];
}

const FILLED_IN = {
  clientConfig: { caBundle: Buffer.from('a certificate').toString('base64') },
  objectSelector: { matchLabels: { injected: 'yes' } },
  namespaceSelector: {
    matchLabels: { checked: 'yes' },
    matchExpressions: [{ key: 'control-plane', operator: 'DoesNotExist' }],
  },
};

async function playInjector(cluster) {
  const patch = JSON.stringify({ webhooks: [{ name: 'widgets.example.com', ...FILLED_IN }] });
  await cluster.kubectl('patch', 'validatingwebhookconfiguration', 'widgets', '--field-manager=injector', '-p', patch);
}

async function expectArrived(cluster) {
  expect((await cluster.get('configmap', 'texts')).data).toEqual(TEXTS);
  expect((await cluster.get('widget', 'one')).spec).toEqual({ size: 0, note: '' });
  expect(Buffer.from((await cluster.get('secret', 'plain')).data.password, 'base64').toString()).toBe(
    'a ${secret} value',
  );
  expect((await cluster.get('validatingwebhookconfiguration', 'widgets')).webhooks[0]).toMatchObject(FILLED_IN);
}

describe('zero values, quantities, awkward text, a 400 kB CRD with its resource, and a filled-in webhook', () => {
  test('go through a cdktf app at the first try, the next plan is empty, and drift in images and replicas is seen', () =>
    withCluster({ controllers: true }, async (cluster) => {
      const project = cdktfAppFor(manifestProject(cluster, awkwardObjects()));
      expect(await deployApp(project)).not.toMatch(/a \$\{secret\}|YSAke3NlY3JldH0/);
      await playInjector(cluster);
      await project.expectEmptyTerraformPlans();
      await project.expectSettled('--target', 'terraform');

      await cluster.kubectl('set', 'image', 'deployment/app', 'main=example.com/drifted:1');
      await cluster.kubectl('scale', 'deployment/app', '--replicas=5');
      await cluster.kubectl('rollout', 'restart', 'deployment/app');
      expect((await project.terraform('addons', 'plan')).output).toMatch(
        /replicas = 5 -> 2.*"example.com\/drifted:1" -> "example.com\/app:1"/,
      );
      await deployApp(project);
      expect((await cluster.get('deployment', 'app')).spec.replicas).toBe(2);
      await synthApp(project);
      await project.expectEmptyTerraformPlans(['addons']);
      await expectArrived(cluster);
    }));

  test('go through kubectl and through apply, and settle', () =>
    withCluster({ controllers: true }, async (cluster) => {
      const project = manifestProject(cluster, awkwardObjects());
      await project.deployYaml();
      await playInjector(cluster);
      expect(
        (await project.deployToFixedPoint('yaml')).object('ValidatingWebhookConfiguration', 'widgets').action,
      ).toBe('unchanged');
      await expectArrived(cluster);

      redeclare(project, ...awkwardObjects('example.com/app:2'));
      await project.run(...APPLY);
      expect((await cluster.get('deployment', 'app')).spec.template.spec.containers[0].image).toBe('example.com/app:2');
      await project.expectSettled();
      await expectArrived(cluster);
    }));
});

test("Terraform adopts objects beside their other managers' keys and variables, and resolves references", () =>
  withCluster({}, async (cluster) => {
    await cluster.create(
      configMap('shared', { ours: 'old', theirs: 'stays' }),
      deployment('app', { env: [{ name: 'THEIRS', value: 'stays' }] }),
    );
    const project = manifestProject(cluster, [
      configMap('shared', { ours: 'new' }),
      deployment('app', { env: [{ name: 'OURS', value: 'new' }] }),
    ]);
    project.declare([
      { use: 'manifests', with: { paths: ['objects.json'] }, onExisting: 'adopt' },
      {
        use: 'namespaces',
        with: {
          names: ['referring'],
          annotations: { 'example.com/role': { $terraform: 'terraform_data.role.output' } },
        },
      },
    ]);
    project.write({
      [`${project.stackFolder('retained')}/mine.tf`]: 'resource "terraform_data" "role" { input = "from-terraform" }',
    });
    expect((await project.plan()).codes).toEqual(['terraform-reference']);

    await project.deployToFixedPoint('terraform');
    expect((await cluster.get('configmap', 'shared')).data).toEqual({ ours: 'new', theirs: 'stays' });
    expect(
      (await cluster.get('deployment', 'app')).spec.template.spec.containers[0].env.map(({ name }) => name).sort(),
    ).toEqual(['OURS', 'THEIRS']);
    expect((await cluster.get('namespace', 'referring')).metadata.annotations['example.com/role']).toBe(
      'from-terraform',
    );
  }));

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { extractSchemas } from '../../scripts/extract-kubernetes-schemas';
import { configMap, deployment, guardOn, service } from '../support/objects';
import { later, ROOT } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { manifestProject, redeclare } from './support/project';
import { certify } from './support/webhook-server';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

test('the committed schemas are what the API server publishes', async () => {
  const committed = readFileSync(join(ROOT, 'lib/kubernetes/schemas/built-in.json'), 'utf8');
  expect((await extractSchemas(cluster)).split('\n')).toEqual(committed.split('\n'));
});

/** What policy engines and service meshes do. Applied twice, it changes nothing more. */
function mutate({ kind, spec, data }: any) {
  if (kind === 'ConfigMap') return { path: '/data', value: { ...data, injected: 'yes' } };
  const add = (list: any[], item: any, key = 'name') =>
    list.some((one) => one[key] === item[key]) ? list : [...list, item];
  const pod = spec.template.spec;
  const [main] = pod.containers;
  main.resources.requests.cpu = '250m';
  main.image = main.image.replace(/^example\.com/, 'mirror.example.com');
  main.env = add(main.env, { name: 'INJECTED', value: 'yes' });
  pod.containers = add(pod.containers, { name: 'sidecar', image: 'example.com/sidecar:1' });
  pod.tolerations = add(pod.tolerations, { key: 'injected', operator: 'Exists' }, 'key');
  // The provider fixes the number of volumes when it plans, at one if none is declared.
  pod.volumes = add(pod.volumes ?? [], { name: 'injected', emptyDir: {} });
  spec.template.metadata.labels.injected = 'yes';
  return { path: '/spec', value: spec };
}

/** Mutates the objects that are labelled `mutate: yes`. */
async function serveWebhook() {
  const identity = await certify([]);
  const server = createServer(identity, (incoming, outgoing) => {
    void json(incoming).then(({ apiVersion, kind, request }: any) => {
      const patch = Buffer.from(JSON.stringify([{ op: 'add', ...mutate(request.object) }])).toString('base64');
      const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
      outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  later(() => server.close().closeAllConnections());
  const url = `https://localhost:${(server.address() as AddressInfo).port}`;
  const configuration = guardOn('mutate', 'apps/deployments', {
    clientConfig: { url, caBundle: identity.cert.toString('base64') },
    objectSelector: { matchLabels: { mutate: 'yes' } },
    rules: [
      {
        apiGroups: ['', 'apps'],
        apiVersions: ['*'],
        resources: ['deployments', 'configmaps'],
        operations: ['CREATE', 'UPDATE'],
      },
    ],
  });
  await cluster.create({ ...configuration, kind: 'MutatingWebhookConfiguration' });
  await eventually(async () => {
    const answer = await cluster.send(['create', '--dry-run=server', '-o', 'json'], configMap('probe', {}, MUTATED));
    expect(JSON.stringify(answer)).toContain('injected');
  });
}

const MUTATED = { labels: { mutate: 'yes' } };

function mutatedDeployment(image: string) {
  const container = { image, env: [{ name: 'A', value: '1' }], resources: { requests: { cpu: '10m' } } };
  const object = deployment('mutated', container, MUTATED);
  object.spec.replicas = 2;
  object.spec.template.spec.tolerations = [{ key: 'ours', operator: 'Exists' }];
  return object;
}

test('Terraform applies and settles under admission and with zero values, and sees drift elsewhere', async () => {
  await serveWebhook();
  const plain = deployment('plain', { imagePullPolicy: '' });
  plain.spec.strategy = { type: 'Recreate', rollingUpdate: null };
  const others = [
    plain,
    configMap('mutated', { key: 'value' }, MUTATED),
    service('plain', {}, { type: 'NodePort', ports: [{ port: 80, nodePort: 0 }] }),
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'empty' }, rules: [] },
  ];
  const project = manifestProject(cluster, [mutatedDeployment('example.com/app:1'), ...others]);
  const live = () => cluster.get('deployment', 'mutated', '-n', 'default');
  await project.synthTerraform();
  await project.applyTerraform(['retained', 'addons']);
  const created = await live();
  expect(created.spec.template.spec).toMatchObject({
    containers: [{ resources: { requests: { cpu: '250m' } } }, { name: 'sidecar' }],
    tolerations: [{ key: 'ours' }, { key: 'injected' }],
  });
  await project.synthTerraform();
  await project.expectEmptyTerraformPlans(['addons']);

  redeclare(project, mutatedDeployment('example.com/app:2'), ...others);
  await project.synthTerraform();
  expect(await project.applyTerraform(['addons'])).toContain('0 added, 1 changed, 0 destroyed');
  const updated = await live();
  expect(updated.metadata.uid).toBe(created.metadata.uid);
  expect(updated.spec.template.spec.containers[0].image).toBe('mirror.example.com/app:2');

  await cluster.kubectl('set', 'image', 'deployment/plain', 'main=example.com/app:9', '-n', 'default');
  await cluster.kubectl('scale', 'deployment/mutated', '--replicas=7', '-n', 'default');
  const { stdout } = await project.terraform('addons', 'plan');
  expect(stdout).toContain('"example.com/app:9" -> "example.com/app:1"');
  expect(stdout).toMatch(/replicas += 7 -> 2/);
});

test.each([[['plan', '--assume-empty']], [['synth', '--target', 'terraform', '--portable']]])(
  'a wrong field is reported with its file by %j',
  async (args) => {
    const project = manifestProject(cluster, [service('web', {}, { ports: [{ port: '80' }], selectr: {} })]);
    const { status, stdout, stderr } = await project.try(...args);
    expect(status).toBe(2);
    expect(stdout + stderr).toMatch(/spec\.ports\[0\]\.port \(.*objects\.json/);
    expect(stdout + stderr).toContain('Did you mean "selector"?');
  },
);

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from '../support/cli';
import { DATABASE_CHART, WEBHOOK_CHART } from '../support/generating-charts';
import { documentedRoles } from '../support/manual';
import { configMap, deployment, namespace, objectOf, service, widget, widgetCrd } from '../support/objects';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { APPLY, manifestProject, Project, redeclare } from './support/project';
import { WebhookServer } from './support/webhook-server';

let cluster: ControlPlane;
let planner: string;
beforeAll(async () => {
  cluster = await ControlPlane.start();
  await cluster.create(...['shop', 'ci'].map((name) => namespace(name)), ...documentedRoles());
  await cluster.kubectl('create', 'serviceaccount', 'planner', '-n', 'ci');
  const token = (await cluster.kubectl('create', 'token', 'planner', '-n', 'ci')).trim();
  planner = cluster.kubeconfigFor('planner', { token });
});

const run = ({ folder }: Project, kubeconfig: string | undefined, ...args: string[]) =>
  cli(...args, '-f', join(folder, 'brownfield.yaml'), ...(kubeconfig ? ['--kubeconfig', kubeconfig] : []));
const apply = (project: Project, ...args: string[]) =>
  run(project, cluster.env.KUBECONFIG, 'apply', '--yes', '--no-wait', ...args);

/** Plans with the role that may only read, and returns the saved file. */
async function review(project: Project, ...args: string[]) {
  const { status, stdout, stderr } = await run(
    project,
    args.includes('--cluster') ? undefined : planner,
    ...['plan', '--json', ...args],
  );
  if (status !== 0) throw new Error(stdout + stderr);
  return join(scratch({ 'plan.json': stdout }), 'plan.json');
}

async function expectApplied(project: Project, file: string) {
  expect(await apply(project, '--expect', file)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Applied.'),
  });
}

async function expectRefused(project: Project, file: string, cause: string, ...args: string[]) {
  const { status, stdout, stderr } = await apply(project, '--expect', file, ...args);
  expect((stdout + stderr).replace(/\s+/g, ' ')).toContain(cause);
  expect(status).toBe(2);
}

test('a chart that generates passwords and certificates is applied as reviewed, from another checkout', async () => {
  const addons = (values = {}) => [
    { use: 'helm', name: 'database', with: { chart: './database', namespace: 'charts', values } },
    { use: 'helm', name: 'webhook', with: { chart: './webhook', namespace: 'charts' } },
  ];
  const files = { ...DATABASE_CHART, ...WEBHOOK_CHART };
  const project = new Project(cluster, { name: 'charts', addons: addons() }, files);
  const file = await review(project);

  const edited = project.copy();
  edited.declare(addons({ level: 'debug' }));
  const template = String(DATABASE_CHART['database/templates/all.yaml']);
  edited.write({ 'database/templates/all.yaml': template.replace('web:1', 'web:2').replace('url:', 'uri:') });
  const { status, stdout } = await apply(edited, '--expect', file);
  expect(status).toBe(2);
  expect(stdout.match(/\S+ \S+(?= is not as reviewed)/g)?.sort()).toEqual([
    'ConfigMap charts/settings',
    'Deployment charts/web',
    'Secret charts/client',
  ]);
  expect(stdout).toContain('it gains the key uri');
  expect(await cluster.kubectl('get', 'namespaces')).not.toContain('charts');

  await expectApplied(project.copy(), file);
  await expectRefused(project, file, 'has been applied already');

  project.declare(addons({ mail: 'second-mail-password', level: 'debug' }));
  const upgrade = await review(project);
  await expectApplied(project, upgrade);
  const { data } = await cluster.get('secret', 'server', '-n', 'charts');
  const record = await cluster.get('configmap', 'brownfield.helm.database', '-n', 'charts');
  for (const hidden of [atob(data.password), data.password, 'second-mail-password', record.data.revision])
    expect(readFileSync(upgrade, 'utf8')).not.toContain(hidden);
});

test("a scale by hand stops it, and controllers' writes do not", async () => {
  const app = (name: string, image: string) => {
    const object = deployment(name, { image });
    return { ...object, spec: { ...object.spec, replicas: 2 } };
  };
  const autoscaler = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'scaled', namespace: app('scaled', '').metadata.namespace },
    spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' } },
  };
  const webhook = (image: string) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'injected', annotations: { image } },
    webhooks: [
      {
        name: 'injected.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { url: 'https://127.0.0.1:1/', caBundle: 'Cg==' },
      },
    ],
  });
  const objects = (image: string) => [app('web', image), app('scaled', image), autoscaler, webhook(image)];
  const kubectl = (...args: string[]) => cluster.kubectl('-n', autoscaler.metadata.namespace ?? 'default', ...args);
  const byController = (...args: string[]) => kubectl(...args, '--field-manager=kube-controller-manager');
  const project = manifestProject(cluster, objects('example.com/web:1'));
  expect((await apply(project)).status).toBe(0);
  redeclare(project, ...objects('example.com/web:2'));

  const first = await review(project);
  await kubectl('scale', 'deployment/web', '--replicas=5');
  await expectRefused(project, first, 'it now also changes in spec.replicas (5 in the cluster)');
  const second = await review(project);
  await kubectl('scale', 'deployment/web', '--replicas=7');
  await expectRefused(project, second, 'spec.replicas was 5 in the cluster, and is now 7');
  expect(await kubectl('get', 'deployment/web', '-o', 'json')).toContain('web:1');

  const third = await review(project);
  await byController('patch', 'deployment/scaled', '--subresource=scale', '--type=merge', '-p={"spec":{"replicas":6}}');
  await byController('patch', 'deployment/web', '--subresource=status', '--type=merge', '-p={"status":{"replicas":7}}');
  await byController('annotate', 'deployment/web', 'deployment.kubernetes.io/revision=4');
  const injection = [{ op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: btoa('an authority') }];
  await kubectl(
    'patch',
    'validatingwebhookconfiguration/injected',
    '--type=json',
    `-p=${JSON.stringify(injection)}`,
    '--field-manager=cert-manager-cainjector',
  );
  await expectApplied(project, third);
  expect(await kubectl('get', 'deployment/web', '-o', 'json')).toContain('web:2');
});

test('other flags, another cluster and a run that was cut short stop it, and a new plan goes on', async () => {
  const objects = [configMap('first'), configMap('second')];
  const project = manifestProject(cluster, objects);
  const file = await review(project);
  await expectRefused(project, file, 'without --addon, and this run is with --addon manifests', '--addon', 'manifests');
  const other = await ControlPlane.start();
  const [ours, theirs] = await Promise.all([cluster, other].map((one) => one.get('namespace', 'kube-system')));
  const elsewhere = await run(project, other.env.KUBECONFIG, ...APPLY, '--expect', file);
  expect(elsewhere).toMatchObject({
    status: 2,
    stdout: expect.stringContaining(
      `the cluster ${ours.metadata.uid}, and this run is for the cluster ${theirs.metadata.uid}`,
    ),
  });
  expect(await other.kubectl('get', 'configmaps,secrets,leases', '-A')).not.toMatch(/first|brownfield/);
  await other.stop();

  redeclare(project, objects[0]);
  await apply(project);
  redeclare(project, ...objects);
  await expectRefused(project, file, 'first is not as reviewed: the plan was to create it, and that has been done');
  await expectApplied(project, await review(project));
});

test('a plan from a snapshot is applied where it is the same, and otherwise refused with the cause', async () => {
  const login = (password: string) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login', namespace: 'shop' },
    stringData: { password },
  });
  const objects = (level: string, password: string) => [{ ...configMap('levels'), data: { level } }, login(password)];
  const project = manifestProject(cluster, objects('info', 'first-password'));
  await apply(project);
  const snapshot = join(project.folder, 'snapshot.json');
  await run(project, planner, 'inspect', '-o', snapshot);

  redeclare(project, ...objects('debug', 'second-password'));
  await expectRefused(project, await review(project, '--cluster', snapshot), 'was made from a snapshot');
  redeclare(project, ...objects('debug', 'first-password'));
  await expectApplied(project, await review(project, '--cluster', snapshot));
});

test("no plan or log holds a chart's checksum of a password, or what derives from it", async () => {
  const pod = (spec: string) =>
    `template: { metadata: { labels: { app: sums }, annotations: { checksum/secret: {{ sha256sum .Values.password | quote }} } }, spec: { ${spec} containers: [{ name: main, image: example.com/web:1 }] } }`;
  const files = {
    'sums/Chart.yaml': { apiVersion: 'v2', name: 'sums', version: '1.0.0' },
    'sums/templates/all.yaml': [
      '{ apiVersion: v1, kind: Secret, metadata: { name: login }, stringData: { password: {{ .Values.password }} } }',
      '{ apiVersion: v1, kind: ConfigMap, metadata: { name: setup }, data: { run.sh: "register {{ .Values.password }}\\nping {{ .Values.host }}\\n" } }',
      `{ apiVersion: apps/v1, kind: Deployment, metadata: { name: web }, spec: { selector: { matchLabels: { app: sums } }, ${pod('')} } }`,
      `{ apiVersion: batch/v1, kind: Job, metadata: { name: migrate, annotations: { helm.sh/hook: "pre-install,pre-upgrade" } }, spec: { ${pod('restartPolicy: Never,')} } }`,
    ].join('\n---\n'),
    password: 'first-Plum4',
  };
  const addons = (host: string) => [
    {
      use: 'helm',
      name: 'sums',
      with: { chart: './sums', namespace: 'sums', values: { host, password: { $file: './password' } } },
    },
  ];
  const project = new Project(cluster, { name: 'sums', addons: addons('alpha') }, files);
  const hidden = ['first-Plum4', 'second-Figs7'].flatMap((one) => [
    one,
    createHash('sha256').update(one).digest('hex').slice(0, 12),
  ]);
  let printed = '';
  // Each in a process of its own, which knows only its own secrets.
  const print = async (...args: string[]) => {
    const { status, stdout, stderr } = await project.try(...args);
    expect([status, stdout + stderr]).toEqual([0, expect.anything()]);
    printed += stdout + stderr;
    return stdout;
  };
  const reviewAndApply = async () => {
    for (const format of ['text', 'markdown']) await print('plan', '--verbose', '--format', format);
    project.write({ 'plan.json': await print('plan', '--json', '--show-created') });
    await print(...APPLY, '--json', '--expect', 'plan.json');
    const record = await cluster.get('configmap', 'brownfield.helm.sums', '-n', 'sums');
    hidden.push(record.data.revision.split('-')[0]);
  };
  await reviewAndApply();
  project.write({ password: 'second-Figs7' });
  project.declare(addons('beta'));
  await reviewAndApply();
  expect(printed).toMatch(/-ping alpha\n.*\+register \*\*\*\n.*\+ping beta/);
  await expectRefused(project, join(project.folder, 'plan.json'), 'has been applied already');

  project.declare(addons('gamma'));
  const file = await review(project);
  project.declare(addons('delta'));
  await expectRefused(project, file, 'ConfigMap sums/setup is not as reviewed');
  await print('destroy', '--yes');
  expect(printed).toMatch(/data\.revision: "\*\*\*/);
  expect(hidden.filter((text) => printed.includes(text))).toEqual([]);
});

test("across a conversion webhook's outage, only what was reviewed is applied", async () => {
  const schema = objectOf({ size: { type: 'integer' } });
  const crd = widgetCrd({ v2: schema, v1: schema });
  const clientConfig = { service: { name: 'converter', namespace: 'default', port: 9443 } };
  const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
  const server = [
    { ...crd, spec: { ...crd.spec, conversion } },
    deployment('converter'),
    service('converter', {}, { ports: [{ port: 9443 }] }),
  ];
  const webhooks = new WebhookServer(cluster);
  const project = manifestProject(cluster, server);
  const declare = (size: number, ...more: object[]) =>
    redeclare(project, ...server, { ...widget('one', { size }), apiVersion: 'example.com/v2' }, ...more);
  await project.run(...APPLY);
  await webhooks.standIn();
  declare(1);
  await project.run(...APPLY);

  const removeServer = () => cluster.kubectl('delete', 'deployment', 'converter');
  const save = async () => project.write({ 'plan.json': (await project.plan()).text });
  const applyAndRestore = async () => {
    const applying = project.try(...APPLY, '--json', '--expect', 'plan.json');
    await eventually(async () => expect(await cluster.get('deployment', 'converter')).toBeDefined(), 30);
    await webhooks.standIn();
    const { result, problems } = JSON.parse((await applying).stdout);
    return { result, problems, size: (await cluster.get('widgets.v1.example.com', 'one')).spec.size };
  };

  // The outage begins after the review.
  await removeServer();
  declare(2);
  await save();
  await webhooks.stop();
  expect(await applyAndRestore()).toMatchObject({ result: 'applied', size: 2 });

  await Promise.all([webhooks.stop(), removeServer()]);
  declare(2, configMap('beside'));
  await save();
  expect(await applyAndRestore()).toMatchObject({ result: 'applied', size: 2 });

  // The review could not show this change.
  await Promise.all([webhooks.stop(), removeServer()]);
  declare(3, configMap('beside'));
  await save();
  expect(await applyAndRestore()).toMatchObject({
    result: 'blocked',
    size: 2,
    problems: [{ message: expect.stringContaining('spec.size'), remedy: expect.stringContaining('webhook back') }],
  });
  await save();
  await project.run(...APPLY, '--expect', 'plan.json');
  await project.run('destroy', '--yes');
  await webhooks.stop();
});

test('through Terraform, standard output is one JSON document', async () => {
  const project = manifestProject(cluster, [configMap('through-terraform')]);
  project.write({ 'plan.json': (await project.plan('--target', 'terraform')).text });
  const applyAsJson = async () => {
    const { status, stdout } = await project.try(...APPLY, '--json', '--target', 'terraform', '--expect', 'plan.json');
    return [status, JSON.parse(stdout).result];
  };
  expect(await applyAsJson()).toEqual([0, 'applied']);
  expect(await cluster.get('configmap', 'through-terraform')).toBeDefined();
  expect(await applyAsJson()).toEqual([2, 'blocked']);
});

import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { configMap, crdFor, deployment, guardOn, resourceOf, service } from '../support/objects';
import { later, listOf } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually, freePorts } from './support/exec';
import { APPLY, DESTROY, manifestProject, type Project, redeclare } from './support/project';

let cluster: ControlPlane;
/** Nothing listens here. */
let deadUrl: string;
beforeAll(async () => {
  cluster = await ControlPlane.start({ standIn: false });
  deadUrl = `https://127.0.0.1:${(await freePorts(1))[0]}/`;
});

const exists = (...what: string[]) => eventually(async () => expect(await cluster.get(...what)).toBeDefined());
const patch = (kind: string, name: string, body: object, ...flags: string[]) =>
  cluster.kubectl('patch', kind, name, '--type=merge', '-p', JSON.stringify(body), ...flags);
const certificate = () => readFileSync(cluster.certificate).toString('base64');

async function playKubelet(name: string) {
  await exists('deployment', name);
  const { generation } = (await cluster.get('deployment', name)).metadata;
  const status = {
    observedGeneration: generation,
    replicas: 1,
    updatedReplicas: 1,
    readyReplicas: 1,
    availableReplicas: 1,
  };
  await patch('deployment', name, { status }, '--subresource=status');
}

/** Declares a manifests addon for each entry. */
function declareAddons(project: Project, addons: Record<string, { objects: object[]; [key: string]: unknown }>) {
  project.declare(
    Object.entries(addons).map(([name, { objects, ...rest }]) => {
      project.write({ [`${name}.json`]: listOf(...objects) });
      return { use: 'manifests', name, with: { paths: [`${name}.json`] }, ...rest };
    }),
  );
  return project;
}

describe.each(['yaml', 'terraform'])('with --target %s', (target) => {
  const flags = ['--target', target];
  const suffix = target === 'yaml' ? 'y' : 't';

  test('case 24: a Certificate is written while the Deployment that mounts its Secret waits', async () => {
    const [kind, name] = [`Cert${suffix}`, `mounts-${target}`];
    await cluster.create(crdFor(kind));
    const run = manifestProject(cluster, [deployment(name), resourceOf(kind, 'tls')]).run('apply', '--yes', ...flags);
    await exists(kind, 'tls');
    await playKubelet(name);
    expect(await run).toContain('Applied.');
  });

  test('case 25: a fail-closed webhook, its server and a resource that it guards install with --no-wait', async () => {
    const [kind, name] = [`Guarded${suffix}`, `guard-${target}`];
    const guard = guardOn(name, `example.com/${kind.toLowerCase()}s`, { clientConfig: { url: deadUrl } });
    const project = manifestProject(cluster, [guard, crdFor(kind), resourceOf(kind, 'one'), deployment(name)]);
    await project.run(...APPLY, '--timeout', '5', ...flags);
    await project.expectSettled(...flags);
    // The webhook is in force, so it would have refused the delete too.
    await eventually(async () =>
      expect((await cluster.tryKubectl(['delete', kind, 'one', '--dry-run=server'])).stderr).toContain(
        'failed calling webhook',
      ),
    );
    await project.run(...DESTROY, '--timeout', '10', ...flags);
    expect(await cluster.get(kind, 'one')).toBeUndefined();
  });

  test('case 26: our broken webhook on Deployments keeps out neither its repair nor its removal', async () => {
    const name = `broken-${target}`;
    const server = (tag: number) => deployment(name, { image: `example.com/hook:${tag}` }, { labels: { guard: name } });
    const guard = (rest = {}) =>
      guardOn(name, 'apps/deployments', {
        clientConfig: { url: deadUrl },
        objectSelector: { matchLabels: { guard: name } },
        ...rest,
      });
    const project = manifestProject(cluster, []);
    const deploy = async (tag: number, ...guards: object[]) => {
      redeclare(project, server(tag), ...guards);
      await project.run(...APPLY, '--timeout', '20', ...flags);
      expect((await cluster.get('deployment', name)).spec.template.spec.containers[0].image).toBe(
        `example.com/hook:${tag}`,
      );
      await project.expectSettled(...flags);
      return (await cluster.get('validatingwebhookconfiguration', name))?.webhooks[0].failurePolicy;
    };
    expect(await deploy(1, guard())).toBe('Fail');
    expect(await deploy(2, guard())).toBe('Fail');
    expect(await deploy(3, guard({ failurePolicy: 'Ignore' }))).toBe('Ignore');
    if (target === 'yaml') {
      expect(await deploy(3, guard())).toBe('Fail');
      expect(await deploy(4)).toBeUndefined();
      expect(await deploy(4, guard())).toBe('Fail');
    }
    await project.run(...DESTROY, '--timeout', '10', ...flags);
    expect(await cluster.get('deployment', name)).toBeUndefined();
  });

  test('case 27: a CRD with a placeholder caBundle lets its operator in, keeps the real one, and can be upgraded', async () => {
    const [kind, name] = [`Converted${suffix}`, `converter-${target}`];
    const webhook = { conversionReviewVersions: ['v1'], clientConfig: { url: deadUrl, caBundle: 'Cg==' } };
    const crd = crdFor(kind, { conversion: { strategy: 'Webhook', webhook } });
    const project = manifestProject(cluster, [crd, resourceOf(kind, 'one'), deployment(name)]);
    const run = project.run('apply', '--yes', ...flags);
    await playKubelet(name);
    const filledIn = { spec: { conversion: { webhook: { clientConfig: { caBundle: certificate() } } } } };
    await patch('crd', crd.metadata.name, filledIn, '--field-manager=operator');
    await run;
    await project.expectSettled(...flags);

    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.colour = { type: 'string' };
    redeclare(project, crd, resourceOf(kind, 'one'), deployment(name));
    await project.run(...APPLY, ...flags);
    const live = await cluster.get('crd', crd.metadata.name);
    expect(live).toMatchObject(filledIn);
    expect(live.spec.versions).toEqual(crd.spec.versions);
    await project.expectSettled(...flags);
  });

  test('case 28: a Rule is written once its operator has defined the kind, and deleted before that operator', async () => {
    const [kind, name] = [`Rule${suffix}`, `definer-${target}`];
    // Without Terraform, the Rule may leave its namespace to the default, though its scope is unknown when it is planned.
    const rule = resourceOf(kind, 'one', target === 'yaml' ? { namespace: undefined } : {});
    const project = declareAddons(manifestProject(cluster, []), {
      rules: { objects: [rule] },
      operator: { objects: [deployment(name)], provides: [`api:${kind}.example.com`] },
    });
    const run = project.run(...APPLY, ...flags);
    await exists('deployment', name);
    await cluster.create(crdFor(kind));
    await run;
    await exists(kind, 'one');
    await project.expectSettled(...flags);

    const before = cluster.objectWrites().length;
    await project.run(...DESTROY, ...flags);
    expect(cluster.objectWrites().slice(before, before + 2)).toEqual([
      `delete rule${suffix}s default/one`,
      `delete deployments default/${name}`,
    ]);
  });
});

test('without "provides", a kind that nothing serves blocks the plan, and the remedy names the capability', async () => {
  const plan = await manifestProject(cluster, [resourceOf('Unserved', 'one')]).plan();
  expect(plan.problems).toMatchObject([
    { code: 'api-not-served', remedy: expect.stringContaining('api:Unserved.example.com') },
  ]);
});

test("a resource is retried until its provider's webhook answers", async () => {
  const [port] = await freePorts(1);
  const clientConfig = { url: `https://127.0.0.1:${port}/`, caBundle: certificate() };
  await cluster.create(crdFor('Retried'), guardOn('theirs', 'example.com/retrieds', { clientConfig }));
  const before = cluster.writes().length;
  const run = manifestProject(cluster, [resourceOf('Retried', 'one')]).run(...APPLY);
  await eventually(() =>
    expect(
      cluster
        .writes()
        .slice(before)
        .filter((write) => write.includes('retrieds')).length,
    ).toBeGreaterThan(1),
  );

  const tls = {
    cert: readFileSync(cluster.certificate),
    key: readFileSync(join(cluster.folder, 'certs/apiserver.key')),
  };
  const server = createServer(tls, async (request, response) => {
    const { request: review, ...envelope } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ ...envelope, response: { uid: review.uid, allowed: true } }));
  }).listen(port, '127.0.0.1');
  later(() => server.close().closeAllConnections());
  await run;
  await exists('retried', 'one');
});

test.each([
  ['destroy', DESTROY],
  ['dropping both addons, with --no-wait', APPLY],
])('case 32: on %s, the load balancer stays until the Service is gone', async (_, command) => {
  const project = declareAddons(manifestProject(cluster, []), {
    shop: { objects: [service('shop', {}, { type: 'LoadBalancer' })], requires: ['load-balancer'] },
    balancer: { objects: [deployment('balancer'), configMap('addresses')], provides: ['load-balancer'] },
  });
  await project.run(...APPLY);
  await patch('service', 'shop', { metadata: { finalizers: ['example.com/release-address'] } });
  project.declare([]);
  expect(await project.run('plan', '--verbose')).toMatch(
    /delete 1 object of shop\n.*delete 1 object of balancer\n *waits until gone: .*shop/,
  );

  const stuck = await project.try(...command, '--timeout', '1');
  expect(stuck).toMatchObject({ status: 1, stderr: expect.stringContaining('example.com/release-address') });
  expect((await cluster.get('deployment', 'balancer')).metadata.deletionTimestamp).toBeUndefined();

  const run = project.run(...command);
  await patch('service', 'shop', { metadata: { finalizers: null } });
  await run;
  expect([await cluster.get('deployment', 'balancer'), await cluster.get('configmap', 'addresses')]).toEqual([
    undefined,
    undefined,
  ]);
});

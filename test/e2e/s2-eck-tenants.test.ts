import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { deployment, helmMarks, helmRelease } from '../support/objects';
import { ROOT } from '../support/scratch';
import { type ControlPlane, withCluster } from './support/control-plane';
import { succeed } from './support/exec';
import { APPLY, DESTROY, Project } from './support/project';
import { describeWithShared } from './support/shared';

const TEAMS = ['team-1', 'team-2', 'team-3'];
const WEBHOOK = ['validatingwebhookconfiguration', 'elastic-operator.elastic-system.k8s.elastic.co'];
const SECRET = ['secret', 'elastic-operator-webhook-cert', '-n', 'elastic-system'];
const AS_OPERATOR = '--as=system:serviceaccount:elastic-system:elastic-operator';

const example = (cluster: ControlPlane) =>
  new Project(cluster, load(readFileSync(join(ROOT, 'apps/eck-tenants/brownfield.yaml'), 'utf8')));

/** The test server does not publish its own endpoints. */
const ENDPOINTS = {
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  metadata: { name: 'kubernetes', namespace: 'default', labels: { 'kubernetes.io/service-name': 'kubernetes' } },
  addressType: 'IPv4',
  endpoints: [{ addresses: ['192.0.2.10'] }],
  ports: [{ name: 'https', port: 6443 }],
};

/** The namespaces, and all that is in them down to each resourceVersion. */
async function stateOfTeams(cluster: ControlPlane) {
  const kinds =
    'deployment,secret,configmap,service,serviceaccount,limitrange,resourcequota,networkpolicy,role,rolebinding';
  const contents = (await cluster.get(kinds, '-A')).items.filter(({ metadata }) => TEAMS.includes(metadata.namespace));
  const namespaces = (await cluster.get('namespace', ...TEAMS)).items.map(
    ({ metadata: { name, uid, labels, annotations }, status }) => ({ name, uid, labels, annotations, status }),
  );
  return { namespaces, contents };
}

/** What the operator does on its first start, with its own rights. */
async function playOperator(cluster: ControlPlane) {
  const certificate = readFileSync(cluster.certificate).toString('base64');
  const [webhook, secret] = [await cluster.get(...WEBHOOK), await cluster.get(...SECRET)];
  for (const { clientConfig } of webhook.webhooks) clientConfig.caBundle = certificate;
  secret.data = { 'tls.crt': certificate };
  await cluster.send(['replace', AS_OPERATOR, '--field-manager=elastic-operator'], webhook, secret);
  return async function expectStillFilled() {
    expect((await cluster.get(...WEBHOOK)).webhooks).toEqual(webhook.webhooks);
    expect((await cluster.get(...SECRET)).data).toEqual(secret.data);
  };
}

async function expectInstalled(cluster: ControlPlane, before) {
  const after = await stateOfTeams(cluster);
  expect(after.contents).toEqual(expect.arrayContaining(before.contents));
  expect(after.namespaces.map(({ uid, labels }) => ({ uid, labels }))).toEqual(
    before.namespaces.map(({ name, uid, labels }) => ({
      uid,
      labels: { ...labels, 'eck.k8s.elastic.co/tenant': name },
    })),
  );
  const { spec } = await cluster.get('networkpolicy', 'elastic-operator', '-n', 'elastic-system');
  expect(spec.egress).toContainEqual({
    to: [{ ipBlock: { cidr: '192.0.2.10/32' } }],
    ports: [{ port: 6443, protocol: 'TCP' }],
  });
}

function withTenants(use: (cluster: ControlPlane, project: Project, before) => Promise<void>) {
  return withCluster({ load: ['tenants'] }, async (cluster) => {
    await cluster.create(ENDPOINTS);
    const before = await stateOfTeams(cluster);
    expect(before.contents.map(({ kind }) => kind)).toEqual(['Deployment', 'Secret', 'LimitRange']);
    await use(cluster, example(cluster), before);
  });
}

describeWithShared('the eck-tenants example', () => {
  test("apply, then destroy, leaves the tenants as they were, and Helm's operator is reused afterwards", () =>
    withTenants(async (cluster, project, before) => {
      await project.run(...APPLY);
      await expectInstalled(cluster, before);
      await playOperator(cluster);
      expect((await project.expectSettled()).problems).toEqual([]);

      const mayReadSecrets = async (namespace: string) =>
        (await cluster.tryKubectl(['auth', 'can-i', 'get', 'secrets', '-n', namespace, AS_OPERATOR])).stdout.trim();
      expect([await mayReadSecrets('team-1'), await mayReadSecrets('kube-system')]).toEqual(['yes', 'no']);

      const crds = (await cluster.get('crd')).items;
      const served = crds.flatMap(({ metadata, spec }) =>
        spec.versions.filter((version) => version.served).map(({ name }) => `${metadata.name}/${name}`),
      );
      const validated = (await cluster.get(...WEBHOOK)).webhooks.map(
        ({ rules: [rule] }) => `${rule.resources}.${rule.apiGroups}/${rule.apiVersions}`,
      );
      expect(validated.sort()).toEqual(served.sort());

      await project.run(...DESTROY);
      expect(await stateOfTeams(cluster)).toEqual(before);
      expect(await cluster.get(...WEBHOOK)).toBeUndefined();
      expect((await cluster.get('crd')).items).toHaveLength(12);

      const operator = deployment('eck', { image: 'docker.elastic.co/eck/eck-operator:3.1.0' }, helmMarks());
      await cluster.create(helmRelease(), operator);
      await project.run(...APPLY);
      const plan = await project.expectSettled();
      expect(plan.addon('eck')).toMatchObject({ action: 'reuse', owner: expect.stringContaining('Helm') });
      expect((await cluster.get('statefulset', '-A')).items).toEqual([]);
      expect(await cluster.get('networkpolicy', 'eck-elasticsearch', '-n', 'team-3')).toBeDefined();
    }));

  test('kubectl reaches a fixed point, and a second platform reuses that operator', () =>
    withTenants(async (cluster, project, before) => {
      await project.deployYaml();
      await expectInstalled(cluster, before);
      const expectStillFilled = await playOperator(cluster);
      await project.deployToFixedPoint('yaml');
      await expectStillFilled();

      const second = new Project(cluster, {
        name: 'second',
        addons: [{ use: 'eck', with: { managedNamespaces: ['team-1'] } }],
      });
      expect((await second.plan()).addon('eck')).toMatchObject({
        action: 'reuse',
        owner: 'brownfield platform search',
      });
    }));

  test('Terraform reaches a fixed point, and its destroy leaves the tenants as they were', () =>
    withTenants(async (cluster, project, before) => {
      await project.deployTerraform();
      await expectInstalled(cluster, before);
      await playOperator(cluster);
      await project.synthTerraform();
      await project.expectEmptyTerraformPlans(['retained', 'addons']);
      await project.expectSettled('--target', 'terraform');

      await succeed(project.terraform('addons', 'destroy'));
      expect(await stateOfTeams(cluster)).toEqual(before);
    }));
});

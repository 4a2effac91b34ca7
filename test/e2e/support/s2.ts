import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { ROOT } from '../../support/scratch';
import { type ControlPlane, withCluster } from './control-plane';
import { Project } from './project';

const TEAMS = ['team-1', 'team-2', 'team-3'];
export const WEBHOOK = ['validatingwebhookconfiguration', 'elastic-operator.elastic-system.k8s.elastic.co'];
const SECRET = ['secret', 'elastic-operator-webhook-cert', '-n', 'elastic-system'];
export const AS_OPERATOR = '--as=system:serviceaccount:elastic-system:elastic-operator';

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
export async function stateOfTeams(cluster: ControlPlane) {
  const kinds =
    'deployment,secret,configmap,service,serviceaccount,limitrange,resourcequota,networkpolicy,role,rolebinding';
  const contents = (await cluster.get(kinds, '-A')).items.filter(({ metadata }) => TEAMS.includes(metadata.namespace));
  const namespaces = (await cluster.get('namespace', ...TEAMS)).items.map(
    ({ metadata: { name, uid, labels, annotations }, status }) => ({ name, uid, labels, annotations, status }),
  );
  return { namespaces, contents };
}

/** What the operator does on its first start, with its own rights. */
export async function playOperator(cluster: ControlPlane) {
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

export async function expectInstalled(cluster: ControlPlane, before) {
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

export function withTenants(use: (cluster: ControlPlane, project: Project, before) => Promise<void>) {
  return withCluster({ load: ['tenants'] }, async (cluster) => {
    await cluster.create(ENDPOINTS);
    const before = await stateOfTeams(cluster);
    expect(before.contents.map(({ kind }) => kind)).toEqual(['Deployment', 'Secret', 'LimitRange']);
    await use(cluster, example(cluster), before);
  });
}

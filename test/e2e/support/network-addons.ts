import { readFileSync } from 'node:fs';
import type { ControlPlane } from './control-plane';

const POOL = { name: 'lan', addresses: ['192.0.2.16/28', '2001:db8::10-2001:db8::20'] };
const METALLB = { use: 'metallb', with: { addressPools: [POOL] } };
export const ADDONS = [{ use: 'metrics-server' }, METALLB, { use: 'gateway-api' }];
const WEBHOOKS = ['validatingwebhookconfiguration', 'metallb-webhook-configuration'];
export const CERTIFICATE = ['secret', 'metallb-webhook-cert', '-n', 'metallb-system'];
export const POLICY = ['validatingadmissionpolicy', 'safe-upgrades.gateway.networking.k8s.io'];

/**
 * No pod runs here, so this stands in for MetalLB's controller. It fills in the certificate wherever the controller
 * does. It does not serve the webhook: it exempts the test's requests by a match condition, a field that the manifest
 * leaves unset, so failurePolicy stays Fail. MetalLB's own validation of pools is therefore not exercised.
 */
export async function playController(cluster: ControlPlane) {
  const caBundle = readFileSync(cluster.certificate).toString('base64');
  const patch = (target: string[], type: string, body: object) =>
    cluster.kubectl('patch', ...target, '--field-manager=controller', `--type=${type}`, '-p', JSON.stringify(body));
  const webhooks = (await cluster.get(...WEBHOOKS)).webhooks.map(({ name }) => ({
    name,
    clientConfig: { caBundle },
    matchConditions: [{ name: 'never', expression: 'false' }],
  }));
  await patch(WEBHOOKS, 'strategic', { webhooks });
  await patch(CERTIFICATE, 'merge', { data: { 'ca.crt': caBundle } });
  await patch(['crd', 'bgppeers.metallb.io'], 'merge', {
    spec: { conversion: { webhook: { clientConfig: { caBundle } } } },
  });
  return async function expectStillFilled() {
    const filled = [
      (await cluster.get(...CERTIFICATE)).data['ca.crt'],
      (await cluster.get('crd', 'bgppeers.metallb.io')).spec.conversion.webhook.clientConfig.caBundle,
      ...(await cluster.get(...WEBHOOKS)).webhooks.map(({ clientConfig }) => clientConfig.caBundle),
    ];
    expect(filled).toEqual(Array(2 + webhooks.length).fill(caBundle));
  };
}

export async function expectInstalled(cluster: ControlPlane) {
  const { spec } = await cluster.get('deployment', 'metrics-server', '-n', 'kube-system');
  expect(spec.template.spec.containers[0].image).toMatch(/:v0\.9\.\d+$/);
  expect((await cluster.get('ipaddresspool', 'lan', '-n', 'metallb-system')).spec.addresses).toEqual(POOL.addresses);
  expect((await cluster.get('l2advertisement', 'lan', '-n', 'metallb-system')).spec.ipAddressPools).toEqual(['lan']);
  expect(await cluster.get(...POLICY)).toBeDefined();
}

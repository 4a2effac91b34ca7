import { planObjects } from '../support/declare';
import { service } from '../support/objects';

const ENABLED = 'svccontroller.k3s.cattle.io/enablelb';
const POOL = 'svccontroller.k3s.cattle.io/lbpool';
const node = (name: string, labels = {}, kubeletVersion = 'v1.33.1+k3s1') => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, labels },
  status: { nodeInfo: { kubeletVersion } },
});
const balanced = (name: string, metadata = {}, spec = {}) =>
  service(name, metadata, { type: 'LoadBalancer', ports: [{ port: 80 }], ...spec });
const running = (name: string, image: string) => ({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name, namespace: 'kube-system' },
  spec: { template: { spec: { containers: [{ name, image }] } } },
});
const traefik = balanced('traefik', { namespace: 'kube-system', labels: { [POOL]: 'a' } });
const served = { ...traefik, status: { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } } };
const svclb = running('svclb-traefik', 'rancher/klipper-lb:v0.4.9');
const pools = (labels = {}) => ['a', 'b'].map((pool) => node(pool, { [POOL]: pool, ...labels }));
const inPool = (pool: string) => balanced('web', { labels: { [POOL]: pool } });

test.each<[string, any, any[], boolean]>([
  ["Traefik's port", balanced('web'), [node('a'), served, svclb], true],
  ['the same, before ServiceLB has acted', balanced('web'), [node('a'), traefik], true],
  ['another port', balanced('web', {}, { ports: [{ port: 81 }] }), [node('a'), served, svclb], false],
  ['another protocol', balanced('web', {}, { ports: [{ port: 80, protocol: 'UDP' }] }), [node('a'), traefik], false],
  ['a class', balanced('web', {}, { loadBalancerClass: 'example.com/lb' }), [node('a'), served, svclb], false],
  ['MetalLB in its place', balanced('web'), [node('a'), traefik, running('speaker', 'metallb/speaker:v1')], false],
  ['an unknown one in its place', balanced('web'), [node('a'), served], false],
  ['another distribution', balanced('web'), [node('a', {}, 'v1.33.1'), traefik], false],
  ['another pool', inPool('b'), [...pools({ [ENABLED]: 'true' }), served, svclb], false],
  ['the same pool', inPool('a'), [...pools({ [ENABLED]: 'true' }), served, svclb], true],
  ['pools that are not enabled', inPool('b'), [...pools(), served, svclb], true],
])("whether ServiceLB's host ports clash: %s", async (_, declared, live, isSaid) => {
  const { problems } = await planObjects([declared], live);
  const expected = {
    severity: 'warning',
    message: expect.stringContaining('80/TCP for Service kube-system/traefik'),
    remedy: expect.stringContaining('--disable=traefik'),
  };
  expect(problems.filter(({ code }) => code === 'host-port-taken')).toMatchObject(isSaid ? [expected] : []);
});

import { clusterWithOurs, planObjects } from '../support/declare';
import { configMap, deployment, service } from '../support/objects';

const exposed = (name: string, spec = {}) => service(name, {}, { type: 'LoadBalancer', ...spec });
const metalLb = deployment('lb', { image: 'quay.io/metallb/controller:v0.16.1' });

async function clusterWithAddress(...objects: object[]) {
  const cluster = await clusterWithOurs([configMap('stays'), ...objects]);
  return cluster.put({
    ...cluster.get('Service', 'web')!,
    status: { loadBalancer: { ingress: [{ ip: '127.0.0.9' }] } },
  });
}

test.each([{}, { loadBalancerClass: 'example.com/lan' }, { selector: undefined }])(
  'our Service with an address is deleted: %j',
  async (spec) => {
    const plan = await planObjects([configMap('stays')], await clusterWithAddress(exposed('web', spec)));
    expect(plan.object('Service', 'web')?.action).toBe('delete');
  },
);

test('its address shows that the cluster has a load balancer, for a new Service too', async () => {
  const cluster = await clusterWithAddress(exposed('web'));
  expect((await planObjects([configMap('stays'), exposed('web'), exposed('new')], cluster)).problems).toEqual([]);
});

test('the load balancer that gave it is not deleted from under it', async () => {
  const cluster = await clusterWithAddress(exposed('web'), metalLb);
  const { problems } = await planObjects([configMap('stays'), exposed('web')], cluster);
  expect(problems.map(({ code }) => code)).toEqual(['in-use']);
});

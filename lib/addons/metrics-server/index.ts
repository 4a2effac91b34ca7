import { type AddonContext, defineAddon, type KubeObject, textAt } from '../../addon';
import { knowledge } from './knowledge';
import { KUBELET_PORT, type MetricsServerOptions, OLDEST_KUBERNETES, options } from './options';
import { rbacObjects } from './rbac';
import { API_SERVICE_NAME, NAME, serverObjects } from './server';

type Context = AddonContext<MetricsServerOptions>;

export const MetricsServer = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'metrics-server',
  description: 'The metrics API behind "kubectl top" and autoscaling: installs it, or reuses whatever serves it.',
  options: options.refine(({ hostNetwork, port }) => !(hostNetwork && port === KUBELET_PORT), {
    path: ['port'],
    error: `with hostNetwork, the kubelet has port ${KUBELET_PORT}. Choose another.`,
  }),
  provides: ['metrics'],
  knowledge,
  kubernetes: { min: OLDEST_KUBERNETES },
  witness: () => ({ kind: 'APIService.apiregistration.k8s.io', name: API_SERVICE_NAME }),
  outputs: {
    namespace: {
      description: 'The namespace of the Service behind the metrics API.',
      value: (context) =>
        /^[^/]+/.exec(textAt(context.capability('metrics'), 'service') ?? '')?.[0] ?? {
          missing: 'the existing metrics API names no Service',
        },
    },
  },
  detect: ({ cluster }) => cluster.find('metrics'),
  render(context) {
    const { namespace } = context.options;
    context.namespace(namespace);
    context.add(ownObjects(context));
    context.provide('metrics', { service: `${namespace}/${NAME}` });
  },
  reuse(context, { facts }) {
    context.add(ownObjects(context), { skip: 'the existing metrics API is used instead' });
    const isThere = textAt(facts, 'service')?.startsWith(`${context.options.namespace}/`) ?? false;
    context.warnOfIgnoredOptions(context.givenOptions.filter((name) => name !== 'namespace' || !isThere));
  },
});

function ownObjects({ options: given, cluster }: Context): KubeObject[] {
  return [...rbacObjects(given.namespace), ...serverObjects(given, cluster.version)];
}

import { type AddonContext, defineAddon, listOf } from '../../addon';
import { daemonSetObjects, NO_WORKERS_ANNOTATION } from './daemon-set';
import { immutableAmong } from './immutable';
import { describeNeeds } from './needs';
import { namesOf, selectNodes } from './nodes';
import { type NodePackagesOptions, options } from './options';
import { playbook } from './playbook';

export { immutableAmong, type ImmutableSystem } from './immutable';
export { selectNodes } from './nodes';
export { ansibleHosts, packageNames } from './options';

type Context = AddonContext<NodePackagesOptions>;

export const NodePackages = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'node-packages',
  description: 'OS packages, services and kernel modules on nodes, by DaemonSet or by Ansible.',
  options,
  instance: ({ name }) => name,
  render(context) {
    const { cluster, options: given } = context;
    const hadNoWorkers = given.nodes === 'workers' && lacksWorkers(context);
    const selected = selectNodes(cluster, hadNoWorkers ? { ...given, nodes: 'all' } : given);
    const immutable = immutableAmong(selected);
    const excluded = immutable.flatMap(({ names }) => names);
    const knowsNodes = cluster.list('Node').length > 0;

    for (const { system, names, remedy } of immutable) {
      const message = `The addon ${context.name} sets up nothing on ${listOf(names, 10)}: ${system} is immutable.`;
      context.warn('immutable-nodes', message, remedy);
    }
    if (knowsNodes && selected.length === 0) {
      context.warn(
        'no-nodes-selected',
        `The addon ${context.name} selects none of the cluster's nodes.`,
        'Check its node selection, unless such nodes will join later.',
      );
    }

    if (given.delivery === 'ansible') {
      const covered = namesOf(selected).filter((name) => !excluded.includes(name));
      declarePlaybook(context, given.ansibleHosts ?? (knowsNodes ? covered.join(',') || '!all' : given.nodes));
    } else {
      context.namespace(given.namespace, { 'pod-security.kubernetes.io/enforce': 'privileged' });
      context.add(daemonSetObjects(given, { hadNoWorkers, excluded }), { nodeNeeds: describeNeeds(given) });
    }
  },
});

function lacksWorkers({ cluster, options: { name, namespace } }: Context): boolean {
  const live = cluster.get('DaemonSet.apps', name, namespace);
  const decided = live && cluster.isOurs(live) ? live.metadata.annotations?.[NO_WORKERS_ANNOTATION] : undefined;
  if (decided !== undefined) return decided === 'true';
  const workers = selectNodes(cluster, { nodes: 'workers', nodeSelector: {}, tolerateTaints: true });
  return workers.length === 0 && cluster.list('Node').length > 0;
}

function declarePlaybook(context: Context, hosts: string): void {
  context.file('playbook.yaml', playbook(context.options, hosts));
  context.warn(
    'playbook-to-run',
    `The addon ${context.name} sets up its nodes with an Ansible playbook, and cannot tell whether you have run it.`,
    'Run the playbook that "brownfield synth" writes under files/, and again when nodes join.',
  );
}

import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { omit } from '../../../lib/kubernetes/objects/object';
import { scratch } from '../../support/scratch';
import type { ControlPlane } from './control-plane';
import { Project } from './project';

/** Someone who has only the kubeconfig: an empty folder, and no Helm, Terraform or Git. */
export function onCall({ cluster, name }: Project) {
  const project = new Project(cluster, { name });
  rmSync(join(project.folder, 'brownfield.yaml'));
  const bin = scratch();
  for (const program of ['node', 'kubectl']) symlinkSync(which.sync(program), join(bin, program));
  project.env = { PATH: bin };
  const args = (rest: string[]) => ['rollback', '--platform', name, '--yes', ...rest];
  return {
    project,
    rollback: (...rest: string[]) => project.run(...args(rest)),
    tryRollback: (...rest: string[]) => project.try(...args(rest)),
    history: async () => JSON.parse((await project.try('history', '--platform', name, '--json')).stdout).revisions,
  };
}

const KINDS = 'deployments,statefulsets,daemonsets,services,secrets,configmaps';

/** What a platform's workloads, Services, Secrets and ConfigMaps say, without what the server and brownfield keep. */
export async function contentOf(cluster: ControlPlane, platform: string) {
  const { items } = await cluster.get(KINDS, '-A', '-l', `brownfield/platform=${platform},!brownfield/inventory`);
  return Object.fromEntries(
    items.map(({ kind, metadata: { namespace, name, labels }, spec, data }) => [
      `${kind} ${namespace}/${name}`,
      {
        labels,
        // A rollback uses up one of a chart's numbers.
        data: name.startsWith('brownfield.helm.') ? omit(data, ['newest']) : data,
        spec: kind === 'Service' ? { selector: spec.selector, ports: spec.ports.map(({ port }) => port) } : spec,
      },
    ]),
  );
}

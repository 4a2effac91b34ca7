// What holds under Flux and under Argo CD alike.
import { crdFor, deployment, namespace, resourceOf, secret } from '../../support/objects';
import type { ControlPlane } from './control-plane';
import { APPLY, type Project } from './project';

export const ENFORCE = 'pod-security.kubernetes.io/enforce';

/** Delivers what is in dist/. Returns what is not ready. */
export type Deliver = () => Promise<string[]>;

export function pathOf({ apiVersion, kind, metadata: { namespace, name } }: any) {
  const root = `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${kind.toLowerCase()}s/${name}`;
}

/** A server-side apply with none of kubectl's own behaviour. */
export function applyAs(cluster: ControlPlane, manager: string, object: object) {
  return cluster.call('PATCH', `${pathOf(object)}?fieldManager=${manager}&force=true`, object, 'apply-patch+yaml');
}

/** A Deployment that mounts the Secret which an operator makes for a certificate. */
export function workloadWithCertificate(cluster: ControlPlane, kind: string) {
  const name = kind.toLowerCase();
  const live = (object: object) => cluster.call('GET', pathOf(object));
  const [certificate, workload] = [resourceOf(kind, name), deployment(name)];
  workload.spec.template.spec.volumes = [{ name: 'tls', secret: { secretName: name } }];
  const playOperatorAndKubelet = async () => {
    if (await live(certificate)) await applyAs(cluster, 'operator', secret(name));
    const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    if (await live(secret(name))) await cluster.call('PATCH', `${pathOf(workload)}/status`, { status });
  };
  return { crd: crdFor(kind), certificate, workload, playOperatorAndKubelet };
}

/** Makes a namespace with its owner's labels, and gives the declaration that adds one of ours. */
export async function sharedNamespace(cluster: ControlPlane, name: string) {
  await cluster.send(['apply'], namespace(name, { applied: 'yes' }));
  await cluster.kubectl('label', 'namespace', name, `${ENFORCE}=baseline`);
  return namespace(name, { tenant: 'a' }, { annotations: { 'brownfield/on-existing': 'reuse' } });
}

export async function expectOwnersLabelsKept(project: Project, name: string, deliver: Deliver) {
  const labels = async () => (await project.cluster.get('namespace', name)).metadata.labels;
  expect(await deliver()).toEqual([]);
  expect(await labels()).toMatchObject({ tenant: 'a', applied: 'yes', [ENFORCE]: 'baseline' });

  // The tool's own marks are on the namespace now, and are no rival's.
  await project.run('synth');
  await project.cluster.kubectl('label', 'namespace', name, `${ENFORCE}=restricted`, '--overwrite');
  expect(await deliver()).toEqual([]);
  expect(await labels()).toMatchObject({ tenant: 'a', applied: 'yes', [ENFORCE]: 'restricted' });
  await project.expectSettled();
}

/** On k3s. What the tool will not prune is named, and `apply` may no longer write. */
export async function expectTakeOverFromApply(project: Project, delivery: object, deliver: Deliver) {
  const declare = (entryPoints: object) => project.declare([{ use: 'traefik', with: { entryPoints } }], { delivery });
  declare({ ssh: 8022 });
  await project.run(...APPLY);
  await project.run('synth');
  expect(await deliver()).toEqual([]);
  await project.expectSettled();

  declare({ ssh: 8022, minio: 9080 });
  expect((await project.plan()).object('HelmChartConfig', 'traefik')).toMatchObject({
    action: 'update',
    differences: [{ path: 'spec.valuesContent' }],
  });
  const writes = project.cluster.writes().filter((write) => write.includes('helmchartconfigs'));
  expect(await project.try(...APPLY)).toMatchObject({
    status: 2,
    stdout: expect.stringContaining('[delivered-by-gitops]'),
  });
  expect(project.cluster.writes().filter((write) => write.includes('helmchartconfigs'))).toEqual(writes);
  await project.run('synth');
  expect(await deliver()).toEqual([]);
  await project.expectSettled();

  declare({});
  const { stdout } = await project.try('synth');
  const [, command] = /\[not-pruned\][^]*run: kubectl (.*)/.exec(stdout) ?? [];
  expect(await deliver()).toEqual([]);
  expect(await project.cluster.kubectl(...command.split(' '))).toMatch(/"traefik" deleted/);
}

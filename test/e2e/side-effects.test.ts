// What a deletion, a write or one of our remedies makes Kubernetes delete.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { configMap, crdFor, deployment, namespace, ownedBy, resourceOf, service } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { APPLY, DESTROY, manifestProject, type Project, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({
    controllers: true,
    extraControllers: ['statefulset', 'replicaset', 'endpointslice'],
  });
  await cluster.create(crdFor('Backup'), crdFor('Database'));
});

function statefulSet(name: string, spec: object, storage = '1Gi') {
  const { spec: pods, ...rest } = deployment(name);
  const claim = { storageClassName: '', accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } };
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claim }];
  return {
    ...rest,
    kind: 'StatefulSet',
    spec: { ...pods, podManagementPolicy: 'Parallel', volumeClaimTemplates, ...spec },
  };
}

const errorsOf = (plan: any) => plan.problems.filter(({ severity }) => severity === 'error');
const namesOf = async (kind: string, app: string) =>
  (await cluster.get(kind, '-l', `app=${app}`)).items.map(({ metadata }) => metadata.name);

test.each(['yaml', 'terraform'])(
  'a LoadBalancer Service with an address is destroyed, with --target %s',
  async (target) => {
    const name = `exposed-${target}`;
    const project = manifestProject(cluster, [service(name, {}, { type: 'LoadBalancer' })]);
    await project.run('apply', '--yes', '--target', target);
    await eventually(async () =>
      expect((await cluster.get('service', name)).status.loadBalancer.ingress).toHaveLength(1),
    );
    expect((await project.expectSettled()).codes).toEqual([]);
    await project.run(...DESTROY, '--target', target);
    expect(await cluster.get('service', name)).toBeUndefined();
  },
);

describe('what an object owns', () => {
  test("is named, and needs no flag if Kubernetes' controllers or an operator made it", async () => {
    const project = manifestProject(cluster, [deployment('web'), service('web'), resourceOf('Database', 'shop')]);
    await project.run('apply', '--yes');
    const [reference] = ownedBy(await cluster.get('database', 'shop')).ownerReferences;
    const child = configMap('shop-settings', {}, { ownerReferences: [{ ...reference, controller: true }] });
    await cluster.send(['create', '--field-manager=Go-http-client'], child);
    await cluster.kubectl('label', 'pods', '-l', 'app=web', 'seen=yes');
    const output = await project.run(...DESTROY);
    for (const name of [
      'ReplicaSet default/web-',
      'Pod default/web-',
      'EndpointSlice default/web-',
      'default/shop-settings',
    ])
      expect(output).toContain(name);
  });

  test('blocks the deletion if a person or a tool wrote it, at any depth and in any namespace', async () => {
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'owner' } };
    const project = manifestProject(cluster, [configMap('stays'), configMap('owner'), deployment('deep'), role]);
    await project.run('apply', '--yes');
    const [replicaSet] = (await cluster.get('replicasets', '-l', 'app=deep')).items;
    await cluster.create(
      namespace('tenant'),
      configMap('notes', undefined, ownedBy(await cluster.get('configmap', 'owner'))),
    );
    await cluster.send(
      ['apply', '--server-side', '--field-manager=argocd-controller'],
      resourceOf('Backup', 'nightly', ownedBy(replicaSet)),
    );
    const elsewhere = { namespace: 'tenant', ...ownedBy(await cluster.get('clusterrole', 'owner')) };
    await cluster.send(['create', '--field-manager=backup-script'], configMap('far', undefined, elsewhere));
    await project.run('inspect', '-o', 'new.json');

    redeclare(project, configMap('stays'));
    for (const source of [[], ['--cluster', 'new.json'], ['--target', 'terraform']]) {
      expect(
        errorsOf(await project.plan(...source))
          .map(({ message }) => message)
          .sort(),
      ).toEqual([
        expect.stringMatching(/^ClusterRole owner: .*ConfigMap tenant\/far/),
        expect.stringMatching(/^ConfigMap default\/owner: .*ConfigMap default\/notes/),
        expect.stringMatching(/^Deployment default\/deep: .*take along Backup default\/nightly, which/),
      ]);
    }
    const snapshot = JSON.parse(readFileSync(join(project.folder, 'new.json'), 'utf8'));
    project.write({ 'old.json': JSON.stringify({ ...snapshot, survey: { ...snapshot.survey, owned: undefined } }) });
    expect(await project.plan('--cluster', 'old.json')).toMatchObject({ status: 0, codes: ['deletion-unchecked'] });

    await cluster.kubectl('patch', 'configmap', 'notes', '--type=merge', '-p', '{"metadata":{"ownerReferences":null}}');
    expect((await project.plan()).object('ConfigMap', 'owner').action).toBe('delete');
    expect(await project.run(...APPLY, '--even-if-in-use')).toContain('takes along ConfigMap tenant/far');
    await eventually(async () => expect(await cluster.get('configmap', 'far', '-n', 'tenant')).toBeUndefined());
    expect(await cluster.get('configmap', 'notes')).toBeDefined();
  });

  test('is checked as far as the admin of one namespace can see', async () => {
    await cluster.create(namespace('team'));
    await cluster.kubectl('create', 'rolebinding', 'team', '-n', 'team', '--clusterrole=admin', '--user=viewer');
    const [stays, goes, owner] = ['stays', 'goes', 'owner'].map((name) =>
      configMap(name, undefined, { namespace: 'team' }),
    );
    const project = manifestProject(cluster, [stays, goes, owner], { inventoryNamespace: 'team' });
    project.env = { KUBECONFIG: join(cluster.folder, 'viewer.kubeconfig') };
    await project.run(...APPLY);
    await cluster.create(
      service('theirs', { namespace: 'team', ...ownedBy(await cluster.get('configmap', 'owner', '-n', 'team')) }),
    );
    redeclare(project, stays);
    expect(errorsOf(await project.plan())).toMatchObject([{ message: expect.stringContaining('Service team/theirs') }]);
    redeclare(project, stays, owner);
    expect(await project.run(...APPLY)).toContain('could not list');
    expect(await cluster.get('configmap', 'goes', '-n', 'team')).toBeUndefined();
  });
});

describe("a StatefulSet's claims", () => {
  const deleting = { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } };
  const running = (name: string, pods: number) =>
    eventually(async () => expect(await namesOf('pods', name)).toHaveLength(pods));
  const claimsAtRisk = async (project: Project, ...args: string[]) =>
    errorsOf(await project.plan(...args)).flatMap(({ code, message }) =>
      code === 'would-delete-volumes' ? message.match(/data-\w+-\d/g) : message,
    );

  test('are named, and block each write that would have them deleted', async () => {
    const project = manifestProject(cluster, [statefulSet('db', { replicas: 3, ...deleting })]);
    await project.run(...APPLY);
    await running('db', 3);
    await project.run('inspect', '-o', 'before.json');
    const autoscaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'db', namespace: 'default' },
      spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' } },
    };
    for (const [objects, claims] of [
      [[statefulSet('db', { replicas: 3, ordinals: { start: 1 }, ...deleting })], ['data-db-0']],
      [[statefulSet('db', deleting)], ['data-db-1', 'data-db-2']],
      [[statefulSet('db', { replicas: 3, ...deleting }), autoscaler], ['data-db-2']],
      [[statefulSet('db', { replicas: 1 })], []],
      [[statefulSet('db', { replicas: 2, ...deleting })], ['data-db-2']],
    ]) {
      redeclare(project, ...objects);
      expect(await claimsAtRisk(project)).toEqual(claims);
    }
    expect(await claimsAtRisk(project, '--cluster', 'before.json', '--target', 'terraform')).toEqual(['data-db-2']);
    expect(await project.try(...APPLY)).toMatchObject({ status: 2 });
    expect(await project.run(...APPLY, '--even-if-in-use')).toContain('data-db-2');
    await eventually(async () => expect(await namesOf('pvc', 'db')).toEqual(['data-db-0', 'data-db-1']));
    await project.expectSettled();
  });

  test('are at risk when the policy comes with setting back a hand-scaled set, and not when their pods are long gone', async () => {
    const project = manifestProject(cluster, [statefulSet('queue', { replicas: 1 })]);
    await project.run(...APPLY);
    await cluster.kubectl('scale', 'statefulset', 'queue', '--replicas=2');
    await running('queue', 2);
    redeclare(project, statefulSet('queue', { replicas: 1, ...deleting }));
    expect(await claimsAtRisk(project)).toEqual(['data-queue-1']);

    await cluster.kubectl('scale', 'statefulset', 'queue', '--replicas=1');
    await running('queue', 1);
    await project.run(...APPLY);
    expect(await namesOf('pvc', 'queue')).toHaveLength(2);
  });

  test('survive both remedies for a changed claim template', async () => {
    const policy = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' } };
    const project = manifestProject(cluster, [statefulSet('log', { replicas: 2, ...policy })]);
    await project.run(...APPLY);
    await running('log', 2);
    const uids = async () => (await cluster.get('pvc,pods', '-l', 'app=log')).items.map(({ metadata }) => metadata.uid);
    const before = await uids();

    redeclare(project, statefulSet('log', { replicas: 2, ...policy }, '2Gi'));
    const [{ code, remedy }] = errorsOf(await project.plan());
    expect(code).toBe('immutable-field');
    const config = readFileSync(join(project.folder, 'brownfield.yaml'), 'utf8');
    project.write({
      'brownfield.yaml': `name: ${project.name}\naddons: [{ use: manifests, with: { paths: [objects.json] } }]\n${/objects: \{.*\} \}/.exec(remedy)![0]}\n`,
    });
    await project.run(...APPLY);
    await project.expectSettled();

    project.write({ 'brownfield.yaml': config });
    await cluster.kubectl(.../"kubectl (.*?)"/.exec(remedy)![1].split(' '));
    redeclare(project, statefulSet('log', { replicas: 1, ...policy }, '2Gi'));
    expect(await claimsAtRisk(project)).toEqual(['data-log-1']);
    redeclare(project, statefulSet('log', { replicas: 2, ...policy }, '2Gi'));
    await project.run('apply', '--yes');
    expect(await uids()).toEqual(before);
  });
});

test('a volume whose claim is gone is not given a policy that erases it', async () => {
  const volume = (persistentVolumeReclaimPolicy: string) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: 'archive' },
    spec: {
      persistentVolumeReclaimPolicy,
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      hostPath: { path: '/archive' },
    },
  });
  const project = manifestProject(cluster, [volume('Retain')]);
  await project.run(...APPLY);
  await cluster.call('PATCH', '/api/v1/persistentvolumes/archive/status', { status: { phase: 'Released' } });
  redeclare(project, volume('Delete'));
  expect((await project.plan()).codes).toEqual(['would-delete-volumes']);
});

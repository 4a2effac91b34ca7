import { emptyCluster, plan, Platform } from 'brownfield';
import { deliversOutput, isOwnerAnnotation } from '../../lib/cluster/owners/owners';
import { redact } from '../../lib/cluster/snapshot/redact';
import { Objects, planObjects, writtenBy } from '../support/declare';
import { configMap, crdFor, deployment, helmMarks, helmRelease, namespace, resourceOf } from '../support/objects';

const helmChart = {
  apiVersion: 'helm.cattle.io/v1',
  kind: 'HelmChart',
  metadata: { name: 'theirs', namespace: 'kube-system' },
};
const labels = (map: object) => ({ labels: map });
const annotations = (map: object) => ({ annotations: map });

test.each([
  [undefined, writtenBy('kubectl-client-side-apply'), []],
  [
    undefined,
    { ...labels({ 'app.kubernetes.io/managed-by': 'Helm', 'app.kubernetes.io/instance': 'x' }), ...writtenBy('helm') },
    [],
  ],
  [undefined, helmMarks(), []],
  [undefined, labels({ 'app.kubernetes.io/managed-by': 'eksctl', 'kubernetes.io/cluster-service': 'true' }), []],
  ['Helm release default/theirs', helmMarks(), [helmRelease()]],
  ['k3s (HelmChart kube-system/theirs)', helmMarks(), [helmRelease(), helmChart]],
  [
    'k3s (Addon coredns)',
    annotations({
      'objectset.rio.cattle.io/owner-gvk': 'k3s.cattle.io/v1, Kind=Addon',
      'objectset.rio.cattle.io/owner-name': 'coredns',
    }),
    [],
  ],
  [
    'Argo CD application shop',
    annotations({ ...helmMarks().annotations, 'argocd.argoproj.io/tracking-id': 'shop:/Namespace:/x' }),
    [helmRelease()],
  ],
  ['Argo CD', writtenBy('argocd-controller'), []],
  [
    'Flux Kustomization flux/apps',
    labels({ 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' }),
    [],
  ],
  [
    'Flux HelmRelease flux/shop',
    {
      ...helmMarks(),
      ...labels({ 'helm.toolkit.fluxcd.io/name': 'shop', 'helm.toolkit.fluxcd.io/namespace': 'flux' }),
    },
    [helmRelease()],
  ],
  ['kapp', labels({ 'kapp.k14s.io/app': '1' }), []],
  ['OLM', labels({ 'operators.coreos.com/shop.default': '' }), []],
  ['OLM (shop/shop.v1)', annotations({ 'operatorframework.io/installed-alongside-1a2b': 'shop/shop.v1' }), []],
  [undefined, labels({ 'olm.operatorgroup.uid/1a2b': '' }), []],
  ['an EKS add-on', writtenBy('eks'), []],
  ["the cluster's addon manager (Reconcile)", labels({ 'addonmanager.kubernetes.io/mode': 'Reconcile' }), []],
  ['Gardener (ManagedResource shoot/core)', annotations({ 'resources.gardener.cloud/origin': 'shoot/core' }), []],
  ['OLM (shop)', labels({ 'olm.operatorframework.io/owner-name': 'shop' }), []],
  ['Config Sync', annotations({ 'configmanagement.gke.io/managed': 'enabled' }), []],
  [undefined, annotations({ 'configmanagement.gke.io/managed': 'disabled' }), []],
  [
    'Rancher Fleet (object set default-shop)',
    annotations({ ...helmMarks().annotations, 'objectset.rio.cattle.io/id': 'default-shop' }),
    [helmRelease()],
  ],
  ['kOps (addon dns)', labels({ 'addon.kops.k8s.io/name': 'dns', 'app.kubernetes.io/managed-by': 'kops' }), []],
  ['k0s (stack calico)', labels({ 'k0s.k0sproject.io/stack': 'calico' }), []],
  ['AKS', labels({ 'kubernetes.azure.com/managedby': 'aks' }), []],
  ['GKE (component pdcsi)', annotations({ 'components.gke.io/component-name': 'pdcsi' }), []],
  ['GKE', annotations({ 'components.gke.io/layer': 'addon' }), []],
  [undefined, { ...annotations({ 'components.gke.io/layer': 'addon' }), ...writtenBy('brownfield-old') }, []],
  ["OpenShift's cluster version operator", { ownerReferences: [{ kind: 'ClusterVersion', name: 'version' }] }, []],
  ["OpenShift's cluster version operator", annotations({ 'include.release.openshift.io/hypershift': 'true' }), []],
  [undefined, annotations({ 'openshift.io/sa.scc.uid-range': '1000/10000' }), []],
  ['Pulumi', writtenBy('pulumi-kubernetes-1a2b'), []],
  ['another Terraform configuration', writtenBy('HashiCorp'), []],
  ['the controller of Tenant shop', { ownerReferences: [{ kind: 'Tenant', name: 'shop', controller: true }] }, []],
])('the owner is %s for %j', async (owner, metadata, others) => {
  const found = (await planObjects([namespace('x')], [namespace('x', undefined, metadata), ...others])).object(
    'Namespace',
    'x',
  );
  expect(found).toMatchObject({ owner, action: owner ? 'reuse' : 'adopt' });
  if (owner)
    expect(Object.keys((metadata as any).annotations ?? {}).filter((key) => !isOwnerAnnotation(key))).toEqual([]);
});

test('the label that OLM gives a Subscription does not make it OLM’s', async () => {
  const crd = crdFor('Subscription', { group: 'operators.coreos.com' });
  crd.metadata.name = 'subscriptions.operators.coreos.com';
  const subscription = (metadata = {}) => ({
    ...resourceOf('Subscription', 'shop', metadata),
    apiVersion: 'operators.coreos.com/v1',
  });
  const made = await planObjects(
    [subscription()],
    [crd, subscription(labels({ 'operators.coreos.com/shop.default': '' }))],
  );
  expect(made.object('Subscription', 'shop')).toMatchObject({ action: 'reuse', owner: undefined });
});

test('an annotation that only resembles a mark is none', () => {
  const keys = ['objectset.rio.cattle.io/applied', 'configmanagement.gke.io/token', 'components.gke.io.example/x'];
  expect(keys.filter(isOwnerAnnotation)).toEqual([]);
});

test('GitOps tools deliver our output, and a distribution does not', () => {
  const tools = ['flux', 'config-sync', 'fleet', 'gke', 'helm'] as const;
  expect(tools.filter((tool) => deliversOutput({ tool, name: '' }))).toEqual(['flux', 'config-sync', 'fleet']);
});

describe('unknown is not absent', () => {
  const planAgainst = (snapshot: object, ...objects: object[]) => {
    const platform = new Platform('test');
    new Objects(platform, 'objects', { objects });
    return plan(platform, { cluster: { ...emptyCluster(), ...snapshot } });
  };

  test.each([
    ['a kind that could not be read', { unread: { 'Deployment.apps': 'forbidden' } }, deployment('x'), 'forbidden'],
    ['the inventory', { unread: { ConfigMap: 'forbidden' } }, namespace('x'), 'The inventory of test is unknown'],
    [
      "Helm's records",
      { unread: { 'Helm releases': 'forbidden' }, objects: [namespace('x', {}, helmMarks())] },
      namespace('x'),
      "Helm's release records",
    ],
    [
      'content that was withheld',
      { objects: [redact(configMap('x'), false)] },
      configMap('x'),
      'does not include the content of ConfigMap default/x',
    ],
    [
      'a kind that was not inspected',
      { assumed: false, served: { Namespace: { plural: 'namespaces', namespaced: false, versions: ['v1'] } } },
      namespace('x'),
      'does not include Namespace',
    ],
  ])('%s', async (_, snapshot, declared, message) => {
    const { problems } = await planAgainst(snapshot, declared);
    expect(problems[0]).toMatchObject({
      severity: 'error',
      code: 'unknown',
      message: expect.stringContaining(message),
    });
  });
});

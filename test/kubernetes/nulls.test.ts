import { Helm, Manifests, type Platform } from 'brownfield';
import { defineAddon } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { ApiObject, Chart } from 'cdk8s';
import fc from 'fast-check';
import { readOutput } from '../../lib/helm/chart/output';
import { declareRelease } from '../../lib/helm/chart/release';
import { digestOf } from '../../lib/kubernetes/objects/digest';
import { at, type FieldPath, forEachChild, withValueAt } from '../../lib/kubernetes/objects/object';
import { asObject } from '../../lib/kubernetes/yaml/manifest';
import { BrownfieldError } from '../../lib/support/errors';
import { Objects } from '../support/declare';
import { configMap, deployment, ingressClass, namespace, objectOf, widget, widgetCrd } from '../support/objects';
import { listOf, scratch, writeFiles } from '../support/scratch';

const read = (object: object): any => asObject(object, 'objects.yaml:1');
const folder = scratch();

/** Each way in which an object can be declared. */
const ROUTES: Record<string, (platform: Platform, objects: any[], props?: object) => unknown> = {
  manifests: (platform, objects, props) => {
    writeFiles(folder, { 'objects.json': listOf(...objects) });
    return new Manifests(platform, 'shop', { paths: [`${folder}/objects.json`], ...props });
  },
  helm: (platform, objects, props) => {
    const text = objects.map((one) => `---\n# Source: shop/templates/all.yaml\n${JSON.stringify(one)}\n`).join('');
    const renders = async () => ({
      outputs: [readOutput(text), readOutput(text)] as const,
      lookedUp: [],
      sawPlaceholders: false,
    });
    const Rendered = defineAddon({
      ...Helm.definition,
      render: (context) => declareRelease(context, { asIfNew: renders, asItIs: renders }),
    });
    return new Rendered(platform, 'shop', { chart: './shop', ...props });
  },
  addon: (platform, objects, props) => new Objects(platform, 'shop', { objects, ...props }),
  cdk8s: (platform, objects) => {
    const chart = new Chart(platform, 'shop');
    return objects.map((object, index) => new ApiObject(chart, `object-${index}`, object));
  },
};

test('a null field is absent', () => {
  const object = configMap('x', null as any, { namespace: null, labels: null, annotations: null });
  expect(read(object)).toEqual({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'x' } });
});

test('a null in a map of text is ""', () => {
  expect(read(configMap('x', { a: null }, { labels: { b: null } }))).toEqual(
    configMap('x', { a: '' }, { labels: { b: '' } }),
  );
  const spec = (blank: unknown) => ({ pod: { metadata: { labels: { a: blank } } }, labels: { a: 'text', b: blank } });
  expect(read(widget('x', spec(null))).spec).toEqual(spec(''));
});

test('a name such as "labels" does not make a map one of text', () => {
  const spec = { labels: { all: null, monitor: { a: 'b' } }, annotations: { all: null }, data: { a: null } };
  expect(read(widget('x', spec)).spec).toEqual({ labels: { monitor: { a: 'b' } }, annotations: {}, data: {} });
  const crd = (rest: object) =>
    widgetCrd({ v1: objectOf({ data: { type: 'object', ...rest }, labels: { type: 'object', ...rest } }) });
  expect(read(crd({ default: null, properties: null }))).toEqual(crd({}));
});

test('a null item is "" among text, and nothing among maps', () => {
  expect(
    read(deployment('x', { args: ['a', null], command: [null], env: [null, { name: 'A' }], ports: [null] })),
  ).toEqual(deployment('x', { args: ['a', ''], command: [''], env: [{ name: 'A' }], ports: [] }));
  const spec = { hosts: [null, 'a'], routes: [{ a: 1 }, null], blank: [null], series: [1, null, 3] };
  expect(read(widget('x', spec)).spec).toEqual({
    hosts: ['', 'a'],
    routes: [{ a: 1 }],
    blank: [],
    series: [1, null, 3],
  });
});

test('a null that a schema quotes stays', () => {
  const crd = widgetCrd({ v1: objectOf({ a: { enum: [null] }, b: { enum: ['x', null], nullable: true } }) });
  expect(read(crd)).toEqual(crd);
});

test('a null item in a patch leaves the list merged by name', async () => {
  const patch = { spec: { template: { spec: { containers: [null, { name: 'main', args: ['a', null] }] } } } };
  const patches = [{ target: { kind: 'Deployment' }, patch }];
  const plan = await testPlan((platform) => ROUTES.addon(platform, [deployment('x')], { patches }));
  expect(plan.manifest('Deployment', 'x')?.spec).toEqual(deployment('x', { args: ['a', ''] }).spec);
});

test('a revision that was stored with its nulls stands, so that no upgrade hook runs for an unchanged chart', async () => {
  const object = configMap('x', { a: 'b' }, { creationTimestamp: null });
  const declare = (platform: Platform) => ROUTES.helm(platform, [object]);
  const cluster = new TestCluster();
  (await testPlan(declare, cluster)).apply();
  const record: any = cluster.get('ConfigMap', 'brownfield.helm.shop');
  const revision = digestOf([digestOf(object)]);
  expect(record.data.revision).not.toBe(revision);
  cluster.put(withValueAt(record, ['data', 'revision'], revision));
  const { data } = (await testPlan(declare, cluster)).manifest('ConfigMap', 'brownfield.helm.shop')!;
  expect(data).toMatchObject({ revision, event: 'install' });
});

function realShaped(): any[] {
  const marks = { labels: { app: 'web' }, annotations: { note: 'text' } };
  const object = (apiVersion: string, kind: string, rest: object, metadata: object = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'web', namespace: 'default', ...marks, ...metadata },
    ...rest,
  });
  const app = deployment(
    'web',
    {
      args: ['--image=example.com/helper:1', '--verbose'],
      env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'web', key: 'a' } } }],
      ports: [{ containerPort: 80 }],
      resources: { limits: { cpu: '1' } },
      securityContext: { capabilities: { add: ['NET_ADMIN'] } },
    },
    marks,
  );
  app.spec.template.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'web' } }];
  const rules = [{ apiGroups: ['example.com'], resources: ['widgets'], operations: ['CREATE'] }];
  const webhook = {
    name: 'web.example.com',
    rules,
    clientConfig: { caBundle: 'Cg==', service: { name: 'web', namespace: 'default' } },
    namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'NotIn', values: ['b'] }] },
    objectSelector: { matchLabels: { a: 'b' } },
  };
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const hook = { annotations: { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-weight': '1' } };
  const paths = [{ path: '/', backend: { service: { name: 'web', port: { number: 80 } } } }];
  return [
    namespace('shop', { team: 'a' }),
    app,
    configMap('web', { a: 'b' }, marks),
    // A snapshot withholds a Secret's annotations, so it has none.
    object('v1', 'Secret', { data: { a: 'Yg==' }, stringData: { b: 'c' } }, { annotations: {} }),
    object('v1', 'Service', { spec: { selector: { app: 'web' }, ports: [{ port: 80 }] } }),
    object('v1', 'PersistentVolumeClaim', { spec: { storageClassName: 'disk', accessModes: ['ReadWriteOnce'] } }),
    object('batch/v1', 'Job', { spec: { template: deployment('job').spec.template } }, hook),
    object('networking.k8s.io/v1', 'Ingress', { spec: { rules: [{ host: 'example.com', http: { paths } }] } }),
    object('rbac.authorization.k8s.io/v1', 'Role', {
      rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }],
    }),
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', { webhooks: [webhook] }),
    widgetCrd({
      v1: objectOf(
        { labels: open, routes: { type: 'array', items: open }, mode: { type: 'string', enum: ['a'] } },
        { required: ['mode'] },
      ),
    }),
    widget('web', { mode: 'a', labels: { all: { a: 'b' } }, routes: [{ hosts: ['a'] }] }),
  ];
}

function pathsIn(value: unknown, path: FieldPath = []): FieldPath[] {
  const paths: FieldPath[] = [];
  forEachChild(value, (child, step) => paths.push([...path, step], ...pathsIn(child, [...path, step])));
  return paths;
}

/** Sets a field to null, or puts a null item before a list's item. */
function withNullAt(objects: any[], path: FieldPath): any[] {
  const [step, parent] = [path.at(-1), at(objects, ...path.slice(0, -1))];
  if (at(objects, ...path) === undefined) return objects;
  if (!Array.isArray(parent)) return withValueAt(objects, path, null);
  return withValueAt(objects, path.slice(0, -1), parent.toSpliced(Number(step), 0, null));
}

test.each(Object.keys(ROUTES))('nulls at random places never crash, and settle: %s', async (route) => {
  const base = realShaped();
  // cdk8s's own constructor fails without an apiVersion.
  const candidates = pathsIn(base).filter((path) => path.length > 1 && path[1] !== 'apiVersion');
  const places = fc.array(fc.constantFrom(...candidates), { minLength: 1, maxLength: 8 });
  const patches = [{ target: { kind: 'Deployment' }, patch: { metadata: { labels: { patched: 'yes' } } } }];
  const storage = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'disk' },
    provisioner: 'example.com/disk',
  };
  const live = [storage, ingressClass('theirs', 'example.com/ingress', true)];
  let settled = 0;
  await fc.assert(
    fc.asyncProperty(
      places,
      fc.constantFrom('yaml', 'terraform'),
      fc.boolean(),
      async (paths, target, isCustomized) => {
        const objects = paths.reduce(withNullAt, base);
        const cluster = new TestCluster(live);
        const props = isCustomized ? { patches, registry: 'mirror.example.com' } : {};
        const plan = () => testPlan((platform) => ROUTES[route](platform, objects, props), cluster, { target });
        const first = await plan().catch((error) => {
          // Only a null in place of what identifies the object is refused.
          if (BrownfieldError.is(error) && /: (kind|metadata\.name|spec\.\S+) is missing/.test(error.fault)) return;
          throw error;
        });
        if (!first || first.blocked) return;
        expect(Object.keys(first.files())).not.toEqual([]);
        const nulls = pathsIn(first.manifests).filter((path) => at(first.manifests, ...path) === null);
        expect(nulls.filter((path) => !path.includes('enum'))).toEqual([]);
        first.apply();
        expect((await plan()).objects.filter(({ action }) => !['unchanged', 'reuse'].includes(action))).toEqual([]);
        settled++;
      },
    ),
    { numRuns: 100 },
  );
  expect(settled).toBeGreaterThan(20);
});

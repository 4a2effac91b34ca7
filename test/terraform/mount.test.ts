import { join } from 'node:path';
import { EbsCsi, emptyCluster, Helm, Namespaces, plan, Platform, Traefik } from 'brownfield';
import { mount as mountInCdktf } from 'brownfield/cdktf';
import { mount as mountInCdktn } from 'brownfield/cdktn';
import { TestCluster } from 'brownfield/testing';
import { ApiObject, JsonPatch } from 'cdk8s';
import * as cdktf from 'cdktf';
import * as cdktn from 'cdktn';
import { dataPlatform } from '../../apps/k3s/platform';
import { emittedAs } from '../../lib/model/plan';
import { planOnCluster } from '../../lib/render/on-cluster';
import { terraformOutput } from '../../lib/terraform/emit';
import { resourceName } from '../../lib/terraform/emit/address';
import { clusterWithOurs, Objects } from '../support/declare';
import { configMap, namespace } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

const cluster = emptyCluster();
const BLOCKS = ['variable', 'locals', 'data', 'import', 'removed', 'resource'];
const blocksOf = (json) =>
  JSON.parse(
    JSON.stringify(Object.fromEntries(BLOCKS.map((key) => [key, json[key]])), (key, value) =>
      key === '//' ? undefined : value,
    ),
  );

describe.each([
  ['cdktf', cdktf, mountInCdktf],
  ['cdktn', cdktn as unknown as typeof cdktf, mountInCdktn as unknown as typeof mountInCdktf],
])('in %s', (_, host, mount) => {
  function setUp(outdir = scratch()) {
    const app = new host.App({ outdir });
    const platform = new Platform(app, 'test');
    const cloud = new host.TerraformStack(app, 'cloud');
    const stackIn = (name: string) => JSON.parse(readFiles(outdir)[`stacks/${name}/cdk.tf.json`]);
    return {
      app,
      platform,
      cloud,
      stackIn,
      variable: new host.TerraformVariable(cloud, 'given', {}),
      dependenciesOf: (name: string) => JSON.parse(readFiles(outdir)['manifest.json']).stacks[name].dependencies,
      manifestOf: (key: string) => stackIn('test-addons').resource.kubernetes_manifest[resourceName(key)].manifest,
    };
  }
  function theirs(stack, type: string, body: object) {
    const resource = new host.TerraformResource(stack, type, { terraformResourceType: type });
    for (const [key, value] of Object.entries(body)) resource.addOverride(key, value);
    return resource;
  }
  const onResources = (change) => (stack) =>
    host.Aspects.of(stack).add({ visit: (node) => host.TerraformResource.isTerraformResource(node) && change(node) });

  describe('mounted objects', () => {
    test.each([false, true])("equal the command line's through the token pass too (portable: %s)", async (portable) => {
      const { app, stackIn } = setUp();
      const awkward = [
        '${TfToken[NO.1]}',
        '#{TfToken[NO.1]}',
        'Any Map Token Value',
        '1'.repeat(300_000),
        'brownfield_hidden_0',
      ];
      const platform = dataPlatform();
      const data = Object.fromEntries(awkward.map((text, index) => [`k${index}`, text]));
      new ApiObject(platform, 'awkward', configMap('awkward', data));
      const { files } = terraformOutput(
        (await planOnCluster(platform, { cluster }, emittedAs('terraform', portable))).plan,
        portable,
      );
      const other = new host.App({ outdir: app.outdir });
      await mount(other, platform, { cluster, portable, configure: onResources((node) => node.addOverride('//', {})) });
      other.synth();
      for (const { path, content } of files.filter(({ path }) => path.startsWith('stacks/')))
        expect(blocksOf(stackIn(path.split('/')[1]))).toEqual(blocksOf(JSON.parse(content)));
    });

    test('are seen and changed by Aspects, and keep their protection', async () => {
      const { app, platform } = setUp();
      new ApiObject(platform, 'team', namespace('team'));
      const { stacks } = await mount(app, platform, {
        cluster,
        configure: onResources((node) => {
          if (node.terraformResourceType !== 'kubernetes_manifest') return;
          node.addOverride('manifest.metadata.labels.cost', 'shop');
          node.lifecycle = { ignoreChanges: ['wait'] };
        }),
      });
      const json = host.Testing.synth(stacks.retained);
      expect(host.Testing.toHaveResource(json, 'kubernetes_manifest')).toBe(true);
      expect(JSON.parse(json).resource.kubernetes_manifest[resourceName('Namespace/team')]).toMatchObject({
        manifest: { metadata: { name: 'team', labels: { cost: 'shop', 'brownfield/platform': 'test' } } },
        lifecycle: { prevent_destroy: true, ignore_changes: ['wait'] },
        depends_on: ['terraform_data.wave_1'],
      });
    });

    test.each([
      ['lifecycle.prevent_destroy', false],
      ['manifest.metadata.name', 'other'],
    ])('refuse an override of %s', async (path, value) => {
      const { app, platform } = setUp();
      const team = new ApiObject(platform, 'team', namespace('team'));
      (await mount(app, platform, { cluster })).resourceOf(team).addOverride(path, value);
      expect(() => app.synth()).toThrow(`changes ${path}`);
    });

    test('take tags where their type has them', async () => {
      const { app, platform, variable, stackIn } = setUp();
      new EbsCsi(platform, 'ebs', { driver: 'eks-addon', clusterName: variable.stringValue });
      const configure = onResources((node) => 'tagsInput' in node && (node.tags = { ...node.tagsInput, cost: 'shop' }));
      await mount(app, platform, { cluster: emptyCluster({ distribution: 'eks' }), configure });
      app.synth();
      expect(stackIn('test-addons').resource.aws_eks_addon.ebs_csi.tags).toEqual({ cost: 'shop' });
    });

    test('can be referred to from other stacks', async () => {
      const { app, platform, cloud, stackIn, dependenciesOf } = setUp();
      new ApiObject(platform, 'x', configMap('x', {}));
      const { resourceOf } = await mount(app, platform, { cluster });
      const value = resourceOf('ConfigMap/default/x').getStringAttribute('object.metadata.name');
      new host.TerraformOutput(cloud, 'name', { value });
      app.synth();
      expect(Object.values(stackIn('test-addons').output)).toMatchObject([
        { value: `\${kubernetes_manifest.${resourceName('ConfigMap/default/x')}[0].object.metadata.name}` },
      ]);
      expect(dependenciesOf('cloud')).toEqual(['test-addons']);
      expect(() => resourceOf('ConfigMap/default/y')).toThrow('declares no ConfigMap/default/y');
    });

    test('are the same in HCL mode, and no file of the other mode is left', async () => {
      const outdir = scratch();
      const synth = async (isHcl: boolean) => {
        const before = process.env;
        process.env = { ...before, SYNTH_HCL_OUTPUT: String(isHcl) };
        try {
          const { app, platform } = setUp(outdir);
          new ApiObject(platform, 'team', namespace('team'));
          await mount(app, platform, { cluster });
          app.synth();
        } finally {
          process.env = before;
        }
        return readFiles(join(outdir, 'stacks/test-retained'));
      };
      const [json, hcl, again] = [await synth(false), await synth(true), await synth(false)];
      expect(JSON.parse(hcl['cdk.tf.json'])).toEqual(JSON.parse(json['cdk.tf.json']));
      expect(hcl['cdk.tf']).toMatch(/^#.*\n$/);
      expect(again['cdk.tf']).toBeUndefined();
    });
  });

  describe('a bare token', () => {
    test('arrives as a string, a number, a list or an IResolvable', async () => {
      const { app, platform, variable, manifestOf, stackIn, dependenciesOf } = setUp();
      const container = {
        name: 'a',
        image: `$${variable.stringValue}`,
        args: variable.listValue,
        workingDir: `/${variable.numberValue}`,
      };
      const metadata = { labels: { app: 'a' } };
      new ApiObject(platform, 'web', {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'web' },
        spec: {
          replicas: variable.numberValue,
          paused: variable.booleanValue,
          selector: { matchLabels: metadata.labels },
          template: { metadata, spec: { containers: [container] } },
        },
      });
      new Traefik(platform, 'traefik', {
        namespace: 'default',
        replicas: variable.numberValue,
        resources: { limits: { cpu: variable.stringValue } },
      });
      await mount(app, platform, { cluster });
      app.synth();

      const local = expect.stringMatching(/^\$\{local.brownfield_reference_\d+\}$/);
      expect(manifestOf('Deployment.apps/default/web').spec).toMatchObject({
        replicas: local,
        paused: local,
        template: {
          spec: {
            containers: [
              {
                args: local,
                image: expect.stringMatching(/^\$\{"\$"\}\$\{local/),
                workingDir: expect.stringMatching(/^\/\$\{local/),
              },
            ],
          },
        },
      });
      expect(manifestOf('Deployment.apps/default/traefik').spec).toMatchObject({
        replicas: local,
        template: { spec: { containers: [{ resources: { limits: { cpu: local } } }] } },
      });
      for (const [name, value] of Object.entries(stackIn('test-addons').locals))
        if (name.startsWith('brownfield_reference'))
          expect(value).toMatch(/^\$\{(tostring\()?data.terraform_remote_state[^{}]*\}$/);
      expect(dependenciesOf('test-addons')).toContain('cloud');
    });

    const secret = (key: string) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { key } });
    const chart = () => scratch({ 'Chart.yaml': { apiVersion: 'v2', name: 'c', version: '1.0.0' } });
    test.each<[string, (platform: Platform, variable: cdktf.TerraformVariable) => unknown, string]>([
      [
        'a name',
        (p, v) => new ApiObject(p, 'x', configMap(v.stringValue, {})),
        'test/x: metadata.name cannot be a cdktf token',
      ],
      [
        'a namespace option',
        (p, v) => new Traefik(p, 't', { namespace: v.stringValue }),
        'namespace: the plan must know this',
      ],
      ['a list of names', (p, v) => new Namespaces(p, 'n', { names: v.listValue }), 'names: the plan must know this'],
      [
        'a whole data map',
        (p, v) => new ApiObject(p, 'x', configMap('x', v.value)),
        'data cannot be a Terraform value as a whole',
      ],
      [
        'a joined list',
        (p, v) => new ApiObject(p, 'x', configMap('x', { a: v.listValue.join() })),
        'data.a: a list or a map',
      ],
      [
        'base64',
        (p, v) => new ApiObject(p, 'x', secret(btoa(`a${v.stringValue}`))),
        'data.key: a cdktf token was encoded',
      ],
      [
        'Helm values',
        (p, v) => new Helm(p, 'h', { chart: chart(), release: 'h', values: { a: v.stringValue } }),
        'values.a holds a cdktf token',
      ],
    ])('is refused in %s', async (_, declare, message) => {
      const { app, platform, variable } = setUp();
      const attempt = async () => {
        declare(platform, variable);
        await mount(app, platform, { cluster });
      };
      await expect(attempt()).rejects.toThrow(message);
    });

    test('is refused in YAML', async () => {
      const { platform, variable } = setUp();
      new ApiObject(platform, 'x', configMap('x', { a: variable.stringValue }));
      expect((await plan(platform, { cluster })).problems).toMatchObject([{ code: 'terraform-reference' }]);
    });
  });

  describe("another stack's object", () => {
    const inTeam = { ...configMap('x', {}), metadata: { name: 'x', namespace: 'team' } };

    test.each([
      ['first', () => cluster],
      ['second', () => new TestCluster([namespace('team')]).snapshot()],
    ])('is reused on the %s deploy', async (_, snapshot) => {
      const { app, platform, cloud, stackIn, dependenciesOf } = setUp();
      theirs(cloud, 'kubernetes_namespace_v1', { metadata: { name: 'team' } });
      theirs(cloud, 'kubernetes_manifest', { manifest: inTeam });
      new Objects(platform, 'objects', { objects: [namespace('team', { tier: 'data' }), inTeam] });
      const { plan } = await mount(app, platform, { cluster: snapshot() });
      app.synth();
      expect(plan.objects.filter(({ name }) => ['team', 'x'].includes(name))).toMatchObject([
        { action: 'patch', reason: 'the stack cloud creates it; the platform only sets tier=data' },
        { action: 'reuse', reason: 'the stack cloud creates it' },
      ]);
      expect(Object.keys(stackIn('test-addons').resource.kubernetes_labels)).toHaveLength(1);
      expect(dependenciesOf('test-retained')).toEqual(['cloud']);
    });

    test('is waited for by portable stacks, which look it up themselves', async () => {
      const { app, platform, cloud, stackIn, dependenciesOf } = setUp();
      theirs(cloud, 'kubernetes_namespace', { metadata: { name: 'team' } });
      new ApiObject(platform, 'team', namespace('team'));
      await mount(app, platform, { portable: true });
      app.synth();
      expect(stackIn('test-portable-retained').locals.retained).toContain('Namespace/team');
      expect(dependenciesOf('test-portable-retained')).toEqual(['cloud']);
    });

    test('is waited for by what is inside it', async () => {
      const { app, platform, cloud, dependenciesOf } = setUp();
      theirs(cloud, 'kubectl_manifest', { yaml_body: JSON.stringify(namespace('team')) });
      new ApiObject(platform, 'x', inTeam);
      await mount(app, platform, { cluster });
      app.synth();
      expect(dependenciesOf('test-addons')).toContain('cloud');
    });

    test('is reused if it is a CRD, whose resources wait for it', async () => {
      const { app, platform, cloud, dependenciesOf } = setUp();
      const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object' } } } };
      const crd = {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: 'rules.example.com' },
        spec: {
          group: 'example.com',
          scope: 'Namespaced',
          names: { kind: 'Rule', plural: 'rules' },
          versions: [{ name: 'v1', served: true, storage: true, schema }],
        },
      };
      theirs(cloud, 'kubernetes_manifest', { manifest: crd });
      const rule = { apiVersion: 'example.com/v1', kind: 'Rule', metadata: { name: 'r' } };
      new Objects(platform, 'objects', { objects: [crd, rule] });
      const { plan } = await mount(app, platform, { cluster });
      app.synth();
      expect(plan.objects.slice(1).map(({ action }) => action)).toEqual(['reuse', 'create']);
      expect(dependenciesOf('test-resources')).toContain('cloud');
    });

    test("is reused if it is another platform's", async () => {
      const { app, platform, dependenciesOf } = setUp();
      const second = new Platform(app, 'second');
      for (const one of [platform, second]) new ApiObject(one, 'team', namespace('team'));
      await mount(app, platform, { cluster });
      const { plan } = await mount(app, second, { cluster });
      app.synth();
      expect(plan.objects.find(({ name }) => name === 'team')?.action).toBe('reuse');
      expect(dependenciesOf('second-retained')).toEqual(['test-retained']);
    });

    test('is an error if it is declared after mount, or the platform made it first', async () => {
      const late = setUp();
      new ApiObject(late.platform, 'team', namespace('team'));
      await mount(late.app, late.platform, { cluster });
      theirs(late.cloud, 'kubernetes_namespace', { metadata: { name: 'team' } });
      expect(() => late.app.synth()).toThrow('Declare that resource before "await mount');

      const { app, platform, cloud } = setUp();
      theirs(cloud, 'kubernetes_namespace', { metadata: { name: 'team' } });
      new Objects(platform, 'objects', { objects: [namespace('team')] });
      const ours = await clusterWithOurs([namespace('team')]);
      await expect(mount(app, platform, { cluster: ours.snapshot() })).rejects.toThrow('brownfield forget');
    });

    test('is a warning if its name is computed', async () => {
      const { app, platform, cloud, variable } = setUp();
      theirs(cloud, 'kubernetes_namespace', { metadata: { name: variable.stringValue } });
      new ApiObject(platform, 'team', namespace('team'));
      const { plan } = await mount(app, platform, { cluster });
      expect(plan.problems).toMatchObject([{ code: 'unknown-object-in-stack' }]);
    });
  });

  test('an unmounted platform is an error', () => {
    expect(() => setUp().app.synth()).toThrow('Call "await mount(app, platform)"');
  });

  test.each<[string, (object: ApiObject) => unknown]>([
    ['was added', (object) => new ApiObject(object.chart, 'late', configMap('late', {}))],
    ['was changed', (object) => object.addJsonPatch(JsonPatch.add('/data/b', 'c'))],
  ])('it is an error if an object %s after mount', async (what, change) => {
    const app = new host.App({ outdir: scratch() });
    const platform = new Platform('test');
    const object = new ApiObject(platform, 'x', configMap('x', { a: 'b' }));
    const { stacks } = await mount(app, platform, { cluster });
    change(object);
    expect(() => host.Testing.synth(stacks.addons)).toThrow(`${what} after platform test was mounted`);
    expect(() => app.synth()).toThrow(`${what} after platform test was mounted`);
  });
});

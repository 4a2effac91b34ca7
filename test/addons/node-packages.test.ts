import { NodePackages } from 'brownfield';
import { parseYaml } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { CONTROL_PLANE, node } from '../support/longhorn';

const plan = (props: object, cluster?: TestCluster) =>
  testPlan((platform) => new NodePackages(platform, 'nodes', { packages: ['jq'], ...props }), cluster);
const podOf = (result: any) => result.manifest('DaemonSet', 'node-packages').spec.template.spec;
const termOf = (result: any) =>
  podOf(result).affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0];
const playOf = (result: any) =>
  (parseYaml(result.files()['files/test/nodes-playbook.yaml'], 'test')[0].value as any)[0];
const mixed = () =>
  new TestCluster([
    node('server', CONTROL_PLANE),
    node('plain'),
    node('gpu', { pool: 'gpu' }),
    node('windows', { 'kubernetes.io/os': 'windows' }),
    node('talos', {}, 'Talos (v1.10.0)'),
  ]);

describe('names', () => {
  test.each(['a; reboot', '$(id)', "a'b", 'a b', 'a\n', '--purge', '{{x}}', '../a', '*', ''])(
    '%j is refused',
    async (name) => {
      for (const list of ['packages', 'services', 'kernelModules'])
        for (const entry of [name, { debian: name }])
          await expect(plan({ [list]: [entry] })).rejects.toThrow('is not a');
    },
  );

  test.each([
    [{ packages: ['systemd-'] }, 'is not a package name'],
    [{ packages: [{ debain: 'a' }] }, 'Did you mean "debian"?'],
    [{ packages: [{}] }, 'give a name'],
    [{ packages: [] }, 'at least one'],
    [{ ansibleHosts: '{{ x }}' }, 'host pattern'],
  ])('%j is refused', (props, why) => expect(plan(props)).rejects.toThrow(why));

  test('differ by family, and a change rolls the pods', async () => {
    const result: any = await plan({ packages: ['g++', { debian: 'a', default: 'b' }, { rhel: 'c' }, 'g++'] });
    const script = result.manifest('ConfigMap', 'node-packages').data['setup.sh'];
    expect(script).toContain("debian) packages='g++ a'");
    expect(script).toContain("rhel) packages='g++ b c'");
    const template = (one: any) => one.manifest('DaemonSet', 'node-packages').spec.template;
    expect(template(result)).not.toEqual(template(await plan({})));
  });
});

describe('nodes', () => {
  test('workers only, and none that is immutable', async () => {
    const result = await plan({}, mixed());
    expect(termOf(result).matchExpressions).toContainEqual({
      key: 'node-role.kubernetes.io/control-plane',
      operator: 'DoesNotExist',
    });
    expect(termOf(result).matchFields).toEqual([{ key: 'metadata.name', operator: 'NotIn', values: ['talos'] }]);
    expect(result.problems).toMatchObject([{ code: 'immutable-nodes', message: expect.stringContaining('on talos') }]);
  });

  test('the only node is covered, and stays so when a worker joins', async () => {
    const cluster = new TestCluster([node('server', CONTROL_PLANE)]);
    const first = await plan({}, cluster);
    expect(termOf(first)).toBeUndefined();
    first.apply();
    expect((await plan({}, cluster.put(node('worker')))).hasChanges).toBe(false);
  });

  test('the control plane is left alone when the last worker leaves', async () => {
    const cluster = new TestCluster([node('server', CONTROL_PLANE), node('worker')]);
    (await plan({}, cluster)).apply();
    expect(await plan({}, cluster.delete(node('worker')))).toMatchObject({
      hasChanges: false,
      codes: ['no-nodes-selected'],
    });
  });

  test('two uses keep apart', async () => {
    const result = await testPlan((platform) => {
      new NodePackages(platform, 'base', { packages: ['jq'] });
      new NodePackages(platform, 'gpu', { name: 'gpu', kernelModules: ['nvidia'], nodeSelector: { pool: 'gpu' } });
    });
    expect(result.problems).toEqual([]);
    expect(result.manifest('DaemonSet', 'gpu')).toHaveProperty('spec.template.spec.nodeSelector.pool', 'gpu');
  });
});

describe('by Ansible', () => {
  test('the same script, and nothing in the cluster', async () => {
    const result = await plan({ delivery: 'ansible' });
    const { data }: any = (await plan({})).manifest('ConfigMap', 'node-packages');
    expect(playOf(result).vars.setup_script).toBe(data['setup.sh']);
    expect(data['setup.sh']).not.toMatch(/\{[{%#]/);
    expect(result.objects.filter(({ name }) => name === 'node-packages')).toEqual([]);
    expect({ ...playOf(result), vars: undefined }).toMatchSnapshot();
  });

  test.each([
    [{}, 'gpu,plain'],
    [{ nodes: 'all' }, 'gpu,plain,server'],
    [{ nodeSelector: { pool: 'gpu' } }, 'gpu'],
    [{ nodeSelector: { pool: 'none' } }, '!all'],
    [{ ansibleHosts: 'k8s:!old' }, 'k8s:!old'],
  ])('%j runs on %s', async (props, hosts) => {
    expect(playOf(await plan({ delivery: 'ansible', ...props }, mixed())).hosts).toBe(hosts);
  });
});

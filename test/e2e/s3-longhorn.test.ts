import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseYaml } from 'brownfield/addon';
import { longhornObject } from '../support/longhorn';
import { ROOT } from '../support/scratch';
import { withCluster } from './support/control-plane';
import { APPLY, DESTROY, Project } from './support/project';
import { describeWithShared, shared } from './support/shared';

const IN_NAMESPACE = ['-n', 'longhorn-system'];
const example = (file: string) => readFileSync(join(ROOT, 'apps/longhorn', file), 'utf8');
const yaml = (text: string): any => parseYaml(text, 'test')[0].value;
const TOOLS = { use: 'node-packages', with: { packages: ['jq'] } };

describeWithShared('Longhorn and node-packages, from the real release', () => {
  test('kubectl installs the example on k3s, beside its default class; volumes then hold it in place', () =>
    withCluster({ load: ['k3s-1.33'] }, async (cluster) => {
      const talos = { status: { nodeInfo: { osImage: 'Talos (v1.10.0)' } } };
      await cluster.kubectl('patch', 'node', 'agent-2', '--subresource=status', '-p', JSON.stringify(talos));
      const config = yaml(example('brownfield.yaml'));
      const addons = [...config.addons, TOOLS];
      const project = new Project(cluster, { ...config, addons }, { 'claim.yaml': example('claim.yaml') });
      await project.deployYaml();

      const { data } = await cluster.get('configmap', 'longhorn-storageclass', ...IN_NAMESPACE);
      const storageClass = yaml(data['storageclass.yaml']);
      expect(storageClass).toMatchObject({
        metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'false' } },
        parameters: { numberOfReplicas: '3', fsType: 'ext4' },
      });
      const pod = (await cluster.get('daemonset', 'longhorn-manager', ...IN_NAMESPACE)).spec.template.spec;
      expect(pod.initContainers).toMatchObject([{ name: 'wait-for-prerequisites', image: pod.containers[0].image }]);
      expect(pod.volumes).toContainEqual({ name: 'proc', hostPath: expect.objectContaining({ path: '/proc/' }) });

      // The controllers' part.
      await cluster.create(storageClass, longhornObject('Volume', 'precious'));
      const settled = await project.expectSettled();
      expect(settled.codes.sort()).toEqual(['immutable-nodes', 'immutable-nodes', 'longhorn-needs-iscsi']);

      project.declare([{ use: 'longhorn', with: { defaultClass: true } }]);
      expect((await project.plan()).problems).toContainEqual(
        expect.objectContaining({ severity: 'error', remedy: expect.stringContaining('--disable=local-storage') }),
      );

      const writes = cluster.writes();
      project.declare([]);
      for (const command of [APPLY, DESTROY])
        expect(await project.try(...command)).toMatchObject({ status: 2, output: expect.stringContaining('precious') });
      expect(cluster.writes()).toEqual(writes);

      await cluster.kubectl('delete', 'volumes.longhorn.io', 'precious', ...IN_NAMESPACE);
      expect(await project.run(...DESTROY)).toContain('CustomResourceDefinition volumes.longhorn.io');
      expect((await cluster.get('daemonset', ...IN_NAMESPACE)).items).toEqual([]);
    }));

  test("someone else's Longhorn is reused without a download, and not upgraded across minor versions", () =>
    withCluster({}, async (cluster) => {
      await cluster.applyFile(shared('upstream/longhorn/v1.9.0/longhorn.yaml'), '--server-side');
      const project = new Project(cluster, { name: 'storage', addons: [{ use: 'longhorn' }] });
      project.env = { BROWNFIELD_MIRROR: project.folder };
      await project.run(...APPLY);
      expect((await project.expectSettled()).addon('longhorn')).toMatchObject({
        action: 'reuse',
        reason: expect.stringContaining('Longhorn 1.9.0'),
      });
      expect(cluster.objectWrites().filter((write) => !write.endsWith('/brownfield-storage'))).toEqual([]);

      project.env = {};
      const objects = { 'DaemonSet.apps/longhorn-system/longhorn-manager': { onExisting: 'adopt' } };
      project.declare([{ use: 'longhorn' }], { objects });
      expect(await project.plan()).toMatchObject({
        status: 2,
        codes: expect.arrayContaining(['longhorn-version-skipped']),
      });
    }));
});

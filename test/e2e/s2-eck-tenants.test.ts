import { deployment, helmMarks, helmRelease } from '../support/objects';
import { APPLY, DESTROY, Project } from './support/project';
import { AS_OPERATOR, expectInstalled, playOperator, stateOfTeams, WEBHOOK, withTenants } from './support/s2';
import { describeWithShared } from './support/shared';

describeWithShared('the eck-tenants example', () => {
  test("apply, then destroy, leaves the tenants as they were, and Helm's operator is reused afterwards", () =>
    withTenants(async (cluster, project, before) => {
      await project.run(...APPLY);
      await expectInstalled(cluster, before);
      await playOperator(cluster);
      expect((await project.expectSettled()).problems).toEqual([]);

      const mayReadSecrets = async (namespace: string) =>
        (await cluster.tryKubectl(['auth', 'can-i', 'get', 'secrets', '-n', namespace, AS_OPERATOR])).stdout.trim();
      expect([await mayReadSecrets('team-1'), await mayReadSecrets('kube-system')]).toEqual(['yes', 'no']);

      const crds = (await cluster.get('crd')).items;
      const served = crds.flatMap(({ metadata, spec }) =>
        spec.versions.filter((version) => version.served).map(({ name }) => `${metadata.name}/${name}`),
      );
      const validated = (await cluster.get(...WEBHOOK)).webhooks.map(
        ({ rules: [rule] }) => `${rule.resources}.${rule.apiGroups}/${rule.apiVersions}`,
      );
      expect(validated.sort()).toEqual(served.sort());

      await project.run(...DESTROY);
      expect(await stateOfTeams(cluster)).toEqual(before);
      expect(await cluster.get(...WEBHOOK)).toBeUndefined();
      expect((await cluster.get('crd')).items).toHaveLength(12);

      const operator = deployment('eck', { image: 'docker.elastic.co/eck/eck-operator:3.1.0' }, helmMarks());
      await cluster.create(helmRelease(), operator);
      await project.run(...APPLY);
      const plan = await project.expectSettled();
      expect(plan.addon('eck')).toMatchObject({ action: 'reuse', owner: expect.stringContaining('Helm') });
      expect((await cluster.get('statefulset', '-A')).items).toEqual([]);
      expect(await cluster.get('networkpolicy', 'eck-elasticsearch', '-n', 'team-3')).toBeDefined();
    }));

  test('kubectl reaches a fixed point, and a second platform reuses that operator', () =>
    withTenants(async (cluster, project, before) => {
      await project.deployYaml();
      await expectInstalled(cluster, before);
      const expectStillFilled = await playOperator(cluster);
      await project.deployToFixedPoint('yaml');
      await expectStillFilled();

      const second = new Project(cluster, {
        name: 'second',
        addons: [{ use: 'eck', with: { managedNamespaces: ['team-1'] } }],
      });
      expect((await second.plan()).addon('eck')).toMatchObject({
        action: 'reuse',
        owner: 'brownfield platform search',
      });
    }));
});

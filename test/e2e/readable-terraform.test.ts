import { configMap, namespace } from '../support/objects';
import { listOf } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { manifestProject, type Project } from './support/project';
import { describeReleased } from './support/released';
import { s1Project } from './support/s1';
import { describeWithShared } from './support/shared';

const variablesOf = (project: Project) =>
  ['retained', 'addons', 'resources'].map((stage) =>
    Object.fromEntries(
      Object.entries<any>(project.stack(stage).variable ?? {}).map(([name, one]) => [name, one.default]),
    ),
  );
const variableFor = (project: Project, stage: string, start: string) =>
  Object.keys(project.stack(stage).variable).find((name) => name.startsWith(start));

describeWithShared('Terraform that is laid out for review', () => {
  let cluster: ControlPlane;
  beforeAll(async () => {
    cluster = await ControlPlane.start();
    await cluster.load('k3s-1.29');
    await cluster.load('tenants');
  });

  describeReleased('838130b', (released) => {
    async function expectStateKept(project: Project, ...flags: string[]) {
      await released(project, 'synth', '--target', 'terraform', ...flags);
      const variables = variablesOf(project);
      await project.applyTerraform();
      await project.synthTerraform();
      await project.expectEmptyTerraformPlans(['addons', 'resources']);
      const applied = await project.applyTerraform(['retained']);
      expect(applied).toContain('0 added, 1 changed, 0 destroyed');
      expect([...new Set(applied.match(/(?<=^ +)[-+] \w+ .*/gm))]).toEqual(['+ inTerraform = "true"']);
      await project.expectEmptyTerraformPlans(['retained']);
      return variables;
    }

    test("the k3s story's portable state only marks the inventory, and keeps its variables", async () => {
      const project = s1Project(cluster);
      project.name = 'anywhere';
      project.portable = true;
      project.declare([
        { use: 'namespaces', with: { names: ['default', 'team-1', 'fresh'], labels: { reach: 'any' } } },
        { use: 'traefik', with: { namespace: 'default' } },
      ]);
      expect(await expectStateKept(project, '--portable')).toEqual(variablesOf(project));

      await cluster.kubectl('label', 'namespace', 'team-1', 'reach=theirs', '--overwrite');
      const name = Object.keys(project.stack('addons').resource.kubernetes_labels).find((one) => /team_1/.test(one));
      const targeted = await project.terraform('addons', 'plan', `-target=kubernetes_labels.${name}`);
      expect(targeted).toMatchObject({ status: 1, output: expect.stringContaining('team-1 has the label reach') });
    });

    test("the k3s story's planned state only marks the inventory, and its toggles work", async () => {
      const project = s1Project(cluster);
      await expectStateKept(project);
      const plan = (stage: string, start: string, value: boolean) =>
        succeed(project.terraform(stage, 'plan', `-var=${variableFor(project, stage, start)}=${value}`));
      expect(await plan('addons', 'enable_serviceaccount', true)).toContain('1 to add, 0 to change, 0 to destroy');
      expect(await plan('resources', 'enable_middleware', false)).toContain('0 to add, 0 to change, 1 to destroy');
    });
  });

  test.each([
    ['OpenTofu', 'tofu'],
    ['the oldest Terraform', `${process.env.BROWNFIELD_OLDEST_BIN}/terraform`],
  ])('%s adopts and creates objects with the longest names, and sees a later edit', async (_, program) => {
    const where = { namespace: `${program.length}`.padEnd(63, 's') };
    const [theirs, ours] = ['t', 'o'].map((letter) => letter.repeat(253));
    await cluster.create(namespace(where.namespace), configMap(theirs, { key: 'theirs' }, where));
    const objects = [namespace(where.namespace), configMap(theirs, { key: 'ours' }, where), configMap(ours, {}, where)];
    const project = manifestProject(cluster, [], { onExisting: 'adopt' });
    project.write({ 'objects.json': listOf(...objects) });
    project.terraformProgram = program;

    await project.synthTerraform();
    await cluster.kubectl('annotate', 'configmap', theirs, '-n', where.namespace, 'edited=yes');
    const { status, output } = await project.terraform('addons', 'plan');
    expect([status, output.replace(/\s+/g, ' ')]).toEqual([1, expect.stringContaining('changed by someone else')]);

    await project.synthTerraform();
    await project.applyTerraform(['retained', 'addons']);
    await project.expectEmptyTerraformPlans(['retained', 'addons']);
    expect((await cluster.get('configmap', theirs, '-n', where.namespace)).data).toEqual({ key: 'ours' });
    await project.expectSettled('--target', 'terraform');
  });
});

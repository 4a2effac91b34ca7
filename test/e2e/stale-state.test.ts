// Terraform deletes by name whatever its state lists and its configuration does not.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { configMap } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { APPLY, DESTROY, manifestProject, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

test('nothing is given up where the state cannot learn of it, and the printed way out works', async () => {
  const project = manifestProject(cluster, [configMap('listed')]);
  await project.deployTerraform();
  // A direct run does not make the inventory forget.
  redeclare(project, configMap('listed', { key: 'other' }));
  await project.run(...APPLY);
  const elsewhere = project.copy();
  rmSync(join(elsewhere.folder, 'cdktf.out'), { recursive: true });

  const before = cluster.writes().length;
  expect((await project.try(...DESTROY)).stderr).toContain('Pass --target terraform.');
  let refusal = '';
  for (const command of [
    [...DESTROY, '--target', 'terraform'],
    ['forget', 'ConfigMap/default/listed'],
  ]) {
    const { status, stderr } = await elsewhere.try(...command);
    expect([status, stderr]).toEqual([1, expect.stringContaining('cdktf.out has none of its stacks')]);
    refusal = stderr;
  }
  expect(cluster.writes().slice(before)).toEqual([]);

  await succeed(elsewhere.exec('sh', ['-c', /kubectl patch .*/.exec(refusal)![0]]));
  expect(await elsewhere.run(...DESTROY)).toContain('Destroyed');
});

test("what direct runs deleted long ago does not make Terraform delete someone else's namesake", async () => {
  const project = manifestProject(cluster, [configMap('kept'), configMap('dropped')]);
  await project.deployTerraform();
  for (const objects of [[configMap('kept')], [configMap('kept'), configMap('added')]]) {
    redeclare(project, ...objects);
    await project.run(...APPLY);
  }
  await project.expectSettled();
  await cluster.create(configMap('dropped', { key: 'theirs' }));
  await project.deployToFixedPoint('terraform');
  expect((await cluster.get('configmap', 'dropped')).data).toEqual({ key: 'theirs' });
});

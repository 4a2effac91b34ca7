import { deployment } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { APPLY, manifestProject, type Project, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

function running(name: string, account: object) {
  const object = deployment(name);
  Object.assign(object.spec.template.spec, account);
  return object;
}

const accountOf = async (name: string) => (await cluster.get('deployment', name)).spec.template.spec.serviceAccountName;

const DEPLOY: Record<string, (project: Project) => Promise<unknown>> = {
  apply: async (project) => [await project.run(...APPLY), await project.expectSettled()],
  kubectl: (project) => project.deployToFixedPoint('yaml'),
  terraform: (project) => project.deployToFixedPoint('terraform'),
};

const NAMED = { serviceAccountName: 'admin' };

test.each([
  ['apply', [NAMED, {}, { serviceAccount: 'a' }, { serviceAccount: 'b' }, {}, NAMED, { serviceAccountName: '' }]],
  ['apply', [{ serviceAccount: 'a' }, {}, { ...NAMED, serviceAccount: 'admin' }, {}]],
  ['kubectl', [NAMED, {}, { serviceAccount: 'a' }, { serviceAccount: 'b' }]],
  ['terraform', [NAMED, {}]],
])('through %s, a workload has the account that is declared at each of %j', async (tool, accounts: any[]) => {
  const project = manifestProject(cluster, []);
  for (const account of accounts) {
    redeclare(project, running(project.name, account));
    await DEPLOY[tool](project);
    expect(await accountOf(project.name)).toBe(account.serviceAccountName || account.serviceAccount);
  }
});

test('a rollback takes an account away again, and one that a person set stays', async () => {
  const project = manifestProject(cluster, [running('web', {})]);
  await project.run(...APPLY);
  redeclare(project, running('web', NAMED));
  await project.run(...APPLY);
  await project.run('rollback', '--yes', '--no-wait');
  expect(await accountOf('web')).toBeUndefined();

  await cluster.kubectl('set', 'serviceaccount', 'deployment/web', 'theirs');
  redeclare(project, running('web', { priorityClassName: 'high' }));
  await project.run(...APPLY);
  expect(await accountOf('web')).toBe('theirs');
});

import { configMap } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { APPLY, Project } from './support/project';

test('the plan shows the changed last line of a long policy, and not the password above it', async () => {
  const cluster = await ControlPlane.start();
  const rules = Array.from({ length: 200 }, (_, row) => `allow team-${row} to read tokens\n`).join('');
  const files = (last: string) => ({ 'x.json': configMap('x', { policy: `${rules}password: hunter2\n${last}\n` }) });
  const config = { name: 'review', addons: [{ use: 'manifests', with: { paths: ['x.json'] } }] };
  const project = new Project(cluster, config, files('deny guests'));
  await project.run(...APPLY);
  project.write(files('allow guests'));
  for (const format of ['text', 'markdown', 'json']) {
    const { stdout } = await project.try('plan', '--format', format);
    expect(stdout).toMatch(/team-199[^]*-deny guests[^]*\+allow guests/);
    expect(stdout).not.toMatch(/hunter2|team-100/);
  }
});

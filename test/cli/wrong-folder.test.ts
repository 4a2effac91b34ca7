import { join } from 'node:path';
import { cli } from '../support/cli';
import { readFiles, ROOT, scratch } from '../support/scratch';

const CONFIG = { name: 'p', addons: [] };
const PROJECT = { '.git/HEAD': '', 'infra/brownfield.yaml': CONFIG, 'infra/a/b/notes.txt': '' };
const GO_UP = 'To use ../../brownfield.yaml, run the command in its folder: cd ../..\n';
// A command that gets as far as the cluster fails on this.
const NO_CLUSTER = ['--kubeconfig', 'absent-kubeconfig'];

const start = process.cwd();
afterEach(() => process.chdir(start));

function enter(files: Record<string, unknown>, path: string) {
  const folder = scratch(files);
  process.chdir(join(folder, path));
  return folder;
}

test.each(['plan', 'synth', 'apply', 'destroy', 'status', 'vendor out', 'eject web', 'forget --addon web'])(
  'in a subfolder, %s names the config above',
  async (command) => {
    enter(PROJECT, 'infra/a/b');
    expect(await cli(...command.split(' '))).toMatchObject({
      status: 1,
      stderr: `error: There is no brownfield.yaml here.\n${GO_UP}`,
    });
  },
);

test('commands that need no config say which one they do not use', async () => {
  enter(PROJECT, 'infra/a/b');
  const doctor = await cli('doctor', '--cluster', join(ROOT, 'apps/k3s/snapshot.json'));
  expect(doctor).toMatchObject({ status: 0, stderr: expect.stringContaining(GO_UP) });
  expect((await cli('inspect', ...NO_CLUSTER)).stderr).toContain(GO_UP);
});

test.each(['namespace mail', 'helm mail/web'])('in a subfolder, import %s stops unless -f is given', async (what) => {
  const folder = enter(PROJECT, 'infra/a/b');
  const command = ['import', ...what.split(' '), ...NO_CLUSTER];
  expect(await cli(...command)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${GO_UP}To start a second project here, pass: -f brownfield.yaml`),
  });
  expect(Object.keys(readFiles(folder))).toEqual(Object.keys(PROJECT).sort());
  expect((await cli(...command, '-f', 'brownfield.yaml')).stderr).not.toContain('second project');
});

test.each([
  ['outside a repository', { 'brownfield.yaml': CONFIG, 'a/b/notes.txt': '' }],
  ['above the repository', { 'brownfield.yaml': CONFIG, 'a/.git/HEAD': '', 'a/b/notes.txt': '' }],
  ['above a submodule', { '.git/HEAD': '', 'brownfield.yaml': CONFIG, 'a/b/.git': 'gitdir: elsewhere' }],
])('a config %s does not count', async (_, files) => {
  enter(files, 'a/b');
  expect((await cli('plan')).stderr).toContain('brownfield init');
  expect((await cli('import', 'namespace', 'mail', ...NO_CLUSTER)).stderr).not.toContain('second project');
});

test("the nearest config is named, and the repository's root counts", async () => {
  const folder = enter({ ...PROJECT, 'brownfield.yaml': CONFIG, 'docs/notes.txt': '' }, 'infra/a/b');
  expect((await cli('plan')).stderr).toContain(GO_UP);
  process.chdir(join(folder, 'docs'));
  expect((await cli('plan')).stderr).toContain('To use ../brownfield.yaml');
});

test('beside a platform.ts, -f is suggested', async () => {
  enter({ ...PROJECT, 'infra/a/platform.ts': '' }, 'infra/a');
  expect((await cli('plan')).stderr).toContain('pass: -f platform.ts');
});

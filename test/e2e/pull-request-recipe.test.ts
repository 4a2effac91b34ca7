import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { load } from 'js-yaml';
import { cli } from '../support/cli';
import { ROOT, scratch } from '../support/scratch';

const stepsOf = (job: string): { name?: string; run: string; env: Record<string, string> }[] =>
  (load(readFileSync(join(ROOT, `docs/examples/${job}-workflow.yaml`), 'utf8')) as any).jobs[job].steps;
const steps = stepsOf('plan');
const MARKER = '<!-- brownfield-plan -->';

/** Prints a prepared plan, if it is called as brownfield would need. */
const NPX = `#!/bin/sh
[ "$(cat "$KUBECONFIG")" = 'the kubeconfig' ] || exit 99
case "$*" in
  '--no -- brownfield plan --format markdown') cat "$FAKES/plan" ;;
  '--no -- brownfield plan --json') echo 'the saved plan' ;;
  '--no -- brownfield apply --yes --expect '*) cat "$7" ;;
  *) exit 99 ;;
esac
exit "$PLAN_STATUS"
`;
/** Lists prepared comments, and records a write. */
const GH = `#!/bin/sh
case "$3" in
  --paginate) jq -r "$5" "$FAKES/comments.json" ;;
  --method) echo "$4 $2" >> "$FAKES/requests" && cp "\${6#body=@}" "$FAKES/body" ;;
  *) exit 99 ;;
esac
`;

function runWorkflow(plan: string, planStatus: number, comments: object[] = []) {
  const fakes = scratch({ npx: NPX, gh: GH, plan, 'comments.json': comments, outputs: '' });
  for (const program of ['npx', 'gh']) chmodSync(join(fakes, program), 0o755);
  const temporary = scratch();
  const read = (name: string) => readFileSync(join(fakes, name), 'utf8');
  const evaluate = (expression: string) =>
    ({
      'secrets.PLAN_KUBECONFIG': 'the kubeconfig',
      'github.token': 'token',
      'github.event.pull_request.number': '7',
      'github.event.pull_request.head.sha': 'abc123',
      'steps.plan.outputs.status': /^status=(.*)/.exec(read('outputs'))?.[1],
    })[expression.slice(4, -3)];
  const runner = {
    PATH: fakes + delimiter + process.env.PATH,
    FAKES: fakes,
    PLAN_STATUS: String(planStatus),
    RUNNER_TEMP: temporary,
    GITHUB_OUTPUT: join(fakes, 'outputs'),
    GITHUB_SERVER_URL: 'https://git.example.com',
    GITHUB_REPOSITORY: 'shop/platform',
    GITHUB_RUN_ID: '1',
  };
  const results = steps
    .filter(({ name }) => name)
    .map(({ run, env }) => {
      const own = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, evaluate(value)]));
      return spawnSync('bash', ['--norc', '-e', '-c', run], {
        cwd: scratch(),
        env: { ...runner, ...own },
        encoding: 'utf8',
      });
    });
  expect(results.map(({ stderr }) => stderr).join('')).toBe('');
  expect(existsSync(join(temporary, 'kubeconfig'))).toBe(false);
  expect(readFileSync(join(temporary, 'plan.json'), 'utf8')).toBe('the saved plan\n');
  const statuses = results.map(({ status }) => status);
  return { statuses, log: results[2].stdout, requests: read('requests'), body: read('body') };
}

test('no script holds an expression', () => {
  expect([...steps, ...stepsOf('apply')].filter(({ run }) => run?.includes('${{'))).toEqual([]);
});

describe('the shell steps', () => {
  beforeAll(() => {
    for (const program of ['bash', 'jq'])
      if (spawnSync(program, ['--version']).status !== 0) throw new Error(`These tests need ${program} on PATH.`);
  });

  test.each([
    ['k3s/brownfield.yaml', 'k3s', 0],
    ['eks-wordpress/without-storage.yaml', 'eks-wordpress', 2],
  ])('post the plan of %s, and end with its exit status', async (config, app, expected) => {
    const source = ['-f', `apps/${config}`, '--cluster', `apps/${app}/snapshot.json`];
    const { stdout, status } = await cli('plan', '--format', 'markdown', ...source);
    expect(runWorkflow(stdout, status)).toMatchObject({
      statuses: [0, 0, expected],
      requests: 'POST repos/shop/platform/issues/7/comments\n',
      body: expect.stringContaining(stdout),
    });
  });

  test("update their own comment, and nobody else's", () => {
    const { body } = runWorkflow('first', 0);
    const comments = [
      { id: 1, user: { login: 'someone' }, body: MARKER },
      { id: 2, user: { login: 'github-actions[bot]' }, body: 'another workflow' },
      { id: 3, user: { login: 'github-actions[bot]' }, body },
      { id: 4, user: { login: 'github-actions[bot]' }, body },
    ];
    expect(runWorkflow('second', 0, comments).requests).toBe('PATCH repos/shop/platform/issues/comments/3\n');
  });

  test.each([
    [[{ head: { sha: 'abc123' } }], [{ databaseId: 9 }], 0, 'the plan of run 9'],
    [[{ head: { sha: 'abc123' } }], [], 1, 'No plan has succeeded for abc123'],
    [[], [], 1, 'came from no pull request'],
  ])('apply the saved plan of the pull request %j, with the runs %j', (pulls, runs, status, printed) => {
    const gh = `#!/bin/sh
case "$1 $2" in
  'api repos/shop/platform/commits/merged/pulls') jq -r "$4" "$FAKES/pulls.json" ;;
  'run list') [ "$6" = abc123 ] && jq -r "\${12}" "$FAKES/runs.json" ;;
  'run download') echo "the $5 of run $3" > "$7/plan.json" ;;
  *) exit 99 ;;
esac
`;
    const fakes = scratch({ npx: NPX, gh, 'pulls.json': JSON.stringify(pulls), 'runs.json': JSON.stringify(runs) });
    for (const program of ['npx', 'gh']) chmodSync(join(fakes, program), 0o755);
    const env = {
      PATH: fakes + delimiter + process.env.PATH,
      FAKES: fakes,
      PLAN_STATUS: '0',
      RUNNER_TEMP: scratch(),
      GITHUB_REPOSITORY: 'shop/platform',
      GITHUB_SHA: 'merged',
      APPLY_KUBECONFIG: 'the kubeconfig',
    };
    const script = stepsOf('apply').flatMap(({ name, run }) => (name ? run : []));
    const result = spawnSync('bash', ['--norc', '-e', '-c', script.join('')], { env, encoding: 'utf8' });
    expect(result).toMatchObject({ status, stdout: expect.stringContaining(printed), stderr: '' });
    expect(existsSync(join(env.RUNNER_TEMP, 'kubeconfig'))).toBe(false);
  });

  test('say so when planning fails', () => {
    expect(runWorkflow('', 1)).toMatchObject({ statuses: [0, 0, 1], body: expect.stringMatching('could not be made') });
  });

  test('cut a long plan between lines, leave its text alone, and log all of it', () => {
    const line = '€€€ $(echo a) `echo b` "%s" \\n\n';
    const { body, log } = runWorkflow(line.repeat(5000), 0);
    expect(Buffer.byteLength(body)).toBeLessThan(65536);
    expect(body).toContain('too long');
    expect(body.endsWith(line.repeat(1000))).toBe(true);
    expect(log).toContain(line.repeat(5000));
  });
});

import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { load } from 'js-yaml';
import { cli } from '../support/cli';
import { ROOT, scratch } from '../support/scratch';

const workflow = readFileSync(join(ROOT, 'docs/examples/plan-workflow.yaml'), 'utf8');
const steps: { name?: string; run: string; env: Record<string, string> }[] = (load(workflow) as any).jobs.plan.steps;
const MARKER = '<!-- brownfield-plan -->';

/** Prints a prepared plan, if it is called as brownfield would need. */
const NPX = `#!/bin/sh
[ "$*" = '--no -- brownfield plan --format markdown' ] && [ "$(cat "$KUBECONFIG")" = 'the kubeconfig' ] || exit 99
cat "$FAKES/plan"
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
  const results = steps.slice(-3).map(({ run, env }) => {
    const own = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, evaluate(value)]));
    return spawnSync('bash', ['--norc', '-e', '-c', run], {
      cwd: scratch(),
      env: { ...runner, ...own },
      encoding: 'utf8',
    });
  });
  expect(results.map(({ stderr }) => stderr).join('')).toBe('');
  expect(existsSync(join(temporary, 'kubeconfig'))).toBe(false);
  const statuses = results.map(({ status }) => status);
  return { statuses, log: results[2].stdout, requests: read('requests'), body: read('body') };
}

test('no script holds an expression', () => {
  expect(steps.filter(({ run }) => run?.includes('${{'))).toEqual([]);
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

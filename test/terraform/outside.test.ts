import { terraformRef } from 'brownfield';
import { defineAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { departuresFrom } from '../../lib/apply/review/compare';
import { formatFleet } from '../../lib/cli/format/fleet';
import { formatMarkdown } from '../../lib/cli/format/markdown';
import { formatPlan } from '../../lib/cli/format/text';
import { TerraformReview } from '../../lib/commands/apply/terraform-review';
import { parseWithReferences, stringifyWithReferences } from '../../lib/kubernetes/objects/reference';
import { unshownIn, withUnshown } from '../../lib/terraform/run/unshown';

const ROLE = 'aws_iam_role.app';

function role({ issuer = 'https://one.example', exists = false, ...rest }: any = {}) {
  const policy = terraformRef('data.aws_iam_policy_document.trust.json');
  return {
    data: {
      aws_iam_openid_connect_provider: { app: { url: issuer } },
      aws_iam_policy_document: { trust: { who: terraformRef('data.aws_iam_openid_connect_provider.app.arn') } },
    },
    resources: [
      { type: 'aws_iam_role', name: 'app', arguments: { assume_role_policy: policy, ...rest }, importId: 'a', exists },
      { type: 'aws_s3_bucket', name: 'logs', arguments: { bucket: 'logs', depends_on: [ROLE] } },
    ],
  };
}

function planOf(cluster: TestCluster, extras?: any, target: any = 'terraform') {
  const Cloud = defineAddon({
    contract: 1,
    name: 'cloud',
    description: 'For tests.',
    options: z.object({}),
    render: (context) => context.terraform(extras),
  });
  return testPlan((platform) => extras && new Cloud(platform, 'cloud'), cluster, { target });
}

async function clusterWith(extras: object) {
  const cluster = new TestCluster();
  (await planOf(cluster, extras)).apply();
  return cluster;
}

const actionsOf = ({ outside = [] }: any) => outside.map(({ action, address }) => `${action} ${address}`);
const inventoryOf = (cluster: TestCluster): any => cluster.get('ConfigMap', 'brownfield-test', 'kube-system');

test('resources are created, unchanged, and destroyed or left, each once', async () => {
  const cluster = new TestCluster();
  const expectRun = async (extras: object | undefined, actions: string[], hasChanges: boolean) => {
    const plan = await planOf(cluster, extras);
    expect([actionsOf(plan), plan.hasChanges]).toEqual([actions, hasChanges]);
    plan.apply();
    return plan;
  };
  const first = [`import ${ROLE}`, 'create aws_s3_bucket.logs'];
  await expectRun(role({ exists: true }), first, true);
  await expectRun(role(), [`unchanged ${ROLE}`, 'unchanged aws_s3_bucket.logs'], false);
  const dropped = await expectRun(undefined, ['destroy aws_s3_bucket.logs', `release ${ROLE}`], true);
  expect(formatPlan(dropped)).toMatch(/cloud \(remove\)\n {2}- destroy +aws_s3_bucket.logs/);
  await expectRun(undefined, [], false);
  await expectRun(role(), first, true);
});

test('a change in a data source is one of the argument that reads it, in every format', async () => {
  const plan = await planOf(await clusterWith(role()), role({ issuer: 'https://two.example' }));
  expect(actionsOf(plan)).toEqual([`update ${ROLE}`, 'unchanged aws_s3_bucket.logs']);
  const change = 'data.aws_iam_openid_connect_provider.app.url: "https://one.example" -> "https://two.example"';
  expect(formatPlan(plan)).toContain(`cloud (update)\n  ~ update    ${ROLE}: differs in assume_role_policy`);
  expect(formatPlan(plan)).toContain(change);
  expect(formatPlan(plan)).toContain('outside the cluster: 1 update, 1 unchanged.');
  expect(formatMarkdown(plan)).toContain('| update | aws\\_iam\\_role.app |');
  expect(formatFleet([{ name: 'prod', labels: {}, status: 'fine', plan }], {})).toMatch(/prod +changes +update/);
});

test('what reads a changed resource may change too', async () => {
  const withReader = (description: string) => {
    const extras: any = role({ description });
    extras.resources.push({ type: 'aws_eks_addon', name: 'a', arguments: { role: terraformRef(`${ROLE}[0].arn`) } });
    return extras;
  };
  const plan = await planOf(await clusterWith(withReader('old')), withReader('new'));
  expect(plan.outside?.at(-1)).toMatchObject({ action: 'update', reason: `role may change with ${ROLE}` });
});

test('the order of keys, and the number of a cdktf token, are no change', async () => {
  const token = (number: number) => terraformRef(`\${TfToken[TOKEN.${number}]}`);
  const cluster = await clusterWith(role({ tags: { a: '1', b: token(1) } }));
  expect((await planOf(cluster, role({ tags: { b: token(2), a: '1' } }))).hasChanges).toBe(false);
});

test('the record holds neither a secret nor anything that follows from one', async () => {
  const [one, two] = await Promise.all(
    ['correct-horse', 'battery-staple-2'].map(async (password) => inventoryOf(await clusterWith(role({ password })))),
  );
  expect(one.data.outside).toContain('password');
  expect(one).toEqual(two);
});

test('an inventory without records shows no change, and the next apply adds them', async () => {
  const cluster = await clusterWith(role({ exists: false }));
  const earlier = structuredClone(inventoryOf(cluster));
  delete earlier.data.outside;
  cluster.put(earlier);
  const plan = await planOf(cluster, role());
  expect(plan).toMatchObject({ hasChanges: false, outside: [{ uncompared: true }, { uncompared: true }] });
  plan.apply();
  expect(actionsOf(await planOf(cluster, role({ path: '/a/' })))).toContain(`update ${ROLE}`);
});

test('the YAML target has no such lines, and keeps the records', async () => {
  const cluster = await clusterWith(role());
  const plan = await planOf(cluster, role({ path: '/a/' }), 'yaml');
  expect(plan.outside).toBeUndefined();
  plan.apply();
  expect(actionsOf(await planOf(cluster, role({ path: '/a/' })))).toContain(`update ${ROLE}`);
});

test('a saved plan is held to its resources, unless an earlier brownfield saved it', () => {
  const review: any = { platform: 'test', target: 'terraform', objects: [], outside: [] };
  const update = [{ address: ROLE, action: 'update', fingerprint: 'a' }];
  const codes = (saved: unknown, now: unknown) =>
    departuresFrom({ file: 'plan.json', review: { ...review, resources: saved } }, { ...review, resources: now }).map(
      ({ code }) => code,
    );
  expect([codes([], update), codes(update, []), codes(update, update), codes(undefined, update)]).toEqual([
    ['plan-changed'],
    ['plan-applied'],
    [],
    [],
  ]);
});

describe("Terraform's plan", () => {
  const before = { policy: 'a', tags: 'a', tags_all: 'a' };
  const change = (actions: string[], after: object = {}, address = `${ROLE}[0]`) => ({
    address,
    mode: 'managed',
    change: { actions, before, after: { ...before, ...after } },
  });
  const retag = change(['update'], { tags: 'b', tags_all: 'b' });
  const both = change(['update'], { tags: 'b', policy: 'hunter2' });

  test.each([
    ['a create that was shown', 'create', change(['create']), undefined, false],
    ['a create that a failed run left undone', 'unchanged', change(['create']), undefined, true],
    [
      'a deletion that a failed run left undone',
      'create',
      change(['delete'], {}, 'aws_s3_bucket.old[0]'),
      undefined,
      true,
    ],
    ['an update that was not shown', 'unchanged', both, undefined, true],
    ['an update with an argument that the provider derives', 'update', retag, undefined, false],
    ['drift beside an update that was shown', 'update', both, change(['update'], { policy: 'c' }), true],
    ['an update of what is imported', 'import', both, undefined, false],
    ["a resource in the user's own file", 'unchanged', change(['create'], {}, 'aws_vpc.own'), undefined, true],
    ['an object', 'unchanged', change(['create'], {}, 'kubernetes_manifest.a[0]'), undefined, false],
  ])('with %s', (_, action, planned, drift, isUnshown) => {
    const shown: any = [{ address: ROLE, addon: 'cloud', action, arguments: action === 'update' ? ['tags'] : [] }];
    const saved: any = { resource_changes: [planned], resource_drift: drift ? [drift] : [] };
    const found = unshownIn(saved, shown, 'test');
    expect(found).toHaveLength(isUnshown ? 1 : 0);
    expect(JSON.stringify(found)).not.toContain('hunter2');
    expect(unshownIn(saved, withUnshown(shown, found), 'test')).toEqual([]);
  });
});

test('a reference that another process stored is still one, and text that looks like one is not', () => {
  const stored = stringifyWithReferences({
    role: terraformRef('aws_iam_role.app.arn'),
    text: '<terraform:a>61<terraform:a>',
  });
  const read: any = parseWithReferences(stored.replaceAll(JSON.parse(stored).referenceDelimiter, '<terraform:other>'));
  expect(read).toMatchObject({ role: terraformRef('aws_iam_role.app.arn'), text: '<terraform:a>61<terraform:a>' });
});

describe('a change that only Terraform has found', () => {
  const saved: any = { resource_changes: [{ address: 'aws_vpc.own', change: { actions: ['create'] } }] };

  function reviewWith({ blocked = false, agrees = true, isAgreed = true } = {}) {
    const said: string[] = [];
    const review = new TerraformReview({ outside: [], platform: { name: 'test' } } as any, isAgreed, {
      reportOf: ({ outside }): any => ({ outside, blocked }),
      show: (report) => said.push(...actionsOf(report)),
      confirm: () => (said.push('asked') && agrees ? Promise.resolve() : Promise.reject(new Error('No.'))),
      progress: () => undefined,
    });
    return { review, said };
  }

  test('is shown and asked about once', async () => {
    const { review, said } = reviewWith();
    await review.questionOn(saved)!();
    expect([said, review.questionOn(saved)]).toEqual([['create aws_vpc.own', 'asked'], undefined]);
  });

  test.each([{ blocked: true }, { agrees: false }])('stops the run with %j', async (options) => {
    await expect(reviewWith(options).review.questionOn(saved)!()).rejects.toThrow('create aws_vpc.own');
  });

  test('needs an answer even in the cluster, if the plan asked nothing', () => {
    expect([true, false].map((isAgreed) => Boolean(reviewWith({ isAgreed }).review.questionOn({})))).toEqual([
      false,
      true,
    ]);
  });
});

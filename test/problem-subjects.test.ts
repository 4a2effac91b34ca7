import { join } from 'node:path';
import { BrownfieldError, formatPlan, loadConfig, plan, Platform } from 'brownfield';
import { defineAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { ApiObject, Chart } from 'cdk8s';
import { Unknown, unlessUnknown } from '../lib/cluster/snapshot/cluster';
import { normalize } from '../lib/kubernetes/objects/normalize';
import { about, distinctProblems, error, warning } from '../lib/model/problem';
import { checkLiveResources } from '../lib/plan/crd/live-resources';
import { cli } from './support/cli';
import { clusterWithOurs, Objects, planObjects, platformOf } from './support/declare';
import {
  configMap,
  helmMarks,
  helmRelease,
  ingressClass,
  objectOf,
  secret,
  widget,
  widgetCrd,
} from './support/objects';
import { scratch } from './support/scratch';

const subjectsOf = ({ problems }) => problems.map(({ code, object, addon, place }) => ({ code, object, addon, place }));
const inJson = async (folder: string, ...args: string[]) =>
  JSON.parse((await cli(...args, '--json')).stdout.replaceAll(`${folder}/`, ''));

describe('what a problem is about', () => {
  test('in plan --json: an object has the line of its manifest, and an addon that of its entry', async () => {
    const folder = scratch({
      'brownfield.yaml': [
        'name: shop',
        'addons:',
        '  # The first.',
        '  - use: manifests',
        '    name: web',
        '    with: { paths: [web.yaml] }',
        '',
        '  - { use: manifests, name: needy, requires: [magic], with: { paths: [needy.yaml] } }',
      ].join('\n'),
      'web.yaml': [configMap('fine'), configMap('lost', {}, { namespace: 'nowhere' })]
        .map((object) => `${JSON.stringify(object)}\n`)
        .join('---\n'),
      'needy.yaml': JSON.stringify(configMap('needy')),
    });
    const report = await inJson(folder, 'plan', '-f', join(folder, 'brownfield.yaml'), '--assume-empty');
    const object = { kind: 'ConfigMap', namespace: 'nowhere', name: 'lost' };
    expect(subjectsOf(report)).toEqual([
      { code: 'missing-capability', addon: 'needy', place: 'brownfield.yaml:8' },
      { code: 'missing-namespace', object, addon: 'web', place: 'web.yaml:3' },
    ]);
    expect(report.objects).toContainEqual(expect.objectContaining({ ...object, action: 'blocked' }));
  });

  test('in doctor --json', async () => {
    const folder = scratch({
      'cluster.json': JSON.stringify(
        new TestCluster([ingressClass('idle', 'traefik.io/ingress-controller')]).snapshot(),
      ),
    });
    expect(subjectsOf(await inJson(folder, 'doctor', '--cluster', join(folder, 'cluster.json')))).toEqual([
      { code: 'class-without-backend', object: { kind: 'IngressClass', name: 'idle' } },
    ]);
  });

  test("in the library's report: a construct's path, which is the addon's for what its code makes", async () => {
    const Grumpy = defineAddon({
      contract: 1,
      name: 'grumpy',
      description: 'For tests.',
      options: z.object({}),
      render(context) {
        context.warn('a-code-of-its-own', 'It is grumpy.', 'Wait.');
        context.add([configMap('made', {}, { namespace: 'nowhere' })]);
      },
    });
    const platform = new Platform('test');
    new Grumpy(platform, 'mine');
    new ApiObject(new Chart(platform, 'chart'), 'built', configMap('built', {}, { namespace: 'nowhere' }));
    const named = (name: string) => ({ kind: 'ConfigMap', namespace: 'nowhere', name });
    expect(subjectsOf(await plan(platform, { cluster: new TestCluster().snapshot() }))).toEqual([
      { code: 'a-code-of-its-own', addon: 'mine', place: 'test/mine' },
      { code: 'missing-namespace', object: named('made'), addon: 'mine', place: 'test/mine' },
      { code: 'missing-namespace', object: named('built'), addon: 'test', place: 'test/chart/built' },
    ]);
  });

  test('a problem of many steps names only what they share', async () => {
    const cluster = new TestCluster();
    (await testPlan(platformOf({ web: { objects: ['a', 'b', 'c'].map((name) => configMap(name)) } }), cluster)).apply();
    expect(subjectsOf(await testPlan(platformOf({ web: { objects: [] } }), cluster))).toEqual([
      { code: 'mass-delete', addon: 'web' },
    ]);
  });

  test('holds no secret', async () => {
    const password = ['correct', 'horse', 'battery', '42'].join('-');
    const object = configMap('lost', {}, { namespace: 'nowhere' });
    const { problems } = await planObjects([{ object, place: `https://me:${password}@example.com/all.yaml:1` }]);
    expect(problems).toMatchObject([{ code: 'missing-namespace', place: expect.stringContaining('example.com') }]);
    expect(JSON.stringify(problems)).not.toContain(password);
  });

  test('what its maker said stands', () => {
    const own = about({ key: 'Deployment.apps/shop/web' }, error('in-use', 'It is in use.', 'Keep it.'));
    expect(about({ key: 'Service/shop/other', addon: 'shop' }, own)).toMatchObject({
      object: { kind: 'Deployment', namespace: 'shop', name: 'web' },
      addon: 'shop',
    });
  });
});

test('a warning does not hide an error with the same message', () => {
  const [hard, soft] = [error, warning].map((report) => report('unknown', 'It is unknown.', 'Look.'));
  expect(distinctProblems([hard, soft, hard])).toEqual([hard, soft]);
});

test('an error names its place', async () => {
  const file = join(scratch({ 'brownfield.yaml': 'name: shop\naddons:\n  - use: nonesuch\n' }), 'brownfield.yaml');
  await expect(loadConfig(file)).rejects.toMatchObject({ place: `${file}:3` });
  expect(BrownfieldError.at('web.yaml:3', 'it is wrong.', 'Correct it.')).toMatchObject({
    place: 'web.yaml:3',
    message: 'web.yaml:3: it is wrong.\nCorrect it.',
  });
});

test('only what is unknown is caught, at once or later', async () => {
  const fail = (cause: Error) => () => {
    throw cause;
  };
  const unknown = new Unknown('Secret objects', 'forbidden');
  const asProblem = (one: Unknown) => one.asProblem((why) => `No plan, because ${why}.`);
  const problem = { code: 'unknown', message: 'No plan, because Secret objects could not be read (forbidden).' };
  expect(unlessUnknown(fail(unknown), asProblem)).toMatchObject(problem);
  expect(await unlessUnknown(() => Promise.reject(unknown), asProblem)).toMatchObject(problem);
  expect(() => unlessUnknown(fail(new Error('other')))).toThrow('other');
  await expect(unlessUnknown(() => Promise.reject(new Error('other')))).rejects.toThrow('other');
});

describe('the text of a plan does not depend on how a reason is worded', () => {
  const reworded = (report) => ({ ...report, objects: report.objects.map((one) => ({ ...one, reason: 'because' })) });

  test('for a Secret that was not compared', async () => {
    const report = await planObjects([secret('login')], await clusterWithOurs([secret('login')]));
    expect(formatPlan(reworded(report))).toContain('cannot tell whether 1 Secret changed');
  });

  test('for an owner, who is named once', async () => {
    const theirs = [helmRelease(), configMap('taken', { a: 'theirs' }, { namespace: 'default', ...helmMarks() })];
    const rowFor = async (a: string) =>
      formatPlan(await planObjects([configMap('taken', { a })], theirs))
        .split('\n')
        .find((line) => line.includes('ConfigMap default/taken: '))!;
    for (const value of ['ours', 'theirs']) expect((await rowFor(value)).match(/Helm release/g)).toHaveLength(1);
  });
});

test('a value that may be a default keeps blocking its CRD, also in a snapshot that says so only in words', async () => {
  const [from, to] = ['x', 'y'].map((value) => widgetCrd({ v1: objectOf({ a: { type: 'string', default: value } }) }));
  const cluster = await clusterWithOurs([from, widget('one', { a: 'x' })]);
  const stored = cluster.snapshot();
  const [crd, one] = [from.kind, 'Widget'].map((kind) => stored.objects.find((object) => object.kind === kind));
  const verdict = checkLiveResources({ from: crd, to: normalize(to) }, new Map([['v1', { resources: [one] }]]));
  const actionBy = async (change: object) => {
    const affected = verdict.affected.map(({ key, faults }) => ({
      key,
      faults: faults.map((fault) => ({ ...fault, ...change })),
    }));
    const snapshot = { ...stored, crdVerdicts: { [from.metadata.name]: { ...verdict, affected } } };
    const platform = new Platform('test');
    new Objects(platform, 'objects', { objects: [to, widget('one', { a: 'z' })] });
    const { objects } = await plan(platform, { cluster: snapshot });
    return objects.find(({ name }) => name === from.metadata.name)?.action;
  };
  expect(await actionBy({ why: 'is worded anew' })).toBe('blocked');
  expect(await actionBy({ mayBeDefault: undefined })).toBe('blocked');
  expect(await actionBy({ why: 'is worded anew', mayBeDefault: undefined })).toBe('update');
});

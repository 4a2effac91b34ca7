import { join } from 'node:path';
import { Manifests } from 'brownfield';
import { adaptWhenPlanned } from 'brownfield/addon';
import { testPlan } from 'brownfield/testing';
import { ApiObject, Chart } from 'cdk8s';
import { describeFailure } from '../../lib/commands/failure';
import * as names from '../../lib/kubernetes/objects/names';
import { planObjects } from '../support/declare';
import { configMap } from '../support/objects';
import { scratch } from '../support/scratch';

jest.mock('../../lib/kubernetes/objects/names', () => {
  const actual = jest.requireActual('../../lib/kubernetes/objects/names');
  return { ...actual, namingFaults: jest.fn(actual.namingFaults) };
});

function crash(): never {
  throw new TypeError('it broke\nwith the password hunter2');
}

function planFile(object: object) {
  const path = join(scratch({ 'web.yaml': object }), 'web.yaml');
  return testPlan((platform) => new Manifests(platform, 'shop', { paths: [path] }));
}

afterEach(() => delete process.env.BROWNFIELD_DEBUG);

test('an unexpected failure names the object and its file, and shows its stack only for debugging', async () => {
  jest.mocked(names.namingFaults).mockImplementationOnce(crash);
  const error = await planFile(configMap('web')).catch((cause) => cause);
  expect(describeFailure(error)).toMatch(/web\.yaml:1: ConfigMap default\/web could not be handled: it broke\n[^\n]+$/);
  expect(describeFailure(error)).not.toContain('hunter2');
  process.env.BROWNFIELD_DEBUG = '1';
  expect(describeFailure(error)).toMatch(/Caused by: TypeError: it broke[^]+at .*crash/);
});

test('for a construct, it names the path', async () => {
  const planning = testPlan((platform) =>
    adaptWhenPlanned(new ApiObject(new Chart(platform, 'shop'), 'web', configMap('web')), crash),
  );
  await expect(planning).rejects.toThrow('shop/web: ConfigMap default/web could not be handled: it broke');
});

test.each([undefined, null, ''])('generateName with the name %p is refused', async (name) => {
  await expect(
    planFile({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name, generateName: 'run-' } }),
  ).rejects.toThrow(
    /web\.yaml:1: this Job has metadata\.generateName and no name.*\nReplace generateName with a fixed metadata\.name/,
  );
});

test('generateName beside a name, as in an export, is accepted', async () => {
  const plan = await planObjects([configMap('web-x7', {}, { generateName: 'web-' })]);
  expect(plan.object('ConfigMap', 'web-x7')?.action).toBe('create');
});

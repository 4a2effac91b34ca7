import { emptyCluster, Namespaces, Platform } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import { summarize } from 'brownfield/testing';
import { ApiObject } from 'cdk8s';
import { App } from 'cdktf';
import { configMap, objectOf, widgetCrd } from '../support/objects';
import { scratch } from '../support/scratch';

const cluster = emptyCluster();

function declare(platform: Platform, { password = 'correct-horse-42', field = 'size', level = 'info' } = {}) {
  new Namespaces(platform, 'namespaces', { names: ['default', 'shop'] });
  new ApiObject(platform, 'crd', widgetCrd({ v1: objectOf({ [field]: { type: 'string' } }) }));
  const login = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { password } };
  new ApiObject(platform, 'login', login);
  const data = { copy: password, 'app.conf': `level = ${level}\nconnect as ${password}\n` };
  return new ApiObject(platform, 'settings', configMap('settings', data));
}

async function summary(changes = {}) {
  const platform = new Platform('shop');
  declare(platform, changes);
  await platform.resolve({ cluster });
  return summarize(platform);
}

test('shows every object, without schemas, secrets and bookkeeping', async () => {
  const text = await summary();
  expect(text).not.toContain('correct-horse');
  expect(text).toMatchSnapshot();
});

test('follows values and schemas, but not passwords', async () => {
  const first = await summary();
  expect(await summary({ password: 'battery-staple-77' })).toBe(first);
  expect(await summary({ level: 'debug' })).toBe(first.replace('level = info', 'level = debug'));
  expect(await summary({ field: 'colour' })).not.toBe(first);
});

test('shows images by digest, references to Secrets, dependencies and ignored fields', async () => {
  const platform = new Platform('shop', { objects: { 'Pod/default/web': { ignore: ['spec.priority'] } } });
  const image = `example.com/web@sha256:${'0123456789abcdef'.repeat(4)}`;
  const env = [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'login', key: 'password' } } }];
  const spec = { priority: 0, containers: [{ name: 'web', image, env }] };
  const pod = new ApiObject(platform, 'web', { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec });
  pod.addDependency(declare(platform));
  await platform.resolve({ cluster });
  const shown = [image, 'key: password', 'Pod default/web after ConfigMap default/settings', 'ignoring spec.priority'];
  for (const text of shown) expect(summarize(platform)).toContain(text);
});

test('a mounted platform has the same', async () => {
  const app = new App({ outdir: scratch() });
  const platform = new Platform(app, 'shop');
  declare(platform);
  expect(() => summarize(platform)).toThrow('await mount(app, platform)');
  await mount(app, platform, { cluster });
  expect(summarize(platform)).toBe(await summary());
});

test('it needs a plan that still holds', async () => {
  const platform = new Platform('shop');
  const settings = declare(platform);
  expect(() => summarize(platform)).toThrow('await platform.resolve()');
  await platform.resolve({ cluster });
  settings.metadata.addLabel('late', 'yes');
  expect(() => summarize(platform)).toThrow('was changed after');
});

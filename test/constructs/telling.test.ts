import { inspect } from 'node:util';
import { emptyCluster, Manifests, Platform } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import * as cdk8s from 'cdk8s';
import * as cdktf from 'cdktf';
import { configMap } from '../support/objects';
import { scratch } from '../support/scratch';

const PLANNERS = {
  resolve: { App: cdk8s.App, plan: (_, platform, options) => platform.resolve(options) },
  mount: { App: cdktf.App, plan: mount },
};

describe.each(Object.entries(PLANNERS))('%s', (_, { App, plan }) => {
  function planning(files: object, options: object = {}) {
    const app: any = new App({ outdir: scratch() });
    const platform = new Platform(app, 'shop', { directory: scratch({ ...files }) });
    new Manifests(platform, 'all', { paths: ['.'] });
    return plan(app, platform, { cluster: emptyCluster(), ...options });
  }
  const WITH_EMPTY_FILE = { 'a.yaml': configMap('a'), 'b.yaml': '' };

  test('prints warnings, or gives them to onProgress', async () => {
    const printed = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    const onProgress = jest.fn();
    await planning(WITH_EMPTY_FILE);
    await planning(WITH_EMPTY_FILE, { onProgress, cluster: Promise.resolve(emptyCluster()) });
    const told = [[expect.stringMatching(/^warning \[empty-source\]: .*b\.yaml is empty/)]];
    expect([printed.mock.calls, onProgress.mock.calls]).toEqual([told, told]);
    printed.mockRestore();
  });

  test('throws a blocked plan that Node prints without the plan', async () => {
    const error = await planning({ 'a.yaml': configMap('a', {}, { namespace: 'missing' }) }).catch((cause) => cause);
    expect(error.plan.blocked).toBe(true);
    expect(inspect(error)).not.toContain('hasChanges');
  });
});

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { cli } from '../support/cli';
import { scratch, writeFiles } from '../support/scratch';
import { Stage } from './oracle/stage';
import { storyOf } from './oracle/story';
import { exec } from './support/exec';
import { BIN } from './support/project';

let stage: Stage;
beforeAll(async () => {
  stage = await Stage.start();
  Object.assign(process.env, stage.cluster.env, { BROWNFIELD_CACHE: scratch() });
});

/** The commands, loaded anew so that they remember nothing, and with every shortcut taken out. */
function withoutShortcuts(): typeof cli {
  jest.resetModules();
  const replace = (path: string, changes: (actual: any) => object) =>
    jest.doMock(`../../lib/${path}`, () => {
      const actual = jest.requireActual(`../../lib/${path}`);
      return { ...actual, ...changes(actual) };
    });
  replace('helm/program/features', ({ featuresOf }) => ({
    featuresOf: (...args) => ({
      ...featuresOf(...args),
      mayVary: true,
      knowsApis: true,
      knowsUpgrades: true,
      looksUp: true,
    }),
  }));
  replace('helm/chart/output', ({ readOutput }) => ({ readOutput: (text: string) => readOutput(text) }));
  replace('kubernetes/yaml/read', () => ({ parseAhead: () => undefined }));
  replace('secrets/classifier', ({ registerSecretsOf }) => ({
    registerSecretsOf: (objects: object[]) => objects.forEach((one) => registerSecretsOf([one])),
  }));
  return jest.requireActual<{ cli: typeof cli }>('../support/cli').cli;
}

const patch = (manager: string, body: object) => (path: string) =>
  stage.cluster.call('PATCH', `${path}?fieldManager=${manager}`, body);

/** By the collection whose first object they are done to. */
const EDITS: Record<string, [string, (path: string) => Promise<unknown>]> = {
  'a person scales': ['/apis/apps/v1/*/deployments', patch('kubectl-edit', { spec: { replicas: 7 } })],
  'an autoscaler scales': [
    '/apis/apps/v1/*/deployments',
    (path) => patch('keda', { spec: { replicas: 5 } })(`${path}/scale`),
  ],
  'a controller annotates': [
    '/apis/apps/v1/*/deployments',
    patch('reloader', { metadata: { annotations: { seen: 'yes' } } }),
  ],
  'a person adds a key': [
    '/api/v1/*/configmaps',
    patch('kubectl-patch', { data: { extra: 'password=typed-by-hand-1' } }),
  ],
  'a person removes a label': [
    '/api/v1/*/configmaps',
    patch('kubectl-label', { metadata: { labels: { 'example.com/version': null } } }),
  ],
  'a person deletes a ConfigMap': ['/api/v1/*/configmaps', (path) => stage.cluster.call('DELETE', path)],
  'a controller adds to a Secret': [
    '/api/v1/*/secrets',
    patch('rotator', { stringData: { token: 'rotated-0123456789' } }),
  ],
};

/** The time of a new revision is that of the plan. */
const withoutTimes = (json: string) => JSON.parse(json.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME'));

test('a plan with every shortcut equals one with none, after edits by people and by controllers', () => {
  let runs = 0;
  const check = async (seed: number, edits: string[], isUpgrade: boolean) => {
    const story = storyOf(seed, `run-${++runs}`);
    // Such a chart prints something else in each plan of an upgrade.
    const isSteady = !story.features.includes('time');
    const folder = scratch();
    const flags = ['--file', join(folder, 'brownfield.yaml')];
    const checkOut = ({ files, values, overrides }) => {
      rmSync(join(folder, 'chart'), { recursive: true, force: true });
      writeFiles(join(folder, 'chart'), files);
      const options = {
        chart: './chart',
        release: 'app',
        namespace: story.id,
        valueFiles: ['values.json'],
        values: overrides,
      };
      const addons = [
        { use: 'helm', with: options },
        { use: 'manifests', with: { paths: ['extra.yaml'], namespace: story.id } },
      ];
      writeFiles(folder, {
        'values.json': values,
        'extra.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: extra }\ndata: { files: '${Object.keys(files).length}' }\n`,
        'brownfield.yaml': { name: story.id, inventoryNamespace: story.id, addons },
      });
    };
    await stage.inNamespace(story, async () => {
      checkOut(story.versions[0]);
      expect(await cli('apply', '--yes', ...flags)).toMatchObject({ status: 0 });
      for (const [collection, edit] of edits.map((name) => EDITS[name])) {
        const path = collection.replace('*', `namespaces/${story.id}`);
        const { items } = await stage.cluster.call('GET', path);
        const target = items.find(({ metadata }) => !metadata.name.startsWith('brownfield'));
        if (target) await edit(`${path}/${target.metadata.name}`);
      }
      if (isUpgrade && isSteady) checkOut(story.versions[1]);

      const plan = ['plan', '--json', ...flags];
      const plans = [
        await withoutShortcuts()(...plan),
        await cli(...plan),
        await exec(process.execPath, [BIN, ...plan]),
      ];
      const [slow, warm, bundled] = plans.map(({ stdout }) => withoutTimes(stdout));
      expect(slow.objects.length).toBeGreaterThan(2);
      expect([warm, bundled]).toEqual([slow, slow]);
    });
  };
  const seeds = fc.integer({ min: 1, max: 10_000 });
  return fc.assert(fc.asyncProperty(seeds, fc.subarray(Object.keys(EDITS)), fc.boolean(), check), {
    numRuns: 10,
    endOnFailure: true,
  });
});

import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import pMap from 'p-map';
import { cleanUp, scratch } from '../support/scratch';
import { describeDifference, differencesIn } from './oracle/compare';
import { INTENDED } from './oracle/intended';
import { Stage } from './oracle/stage';
import { describeStory, type Story, storyOf } from './oracle/story';
import { type Cli, warmCli } from './oracle/warm-cli';
import { exec, succeed } from './support/exec';

/** Such as `17`, `1-300` or `4,9-12`. By default one for each route, which between them have every feature. */
const SEEDS = (process.env.BROWNFIELD_ORACLE_SEEDS ?? '83,193,256,286').split(',').flatMap((range) => {
  if (!/^\d+(-\d+)?$/.test(range)) throw new Error(`BROWNFIELD_ORACLE_SEEDS has "${range}". Write it as 4,9-12.`);
  const [first, last = first] = range.split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
});
/** Each gets a fresh control plane, since namespaces pile up. */
const BATCH_SIZE = 50;
const BATCHES = SEEDS.flatMap((first, index) => {
  const seeds = SEEDS.slice(index, index + BATCH_SIZE);
  return index % BATCH_SIZE === 0 ? { seeds, first, last: seeds.at(-1) } : [];
});
const { PATH } = process.env;
// Helm and the servers do little at a time, and their idle threads would spin.
process.env.GOMAXPROCS = '1';
const unmet = new Set(INTENDED.filter(({ covers }) => covers));

describe.each(BATCHES)('the charts of seeds $first to $last', ({ seeds }) => {
  let stage: Stage;
  beforeAll(async () => {
    stage = await Stage.start();
  });
  afterAll(cleanUp);

  test.each([3, 4])(
    'behave as under Helm %i, but for the intended differences',
    async (major) => {
      await useHelm(major, stage);
      const cli = warmCli();
      const fails = async (seed: number) => {
        const story = storyOf(seed, `helm${major}-seed${seed}`);
        const faults = await faultsIn(stage, cli, story);
        const verdict = faults.length > 0 ? ['failed', ...faults, describeStory(story)].join('\n') : 'passed';
        // jest reports only at the end, and a long run that is cut short must show where to go on.
        if (faults.length > 0 || process.env.BROWNFIELD_ORACLE_SEEDS)
          process.stderr.write(`Helm ${major}, seed ${seed}: ${verdict}\n`);
        return faults.length > 0 ? seed : [];
      };
      const failed = (await pMap(seeds, fails, { concurrency: 4 })).flat();
      expect(failed).toEqual([]);
    },
    seeds.length * 120_000,
  );
});

if (SEEDS.length >= 300)
  test('each intended difference has occurred', () => {
    expect([...unmet].map(({ helm }) => helm)).toEqual([]);
  });

async function useHelm(major: number, { cluster }: Stage) {
  const home = scratch();
  if (major === 4) symlinkSync(join(process.env.BROWNFIELD_OLDEST_BIN!, 'helm'), join(home, 'helm'));
  Object.assign(process.env, cluster.env, {
    PATH: home + delimiter + PATH,
    ...{ HELM_CONFIG_HOME: home, HELM_CACHE_HOME: home, KUBECACHEDIR: home, BROWNFIELD_CACHE: home },
  });
  expect(await succeed(exec('helm', ['version', '--short']))).toMatch(new RegExp(`^v${major}\\.`));
}

async function faultsIn(stage: Stage, cli: Cli, story: Story) {
  try {
    return (await differencesIn(stage, cli, story)).flatMap((difference) => {
      const intended = INTENDED.find(({ covers }) => covers?.(difference));
      if (intended) unmet.delete(intended);
      return intended ? [] : describeDifference(difference);
    });
  } catch (error: any) {
    return [String(error.stack)];
  }
}

import { rmSync } from 'node:fs';
import { PLATFORM_LABEL } from '../../../lib/model/marks';
import { ControlPlane, WITH_PODS } from './control-plane';
import { CorpusProject } from './corpus';
import { corpusEntries, type CorpusEntry, type Version, VERSIONS } from './corpus-files';
import { DESTROY } from './project';
import { describeWithShared } from './shared';
import { WebhookServer } from './webhook-server';

/** As many as there are corpus-N.test.ts files, and as jest has workers. */
const SHARES = 3;
/** Kinds that no destroy leaves behind. */
const REMOVED_KINDS = [
  ...['deployments', 'daemonsets', 'statefulsets', 'jobs', 'services', 'clusterrolebindings', 'apiservices'],
  ...['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'],
].join(',');

/** Declares one file's share of the corpus, from 1. */
export function corpusSuite(share: number) {
  const cases = corpusEntries()
    .flatMap((entry) => VERSIONS.map((version) => ({ entry, version })))
    .filter((_, index) => index % SHARES === share - 1);

  describeWithShared('the corpus', () => {
    test('has entries', () => expect(cases).not.toEqual([]));

    const withFreshCluster = freshClusters(cases.length);
    for (const { entry, version } of cases) {
      const steps = version === 'old' ? 'installs, upgrades' : 'installs';
      test(`${entry.name} ${version} ${steps}, settles and leaves`, () =>
        withFreshCluster((cluster) => installAndDestroy(cluster, entry, version)));
    }
  });
}

async function installAndDestroy(cluster: ControlPlane, entry: CorpusEntry, version: Version) {
  const project = new CorpusProject(cluster, entry, version);
  const webhooks = new WebhookServer(cluster);
  try {
    await cluster.addNode('worker');
    if (version === 'old') {
      await project.install(version, webhooks);
      await project.upgrade(webhooks);
    } else {
      await project.installAndWait(version, webhooks);
    }
    await project.run(...DESTROY);
  } finally {
    await webhooks.stop();
  }
  const ours = `${PLATFORM_LABEL}=${entry.name}`;
  expect(await cluster.kubectl('get', REMOVED_KINDS, '-A', '-o', 'name', '-l', ours)).toBe('');
}

/** Lends out new control planes. Each starts while the one before it is in use. */
function freshClusters(count: number) {
  let started = 0;
  let next: Promise<ControlPlane> | undefined;
  const start = () => {
    started++;
    const starting = ControlPlane.start(WITH_PODS);
    // Its failure is reported by the test that takes it.
    starting.catch(() => undefined);
    return starting;
  };
  // With -t, the last one is never taken, and must not go on starting once the file has cleaned up.
  afterAll(async () => (await next)?.stop());

  return async (use: (cluster: ControlPlane) => Promise<void>) => {
    const starting = next ?? start();
    next = undefined;
    const cluster = await starting;
    if (started < count) next = start();
    try {
      await use(cluster);
    } finally {
      await cluster.stop();
      rmSync(cluster.folder, { recursive: true, force: true });
    }
  };
}

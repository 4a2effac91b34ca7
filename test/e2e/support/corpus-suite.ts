import { PLATFORM_LABEL } from '../../../lib/model/marks';
import { type ControlPlane, WITH_PODS, withCluster } from './control-plane';
import { CorpusProject } from './corpus';
import { corpusEntries, type CorpusEntry, type Version } from './corpus-files';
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

/** Declares one file's share of the upgrades, from 1. */
export function corpusUpgrades(share: number) {
  const entries = corpusEntries().filter((_, index) => index % SHARES === share - 1);
  corpusSuite(entries, 'old', 'installs, upgrades');
}

export function corpusFreshInstalls() {
  corpusSuite(corpusEntries(), 'new', 'installs');
}

function corpusSuite(entries: CorpusEntry[], version: Version, steps: string) {
  describeWithShared('the corpus', () => {
    test('has entries', () => expect(entries).not.toEqual([]));

    for (const entry of entries) {
      test(`${entry.name} ${version} ${steps}, settles and leaves`, () =>
        withCluster(WITH_PODS, (cluster) => installAndDestroy(cluster, entry, version)));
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

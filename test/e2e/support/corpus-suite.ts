import { rmSync } from 'node:fs';
import { PLATFORM_LABEL } from '../../../lib/cluster/marks';
import { ControlPlane } from './control-plane';
import { corpusEntries, type CorpusEntry, CorpusProject, type Version, VERSIONS } from './corpus';
import { LEFTOVERS } from './corpus-leftovers';
import { APPLY, DESTROY } from './project';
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
      test(`${entry.name} ${version} installs, settles and leaves`, () =>
        withFreshCluster((cluster) => installAndDestroy(cluster, entry, version)));
    }
  });
}

async function installAndDestroy(cluster: ControlPlane, entry: CorpusEntry, version: Version) {
  const project = new CorpusProject(cluster, entry, version);
  const webhooks = new WebhookServer(cluster);
  if (entry.needs.length > 0) {
    await project.installNeeds(version);
    // Before the entry is applied, so that its own webhooks stay unanswered.
    await webhooks.standIn();
  }

  await project.run(...APPLY, '--timeout', '90');

  const { status, stdout, stderr } = await project.try('plan', '--detailed-exitcode', '--json');
  if (!stdout) throw new Error(stderr);
  const changes = JSON.parse(stdout)
    .objects.filter(({ action }) => !['unchanged', 'reuse', 'skip', 'patch'].includes(action))
    .flatMap(({ action, kind, name, reason, differences = [{ path: reason }] }) =>
      differences.map(({ path }) => `${action} ${kind} ${name}: ${path}`),
    );

  await project.run(...DESTROY, '--timeout', '90');
  const left = await cluster.kubectl('get', REMOVED_KINDS, '-A', '-o', 'name', '-l', `${PLATFORM_LABEL}=${entry.name}`);
  await webhooks.stop();

  const leftovers = LEFTOVERS[entry.name] ?? [];
  expect({ changes: changes.sort(), status, left }).toEqual({
    changes: leftovers.toSorted(),
    status: leftovers.length > 0 ? 3 : 0,
    left: '',
  });
}

/** Lends out new control planes. Each starts while the one before it is in use. */
function freshClusters(count: number) {
  let started = 0;
  let next: Promise<ControlPlane> | undefined;
  const start = () => {
    started++;
    const starting = ControlPlane.start();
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

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ControlPlane } from './control-plane';
import { corpusChart, corpusEntries, type CorpusEntry, textOf, type Version } from './corpus-files';
import { APPLY, Project } from './project';
import type { WebhookServer } from './webhook-server';

/** A user's folder with one entry in it, as a platform of its own. */
export class CorpusProject extends Project {
  readonly entry: CorpusEntry;

  constructor(cluster: ControlPlane, entry: CorpusEntry, version: Version) {
    super(cluster, { name: entry.name });
    this.entry = entry;
    this.use(version);
  }

  /** Declares this version, in place of the one before. */
  use(version: Version, config: object = {}) {
    const { name, namespace, isChart } = this.entry;
    const text = textOf(name, version);
    if (isChart) {
      rmSync(join(this.folder, 'chart'), { recursive: true, force: true });
      this.write(corpusChart(name, version, 'chart'));
      this.declare([{ use: 'helm', name, with: { chart: './chart', release: name, namespace } }], config);
      return;
    }
    // A manifest without its Namespace tells the user to create one.
    const lacksNamespace = namespace && !namespace.startsWith('kube-') && !/^kind: Namespace$/m.test(text);
    const created = lacksNamespace ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }] : [];
    this.write({ 'objects.yaml': [text, ...created.map((one) => JSON.stringify(one))].join('\n---\n') });
    this.declare([{ use: 'manifests', name, with: { paths: ['objects.yaml'], namespace } }], config);
  }

  /** Installs the declared version after what it needs. Its own webhooks stay unanswered, as they are at first. */
  async install(version: Version, webhooks: WebhookServer, ...flags: string[]) {
    if (this.entry.needs.length > 0) {
      await this.installNeeds(version);
      await webhooks.standIn();
    }
    await this.run(...APPLY, '--timeout', '90', ...flags);
    // Hooks that end after a run with --no-wait are cleaned up by the next.
    if (this.entry.isChart) await webhooks.answerDuring(() => this.run('apply', '--yes', ...flags));
    await this.expectNoChanges(...flags);
  }

  /** The same with no flag: apply waits until all is ready, and the entry's own webhooks come up meanwhile. */
  async installAndWait(version: Version, webhooks: WebhookServer) {
    await this.installNeeds(version);
    await webhooks.answerDuring(() => this.run('apply', '--yes'));
    await this.expectNoChanges();
  }

  /** Goes to the new version, with the old one's webhooks answering, as they would be by then. */
  async upgrade(webhooks: WebhookServer, ...flags: string[]) {
    this.use('new');
    await webhooks.answerDuring(() => this.run('apply', '--yes', ...flags));
    await this.expectNoChanges(...flags);
  }

  async applyAndSettle(...flags: string[]) {
    await this.run(...APPLY, '--timeout', '90', ...flags);
    return this.expectNoChanges(...flags);
  }

  /** A CRD that is left as it stands would settle too, at its old schema. So that fails as well. */
  private async expectNoChanges(...flags: string[]) {
    const { status, stdout, stderr } = await this.try('plan', '--detailed-exitcode', '--json', ...flags);
    if (!stdout) throw new Error(stderr);
    const { objects } = JSON.parse(stdout);
    const changes = objects
      .filter(({ action }) => !['unchanged', 'reuse', 'skip', 'patch'].includes(action))
      .flatMap(({ action, kind, name, reason, differences }) =>
        (differences?.length ? differences : [{ path: reason }]).map(
          ({ path }) => `${action} ${kind} ${name}: ${path}`,
        ),
      );
    const standing = objects.filter(({ reason }) => reason.includes('with its current schema')).map(({ name }) => name);
    expect({ changes, standing, status }).toEqual({ changes: [], standing: [], status: 0 });
    return objects;
  }

  /** Installs the entries that this one needs, each as another platform. */
  private async installNeeds(version: Version) {
    for (const needed of corpusEntries().filter(({ name }) => this.entry.needs.includes(name))) {
      const project = new CorpusProject(this.cluster, needed, version);
      await project.installNeeds(version);
      await project.run(...APPLY);
    }
  }
}

import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { claim, configMap, deployment, secret } from '../../support/objects';
import { scratch } from '../../support/scratch';
import { helm } from '../support/helm';
import { APPLY, type Project } from '../support/project';
import type { Move, World } from './world';

export const NAMESPACE = 'apps';
/** Helm installs these, and the first team takes them over and gives them back. */
const INHERITED = ['one', 'two'];
/** The first team installs this one itself. */
const OWN = 'made';

const part = (suffix: string) => `{{ .Release.Name }}-${suffix}`;
const inRelease = { namespace: '{{ .Release.Namespace }}' };
/** Two Secrets share a generated password, and there is a claim whose data it would protect. */
const CHART = {
  'Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'templates/all.yaml': `{{ $generated := randAlphaNum 24 }}\n${[
    secret(part('login'), { password: '{{ .Values.password }}', generated: '{{ $generated }}' }, inRelease),
    secret(part('client'), { url: 'db://app:{{ $generated }}@db' }, inRelease),
    configMap(part('settings'), { mode: 'plain' }, inRelease),
    deployment(part('web'), {}, inRelease),
    claim(part('data'), inRelease, 'standard'),
  ]
    .map((object) => JSON.stringify(object))
    .join('\n---\n')}`,
};

const releaseOf = ({ metadata: { name } }: any) => /^(?:sh\.helm\.release\.v1\.)?([a-z]+)[.-]/.exec(name)?.[1] ?? '';
const isRecord = ({ type }: any) => type === 'helm.sh/release.v1';
export const holdsData = (object: any) =>
  ['Secret', 'PersistentVolumeClaim'].includes(object.kind) && !isRecord(object);

/** Releases of one chart, and what they were like after the last step. */
export class Releases {
  readonly chart = scratch(CHART);
  /** What this step has asked to lose. */
  mayLose: (object: any) => boolean = () => false;
  /** This step applies earlier files, and so asks for their passwords. */
  isRevert = false;
  /** This step may bring back the passwords of these Secrets. */
  mayReturnTo: any[] = [];
  /** The UIDs of what a run that was killed had been asked to remove. */
  readonly doomed = new Set<string>();
  private objects: any[] = [];
  /** By release: the password that its owner last asked for. */
  private readonly passwords = new Map<string, string>();
  private made = 0;

  constructor(private readonly world: World) {
    const settings = { chart: this.chart, release: OWN, namespace: NAMESPACE };
    world.editAddons((addons) => [
      ...addons,
      { use: 'helm', name: OWN, with: { ...settings, valueFiles: ['own.yaml'] } },
    ]);
    world.project.write({ 'own.yaml': { password: this.newPassword(OWN) } });
  }

  /** Also true once Helm has lost sight of it. */
  isFirstTeams(object: any) {
    return [OWN, ...INHERITED].includes(releaseOf(object)) && !this.isHelms(releaseOf(object));
  }

  /** The objects of releases that Helm never installed, or that were installed afresh after a destroy. */
  withoutHelmHistory() {
    const recorded = this.objects.filter(isRecord).map(releaseOf);
    return this.objects.filter((object) => !recorded.includes(releaseOf(object)));
  }

  get withoutData() {
    return this.objects.filter((object) => !holdsData(object));
  }

  async helmInstall(release: string) {
    const flags = ['-n', NAMESPACE, '--set', `password=${this.newPassword(release)}`];
    await helm(this.world.project, 'upgrade', '--install', release, this.chart, ...flags);
    await this.look();
  }

  async look() {
    const kinds = 'configmaps,secrets,deployments,persistentvolumeclaims';
    const { items } = await this.world.cluster.get(kinds, '-n', NAMESPACE);
    this.objects = items.filter(
      ({ metadata }) => !metadata.name.startsWith('brownfield.') && !metadata.deletionTimestamp,
    );
  }

  async expectNothingLost() {
    const before = this.objects.map((object) => ({ object, wasFirstTeams: this.isFirstTeams(object) }));
    await this.look();
    for (const { object, wasFirstTeams } of before) {
      const { name, uid } = object.metadata;
      const now = this.objects.find(({ metadata }) => metadata.uid === uid);
      if (!now && wasFirstTeams && (this.mayLose(object) || this.doomed.has(uid))) continue;
      expect({ name, exists: now !== undefined }).toEqual({ name, exists: true });
      if (object.kind === 'Deployment' && !wasFirstTeams) expect(now.spec).toEqual(object.spec);
      if (object.kind !== 'Secret' || isRecord(object)) continue;
      const password = Buffer.from(now.data.password ?? '', 'base64').toString();
      const wasAsked = this.isRevert
        ? password.endsWith(`-of-${releaseOf(object)}`)
        : password === this.passwords.get(releaseOf(object));
      const isBack = this.mayReturnTo.some(
        (one) => one.metadata.name === name && one.data.password === now.data.password,
      );
      const asked = wasFirstTeams && (wasAsked || isBack) ? { password: now.data.password } : {};
      expect({ name, ...now.data }).toEqual({ name, ...object.data, ...asked });
    }
    for (const login of this.objects.filter(({ data }) => data?.generated)) {
      const url = this.find(`${releaseOf(login)}-client`)?.data.url;
      const generated = Buffer.from(login.data.generated, 'base64').toString();
      if (url) expect(Buffer.from(url, 'base64').toString()).toBe(`db://app:${generated}@db`);
    }
    [this.mayLose, this.isRevert, this.mayReturnTo] = [() => false, false, []];
  }

  /** A user who is told that an import is out of date, or was ejected, drops it. They may import it again later. */
  settleDisputes() {
    for (const release of INHERITED.filter((one) => this.isHelms(one))) this.dropEntry(release);
  }

  /** An outdated checkout may take over a release that the config has dropped. The user then gets its entry back. */
  catchUpWith(source: Project) {
    const { world } = this;
    const read = ({ folder }: Project, file: string) => parse(readFileSync(join(folder, file), 'utf8'));
    for (const release of INHERITED.filter((one) => !this.isHelms(one) && this.find(`${one}-web`))) {
      const entryIn = (project: Project) =>
        read(project, 'brownfield.yaml').addons.find(({ name }) => name === release);
      if (!entryIn(source) || entryIn(world.project)) continue;
      const files = join('imported', release);
      cpSync(join(source.folder, files), join(world.project.folder, files), { recursive: true });
      world.editAddons((addons) => [...addons, entryIn(source)]);
      this.passwords.set(release, read(source, join(files, 'secret-values.yaml')).password);
      world.count('taken over by an outdated checkout');
    }
  }

  moves(): Move[] {
    const { world } = this;
    const helms = () => INHERITED.filter((release) => this.isHelms(release));
    const ours = () => [OWN, ...INHERITED].filter((release) => !this.isHelms(release) && this.find(`${release}-web`));
    return [
      ['import', 4, () => world.withOneOf(helms(), (release) => this.import(release))],
      [
        'eject',
        2,
        () =>
          world.withOneOf(
            ours().filter((one) => one !== OWN),
            (release) => this.eject(release),
          ),
      ],
      ['helm upgrade', 1, () => world.withOneOf(helms(), (release) => this.helmInstall(release))],
      ['change a password', 1, () => world.withOneOf(ours(), (release) => this.changePassword(release))],
      ['edit by hand', 3, () => world.withOneOf([...helms(), ...ours()], (release) => this.editByHand(release))],
      ['delete a Secret by hand', 1, () => world.withOneOf(ours(), (release) => this.deleteClientSecret(release))],
      ['remove what a destroy left', 1, () => this.startAgainWithHelm()],
    ];
  }

  private async import(release: string) {
    const { world } = this;
    const ejected = ['secrets', '-n', NAMESPACE, '-l', `name=${release}`, 'brownfield/ejected-from-'];
    await world.cluster.kubectl('label', ...ejected);
    const status = await world.run(['import', 'helm', `${NAMESPACE}/${release}`, '--chart', this.chart]);
    if (status === 0 && world.below(2) === 0) await world.run(APPLY);
  }

  private async eject(release: string) {
    const { world } = this;
    const eject = ['eject', release, '--yes'];
    if (world.below(4) === 0) await world.runAndKill(eject);
    if ((await world.run(eject)) !== 0) return;
    world.count('ejected');
    await helm(world.project, 'status', release, '-n', NAMESPACE);
    if (world.below(3) > 0) this.dropEntry(release);
  }

  private changePassword(release: string) {
    const file = release === OWN ? 'own.yaml' : `imported/${release}/secret-values.yaml`;
    if (existsSync(join(this.world.project.folder, file)))
      this.world.project.write({ [file]: { password: this.newPassword(release) } });
  }

  private async editByHand(release: string) {
    const { cluster } = this.world;
    const patch = (name: string, stringData: object) =>
      cluster.kubectl('patch', 'secret', `${release}-${name}`, '-n', NAMESPACE, '-p', JSON.stringify({ stringData }));
    const generated = `Hand${++this.made}Rotated`.padEnd(24, 'x');
    await this.world.oneOf([
      () => cluster.kubectl('set', 'image', `deployment/${release}-web`, `main=app:${this.made}`, '-n', NAMESPACE),
      // Under brownfield that is drift, and the config's password is what was asked for.
      () => patch('login', { password: this.isHelms(release) ? this.newPassword(release) : generated }),
      async () => {
        await patch('login', { generated });
        if (this.find(`${release}-client`)) await patch('client', { url: `db://app:${generated}@db` });
      },
    ])();
    await this.look();
  }

  private async deleteClientSecret(release: string) {
    await this.world.cluster.kubectl('delete', 'secret', `${release}-client`, '-n', NAMESPACE, '--ignore-not-found');
    await this.look();
  }

  /** Otherwise a long run would soon have no release of Helm's left. */
  private async startAgainWithHelm() {
    for (const release of INHERITED.filter((one) => !this.isHelms(one) && !this.find(`${one}-web`))) {
      for (const { kind, metadata } of this.objects.filter((object) => releaseOf(object) === release))
        await this.world.cluster.kubectl('delete', kind, metadata.name, '-n', NAMESPACE);
      this.dropEntry(release);
      await this.helmInstall(release);
    }
  }

  private dropEntry(release: string) {
    this.world.editAddons((addons) => addons.filter(({ name }) => name !== release));
    rmSync(join(this.world.project.folder, 'imported', release), { recursive: true, force: true });
  }

  private isHelms(release: string) {
    return this.objects.some(
      (one) => isRecord(one) && releaseOf(one) === release && one.metadata.labels.owner === 'helm',
    );
  }

  private find(name: string) {
    return this.objects.find(({ metadata }) => metadata.name === name);
  }

  private newPassword(release: string) {
    const password = `password-${++this.made}-of-${release}`;
    this.passwords.set(release, password);
    return password;
  }
}

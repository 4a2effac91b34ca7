import { configMap, deployment, manualClass, resourceOf, secret, service } from '../../support/objects';
import { listOf } from '../../support/scratch';
import { Tenant } from './tenant';
import type { Move, World } from './world';

/** What the config may declare, by addon. */
const poolOf = (version: number, rotation = 0): Record<string, any[]> => ({
  config: [
    ...[0, 1, 2, 3, 4, 5].map((index) => configMap(`map-${index}`, { key: `v${version}` })),
    ...[0, 1].map((index) => secret(`login-${index}`, { password: `password-${rotation}-of-login-${index}` })),
  ],
  data: [
    manualClass('class-0'),
    manualClass('class-1'),
    resourceOf('Database', 'db-0'),
    { ...resourceOf('Database', 'db-1'), spec: { size: version } },
  ],
  web: [
    deployment('web-0'),
    deployment('web-1', { image: `example.com/app:${version}`, env: [{ name: `SINCE_${version}`, value: 'yes' }] }),
    ...[0, 1].map((index) => service(`external-${index}`, {}, { selector: undefined })),
  ],
});
export const MANIFEST_ADDONS = Object.keys(poolOf(0));
const NAMES = Object.values(poolOf(0))
  .flat()
  .map(({ metadata }) => metadata.name);

const flip = (set: Set<string>, name: string) => set.delete(name) || set.add(name);

/** The first team's plain manifests, in a namespace that it shares with a tenant. */
export class Manifests {
  readonly tenant: Tenant;
  private readonly declared: Set<string>;
  private readonly disabled = new Set<string>();
  /** What the config says of the objects that it adopts. */
  private readonly adopted: any[] = [];
  private version = 0;
  private rotation = 0;

  constructor(private readonly world: World) {
    this.tenant = new Tenant(world.cluster);
    this.declared = new Set(NAMES.filter(() => world.below(3) > 0));
    this.write();
  }

  /** The platform's live objects that its files still ask for. */
  get wanted() {
    const pool = Object.entries(poolOf(0)).flatMap(([addon, objects]) => (this.disabled.has(addon) ? [] : objects));
    const names = pool.map(({ metadata }) => metadata.name).filter((name) => this.declared.has(name));
    return this.tenant.platforms.filter(({ metadata }) => names.includes(metadata.name));
  }

  edit() {
    this.version++;
    for (const name of [this.world.oneOf(NAMES), this.world.oneOf(NAMES)]) flip(this.declared, name);
    this.write();
  }

  changePasswords() {
    this.rotation++;
    this.write();
  }

  /** Someone has made an object with kubectl, and the config adopts it with other content. */
  async adopt() {
    const name = `legacy-${this.adopted.length}`;
    const [theirs, ours] = this.world.oneOf([
      [configMap(name, { shared: 'theirs', theirs: 'yes' }), configMap(name, { shared: 'ours', ours: 'yes' })],
      [deployment(name, { args: ['--theirs'] }), deployment(name, { image: 'example.com/ours:1', args: ['--ours'] })],
    ]);
    await this.world.cluster.create(theirs);
    this.adopted.push(ours);
    this.write();
  }

  /** A user who is told that a name is taken, or that an object is in use, corrects the config. */
  settleDisputes() {
    for (const [addon, objects] of Object.entries(poolOf(0))) {
      for (const object of objects) {
        if (this.tenant.owns(object)) this.declared.delete(object.metadata.name);
        if (!this.tenant.isNeeded(object)) continue;
        this.declared.add(object.metadata.name);
        this.disabled.delete(addon);
      }
    }
    this.write();
  }

  moves(): Move[] {
    const { world, tenant } = this;
    const ours = (...kinds: string[]) =>
      tenant.platforms.filter(({ kind, metadata }) => kinds.includes(kind) && NAMES.includes(metadata.name));
    const withOurs = (kinds: string[], act: (object: any) => unknown) => () => world.withOneOf(ours(...kinds), act);
    const withFreeName = (act: (name: string) => unknown) =>
      world.withOneOf(
        poolOf(0).config.filter((one) => one.kind === 'ConfigMap' && !tenant.has(one)),
        ({ metadata }) => act(metadata.name),
      );
    const toggle = () => {
      flip(this.disabled, world.oneOf(MANIFEST_ADDONS));
      this.write();
    };
    const setPassword = ({ metadata: { name } }: any) => {
      const stringData = { password: `password-${world.below(1000)}-of-a-person` };
      return world.cluster.kubectl('patch', 'secret', name, '-p', JSON.stringify({ stringData }));
    };
    // What was released once is kept for good, so without this the platform would soon have nothing to delete.
    const tidyUp = () =>
      world.withOneOf(
        ours('Database', 'ConfigMap', 'Deployment', 'StorageClass', 'Service').filter(
          (one) => !this.declared.has(one.metadata.name) && !tenant.reliesOn(one),
        ),
        async ({ kind, metadata: { namespace, name } }) => {
          await world.run(['forget', [kind, namespace, name].filter(Boolean).join('/')]);
          await world.cluster.kubectl('delete', kind, name, '--ignore-not-found');
        },
      );
    return [
      ['edit', 6, () => this.edit()],
      ['settle disputes', 5, () => this.settleDisputes()],
      ['change passwords in the config', 2, () => this.changePasswords()],
      ['set a password by hand', 2, withOurs(['Secret'], setPassword)],
      ['toggle an addon', 1, toggle],
      ['tenant takes a name', 1, () => withFreeName((name) => tenant.create(configMap(name, { key: 'theirs' })))],
      ['tenant copies', 1, withOurs(['ConfigMap'], (original) => withFreeName((name) => tenant.copy(original, name)))],
      [
        'tenant attaches data',
        2,
        withOurs(['Database', 'ConfigMap', 'Deployment', 'StorageClass'], (owner) =>
          tenant.attach(owner, world.oneOf(['claim', 'secret', 'secret', 'configMap'])),
        ),
      ],
      [
        'tenant depends',
        2,
        withOurs(['StorageClass', 'ConfigMap', 'Secret', 'Service'], (one) => tenant.dependOn(one)),
      ],
      ['tenant adds a key', 1, withOurs(['ConfigMap'], (object) => tenant.addKeyTo(object))],
      [
        'tenant leaves a note',
        2,
        withOurs(['ConfigMap', 'Secret', 'Deployment', 'Service'], (object) => tenant.leaveNoteOn(object)),
      ],
      ['tenant removes', 3, () => world.withOneOf([...tenant.own.values()], (object) => tenant.remove(object))],
      ['tidy up', 2, tidyUp],
    ];
  }

  private write() {
    const entries = Object.entries(poolOf(this.version, this.rotation)).map(([name, objects]) => {
      const declared = objects.filter(({ metadata }) => this.declared.has(metadata.name));
      this.world.project.write({ [`${name}.json`]: listOf(configMap(`anchor-${name}`), ...declared) });
      return { use: 'manifests', name, enabled: !this.disabled.has(name), with: { paths: [`${name}.json`] } };
    });
    this.world.project.write({ 'legacy.json': listOf(...this.adopted) });
    const legacy = { use: 'manifests', name: 'legacy', onExisting: 'adopt', with: { paths: ['legacy.json'] } };
    const adopting = this.adopted.length > 0 ? [legacy] : [];
    this.world.editAddons((addons) => [...entries, ...adopting, ...addons.filter(({ use }) => use !== 'manifests')]);
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { configMap, crdFor, manualClass, namespace, ownedBy, resourceOf } from '../support/objects';
import { Manifests } from './model/manifests';
import { applyIncomplete, applyThroughBadGateway, secondTeamByHand, secondTeamByImport } from './model/mishaps';
import { holdsData, NAMESPACE, Releases } from './model/releases';
import { type Move, World } from './model/world';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { Gateway } from './support/gateway';
import { helmProject } from './support/helm';
import { APPLY, DESTROY, type Project } from './support/project';

const STEPS = Number(process.env.BROWNFIELD_MODEL_STEPS ?? 60);
const SEED = Number(process.env.BROWNFIELD_MODEL_SEED ?? 1);

test(
  `in ${STEPS} steps with seed ${SEED}, nobody loses what they did not ask to lose, and a last apply converges`,
  async () => {
    const cluster = await ControlPlane.start({ controllers: true });
    const standard = { ...manualClass('standard'), provisioner: 'kubernetes.io/host-path' };
    await cluster.create(crdFor('Database'), namespace(NAMESPACE), standard);
    const gateway = await Gateway.start(cluster);
    const project = await helmProject(cluster, 3, { name: 'model', id: 'a1a1a1a1', addons: [] }, {});
    const world = new World(cluster, project, SEED, STEPS);
    const manifests = new Manifests(world);
    const releases = new Releases(world);
    const { tenant } = manifests;

    /** The first team's own objects that must outlive this step. */
    let toKeep: any[];
    const checkouts: Project[] = [];
    const settleDisputes = () => [manifests, releases].forEach((part) => part.settleDisputes());
    const apply = async () => {
      const status = await world.run(APPLY);
      if (status === 0) checkouts.push(world.project.copy());
      if (status === 2 && world.below(3) > 0) settleDisputes();
    };
    const destroy = () => {
      toKeep = [];
      releases.mayLose = (object) => !holdsData(object);
      return world.run(DESTROY);
    };
    const overlap = async () => {
      const first = world.run(APPLY);
      await sleep(300 + world.below(700));
      // Each run reads files of its own, as two pipelines would.
      world.project = world.project.copy();
      manifests.edit();
      toKeep = manifests.wanted.filter((object) => toKeep.includes(object));
      await Promise.all([first, world.run(APPLY)]);
    };
    // It may undo later edits, as a revert would. The releases that were there before must stay.
    const applyOutdated = (checkout: Project) => {
      toKeep = [];
      releases.isRevert = true;
      const installedByUs = releases.withoutHelmHistory();
      releases.mayLose = (object) => installedByUs.includes(object) && !holdsData(object);
      return world.run(APPLY, checkout);
    };
    const byStrangers = (act: () => unknown) => () => {
      toKeep = tenant.platforms;
      return act();
    };

    const moves: Move[] = [
      ['apply', 10, apply],
      ['destroy', 1, destroy],
      ['kill', 3, () => world.runAndKill(APPLY)],
      ['overlap', 2, overlap],
      ['bad gateway', 5, () => applyThroughBadGateway(world, gateway)],
      ['outdated checkout', 3, () => world.withOneOf(checkouts.slice(-8), applyOutdated)],
      ['incomplete checkout', 3, () => applyIncomplete(world)],
      ['second team by hand', 2, byStrangers(() => secondTeamByHand(world))],
      ['second team by import', 1, byStrangers(secondTeamByImport(world, releases))],
      ...manifests.moves(),
      ...releases.moves(),
    ];
    const weighted = moves.flatMap((move) => Array<Move>(move[1]).fill(move));

    const history: string[] = [];
    async function step(name: string, act: () => unknown) {
      history.push(name);
      world.transcript = [];
      toKeep = manifests.wanted;
      try {
        await act();
        await Promise.all([tenant.look(), releases.expectNothingLost()]);
        tenant.expectNothingLost();
        const left = tenant.platforms.map(({ metadata }) => metadata.uid);
        expect(toKeep.flatMap(({ metadata }) => (left.includes(metadata.uid) ? [] : metadata.name))).toEqual([]);
      } catch (cause) {
        const after = history.slice(-15).join(', ');
        throw new Error(`Step ${history.length} failed, after: ${after}\n${world.transcript.join('\n')}`, { cause });
      }
    }

    for (const release of ['one', 'two', 'theirs']) await releases.helmInstall(release);
    await step('first apply', async () => expect(await world.run(APPLY)).toBe(0));
    while (history.length <= STEPS) {
      const [name, , act] = world.oneOf(weighted);
      await step(name, act);
    }

    settleDisputes();
    await step('last apply', async () => expect(await world.run(APPLY)).toBe(0));
    await world.project.expectSettled();
    // Once the garbage collector has taken this one, it has had its turn with the rest.
    await step('collect garbage', async () => {
      await cluster.create(resourceOf('Database', 'probe'));
      await cluster.create(configMap('probe', {}, ownedBy(await cluster.get('database', 'probe'))));
      await cluster.kubectl('delete', 'database', 'probe');
      await eventually(async () => expect(await cluster.get('configmap', 'probe')).toBeUndefined());
    });
    expect(world.tally['runs that deleted']).toBeGreaterThan(0);
    if (process.env.BROWNFIELD_MODEL_STEPS) console.log(world.tally);
  },
  120_000 + STEPS * 20_000,
);

import { setTimeout as sleep } from 'node:timers/promises';
import { configMap, crdFor, manualClass, namespace, ownedBy, resourceOf } from '../support/objects';
import { Manifests } from './model/manifests';
import {
  applyAndRollBackOnFailure,
  applyEmptied,
  applyIncomplete,
  applyThroughBadGateway,
  secondTeamByHand,
  secondTeamByImport,
} from './model/mishaps';
import { holdsData, NAMESPACE, Releases } from './model/releases';
import { nameOf } from './model/state';
import { ROLLBACK, Undo } from './model/undo';
import { type Move, World } from './model/world';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { Gateway } from './support/gateway';
import { helmProject } from './support/helm';
import { APPLY, DESTROY, type Project } from './support/project';

const STEPS = Number(process.env.BROWNFIELD_MODEL_STEPS ?? 60);
const SEED = Number(process.env.BROWNFIELD_MODEL_SEED ?? 1);
const IS_LONG = process.env.BROWNFIELD_MODEL_STEPS !== undefined;
const MASS_DELETE = ['--allow-mass-delete'];

test(
  `in ${STEPS} steps with seed ${SEED}, nobody loses what they did not ask to lose, what a run took can be given back, and a last apply converges`,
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
    const { doomed } = releases;
    const settleDisputes = () => [manifests, releases].forEach((part) => part.settleDisputes());
    const apply = async () => {
      const status = await world.run(APPLY);
      if (status === 0) checkouts.push(world.project.copy());
      if (status === 0) doomed.clear();
      if (status === 2 && world.below(3) > 0) settleDisputes();
    };
    /** The step may remove anything of the first team's that holds no data. */
    const removing = (act: () => unknown) => () => {
      toKeep = [];
      releases.mayLose = (object) => !holdsData(object);
      return act();
    };
    /** Until the whole config is applied again, any run may finish the deletions that were agreed to. */
    const killRemoval = (command: string[]) => {
      for (const { metadata } of [...manifests.wanted, ...releases.withoutData]) doomed.add(metadata.uid);
      return world.runAndKill(command);
    };
    const reverting = (act: () => unknown) => () => {
      releases.isRevert = true;
      return act();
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
    const goingBack = (act: () => unknown) => () => {
      toKeep = [];
      releases.isRevert = true;
      const installedByUs = releases.withoutHelmHistory();
      releases.mayLose = (object) => installedByUs.includes(object) && !holdsData(object);
      return act();
    };
    const applyOneOf = (some: Project[], flags: string[] = []) =>
      world.withOneOf(some, async (checkout) => {
        await world.run([...APPLY, ...flags], checkout);
        await releases.expectNothingLost();
        releases.catchUpWith(checkout);
      });
    const applyOneAddon = () => {
      manifests.edit();
      toKeep = manifests.wanted;
      return world.run([...APPLY, '--addon', world.oneOf<any>(world.config.addons).name]);
    };
    const adopt = async () => {
      await manifests.adopt();
      await apply();
    };
    const failAndGoBack = async () => {
      manifests.edit();
      manifests.changePasswords();
      settleDisputes();
      if (!(await applyAndRollBackOnFailure(world, gateway))) return;
      const undo = await undoOfStep();
      if (!undo?.beganClean) return;
      await undo.expectDeclaredContent();
      world.count('given back by --rollback-on-failure');
    };
    const byStrangers = (act: () => unknown) => () => {
      toKeep = tenant.platforms;
      return act();
    };

    const moves: Move[] = [
      ['apply', 10, apply],
      ['apply one addon', 2, applyOneAddon],
      ['adopt', 2, adopt],
      ['destroy', 1, removing(() => world.run(DESTROY))],
      ['killed destroy', 1, removing(() => killRemoval(DESTROY))],
      ['rollback', 1, removing(reverting(() => world.run(ROLLBACK)))],
      ['killed rollback', 1, removing(reverting(() => killRemoval(ROLLBACK)))],
      ['rollback on failure', 3, goingBack(failAndGoBack)],
      ['kill', 3, () => world.runAndKill(APPLY)],
      ['overlap', 2, overlap],
      ['bad gateway', 5, () => applyThroughBadGateway(world, gateway)],
      ['outdated checkout', 3, goingBack(() => applyOneOf(checkouts.slice(-8)))],
      ['incomplete checkout', 3, () => applyIncomplete(world)],
      ['outdated checkout, forced', 2, removing(reverting(() => applyOneOf(checkouts, MASS_DELETE)))],
      ['incomplete checkout, forced', 2, removing(() => applyIncomplete(world, MASS_DELETE))],
      ['emptied list, forced', 2, removing(() => applyEmptied(world, MASS_DELETE))],
      ['second team by hand', 2, byStrangers(() => secondTeamByHand(world))],
      ['second team by import', 1, byStrangers(secondTeamByImport(world, releases))],
      ...manifests.moves(),
      ...releases.moves(),
    ];
    const weighted = moves.flatMap((move) => Array<Move>(move[1]).fill(move));

    async function losingNothing(act: () => unknown) {
      toKeep = manifests.wanted;
      await act();
      await Promise.all([tenant.look(), releases.expectNothingLost()]);
      tenant.expectNothingLost();
      const left = [...tenant.platforms.map(({ metadata }) => metadata.uid), ...doomed];
      expect(toKeep.flatMap(({ metadata }) => (left.includes(metadata.uid) ? [] : metadata.name))).toEqual([]);
    }

    /** Undefined if the step ran nothing. */
    async function undoOfStep() {
      const { before, after } = world.span;
      return before && after && new Undo(world, await before, after);
    }

    async function giveBack(undo: Undo) {
      const earlier = [...undo.before.objects.values()];
      const rollBack = (isKilledFirst: boolean) =>
        losingNothing(() => {
          const wasThere = (object: any) => undo.beganClean && undo.before.objects.has(nameOf(object));
          toKeep = tenant.platforms.filter(wasThere);
          releases.isRevert = true;
          releases.mayLose = (object) => !wasThere(object) && !holdsData(object);
          return undo.rollBack({ isKilledFirst });
        });
      const restore = () =>
        losingNothing(() => {
          // What the step adopted comes back without the platform's label.
          toKeep = tenant.platforms.filter((object) => !undo.lost.includes(nameOf(object)));
          releases.mayReturnTo = earlier.filter(({ kind }) => kind === 'Secret');
          return undo.restore();
        });
      const rollback = () => rollBack(world.below(4) === 0);
      const orders = [[restore], [rollback, restore], [restore, rollback], ...(undo.beganClean ? [[rollback]] : [])];
      for (const command of world.oneOf(orders)) await command();
      if (world.below(3) > 0) return;
      settleDisputes();
      await losingNothing(async () => expect(await world.run(APPLY)).toBe(0));
      await world.project.expectSettled();
    }

    const history: string[] = [];
    async function step(name: string, act: () => unknown, mayUndo = false) {
      history.push(name);
      world.transcript = [];
      world.span = {};
      try {
        await losingNothing(act);
        const undo = await undoOfStep();
        if (!mayUndo || !undo?.lost.length || name.startsWith('second team')) return;
        expect({ lost: undo.lost, revisions: undo.revisions }).not.toMatchObject({ revisions: [] });
        if (!IS_LONG && world.below(2) === 0) return;
        history[history.length - 1] += ' (undone)';
        world.count(`undid ${name}`);
        await giveBack(undo);
      } catch (cause) {
        const after = history.slice(-15).join(', ');
        throw new Error(`Step ${history.length} failed, after: ${after}\n${world.transcript.join('\n')}`, { cause });
      }
    }

    for (const release of ['one', 'two', 'theirs']) await releases.helmInstall(release);
    await step('first apply', async () => expect(await world.run(APPLY)).toBe(0));
    while (history.length <= STEPS) {
      const [name, , act] = world.oneOf(weighted);
      await step(name, act, true);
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
    if (IS_LONG) console.log(world.tally);
    const expected = ['runs that deleted', 'given back by rollback', 'given back by restore'];
    expect(Object.keys(world.tally)).toEqual(expect.arrayContaining(expected));
  },
  120_000 + STEPS * 20_000,
);

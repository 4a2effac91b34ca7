import fc from 'fast-check';
import { earlierDesired } from '../../lib/commands/rollback/earlier-desired';
import { undone } from '../../lib/commands/rollback/undone';
import { keyOf } from '../../lib/kubernetes/objects/identity';
import { wantedIn } from '../../lib/model/desired';
import { EMPTY_INVENTORY } from '../../lib/model/inventory';
import { configMap } from '../support/objects';

const ADDONS = ['a', 'b', 'c'];
const NAMES = ['m0', 'm1', 'm2', 'm3', 'm4', 'm5'];
const THEIRS = 'theirs';

/** A ConfigMap in the cluster. One that is someone else's has no addon. */
interface Live {
  value: string;
  addon?: string;
  origin?: 'created' | 'adopted';
}
type Cluster = Record<string, Live>;
type Config = Record<string, { addon: string; value: string }>;

const keyFor = (name: string) => keyOf(configMap(name));
const entryOf = ({ addon, origin }: Live) => ({ addon, addonId: 'manifests', order: 0, origin, flags: [] });
const ours = (cluster: Cluster) => Object.entries(cluster).filter(([, { addon }]) => addon);
const inventoryOf = (cluster: Cluster): any => ({
  ...EMPTY_INVENTORY,
  objects: Object.fromEntries(ours(cluster).map(([name, live]) => [keyFor(name), entryOf(live)])),
});

function stored(name: string, { value, addon }: Live) {
  const managedFields = [
    { manager: addon ? 'brownfield-test' : 'kubectl-create', fieldsV1: { 'f:data': { 'f:key': {} } } },
    { manager: 'kubectl-edit', fieldsV1: { 'f:data': { 'f:added': {} } } },
  ];
  return configMap(name, { key: value, added: 'by hand' }, { uid: name, managedFields });
}

function desiredOf(config: Config) {
  const addonOf = (addon: string) => ({
    outcome: { name: addon, addonId: 'manifests', action: 'install', terraform: [] },
    problems: [],
    declarations: Object.entries(config)
      .filter(([, one]) => one.addon === addon)
      .map(([name, { value }]) => ({ object: configMap(name, { key: value }), addon, onExisting: 'adopt' })),
  });
  const addons = ADDONS.map(addonOf).filter(({ declarations }) => declarations.length > 0);
  const own = { declarations: [], problems: [] };
  return { platform: { name: 'test' }, addons, own, reads: [], inheritances: [] };
}

/** What an apply does to the cluster, and the revision that it stores. */
function applied(cluster: Cluster, whole: Config, only: string[] | undefined, number: number) {
  const isChosen = (addon?: string) => addon !== undefined && (only?.includes(addon) ?? true);
  // A run for some addons takes nothing from the others.
  const config = Object.fromEntries(
    Object.entries(whole).filter(([name, { addon }]) => isChosen(addon) && isChosen(cluster[name]?.addon ?? addon)),
  );
  const after = { ...cluster };
  const before: object[] = [];
  for (const name of NAMES) {
    const [live, declared] = [cluster[name], config[name]];
    if (declared) after[name] = { ...declared, origin: live ? (live.origin ?? 'adopted') : 'created' };
    if (!live) continue;
    const object = stored(name, live);
    if (declared && !live.addon)
      before.push({ object, fate: 'changed', entry: entryOf(after[name]), wasForeign: true });
    else if (declared && declared.value !== live.value) before.push({ object, fate: 'changed', entry: entryOf(live) });
    else if (!declared && isChosen(live.addon)) {
      before.push({ object, fate: live.origin === 'adopted' ? 'released' : 'deleted', entry: entryOf(live) });
      if (live.origin === 'adopted') after[name] = { value: live.value };
      else delete after[name];
    }
  }
  const desired = desiredOf(config);
  const addons = desired.addons.map(({ outcome: { name } }) => {
    const wasInstalled = ours(cluster).some(([object, { addon }]) => (config[object]?.addon ?? addon) === name);
    const adopts = Object.keys(config).some((object) => config[object].addon === name && cluster[object]);
    return { name, change: wasInstalled ? 'update' : adopts ? 'take-over' : 'install' };
  });
  const created = Object.keys(config).flatMap((name) => (cluster[name] ? [] : keyFor(name)));
  const revision: any = { revision: number, command: 'apply', only, desired, before, created, addons, unread: [] };
  return { after, revision };
}

const configs = fc.dictionary(
  fc.constantFrom(...NAMES),
  fc.record({ addon: fc.constantFrom(...ADDONS), value: fc.constantFrom('1', '2', '3') }),
  { size: 'max', maxKeys: NAMES.length },
);
const runs = fc.record({
  config: configs,
  only: fc.option(fc.subarray(ADDONS, { minLength: 1 }), { nil: undefined, freq: 2 }),
});
/** `clusters[n]` is as revision n left it. Some objects were there before the platform. */
const histories = fc.tuple(fc.subarray(NAMES), fc.array(runs, { minLength: 1, maxLength: 5 })).map(([foreign, all]) => {
  const clusters: Cluster[] = [Object.fromEntries(foreign.map((name) => [name, { value: THEIRS }]))];
  const revisions = all.map(({ config, only }, index) => {
    const { after, revision } = applied(clusters[index], config, only, index + 1);
    clusters.push(after);
    return revision;
  });
  return { clusters, revisions };
});

/** As a rollback reads it, once the revisions up to `expired` have been removed. */
function timelineOf(revisions: any[], target: number, expired = 0) {
  const upToTarget = revisions.slice(expired, target).reverse();
  const whole = upToTarget.findIndex(({ only }) => !only);
  return { earlier: whole < 0 ? upToTarget : upToTarget.slice(0, whole + 1), later: revisions.slice(target) };
}

/** By name, the data that a rollback would apply. No object may be declared twice. */
function dataIn(desired: any): Record<string, unknown> {
  const entries = wantedIn(desired).map(({ object }) => [object.metadata.name, object.data] as const);
  expect(entries.map(([name]) => name)).toEqual([...new Set(entries.map(([name]) => name))]);
  return Object.fromEntries(entries);
}

const RUNS = { numRuns: 400 };

test('a revision alone tells what the platform had before it, without what people added', () => {
  fc.assert(
    fc.property(histories, ({ clusters, revisions }) => {
      const [revision, before] = [revisions.at(-1), clusters.at(-2)!];
      const data = dataIn(undone(revision).desired);
      for (const [name, { addon, value }] of ours(before))
        if (revision.only?.includes(addon) ?? true) expect([name, data[name]]).toEqual([name, { key: value }]);
      for (const name of Object.keys(data)) expect([name, data[name]]).toEqual([name, { key: before[name]?.value }]);
    }),
    RUNS,
  );
});

test('going back gives each object the content that it had, whichever earlier revisions have expired', () => {
  fc.assert(
    fc.property(histories, fc.nat(), fc.nat(), ({ clusters, revisions }, first, second) => {
      const target = first % revisions.length;
      const [then, now] = [clusters[target], clusters.at(-1)!];
      const timeline = timelineOf(revisions, target, second % (target + 1));
      const { desired, only } = earlierDesired(timeline, inventoryOf(now))!;
      const data = dataIn(desired);
      const valueAfter = (name: string) => {
        if (data[name]) return (data[name] as any).key;
        const { addon, origin, value } = now[name] ?? {};
        return origin === 'created' && (only?.includes(addon!) ?? true) ? undefined : value;
      };
      // What was adopted and given up again is its owner's once more.
      const isLetGo = (name: string) => then[name] && !then[name].addon && !now[name].addon;
      for (const name of NAMES.filter((one) => !isLetGo(one)))
        expect([name, valueAfter(name)]).toEqual([name, then[name]?.value]);
    }),
    RUNS,
  );
});

describe('what was given up', () => {
  /** The history ends with a command that gives one of the addons up. */
  const check = (command: string, expected: (found: any) => void) =>
    fc.assert(
      fc.property(configs, fc.constantFrom(...ADDONS), (config, addon) => {
        const { after, revision } = applied({}, config, undefined, 1);
        const names = Object.keys(config).filter((name) => config[name].addon === addon);
        fc.pre(names.length > 0);
        const giving: any = { revision: 2, command, givenUp: { keys: names.map(keyFor), addons: [addon] } };
        const others = Object.keys(config).filter((name) => !names.includes(name));
        const inventory = inventoryOf(Object.fromEntries(others.map((name) => [name, after[name]])));
        const at = (timeline: any) => {
          const { desired } = earlierDesired(timeline, inventory)!;
          return { names: Object.keys(dataIn(desired)).sort(), codes: desired.problems.map(({ code }) => code) };
        };
        expect(at({ earlier: [giving, revision], later: [] })).toEqual({ names: others.sort(), codes: [] });
        expected({ ...at({ earlier: [revision], later: [giving] }), others, all: Object.keys(config).sort() });
      }),
    );

  test('by forget is taken back only when that forget is undone', () =>
    check('forget', ({ names, codes, all }) => expect([names, codes]).toEqual([all, []])));

  test('by eject stays with Helm, with a warning if that was after the target', () =>
    check('eject', ({ names, codes, others }) => expect([names, codes]).toEqual([others, ['not-rolled-back']])));
});

test('a rollback says so if no revision tells what was outside the cluster at its target', () => {
  const { revision } = applied(
    { [NAMES[0]]: { addon: ADDONS[0], value: '1' } },
    { [NAMES[0]]: { addon: ADDONS[0], value: '2' } },
    undefined,
    1,
  );
  revision.desired.addons[0].outcome.terraform = [
    { resources: [{ type: 'aws_iam_role', name: 'app', arguments: {} }] },
  ];
  const codesAt = (target: number) =>
    earlierDesired(timelineOf([revision], target), EMPTY_INVENTORY)?.desired.problems.map(({ code }) => code);
  expect([codesAt(0), codesAt(1)]).toEqual([['not-rolled-back'], []]);
});

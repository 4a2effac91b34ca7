import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { configMap } from '../../support/objects';
import { listOf } from '../../support/scratch';
import {
  answer,
  type Asked,
  cutOffReply,
  dropReply,
  dropRequest,
  type Gateway,
  replaceReply,
} from '../support/gateway';
import { APPLY, DESTROY, Project } from '../support/project';
import { MANIFEST_ADDONS } from './manifests';
import { NAMESPACE, type Releases } from './releases';
import type { World } from './world';

const FAULTS = [
  ...[dropRequest, dropReply, cutOffReply],
  answer(404, '404 page not found'),
  answer(404, { message: 'no Route matched with those values' }),
  answer(200, '<html>Sign in</html>', { 'content-type': 'text/html' }),
  answer(200, {}),
  answer(429, 'slow down', { 'retry-after': '0' }),
  replaceReply(502, 'Bad Gateway'),
  replaceReply(404, 'Not Found'),
];
const TARGETS: ((asked: Asked) => boolean)[] = [
  () => true,
  ({ isWrite }) => isWrite,
  ({ path }) => path.includes('/secrets'),
  ({ path }) => path.includes('/configmaps'),
];

export async function applyThroughBadGateway(world: World, gateway: Gateway) {
  const project = world.project.copy();
  project.env = { ...project.env, ...gateway.env };
  const isTarget = world.oneOf(TARGETS);
  let toPass = world.below(isTarget === TARGETS[0] ? 40 : 5);
  gateway.reset();
  const rule = gateway.on((asked) => isTarget(asked) && toPass-- <= 0, world.oneOf(FAULTS), 1 + world.below(2));
  await world.run(APPLY, project);
  if (rule.hits > 0) world.count('replies spoiled');
  await world.breakLock();
}

/** The server refuses one of the run's writes. Returns whether the run then went back by itself. */
export async function applyAndRollBackOnFailure(world: World, gateway: Gateway) {
  const project = world.project.copy();
  project.env = { ...project.env, ...gateway.env };
  let toPass = world.below(5);
  const refusal = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code: 403, message: 'denied by a policy' };
  const isOfAnObject = ({ isWrite, method, path }: Asked) =>
    isWrite && method !== 'POST' && !/\/brownfield[.-][^/]*$/.test(path);
  gateway.reset();
  const rule = gateway.on((asked) => isOfAnObject(asked) && toPass-- <= 0, answer(403, refusal));
  const status = await world.run([...APPLY, '--rollback-on-failure'], project);
  if (rule.hits > 0) expect(status).toBe(1);
  return rule.hits > 0;
}

/** A checkout in which one file is missing, blank or cut off. */
export async function applyIncomplete(world: World, flags: string[] = []) {
  const project = world.project.copy();
  const privateFiles = ['one', 'two']
    .map((release) => `imported/${release}/secret-values.yaml`)
    .filter((file) => existsSync(join(project.folder, file)));
  const manifests = MANIFEST_ADDONS.map((addon) => `${addon}.json`);
  const file = world.oneOf(['brownfield.yaml', 'own.yaml', world.oneOf(manifests), ...privateFiles, ...privateFiles]);
  if (file === 'brownfield.yaml') project.write({ [file]: `name: model\nid: ${world.config.id}\naddons:\n` });
  else if (world.below(3) === 0) rmSync(join(project.folder, file));
  else project.write({ [file]: world.oneOf(['', '\n', '# later\n', '---\n']) });
  await world.run([...APPLY, ...flags], project);
}

/** A checkout in which the list of addons, or one addon's list of objects, is empty. */
export async function applyEmptied(world: World, flags: string[]) {
  const project = world.project.copy();
  if (world.below(3) === 0) world.editAddons(() => [], project);
  else project.write({ [`${world.oneOf(MANIFEST_ADDONS)}.json`]: listOf() });
  await world.run([...APPLY, ...flags], project);
}

/** Its config has the first team's name, and another id or none. */
export async function secondTeamByHand(world: World) {
  const addons = world.oneOf([[], [{ use: 'manifests', name: 'config', with: { paths: ['theirs.json'] } }]]);
  const config = { name: 'model', id: world.oneOf(['b2b2b2b2', undefined]), addons };
  const project = new Project(world.cluster, config, { 'theirs.json': listOf(configMap('second-team')) });
  const command = world.oneOf([APPLY, APPLY, DESTROY]);
  // After the first team's destroy, the name may be free.
  if ((await world.run(command, project)) === 0 && command === APPLY) await world.run(DESTROY, project);
}

/** Its folder has the first team's name. It takes its own release over, and never asks to lose it. */
export function secondTeamByImport(world: World, releases: Releases) {
  const project = new Project(world.cluster, {});
  project.env = world.project.env;
  const file = ['-f', 'model/brownfield.yaml'];
  project.write({ 'model/README': '' });
  return async () => {
    await world.run(['import', 'helm', `${NAMESPACE}/theirs`, '--chart', releases.chart, ...file], project);
    expect(await world.run([...APPLY, ...file], project)).toBe(0);
  };
}

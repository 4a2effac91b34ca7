import { configMap } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { Gateway } from './support/gateway';
import { APPLY, manifestProject } from './support/project';

let cluster: ControlPlane;
let gateway: Gateway;

beforeAll(async () => {
  cluster = await ControlPlane.start();
  gateway = await Gateway.start(cluster);
});

test('a run goes through a gateway', async () => {
  const project = manifestProject(cluster, [configMap('through')]);
  project.env = gateway.env;
  await project.run(...APPLY);
  expect(gateway.asked.some(({ isWrite, path }) => isWrite && path.endsWith('/through'))).toBe(true);
});

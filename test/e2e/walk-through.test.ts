import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { commandsOn } from '../support/manual';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually, exec, succeed } from './support/exec';
import { linkPackages } from './support/reader';

/** The output, with each line shortened as the page shortens it: `…` stands for any text. */
function elided(output: string, shown: string) {
  const shownLines = shown.split('\n');
  const patternOf = (line = '') => new RegExp(`^${line.replace(/[^\w\s…]/g, '\\$&').replaceAll('…', '.+')}$`);
  return output
    .split('\n')
    .map((line, index) => (patternOf(shownLines[index]).test(line) ? shownLines[index] : line))
    .join('\n');
}

const deployment = (name: string, version: string) => `
apiVersion: apps/v1
kind: Deployment
metadata: { name: ${name} }
spec:
  replicas: 1
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec: { containers: [{ name: ${name}, image: "example.com/${name}:${version}" }] }
`;
const configMap = (name: string) =>
  `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} }, data: { theme: dark } }`;
const chart = (version: string) => ({
  [`wiki-${version}/Chart.yaml`]: { apiVersion: 'v2', name: 'wiki', version },
  [`wiki-${version}/templates/deployment.yaml`]: deployment('wiki', version),
  [`wiki-${version}/templates/secret.yaml`]:
    'apiVersion: v1\nkind: Secret\nmetadata: { name: wiki }\ndata: { password: {{ .Values.password | b64enc }} }\n',
});

test("the walk-through's commands run, print what it shows, and replace no pod but the upgraded one", async () => {
  const cluster = await ControlPlane.start({ controllers: true, extraControllers: ['replicaset'] });
  const home = scratch({
    ...chart('1.0.0'),
    ...chart('1.1.0'),
    'wiki-1.0.0/templates/theme.yaml': configMap('wiki-theme'),
    'shop.yaml': `${deployment('shop', '2.4.0')}---\n${configMap('settings')}`,
    '.gitconfig': '[user]\nname = test\nemail = test@example.com\n',
  });
  const cwd = join(home, 'prod');
  mkdirSync(cwd);
  const env = {
    ...cluster.env,
    npm_config_offline: 'true',
    GIT_CONFIG_GLOBAL: join(home, '.gitconfig'),
    HELM_CONFIG_HOME: join(home, 'helm'),
    HELM_CACHE_HOME: join(home, 'helm'),
    BROWNFIELD_CACHE: join(home, 'cache'),
    KUBECACHEDIR: join(home, 'cache'),
  };
  const shell = (command: string) => succeed(exec('sh', ['-c', command], { cwd, env }));
  const pods = async (): Promise<string[]> =>
    (await cluster.get('pods', '-A')).items.map(({ metadata }) => `${metadata.namespace} ${metadata.uid}`).sort();

  await shell('kubectl create namespace shop && kubectl apply -n shop -f ../shop.yaml');
  await shell('helm install wiki ../wiki-1.0.0 -n docs --create-namespace --set password=Canary-1');
  await eventually(async () => expect(await pods()).toHaveLength(2));

  const podsBefore = await pods();
  const podsAfter: string[][] = [];
  const printed: Record<string, string> = {};
  for (const { command, shown } of commandsOn('docs/walk-through.md')) {
    if (command.startsWith('npm install')) {
      linkPackages(cwd);
      continue;
    }
    // With no terminal to ask on, --yes stands for the reader's answer.
    const writes = /^npx brownfield (apply|eject)\b/.test(command);
    printed[command] = await shell(writes ? `${command} --yes` : command);
    if (shown) expect([command, elided(printed[command], shown)]).toEqual([command, shown]);
    if (writes) podsAfter.push(await pods());
  }

  const [takenOver, upgraded, ejected] = podsAfter;
  expect(takenOver).toEqual(podsBefore);
  expect(upgraded).toEqual([expect.not.stringContaining(podsBefore[0]), podsBefore[1]]);
  expect(ejected).toEqual(upgraded);
  expect(await cluster.get('configmap', 'wiki-theme', '-n', 'docs')).toBeUndefined();
  expect(printed['npx brownfield plan --format markdown']).toContain('example.com/wiki:1.1.0');
  expect(printed['helm history wiki -n docs']).toMatch(/deployed\s+wiki-1\.1\.0/);
  expect(JSON.stringify(printed) + (await shell('git log --patch'))).not.toContain('Canary');
});

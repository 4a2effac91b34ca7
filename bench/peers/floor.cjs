// The least that a Node program must do for a row, through kubectl's proxy. It compares, checks, masks and records nothing.
// Usage: floor.cjs plan|apply FILE | plan|apply NAMESPACE RELEASE | rollback | inspect KIND... | terraform FILE...
const { Buffer } = require('node:buffer');
const { execFile, spawn } = require('node:child_process');
const { once } = require('node:events');
const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { Agent, request } = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');

const [job, ...args] = process.argv.slice(2);
const agent = new Agent({ keepAlive: true, maxSockets: 32 });
const state = (name) => `${process.env.KUBECONFIG}.${name}.json`;
const stored = (name) => (existsSync(state(name)) ? JSON.parse(readFileSync(state(name), 'utf8')) : []);
const isCrd = ({ kind }) => kind === 'CustomResourceDefinition';
let port;

function parse(text) {
  const documents = require('js-yaml').loadAll(text, null, { json: true });
  return documents
    .flatMap((one) => one?.items ?? one ?? [])
    .filter((one) => !one.metadata.annotations?.['helm.sh/hook']);
}

async function send(path, accept = 'application/json', object = undefined) {
  const headers = { accept, ...(object && { 'content-type': 'application/apply-patch+yaml' }) };
  const outgoing = request({ host: '127.0.0.1', port, agent, path, headers, method: object ? 'PATCH' : 'GET' });
  const [response] = await once(outgoing.end(JSON.stringify(object)), 'response');
  const text = Buffer.concat(await response.toArray()).toString();
  if (response.statusCode >= 300) throw new Error(`${path}: ${text}`);
  return JSON.parse(text);
}

/** By kind. */
async function discover() {
  const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
  const groups = (await Promise.all(['/api', '/apis'].map((root) => send(root, accept)))).flatMap(({ items }) => items);
  const resourcesOf = ({ metadata: { name }, versions }) =>
    versions
      .toReversed()
      .flatMap(({ version, resources = [] }) =>
        resources.map(({ responseKind, resource, scope }) => [
          responseKind.kind,
          { root: name ? `/apis/${name}/${version}` : '/api/v1', resource, isNamespaced: scope === 'Namespaced' },
        ]),
      );
  return new Map(groups.flatMap(resourcesOf));
}

async function desired() {
  if (job === 'rollback') return stored('previous');
  if (args.length === 1) return parse(readFileSync(args[0], 'utf8'));
  const template = ['template', args[1], './chart', '--include-crds', '--namespace', args[0]];
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: args[0] } };
  return [namespace, ...parse((await promisify(execFile)('helm', template, { maxBuffer: 2 ** 27 })).stdout)];
}

function list(kinds, served) {
  const wanted = [...new Set(kinds)].flatMap((kind) => served.get(kind) ?? []);
  return Promise.all(wanted.map(({ root, resource }) => send(`${root}/${resource}`)));
}

/** It skips the objects whose kind is not served yet. A dry run is made in a namespace that exists. */
function write(objects, served, isDryRun) {
  const writeOne = ({ metadata, ...rest }) => {
    const { root, resource, isNamespaced } = served.get(rest.kind);
    const isNew = isDryRun && !existsSync(state('last'));
    const namespace = isNew ? 'default' : (metadata.namespace ?? 'default');
    const query = `fieldManager=floor&force=true&fieldValidation=Ignore${isDryRun ? '&dryRun=All' : ''}`;
    const path = `${root}${isNamespaced ? `/namespaces/${namespace}` : ''}/${resource}/${metadata.name}?${query}`;
    const accept = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
    return send(path, accept, { ...rest, metadata: { ...metadata, namespace: isNamespaced ? namespace : undefined } });
  };
  return Promise.all(objects.filter(({ kind }) => served.has(kind)).map(writeOne));
}

async function apply(objects, served) {
  const last = new Set(stored('last').map((one) => JSON.stringify(one)));
  const changed = objects.filter((one) => last.size === 0 || !last.has(JSON.stringify(one)));
  const first = changed.filter((one) => isCrd(one) || one.kind === 'Namespace');
  await write(changed, served, true);
  await write(first, served);
  const rest = changed.filter((one) => !first.includes(one));
  await write(rest, served);
  let now = served;
  while (!first.filter(isCrd).every(({ spec }) => now.has(spec.names.kind))) now = await sleep(50).then(discover);
  await write(
    rest.filter(({ kind }) => !served.has(kind)),
    now,
  );
  if (existsSync(state('last'))) renameSync(state('last'), state('previous'));
  writeFileSync(state('last'), JSON.stringify(objects));
  return changed.length;
}

async function onCluster() {
  const proxy = spawn('kubectl', ['proxy', '--port=0'], { env: { ...process.env, GOGC: '400' } });
  try {
    const connecting = once(proxy.stdout, 'data').then(([announcement]) => {
      port = /:(\d+)/.exec(announcement)[1];
      return discover();
    });
    if (job === 'inspect') {
      const itemsOf = ({ kind, items }) => items.map((item) => ({ kind: kind.replace(/List$/, ''), ...item }));
      return JSON.stringify({ objects: (await list(args, await connecting)).flatMap(itemsOf) });
    }
    const [objects, served] = await Promise.all([desired(), connecting]);
    await list(
      objects.map(({ kind }) => kind),
      served,
    );
    return job === 'plan' ? `read ${objects.length}` : `wrote ${await apply(objects, served)}`;
  } finally {
    proxy.kill();
    agent.destroy();
  }
}

if (job === 'terraform') {
  const objects = args.flatMap((file) => parse(readFileSync(file, 'utf8')));
  const manifests = Object.fromEntries(objects.map((manifest, index) => [`object_${index}`, { manifest }]));
  writeFileSync('floor.tf.json', JSON.stringify({ resource: { kubernetes_manifest: manifests } }, null, 2));
  console.log(`wrote ${objects.length}`);
} else void onCluster().then(console.log);

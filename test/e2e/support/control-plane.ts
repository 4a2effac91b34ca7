import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { accessSync, openSync, readFileSync, rmSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { get, request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { later, listOf, scratch, writeFiles } from '../../support/scratch';
import { eventually, exec, freePorts, succeed } from './exec';
import { shared } from './shared-folder';
import { StandIn } from './stand-in';

export interface ControlPlaneOptions {
  /** States from the shared clusters/ folder. */
  load?: string[];
  /** Run kube-controller-manager, which makes namespace deletion and garbage collection real. */
  controllers?: boolean;
  /** More controllers for it to run, such as `replicaset`. Without `controllers`, only these run. */
  extraControllers?: string[];
  /** With `false`, no pod becomes ready, no Job ends, no claim binds and no Service gets an address, unless the test does it. */
  standIn?: boolean;
  /** Kubernetes 1.29 instead of 1.34. */
  oldest?: boolean;
  /** All that a real kubelet needs. Its pods are not on loopback, so register no webhook or APIService that they serve. */
  forKubelet?: boolean;
  /** For kube-apiserver. They win over the usual ones. */
  serverFlags?: string[];
}

const USERS = ['admin', 'tester', 'viewer', 'kubelet'];
const CONTROLLERS = [
  ...['namespace', 'garbagecollector', 'serviceaccount', 'deployment', 'endpoint'],
  ...['clusterrole-aggregation', 'pvc-protection'],
];
const CONTROLLERS_FOR_PODS = [
  'replicaset',
  'daemonset',
  'job',
  'endpointslice',
  'nodelifecycle',
  'root-ca-cert-publisher',
];
const DISCOVERY = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join();
/** In the control plane's folder. etcd wants its name to look like an address. */
const ETCD_SOCKET = 'etcd:0';
const SERVER_FLAGS_FOR_KUBELET = ['--enable-aggregator-routing', '--kubelet-preferred-address-types=Hostname'];

/** Kubernetes' own controllers make the pods and claims of every workload, and the stand-in runs them. */
export const WITH_PODS: ControlPlaneOptions = {
  controllers: true,
  extraControllers: ['replicaset', 'statefulset', 'daemonset', 'job', 'endpointslice', 'resourcequota'],
};

/** etcd and kube-apiserver on loopback. The product runs as "admin", and the test itself as "tester". */
export class ControlPlane {
  static async start(options: ControlPlaneOptions = {}) {
    const plane = new ControlPlane();
    later(() => plane.stop());
    const controllers = controllersFor(options);
    await plane.boot(options, controllers);
    if (options.standIn ?? !options.forKubelet) plane.standIn = new StandIn(plane, controllers);
    if (options.load?.length) await plane.load(...options.load);
    return plane;
  }

  readonly folder = scratch();
  readonly kubeconfig = join(this.folder, 'admin.kubeconfig');
  readonly certificate = join(this.folder, 'certs/apiserver.crt');
  /** Self-signed, and trusted by the server as its own authority. */
  readonly clientCertificate = join(this.folder, 'client.crt');
  server = '';
  standIn!: StandIn;
  private readonly children: ChildProcess[] = [];

  /** For programs that should reach this cluster as "admin". */
  get env() {
    return { KUBECONFIG: this.kubeconfig, KUBE_CONFIG_PATH: this.kubeconfig };
  }

  kubeconfigFor(name: string, user: object, server = this.server) {
    const cluster = server.startsWith('https') ? { server, 'certificate-authority': this.certificate } : { server };
    writeFiles(this.folder, {
      [`${name}.kubeconfig`]: {
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': name,
        clusters: [{ name, cluster }],
        users: [{ name, user }],
        contexts: [{ name, context: { cluster: name, user: name } }],
      },
    });
    return join(this.folder, `${name}.kubeconfig`);
  }

  tryKubectl(args: string[], input?: string) {
    return exec('kubectl', ['--cache-dir', join(this.folder, 'cache'), ...args], {
      env: { KUBECONFIG: join(this.folder, 'tester.kubeconfig') },
      input,
    });
  }

  kubectl(...args: string[]) {
    return succeed(this.tryKubectl(args));
  }

  /** One request as "tester", with none of kubectl's own behaviour. Undefined if there is no such object or kind. */
  async call(
    method: string,
    path: string,
    body?: object,
    type = method === 'PATCH' ? 'merge-patch+json' : 'json',
  ): Promise<any> {
    const text = body ? JSON.stringify(body) : '';
    const headers = {
      authorization: 'Bearer tester-token',
      'content-type': `application/${type}`,
      // Node gives a DELETE none, and its body would pass for the next request.
      'content-length': Buffer.byteLength(text),
    };
    const sent = request(this.server + path, { method, headers, ca: readFileSync(this.certificate) });
    const [response] = await once(sent.end(text), 'response');
    if (response.statusCode === 404) return void response.resume();
    // A server that has just started, or is busy, turns requests away.
    if (response.statusCode === 429) {
      response.resume();
      await sleep(200);
      return this.call(method, path, body, type);
    }
    const answer: any = await json(response);
    if (response.statusCode >= 300) throw new Error(answer.message);
    return answer;
  }

  /** Runs kubectl with these objects on standard input. */
  send(args: string[], ...objects: object[]) {
    return succeed(this.tryKubectl([...args, '-f', '-'], JSON.stringify(listOf(...objects))));
  }

  async create(...objects: object[]) {
    await this.send(['create'], ...objects);
    if (objects.some((object: any) => object.kind === 'CustomResourceDefinition')) await this.established();
  }

  async applyFile(path: string, ...flags: string[]) {
    await this.kubectl('apply', ...flags, '-f', path);
    await this.established();
  }

  /** Waits until clients can discover each CRD's kind, which comes a moment after it is established. */
  async established() {
    const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
    const { items } = await this.read(crds, 'application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList');
    await eventually(async () => {
      const { items: groups } = await this.read('/apis', DISCOVERY);
      const discovered = groups.flatMap(({ metadata, versions = [] }: any) =>
        versions.flatMap(({ resources = [] }: any) =>
          resources.map(({ resource }: any) => `${resource}.${metadata.name}`),
        ),
      );
      // An empty list of metadata has null for its items.
      for (const { metadata } of (items ?? []).filter(({ metadata }: any) => !discovered.includes(metadata.name))) {
        const crd = await this.call('GET', `${crds}/${metadata.name}`);
        if (crd?.spec.versions.some(({ served }: any) => served)) throw new Error(`${metadata.name} is not served yet`);
      }
    });
  }

  /** Undefined if there is no such object. */
  async get(...args: string[]) {
    const text = await this.kubectl('get', ...args, '--ignore-not-found', '--show-managed-fields', '-o', 'json');
    const isCollection = args.length === 1 || args[1]?.startsWith('-');
    return text ? JSON.parse(text) : isCollection ? { items: [] } : undefined;
  }

  async load(...names: string[]) {
    await succeed(
      exec('bash', [shared('clusters/load'), ...names], {
        env: { KUBECONFIG: join(this.folder, 'tester.kubeconfig'), KUBECACHEDIR: join(this.folder, 'cache') },
      }),
    );
  }

  /** A ready Ubuntu node, for DaemonSets to have pods on. */
  async addNode(name: string) {
    const labels = { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64', 'kubernetes.io/hostname': name };
    const nodeInfo = { osImage: 'Ubuntu 24.04 LTS', operatingSystem: 'linux', kubeletVersion: 'v1.34.3' };
    const status = { nodeInfo, conditions: [{ type: 'Ready', status: 'True' }] };
    await this.call('POST', '/api/v1/nodes', { metadata: { name, labels }, status });
    await this.call('PATCH', `/api/v1/nodes/${name}`, { spec: { taints: null } });
  }

  /** What "admin" has asked of the server, from the audit log. */
  requests() {
    const lines = readFileSync(join(this.folder, 'audit.log'), 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  /** Each as "verb resource namespace/name". Taking the lock is no change to the cluster. */
  writes() {
    return this.requests()
      .filter(({ verb, requestURI }) => !['get', 'list', 'watch'].includes(verb) && !requestURI.includes('dryRun'))
      .filter(({ objectRef }) => !(objectRef.resource === 'leases' && objectRef.name?.startsWith('brownfield-')))
      .map(({ verb, objectRef: { resource, namespace = '', name } }) => `${verb} ${resource} ${namespace}/${name}`);
  }

  /** The same without those that store a run's revision. */
  objectWrites() {
    return this.writes().filter((write) => !write.includes('/brownfield.revision.'));
  }

  async stop() {
    this.standIn?.stop();
    for (const child of this.children.splice(0).reverse()) {
      if (child.exitCode === null && child.kill('SIGKILL')) await once(child, 'exit');
    }
  }

  /** The response to a GET as "tester", before its body is read. */
  async open(path: string, signal?: AbortSignal, accept = '*/*'): Promise<IncomingMessage> {
    const options = { ca: readFileSync(this.certificate), headers: { authorization: 'Bearer tester-token', accept } };
    const sent = get(this.server + path, { ...options, agent: false, signal }).on('error', () => undefined);
    const [response] = await once(sent, 'response');
    return response.on('error', () => undefined);
  }

  /** For the forms of an answer that kubectl does not ask for. */
  private read(path: string, accept: string): Promise<any> {
    return eventually(async () => {
      const response = await this.open(path, undefined, accept);
      if (response.statusCode !== 200) throw new Error(`${path} answers ${response.resume().statusCode}`);
      return json(response);
    });
  }

  /** Polling with kubectl would take a core from the server that it waits for. */
  private async expectServed(path: string) {
    const response = await this.open(path);
    if (response.resume().statusCode !== 200) throw new Error(`${path} answers ${response.statusCode}`);
  }

  private run(program: string, args: string[]) {
    const log = openSync(join(this.folder, `${program.split('/').at(-1)}.log`), 'w');
    this.children.push(spawn(program, args, { cwd: this.folder, stdio: ['ignore', log, log] }));
  }

  private async boot({ oldest, forKubelet, serverFlags = [] }: ControlPlaneOptions, controllers: string[]) {
    const program = (name: string) => (oldest ? join(process.env.BROWNFIELD_OLDEST_BIN!, name) : name);
    const [api] = await freePorts(1);
    this.server = `https://127.0.0.1:${api}`;
    writeFiles(this.folder, {
      'sa.key': generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' }),
      'tokens.csv': USERS.map(
        (user) => `${user}-token,${user},${user},${user === 'viewer' ? 'viewers' : 'system:masters'}\n`,
      ).join(''),
      'audit.json': {
        apiVersion: 'audit.k8s.io/v1',
        kind: 'Policy',
        omitStages: ['RequestReceived'],
        rules: [{ level: 'Metadata', users: ['admin'] }],
      },
    });
    for (const user of USERS) this.kubeconfigFor(user, { token: `${user}-token` });

    const subject = ['-subj', '/CN=admin/O=system:masters', '-keyout', 'client.key', '-out', this.clientCertificate];
    await succeed(
      exec('openssl', ['req', '-x509', '-nodes', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', ...subject], {
        cwd: this.folder,
      }),
    );

    const etcd = `unix://${ETCD_SOCKET}`;
    this.run('etcd', [
      '--unsafe-no-fsync',
      '--quota-backend-bytes=4000000000',
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      '--listen-peer-urls=unix://peer:0',
      // Alone as it is, it still waits for an election.
      ...['--heartbeat-interval=20', '--election-timeout=100'],
    ]);
    // An API server that comes too early tries again only after a second.
    await eventually(() => accessSync(join(this.folder, ETCD_SOCKET)));
    this.run(program('kube-apiserver'), [
      ...[
        `--etcd-servers=${etcd}`,
        `--secure-port=${api}`,
        '--bind-address=127.0.0.1',
        '--advertise-address=127.0.0.1',
      ],
      // Service addresses are on loopback too, since the server itself calls webhooks and aggregated APIs.
      ...[
        '--endpoint-reconciler-type=none',
        `--service-cluster-ip-range=${forKubelet ? '10' : '127'}.96.0.0/16`,
        ...(forKubelet ? SERVER_FLAGS_FOR_KUBELET : []),
        '--cert-dir=certs',
        '--allow-privileged',
      ],
      ...[
        '--token-auth-file=tokens.csv',
        '--authorization-mode=Node,RBAC',
        '--service-account-issuer=https://127.0.0.1',
      ],
      ...['--service-account-key-file=sa.key', '--service-account-signing-key-file=sa.key'],
      ...['--client-ca-file=client.crt', '--audit-log-path=audit.log', '--audit-policy-file=audit.json'],
      ...serverFlags,
    ]);
    await eventually(async () => {
      await this.expectServed('/readyz');
      await this.expectServed('/api/v1/namespaces/default');
    }, 120);
    if (controllers.length === 0) return;
    const asTester = ['--kubeconfig=tester.kubeconfig', '--leader-elect=false', '--secure-port=0'];
    if (forKubelet) this.run(program('kube-scheduler'), asTester);
    this.run(program('kube-controller-manager'), [
      ...asTester,
      '--service-account-private-key-file=sa.key',
      // An emulated node on a busy machine is late with its heartbeat.
      ...(forKubelet ? [`--root-ca-file=${this.certificate}`, '--node-monitor-grace-period=10m'] : []),
      `--controllers=${controllers.join(',')}`,
    ]);
    await eventually(() => this.expectServed('/api/v1/namespaces/default/serviceaccounts/default'));
  }
}

function controllersFor({ controllers, extraControllers = [], forKubelet }: ControlPlaneOptions) {
  if (!controllers && !forKubelet) return extraControllers;
  return [...CONTROLLERS, ...extraControllers, ...(forKubelet ? CONTROLLERS_FOR_PODS : [])];
}

/** A control plane for the length of one test, so that idle ones do not pile up. */
export async function withCluster(options: ControlPlaneOptions, use: (cluster: ControlPlane) => Promise<void>) {
  const cluster = await ControlPlane.start(options);
  try {
    await use(cluster);
  } finally {
    await cluster.stop();
    rmSync(join(cluster.folder, 'default.etcd'), { recursive: true });
  }
}

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { splitApiVersion } from '../../kubernetes/objects/identity';
import { type KubeObject, mapValues } from '../../kubernetes/objects/object';
import { groupBy } from '../../support/collections';

export interface ServedResource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

/** The cluster as a chart's `lookup` sees it. */
export interface ClusterView {
  readonly resources: readonly ServedResource[];
  lookUp(query: {
    apiVersion: string;
    kind: string;
    namespace?: string;
    name?: string;
  }): Promise<readonly KubeObject[]>;
}

export interface LookupServerOptions {
  readonly view: ClusterView;
  readonly kubeVersion: string;
  /** Each `group/version`, or `group/version/Kind`, that the chart may count on. Helm 4 asks the server for these. */
  readonly apiVersions: readonly string[];
}

const PATH =
  /^\/(?:api\/(?<core>[^/]+)|apis\/(?<grouped>[^/]+\/[^/]+))(?:\/namespaces\/(?<namespace>[^/]+)(?=\/))?(?:\/(?<plural>[^/]+))?(?:\/(?<name>[^/]+))?$/;

/**
 * Runs `use` with the URL of a read-only API server on loopback. Helm talks to this in place of the cluster, so Helm 3
 * and 4 see the same, a snapshot can answer, and Helm never holds the user's credentials.
 */
export async function withLookupServer<Result>(
  options: LookupServerOptions,
  use: (url: string) => Promise<Result>,
): Promise<Result> {
  // Other users of this machine can reach the port, but cannot guess the path.
  const prefix = `/${randomUUID()}`;
  const api = new LookupApi(options);
  const failures: unknown[] = [];
  const server = createServer(({ method, url = '' }, response) => {
    const send = (status: number, body: unknown): void =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const refuse = (code: number, reason: string): void =>
      send(code, { apiVersion: 'v1', kind: 'Status', status: 'Failure', reason, code });
    if (method !== 'GET' || !url.startsWith(`${prefix}/`)) {
      refuse(403, 'Forbidden');
      return;
    }
    api.answer(url.slice(prefix.length).replace(/\?.*/, '')).then(
      (body) => (body === undefined ? refuse(404, 'NotFound') : send(200, body)),
      (cause: unknown) => {
        failures.push(cause);
        refuse(403, 'Forbidden');
      },
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const result = await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`);
    if (failures.length > 0) throw failures[0];
    return result;
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

class LookupApi {
  private readonly options: LookupServerOptions;
  private readonly advertised: ReadonlyMap<string, ServedResource[]>;
  /** The API versions that Helm 4's own discovery has yet to ask about. */
  private undiscovered = new Set<string>();
  /** Each `lookup` first asks about its API version. Helm 4's check of whether its objects exist does not. */
  private lookingUpIn?: string;

  constructor(options: LookupServerOptions) {
    const known = new Map(options.view.resources.map((one) => [`${one.apiVersion}/${one.kind}`, one]));
    const resourcesOf = (api: string): [string, ServedResource[]] => {
      const [, apiVersion = api, kind] = /^(.*)\/([A-Z][^/]*)$/.exec(api) ?? [];
      const resource =
        kind && (known.get(api) ?? { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true });
      return [apiVersion, resource ? [resource] : []];
    };
    const byVersion = groupBy(['v1', ...options.apiVersions].map(resourcesOf), ([apiVersion]) => apiVersion);
    this.options = options;
    this.advertised = new Map(
      [...byVersion].map(([apiVersion, all]) => [apiVersion, all.flatMap(([, resources]) => resources)]),
    );
  }

  /** Undefined for what is not found. */
  async answer(path: string): Promise<unknown> {
    const { view, kubeVersion } = this.options;
    if (path === '/version') {
      const [, major, minor] = /(\d+)\.(\d+)/.exec(kubeVersion) ?? [];
      return { major, minor, gitVersion: kubeVersion };
    }
    if (path === '/api') {
      this.undiscovered = new Set(this.advertised.keys());
      return { kind: 'APIVersions', versions: ['v1'] };
    }
    if (path === '/apis') return { kind: 'APIGroupList', apiVersion: 'v1', groups: this.groups() };

    const { core, grouped, namespace, plural, name } = mapValues(
      PATH.exec(path)?.groups ?? {},
      (part?: string) => part && decodeURIComponent(part),
    );
    const apiVersion = core ?? grouped;
    if (apiVersion === undefined) return undefined;
    const served = view.resources.filter((one) => one.apiVersion === apiVersion);
    const resources = this.advertised.get(apiVersion) ?? served;
    if (plural === undefined) {
      this.lookingUpIn = this.undiscovered.delete(apiVersion) ? undefined : apiVersion;
      // Helm does not say which kind it wants. Looking for any fails if the API is down, and not just absent.
      if (this.lookingUpIn !== undefined && served.length === 0) await view.lookUp({ apiVersion, kind: 'Any' });
      const described = resources.map(({ kind, plural: one, namespaced }) => ({
        kind,
        name: one,
        namespaced,
        verbs: ['get', 'list'],
      }));
      return { kind: 'APIResourceList', groupVersion: apiVersion, resources: described };
    }

    const { kind } = resources.find((one) => one.plural === plural) ?? {};
    const isLookup = this.lookingUpIn === apiVersion;
    this.lookingUpIn = undefined;
    // What exists is for the planner to judge, so Helm's own check finds nothing.
    if (kind === undefined || !isLookup) return undefined;
    const items = served.some((one) => one.kind === kind)
      ? await view.lookUp({ apiVersion, kind, namespace, name })
      : [];
    return name === undefined ? { apiVersion, kind: `${kind}List`, metadata: {}, items } : items[0];
  }

  private groups(): unknown[] {
    const grouped = [...this.advertised.keys()].filter((apiVersion) => apiVersion.includes('/'));
    return [...groupBy(grouped, (apiVersion) => splitApiVersion(apiVersion).group)].map(([name, apiVersions]) => {
      const versions = apiVersions.map((groupVersion) => ({
        groupVersion,
        version: splitApiVersion(groupVersion).version,
      }));
      return { name, versions, preferredVersion: versions[0] };
    });
  }
}

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Api, resourcePath } from '../../lib/cluster/client/api';
import { formatPath } from '../../lib/kubernetes/objects/field-path';
import { at, withValueAt } from '../../lib/kubernetes/objects/object';
import { parseManifests } from '../../lib/kubernetes/yaml/manifest';
import { later } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { APPLY, manifestProject, redeclare } from './support/project';
import { describeWithShared, shared } from './support/shared';

const ENTRIES = ['flux', 'cert-manager', 'local-path', 'traefik'];
const KINDS = ['Deployment', 'Service', 'ConfigMap', 'ServiceAccount', 'Role', 'NetworkPolicy', 'ResourceQuota'];
const ROUNDS = Number(process.env.ROUNDS ?? 8);

/** The exceptions that docs/existing-objects.md lists, as far as these edits reach them. */
const KNOWN = [/^declared: (shorten|remove) spec.policyTypes$/];

type Path = (string | number)[];

function realObjects() {
  return ENTRIES.flatMap((entry) =>
    parseManifests(gunzipSync(readFileSync(shared('corpus', entry, 'new.yaml.gz'))).toString(), entry)
      .filter(({ object }) => KINDS.includes(object.kind))
      .map(({ object }, index): any => ({
        ...object,
        metadata: { ...object.metadata, name: `${entry}-${index}`, namespace: 'default' },
      })),
  );
}

function pathsIn(value: any, path: Path = []): Path[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const inner = [...path, Array.isArray(value) ? Number(key) : key];
    return [inner, ...pathsIn(child, inner)];
  });
}

const isEditable = ([top, map, key]: Path) =>
  top === 'metadata'
    ? map === 'labels' && key !== undefined && !String(key).startsWith('brownfield/')
    : !['apiVersion', 'kind', 'status'].includes(String(top));

/** Values that a chart may spell out, and that the server would have dropped or chosen anyway. */
const SPELLED_OUT: Record<string, object> = {
  template: { spec: { hostNetwork: false, dnsPolicy: 'ClusterFirst', tolerations: [] } },
  livenessProbe: { initialDelaySeconds: 0, successThreshold: 1 },
  securityContext: { privileged: false },
};

/** Each gives the new value at a path, or `null` where it does not fit. `undefined` removes. */
const EDITS: Record<string, (value: any, key: string | number) => unknown> = {
  change: (value) => (({ string: `${value}x`, number: value + 1, boolean: !value }) as any)[typeof value] ?? null,
  zero: (value) => (({ string: '', number: 0 }) as any)[typeof value] ?? null,
  remove: (_, key) => (typeof key === 'string' ? undefined : null),
  shorten: (value) => (Array.isArray(value) && value.length > 0 ? value.slice(1) : null),
  reverse: (value) => (Array.isArray(value) && value.length > 1 ? value.toReversed() : null),
  extend: (value) => (Array.isArray(value) && value[0]?.name ? [...value, { ...value[0], name: 'added' }] : null),
  respell: (value, key) => (key === 'memory' && /^\d+Mi$/.test(value) ? `${parseInt(value) * 1024}Ki` : null),
  spellOut: (value, key) => {
    const extra: any = SPELLED_OUT[key];
    return extra ? { ...extra, ...value, ...(extra.spec && { spec: { ...extra.spec, ...value.spec } }) } : null;
  },
};

/** The first edit from the roll on that fits somewhere. */
function edited(object: any, [kind, place]: number[]) {
  const names = Object.keys(EDITS);
  for (const name of [...names.slice(kind % names.length), ...names]) {
    const paths = pathsIn(object).filter(
      (path) => isEditable(path) && EDITS[name](at(object, ...path), path.at(-1)!) !== null,
    );
    const path = paths[place % paths.length];
    if (path)
      return {
        edit: `${name} ${formatPath(path)}`,
        object: withValueAt(object, path, EDITS[name](at(object, ...path), path.at(-1)!)),
      };
  }
  return { edit: 'none', object };
}

const content = ({ metadata: { labels, annotations }, ...rest }: any) =>
  JSON.stringify({ ...rest, status: undefined, labels, annotations });

describeWithShared('the plan against the server', () => {
  test("it says unchanged exactly when the server's own dry run changes nothing", async () => {
    const cluster = await ControlPlane.start();
    const api = await Api.connect({ kubeconfig: cluster.kubeconfig }, 'write');
    later(() => api.close());
    const originals = realObjects();
    const project = manifestProject(cluster, originals);
    const pathOf = ({ apiVersion, kind, metadata }: any) =>
      resourcePath(apiVersion, `${kind.toLowerCase().replace(/y$/, 'ie')}s`, 'default', metadata.name);
    const read = (object: any): Promise<any> => api.request(pathOf(object));

    /** Undefined if the server refuses the object. */
    const wouldChange = async (object: any) => {
      const live = await read(object);
      const marks = (map: string) => ({
        ...object.metadata[map],
        ...Object.fromEntries(Object.entries(live.metadata[map]).filter(([key]) => key.startsWith('brownfield/'))),
      });
      const body = {
        ...object,
        metadata: { ...object.metadata, labels: marks('labels'), annotations: marks('annotations') },
      };
      const query = { fieldManager: `brownfield-${project.name}`, force: 'true', dryRun: 'All' };
      const reply = await api
        .request(pathOf(object), { method: 'PATCH', contentType: 'application/apply-patch+yaml', query, body })
        .catch(() => undefined);
      return reply && content(reply) !== content(live);
    };

    const seen = { changed: 0, unchanged: 0 };
    const disagreements: string[] = [];
    const rolls = fc.array(fc.array(fc.noBias(fc.nat(9999)), { minLength: 3, maxLength: 3 }), {
      minLength: originals.length,
      maxLength: originals.length,
    });
    for (const round of fc.sample(fc.noBias(rolls), ROUNDS)) {
      await cluster.kubectl('delete', KINDS.join(), '-l', 'brownfield/platform', '--wait=false');
      redeclare(project, ...originals);
      await project.run(...APPLY);
      const cases = await Promise.all(
        originals.map(async (original, index) => {
          const [side, ...roll] = round[index];
          if (side % 2 === 0) {
            const { edit, object } = edited(original, roll);
            const changes = await wouldChange(object);
            return changes === undefined
              ? { edit: 'none', object: original, changes: false }
              : { edit: `declared: ${edit}`, object, changes };
          }
          const { edit, object } = edited(await read(original), roll);
          await api
            .request(pathOf(original), { method: 'PUT', query: { fieldManager: 'kubectl-edit' }, body: object })
            .catch(() => undefined);
          return { edit: `live: ${edit}`, object: original, changes: await wouldChange(original) };
        }),
      );
      redeclare(project, ...cases.map(({ object }) => object));
      const plan = await project.plan();
      for (const { edit, object, changes } of cases.filter(
        (one) => one.changes !== undefined && !KNOWN.some((known) => known.test(one.edit)),
      )) {
        const { action, reason } = plan.object(object.kind, object.metadata.name);
        seen[changes ? 'changed' : 'unchanged']++;
        if ((action !== 'unchanged') !== changes) disagreements.push(`${object.kind} ${edit}: ${action} (${reason})`);
      }
    }
    expect(disagreements).toEqual([]);
    expect(Math.min(seen.changed, seen.unchanged)).toBeGreaterThan(ROUNDS * 5);
  });
});

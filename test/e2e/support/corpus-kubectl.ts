import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { NO_PRUNE_ANNOTATIONS } from '../../../lib/model/marks';
import type { ControlPlane } from './control-plane';
import type { CorpusProject } from './corpus';
import { succeed } from './exec';

/** Client-side apply keeps a copy in an annotation, and those may take 256 KiB in all. */
const LARGEST_CLIENT_SIDE = 250_000;

/** Definitions first and webhooks last, which a user gets by running kubectl until it succeeds. */
function roundOf(kind: string) {
  if (['Namespace', 'CustomResourceDefinition'].includes(kind)) return 0;
  return kind.endsWith('WebhookConfiguration') ? 2 : 1;
}

/** Installs a project's manifest as its makers tell users to: client-side where that fits, else server-side. */
export async function applyWithKubectl({ cluster, folder, entry }: CorpusProject) {
  const documents = readFileSync(join(folder, 'objects.yaml'), 'utf8')
    .split(/^---.*$/m)
    .flatMap((text) => {
      const object: any = load(text, { json: true });
      if (!object) return [];
      const { metadata } = object.items?.[0] ?? object;
      const flags = [
        ...(Buffer.byteLength(JSON.stringify(object)) > LARGEST_CLIENT_SIDE ? ['--server-side'] : []),
        ...(entry.namespace && !metadata?.namespace ? [`--namespace=${entry.namespace}`] : []),
      ];
      return { text, flags, round: roundOf(object.kind) };
    });
  for (const round of [0, 1, 2]) {
    const ofRound = documents.filter((one) => one.round === round);
    for (const flags of new Set(ofRound.map((one) => one.flags.join(' ')))) {
      const batch = ofRound.filter((one) => one.flags.join(' ') === flags);
      const input = batch.map(({ text }) => `---\n${text}\n`).join('');
      await succeed(cluster.tryKubectl(['apply', ...batch[0].flags, '-f', '-'], input));
    }
    if (round === 0) await cluster.established();
  }
}

const idOf = (apiVersion: string, kind: string, namespace = '', name: string) =>
  `${kind}.${apiVersion.split('/').at(-2) ?? ''} ${namespace}/${name}`;

/** The live objects that a plan's report names, by kind and name. */
export async function liveObjects(cluster: ControlPlane, reported: any[]) {
  const ids = new Set(reported.map(({ apiVersion, kind, namespace, name }) => idOf(apiVersion, kind, namespace, name)));
  const kinds = reported.map(({ apiVersion, kind }) =>
    apiVersion.includes('/') ? [kind, ...apiVersion.split('/').reverse()].join('.') : kind,
  );
  const { items } = await cluster.get([...new Set(kinds)].join(','), '-A');
  return new Map<string, any>(
    items
      .map((one) => [idOf(one.apiVersion, one.kind, one.metadata.namespace, one.metadata.name), one])
      .filter(([id]) => ids.has(id)),
  );
}

const isMark = (key: string) =>
  key.startsWith('brownfield/') ||
  key in NO_PRUNE_ANNOTATIONS ||
  key === 'kubectl.kubernetes.io/last-applied-configuration';
/** The server allots these, and the webhooks' stand-in injects the last. */
const ALLOTTED = ['clusterIP', 'clusterIPs', 'nodePort', 'healthCheckNodePort', 'caBundle'];

/** An object without marks, and without what differs between any two clusters. */
export function comparable({ metadata, ...content }: any) {
  const unmarked = (map = {}) => Object.fromEntries(Object.entries(map).filter(([key]) => !isMark(key)));
  const kept = {
    ...content,
    status: undefined,
    labels: unmarked(metadata.labels),
    // The server counts a DaemonSet's changes there.
    annotations: unmarked({ ...metadata.annotations, 'deprecated.daemonset.template.generation': undefined }),
  };
  // In a CRD's schema these names hold objects, which must be compared.
  const isAllotted = (key: string, value: unknown) =>
    ALLOTTED.includes(key) && (typeof value !== 'object' || Array.isArray(value));
  return JSON.parse(JSON.stringify(kept, (key, value) => (isAllotted(key, value) ? undefined : value)));
}

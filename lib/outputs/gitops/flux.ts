import { posix } from 'node:path';
import type { Fields } from '../../kubernetes/objects/object';
import type { OutputFile } from '../files/output';
import { folderOf } from '../yaml/stages';
import { type FluxSettings, signedYaml } from './delivery';
import { type FluxTurns, folderOfTurn, nameOfTurn } from './flux-turns';

export const FLUX_FOLDER = 'flux';
/** It has no objects. Its Kustomization only waits. */
export const READY_FOLDER = '2-addons-ready';

interface Part {
  readonly name: string;
  readonly folder: string;
  readonly spec?: Fields;
}

/** A Flux Kustomization for each stage and each turn of hooks, each applied after the one before. */
export function fluxFile(platform: string, settings: FluxSettings, turns: FluxTurns, decrypts: boolean): OutputFile {
  const {
    path,
    sourceRef = { kind: 'GitRepository', name: 'flux-system' },
    namespace = 'flux-system',
    interval = '10m',
    decryptionSecret: secret,
  } = settings;
  const kustomization = ({ name, folder, spec }: Part, before?: Part): Fields => ({
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name: `${platform}-${name}`, namespace },
    spec: {
      interval,
      // A custom resource is refused until its webhook answers, and the default is to retry only after `interval`.
      retryInterval: '30s',
      sourceRef,
      path: `./${posix.join(path, folder)}`,
      decryption: decrypts
        ? { provider: 'sops', secretRef: secret === undefined ? undefined : { name: secret } }
        : undefined,
      prune: true,
      deletionPolicy: 'Orphan',
      wait: true,
      ...spec,
      dependsOn: before && [{ name: `${platform}-${before.name}` }],
    },
  });
  const ofTurn = (turn: number): Part => ({ name: nameOfTurn(turn), folder: folderOfTurn(turn) });
  const healthChecks = turns.awaited.map(({ write: { body } }) => {
    const { apiVersion, kind, metadata } = body;
    return { apiVersion, kind, name: metadata.name, namespace: metadata.namespace };
  });

  // A workload may need a custom resource or a post hook to start, so those must not wait for it.
  const addons = { name: 'addons', folder: folderOf('addons'), spec: { wait: false } };
  const main = [
    { name: 'retained', folder: folderOf('retained'), spec: { prune: false } },
    ...turns.all.filter((turn) => turn < 0).map(ofTurn),
    addons,
    { name: 'resources', folder: folderOf('resources') },
  ];
  const post = [
    ...(healthChecks.length > 0 ? [{ name: 'ready', folder: READY_FOLDER, spec: { wait: false, healthChecks } }] : []),
    ...turns.all.filter((turn) => turn > 0).map(ofTurn),
  ];
  return signedYaml(platform, `${FLUX_FOLDER}/kustomizations.yaml`, [
    ...main.map((part, index) => kustomization(part, main[index - 1])),
    ...post.map((part, index) => kustomization(part, post[index - 1] ?? addons)),
  ]);
}

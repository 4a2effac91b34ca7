import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, loadAll } from 'js-yaml';
import { shared } from '../test/e2e/support/shared-folder';
import { listOf, readFiles, scratch } from '../test/support/scratch';

export interface Manifest {
  readonly kind: string;
  readonly metadata: { readonly name: string };
  /** Of a list. */
  readonly items?: readonly Manifest[];
}

export const LONGHORN = shared('upstream/longhorn/v1.12.1/longhorn.yaml');

export function manifestsIn(text: string): Manifest[] {
  return (loadAll(text) as (Manifest | null)[]).filter((object) => object !== null);
}

export function readManifests(file: string): Manifest[] {
  return manifestsIn(readFileSync(file, 'utf8'));
}

/** The objects in the YAML files below a folder, without the inventory. */
export function manifestsBelow(folder: string): Manifest[] {
  const texts = Object.entries(readFiles(folder)).flatMap(([path, text]) =>
    path.endsWith('.yaml') && !path.includes('inventory') ? text : [],
  );
  return texts.flatMap(manifestsIn);
}

export function terraformManifestCount(outdir: string, stack: string): number {
  const json = JSON.parse(readFileSync(join(outdir, 'stacks', stack, 'cdk.tf.json'), 'utf8')) as {
    resource: { kubernetes_manifest: object };
  };
  return Object.keys(json.resource.kubernetes_manifest).length;
}

export const LONGHORN_CONFIG = { name: 'bench', addons: [{ use: 'manifests', with: { paths: [LONGHORN] } }] };

/** An application's usual four objects, in turn. */
export function applicationObject(index: number, namespace: string = 'default'): object {
  const metadata = { name: `app-${Math.floor(index / 4)}`, namespace };
  const labels = { app: metadata.name };
  const container = {
    name: 'main',
    image: 'example.com/app:1',
    ports: [{ containerPort: 80 }],
    env: [{ name: 'MODE', value: 'production' }],
  };
  const template = { metadata: { labels }, spec: { serviceAccountName: metadata.name, containers: [container] } };
  return (
    [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'app.conf': 'listen 80\nworkers 4\n' } },
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 80 }] } },
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata,
        spec: { replicas: 2, selector: { matchLabels: labels }, template },
      },
    ][index % 4] ?? {}
  );
}

/** A project of addons with the same number of objects each, each addon requiring the one before. */
export function chainedProject(
  addonCount: number,
  format: 'json' | 'yaml' = 'json',
  size: number = 200,
): { folder: string; files: string[] } {
  const files = Array.from({ length: addonCount }, (_, index) => `part-${index}.${format}`);
  const addons = files.map((file, index) => ({
    use: 'manifests',
    name: `part-${index}`,
    with: { paths: [file] },
    provides: [`part-${index}`],
    requires: index > 0 ? [`part-${index - 1}`] : [],
  }));
  const contents = files.map((file, part): [string, object | string] => {
    const objects = Array.from({ length: size }, (_, index) => applicationObject(part * size + index));
    return [
      file,
      format === 'json' ? listOf(...objects) : objects.map((one) => dump(one, { noRefs: true })).join('---\n'),
    ];
  });
  return { folder: scratch({ 'brownfield.yaml': { name: 'bench', addons }, ...Object.fromEntries(contents) }), files };
}

export function sixtyRealCrds(): Manifest[] {
  const files = [
    'longhorn/v1.12.1/longhorn.yaml',
    'eck/v3.5.0/crds.yaml',
    'traefik/v3.7.1/crds.yaml',
    'cert-manager/v1.21.1/crds.yaml',
    'traefik/v2.9.1/crds.yaml',
  ];
  return files
    .flatMap((file) => readManifests(shared('upstream', file)))
    .filter(({ kind }) => kind === 'CustomResourceDefinition')
    .slice(0, 60);
}

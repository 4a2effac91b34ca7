// Flux's controller, played by the rules in its documentation. The real "flux build" makes what it applies.
import { loadAll } from 'js-yaml';
import type { ControlPlane } from './control-plane';
import { succeed } from './exec';
import { applyAs, pathOf } from './gitops';
import type { Project } from './project';

function union(one: any = {}, other: any = {}) {
  const keys = [...new Set([...Object.keys(one), ...Object.keys(other)])];
  return Object.fromEntries(keys.map((key) => [key, union(one[key], other[key])]));
}

export class Flux {
  private readonly ready = new Set<string>();
  /** By Kustomization: the paths of the objects that it tracks. */
  private readonly tracked = new Map<string, string[]>();
  private readonly cluster: ControlPlane;

  constructor(private readonly project: Project) {
    this.cluster = project.cluster;
  }

  /** Gives the server the Kustomizations. It refuses a field that their CRD lacks. */
  async install() {
    await succeed(this.project.exec('kubectl', ['apply', '--server-side', '--validate=strict', '-f', 'dist/flux']));
    return this;
  }

  /** Passes over the Kustomizations, in no helpful order, until nothing moves. Returns those that are not ready. */
  async converge(between = async () => {}) {
    const all = (await this.kustomizations()).reverse();
    // None is ready for a new commit before it has applied it.
    this.ready.clear();
    for (let idle = 0; idle < 2 && this.ready.size < all.length;) {
      const before = this.ready.size;
      for (const { metadata, spec } of all) {
        const isDue =
          !this.ready.has(metadata.name) && (spec.dependsOn ?? []).every(({ name }) => this.ready.has(name));
        if (isDue && (await this.deliver(metadata.name, spec))) this.ready.add(metadata.name);
      }
      await between();
      idle = this.ready.size > before ? 0 : idle + 1;
    }
    return all.map(({ metadata }) => metadata.name).filter((name) => !this.ready.has(name));
  }

  /** What Flux does when the Kustomizations are deleted. */
  async finalize() {
    for (const { metadata, spec } of await this.kustomizations()) {
      const { deletionPolicy = 'MirrorPrune', prune } = spec;
      if (deletionPolicy === 'MirrorPrune' ? prune : deletionPolicy !== 'Orphan') await this.prune(metadata.name, []);
    }
  }

  private async kustomizations(): Promise<any[]> {
    const path = '/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations';
    const { items } = await this.cluster.call('GET', path);
    return items.filter(({ metadata }) => metadata.name.startsWith(`${this.project.name}-`));
  }

  private async deliver(name: string, spec: any) {
    const flags = ['--path', spec.path, '--kustomization-file', 'dist/flux/kustomizations.yaml', '--dry-run'];
    const built = await succeed(
      this.project.exec(process.env.BROWNFIELD_FLUX!, ['build', 'kustomization', name, ...flags]),
    );
    const objects: any[] = loadAll(built).filter(Boolean);
    for (const object of objects) {
      if (object.metadata.annotations?.['kustomize.toolkit.fluxcd.io/ssa'] !== 'Merge') await this.takeOver(object);
      if (!(await applyAs(this.cluster, 'kustomize-controller', object))) return false;
    }
    if (spec.prune) await this.prune(name, objects);
    this.tracked.set(name, objects.map(pathOf));
    const checked = spec.wait ? objects : (spec.healthChecks ?? []).map((one) => ({ ...one, metadata: one }));
    return (await Promise.all(checked.map((object) => this.isHealthy(object)))).every(Boolean);
  }

  private async isHealthy(object: any) {
    const live = await this.cluster.call('GET', pathOf(object));
    if (live?.kind === 'Job') return live.status.succeeded > 0;
    if (live?.kind !== 'Deployment') return live !== undefined;
    return live.status.availableReplicas > 0 && (live.status.observedGeneration ?? 1) === live.metadata.generation;
  }

  /** Flux makes the fields of every kubectl command its own. */
  private async takeOver(object: any) {
    const entries = (await this.cluster.call('GET', pathOf(object)))?.metadata.managedFields ?? [];
    const taken = entries.filter(({ manager }) => /^(kubectl|before-first-apply|kustomize-controller)/.test(manager));
    if (!taken.some(({ manager }) => manager !== 'kustomize-controller')) return;
    const fieldsV1 = taken.map((entry) => entry.fieldsV1).reduce((all, one) => union(all, one));
    const own = { ...taken[0], manager: 'kustomize-controller', operation: 'Apply', fieldsV1 };
    const managedFields = [...entries.filter((entry) => !taken.includes(entry)), own];
    await this.cluster.call('PATCH', pathOf(object), { metadata: { managedFields } });
  }

  /** It leaves an object that another Kustomization has applied since. */
  private async prune(name: string, objects: any[]) {
    for (const path of (this.tracked.get(name) ?? []).filter((one) => !objects.map(pathOf).includes(one))) {
      const { labels = {}, annotations = {} } = (await this.cluster.call('GET', path))?.metadata ?? {};
      const isItsOwn = labels['kustomize.toolkit.fluxcd.io/name'] === name;
      if (isItsOwn && annotations['kustomize.toolkit.fluxcd.io/prune'] !== 'disabled')
        await this.cluster.call('DELETE', path, { propagationPolicy: 'Background' });
    }
  }
}

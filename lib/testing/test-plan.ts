import { resolverIn } from '../helm/program/pull';
import type { KubeObject } from '../kubernetes/objects/object';
import type { OutputTarget } from '../model/declaration';
import { fieldManagers } from '../model/marks';
import { emittedAs } from '../model/plan';
import { isDeleteStep, isWritingStep } from '../model/step';
import { Platform } from '../outputs/cdk8s/platform';
import type { Output } from '../outputs/files/output';
import { yamlOutput } from '../outputs/yaml';
import { manifestToApply } from '../outputs/yaml/manifest';
import { unlessBlocked } from '../plan/blocked';
import { type PlanReport, type ReportedAddon, type ReportedObject, reportOf } from '../plan/report';
import { planPlatform } from '../render/flow';
import { withWarningRules } from '../render/warnings';
import type { Sources } from '../sources/resolver';
import { cacheFolder } from '../sources/store';
import { terraformOutput } from '../terraform/emit';
import { isNamed, TestCluster } from './test-cluster';

export interface TestPlanOptions {
  /** @default "yaml" */
  readonly target?: OutputTarget;
  /**
   * Stands in for pinned downloads, whose hashes are then not checked.
   * @default the mirror, the cache or the web
   */
  readonly fetch?: (pin: { readonly url: string; readonly sha256: string }) => string | Uint8Array;
}

/** A plan, with shortcuts for assertions. A kind may be given with or without its API group. */
export interface TestPlan extends PlanReport {
  /** The code of each problem. */
  readonly codes: readonly string[];
  /** What would be written, with our marks. */
  readonly manifests: readonly KubeObject[];
  object(kind: string, name: string, namespace?: string): ReportedObject | undefined;
  manifest(kind: string, name: string, namespace?: string): KubeObject | undefined;
  addon(name: string): ReportedAddon | undefined;
  /** The files of the target's output, by path. */
  files(): Record<string, string>;
  /** Applies server-side and prunes in the test cluster, so that a test can plan again. */
  apply(): void;
}

/** Plans a platform, or what a function declares in one named "test", against a cluster in memory. */
export async function testPlan(
  declaration: Platform | ((platform: Platform) => unknown),
  cluster: TestCluster = new TestCluster(),
  { target = 'yaml', fetch }: TestPlanOptions = {},
): Promise<TestPlan> {
  const platform = typeof declaration === 'function' ? new Platform('test') : declaration;
  if (typeof declaration === 'function') declaration(platform);
  // A test leaves no lock file in the folder that it runs in.
  const real = resolverIn(cacheFolder());
  const resolver: Sources = {
    file: (pin) => (fetch ? Promise.resolve(Buffer.from(fetch(pin))) : real.file(pin)),
    chart: (remote) => real.chart(remote),
  };
  const { plan } = await planPlatform(platform, cluster.source(), emittedAs(target), { resolver });
  const report = reportOf(withWarningRules(plan, platform));
  const manifests = plan.steps.flatMap((step) => manifestToApply(step) ?? []);
  const output = (): Output =>
    target === 'yaml' ? yamlOutput(unlessBlocked(plan)) : terraformOutput(unlessBlocked(plan), false);
  return {
    ...report,
    codes: report.problems.map(({ code }) => code),
    manifests,
    object: (...wanted) =>
      report.objects.find(({ apiVersion, kind, name, namespace }) =>
        isNamed({ apiVersion, kind, metadata: { name, namespace } }, ...wanted),
      ),
    manifest: (...wanted) => manifests.find((object) => isNamed(object, ...wanted)),
    addon: (name) => report.addons.find((addon) => addon.name === name),
    files: () => Object.fromEntries(output().files.map(({ path, content }) => [path, content])),
    apply: () => {
      for (const { live } of unlessBlocked(plan).steps.filter(isDeleteStep)) cluster.delete(live);
      const managers = fieldManagers(plan.platform.name);
      for (const step of plan.steps.filter(isWritingStep)) {
        const manifest = manifestToApply(step);
        const manager =
          target === 'yaml' ? managers.yaml : step.action === 'patch' ? managers.labels : managers.objects;
        if (manifest) cluster.apply(manager, manifest, { force: step.write.force });
      }
    },
  };
}

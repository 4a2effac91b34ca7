import { ApiObject, App, Chart, YamlOutputType } from 'cdk8s';
import { type Construct, Dependable } from 'constructs';
import { replaceOutput } from '../../constructs/tree';
import {
  CRD,
  describeObject,
  formatKey,
  keyOf,
  NAMESPACE,
  type ObjectKey,
  parseKey,
  splitKindId,
} from '../../kubernetes/objects/identity';
import { STAGES } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { isInventoryStep, isManagedStep, stageOfStep } from '../../model/step';
import type { PlannedPlatform } from '../../render/flow';
import type { Source } from '../../render/objects/dependencies';
import { groupBy, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import type { Output } from '../files/output';
import { secretsAmong } from '../files/secret-content';
import { sideFiles, sideFolder } from '../files/side-files';
import { controllersOf, type Delivery } from '../gitops/delivery';
import { folderOf, type Manifest, manifestsOf } from '../yaml/stages';
import { deliverWithApp, writeWithApp } from './app-output';
import { constructsOf, isInPlatform, PlannedTree } from './planned-tree';
import type { PlatformChart } from './platform-chart';
import { keepOutputPrivate } from './private-output';
import { stillDelivered } from './still-delivered';
import { forCdk8sWriter } from './writer';

/** Takes a platform out of its cdk8s app, and puts a chart for each stage of its plan in its place. */
export class PlannedCharts {
  private readonly platform: PlatformChart;
  private readonly sources: readonly Source[];
  private readonly manifests: readonly Manifest[];
  private readonly delivered: ReadonlyMap<ObjectKey, KubeObject>;
  private readonly tree: PlannedTree;

  /** @param folders What `app.synth()` is to write in the place of the charts, for a GitOps tool. */
  constructor(platform: PlatformChart, resolved: PlannedPlatform, delivery: Delivery = {}, folders?: Output) {
    const { plan, sources } = resolved;
    const app = App.of(platform);
    this.platform = platform;
    this.sources = sources;
    this.manifests = manifestsOf(plan, controllersOf(delivery));
    // All that can fail comes before the tree is changed.
    if (!folders) checkFileNames(this.manifests, app);
    this.delivered = stillDelivered(platform, resolved, new Set(this.manifests.map(({ step }) => step.key)));
    const written = [...this.manifests.map(({ step, object }) => [step.key, object] as const), ...this.delivered];
    const outputs = new Map(written.map(([key, object]) => [key, forCdk8sWriter(object)]));
    const isPlainInGit = delivery.secrets === 'plain';
    const secrets = secretsAmong(folders ? [...this.delivered.values()] : written.map(([, object]) => object));
    if (folders && !isPlainInGit) refuseUnencrypted([...secrets.keys()]);

    if (secrets.size > 0) keepOutputPrivate(app, platform.name, isPlainInGit);
    const managedCharts = platform.managed.flatMap(({ node }) => node.findAll()).filter((one) => Chart.isChart(one));
    const inPlace = this.planManagedCharts(outputs, folders !== undefined);
    const staged = groupBy(
      this.manifests.filter(({ step }) => !inPlace.has(step.key)),
      ({ step }) => stageOfStep(step),
    );
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- its constructor was given a Construct
    const scope = platform.node.scope as Construct;
    scope.node.tryRemoveChild(platform.node.id);
    const charts = STAGES.filter((stage) => staged.has(stage)).map((stage) => {
      const renders = (staged.get(stage) ?? []).map(({ step }): [ObjectKey, () => unknown] => [
        step.key,
        () => {
          // The inventory comes first, and once in each synthesis.
          if (isInventoryStep(step)) this.tree.checkUnedited();
          return outputs.get(step.key);
        },
      ]);
      return new StageChart(scope, `${platform.name}-${folderOf(stage)}`, new Map(renders));
    });
    this.connect(charts);
    this.tree = new PlannedTree(platform, sources, 'resolve');

    if (folders) {
      const kept = new Set(sources.filter(({ key }) => inPlace.has(key)).map(({ construct }) => Chart.of(construct)));
      const replaced = new Set([...charts, ...managedCharts.filter((chart) => !kept.has(chart))]);
      deliverWithApp(app, folders, replaced, () => {
        this.checkUnchanged();
      });
    } else writeWithApp(app, { platform: platform.name, files: sideFiles(plan), folders: [sideFolder(plan)] });
  }

  checkUnchanged(): void {
    this.tree.checkUnchanged();
  }

  /** All that is written, the objects of managed charts included. */
  objects(): KubeObject[] {
    this.tree.checkUnedited();
    return structuredClone([...this.manifests.map(({ object }) => object), ...this.delivered.values()]);
  }

  /** cdk8s asks this for every chart that it writes, so edits, which take a rendering to see, are looked for elsewhere. */
  faults(): string[] {
    const change = this.tree.changeOfShape();
    return change ? [change.message] : [];
  }

  /**
   * @param isInFolders All that the plan writes goes to the stages.
   * @returns The objects that are written where they stand.
   */
  private planManagedCharts(outputs: ReadonlyMap<ObjectKey, unknown>, isInFolders: boolean): Set<ObjectKey> {
    const managed = new Set(this.platform.managed.flatMap(({ node }) => node.findAll()));
    const sources = this.sources.filter(({ construct }) => managed.has(construct));
    // The items of a List come last in their chart, which is too late for a namespace.
    const charts = sources.filter((source) => !isItem(source) || source.rendered.kind !== NAMESPACE);
    const isNeededElsewhere = neededElsewhere(
      this.manifests,
      new Map(charts.map(({ key, construct }) => [key, Chart.of(construct)])),
    );
    const sourcesOf = groupBy(sources, ({ construct }) => construct);
    const inPlace = new Set<ObjectKey>();
    for (const construct of [...managed].filter((one) => ApiObject.isApiObject(one))) {
      const own = sourcesOf.get(construct) ?? [];
      const writers: ApiObject[] = [];
      for (const source of own) {
        const { key } = source;
        const moves = !this.delivered.has(key) && (isInFolders || isNeededElsewhere(key));
        if (!outputs.has(key) || inPlace.has(key) || moves) continue;
        inPlace.add(key);
        const isFirst = writers.length === 0;
        const writer = isItem(source) ? objectForItem(source, writers.length) : construct;
        writers.push(writer);
        replaceOutput(writer, () => {
          if (isFirst) this.tree.checkUnedited(own);
          return outputs.get(key);
        });
      }
      if (writers.includes(construct)) continue;
      construct.node.scope?.node.tryRemoveChild(construct.node.id);
      // A later plan of the platform must still find it.
      this.platform.managed.push(construct);
      // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- constructs takes a plain object here
      Dependable.implement(construct, { dependencyRoots: [construct, ...writers] });
    }
    return inPlace;
  }

  /** The stages are not chained: cdk8s would join each pair of their objects. They are added, and named, in order. */
  private connect(stages: readonly Chart[]): void {
    const { platform } = this;
    const planned = new Set(constructsOf(platform));
    const outside = unique(platform.node.findAll().flatMap(({ node }) => node.dependencies)).filter(
      (one) => !planned.has(one),
    );
    for (const stage of stages) stage.addDependency(...outside.filter((one) => one.node.root === stage.node.root));
    // cdk8s turns a dependency on any construct into one on its chart.
    for (const chart of [...planned].filter((one) => Chart.isChart(one))) {
      if (!isInPlatform(chart, platform))
        chart.addDependency(...(chart.node.root === platform.node.root ? stages : []));
      // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- constructs takes a plain object here
      else Dependable.implement(chart, { dependencyRoots: chart === platform ? [...stages] : [chart, ...stages] });
    }
  }
}

function isItem({ construct, rendered }: Source): boolean {
  const { kind } = ApiObject.of(construct);
  return kind.endsWith('List') && kind !== rendered.kind;
}

/** Stands beside a List, for cdk8s to write one of its items. It declares nothing, since the List does. */
function objectForItem({ construct: { node }, rendered }: Source, index: number): ApiObject {
  const { apiVersion, kind, metadata } = rendered;
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- its constructor was given a Construct
  const scope = node.scope as Construct;
  const object = new ApiObject(scope, `${node.id} item ${index + 1}`, {
    apiVersion,
    kind,
    metadata: { name: metadata.name },
  });
  object.addDependency(...node.dependencies);
  object.toJson = (): unknown => ({ apiVersion: 'v1', kind: 'List', items: [] });
  return object;
}

/** What another tool delivers stays in its chart's file, which cdk8s writes in plain text. */
function refuseUnencrypted(holders: readonly KubeObject[]): void {
  if (holders.length === 0) return;
  throw new BrownfieldError(
    `Another tool delivers ${listOf(holders.map(describeObject), 3)} from a managed chart, whose file would hold the secrets unencrypted.`,
    'Set onExisting: "adopt" for each under "objects", take them out of the chart, or set delivery.secrets to "plain".',
  );
}

/** In these modes cdk8s names a file after the kind and the name alone, and one object would overwrite the other. */
function checkFileNames(manifests: readonly Manifest[], { yamlOutputType }: App): void {
  if (yamlOutputType === YamlOutputType.FILE_PER_APP || yamlOutputType === YamlOutputType.FILE_PER_CHART) return;
  const byFile = groupBy(manifests, ({ object }) => `${object.kind}.${object.metadata.name}`.replace(/[^\w.-]/g, ''));
  const namesakes = [...byFile.values()].find((group) => group.length > 1);
  if (!namesakes) return;
  throw new BrownfieldError(
    `cdk8s would write ${listOf(
      namesakes.map(({ object }) => describeObject(object)),
      3,
    )} to the same file.`,
    'Use YamlOutputType.FILE_PER_CHART or FILE_PER_APP.',
  );
}

/** A managed chart is written after the stages, so a namespace or a CRD that other charts need must move to the first. */
function neededElsewhere(
  manifests: readonly Manifest[],
  chartOf: ReadonlyMap<ObjectKey, Chart>,
): (key: ObjectKey) => boolean {
  const needed = new Set<ObjectKey>();
  for (const { step, object } of chartOf.size > 0 ? manifests : []) {
    const crd = isManagedStep(step) ? step.crd : undefined;
    const definitions = [
      formatKey({ kind: NAMESPACE, name: object.metadata.namespace ?? '' }),
      ...(crd ? [keyOf(crd)] : []),
    ];
    // kubectl cannot apply a custom resource from the same file as its CRD.
    for (const key of definitions)
      if (chartOf.get(key) !== chartOf.get(step.key) || parseKey(key).kind === CRD) needed.add(key);
  }
  return (key) => needed.has(key);
}

class StageChart extends Chart {
  private readonly renders: ReadonlyMap<ObjectKey, () => unknown>;

  constructor(scope: Construct, id: string, renders: ReadonlyMap<ObjectKey, () => unknown>) {
    super(scope, id);
    this.renders = renders;
    // ApiObjects make a dependency on this chart cost an edge for each pair, so they are made only if cdk8s looks for them.
    const app = App.of(this);
    if (
      app.yamlOutputType !== YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE &&
      !Reflect.get(app, 'recordConstructMetadata')
    )
      return;
    for (const [key, render] of renders) {
      const { kind, name } = parseKey(key);
      const object = new ApiObject(this, key, { apiVersion: 'v1', kind: splitKindId(kind).kind, metadata: { name } });
      object.toJson = render;
    }
  }

  override toJson(): unknown[] {
    return [...this.renders.values()].map((render) => render());
  }
}

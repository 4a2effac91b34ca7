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
import { writeOutput } from '../files/output';
import { secretsAmong } from '../files/secret-content';
import { sideFiles, sideFolder } from '../files/side-files';
import { folderOf, type Manifest, manifestsOf } from '../yaml/stages';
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

  constructor(platform: PlatformChart, resolved: PlannedPlatform, isPlainInGit: boolean) {
    const { plan, sources } = resolved;
    const app = App.of(platform);
    this.platform = platform;
    this.sources = sources;
    this.manifests = manifestsOf(plan);
    // All that can fail comes before the tree is changed.
    checkFileNames(this.manifests, app);
    this.delivered = stillDelivered(platform, resolved, new Set(this.manifests.map(({ step }) => step.key)));
    const written = [...this.manifests.map(({ step, object }) => [step.key, object] as const), ...this.delivered];
    const outputs = new Map(written.map(([key, object]) => [key, forCdk8sWriter(object)]));
    const files = sideFiles(plan);
    if (files.length > 0) writeOutput(app.outdir, { platform: platform.name, files, folders: [sideFolder(plan)] });

    if (secretsAmong(written.map(([, object]) => object)).size > 0) keepOutputPrivate(app, platform.name, isPlainInGit);

    const inPlace = this.planManagedCharts(outputs);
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

  /** @returns The objects that are written where they stand. */
  private planManagedCharts(outputs: ReadonlyMap<ObjectKey, unknown>): Set<ObjectKey> {
    const managed = new Set(this.platform.managed.flatMap(({ node }) => node.findAll()));
    const sources = this.sources.filter(({ construct }) => managed.has(construct));
    const isNeededElsewhere = neededElsewhere(
      this.manifests,
      new Map(sources.map(({ key, construct }) => [key, Chart.of(construct)])),
    );
    const inPlace = new Set<ObjectKey>();
    for (const source of sources) {
      const { key, construct } = source;
      const stays = outputs.has(key) && !inPlace.has(key) && (this.delivered.has(key) || !isNeededElsewhere(key));
      if (stays) {
        inPlace.add(key);
        replaceOutput(ApiObject.of(construct), () => {
          this.tree.checkUnedited([source]);
          return outputs.get(key);
        });
      } else {
        construct.node.scope?.node.tryRemoveChild(construct.node.id);
        // A later plan of the platform must still find it.
        this.platform.managed.push(construct);
      }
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

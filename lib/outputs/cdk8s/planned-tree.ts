import { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { isEditedSince } from '../../constructs/steady-json';
import { objectsOf } from '../../constructs/tree';
import type { Source } from '../../render/objects/dependencies';
import { groupBy } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import type { PlatformChart } from './platform-chart';

const CALLS = {
  resolve: { call: 'await platform.resolve()', done: 'resolved' },
  mount: { call: 'await mount(app, platform)', done: 'mounted' },
} as const;

type PlannedBy = keyof typeof CALLS;

export function changedTooLate(what: string, platform: string, by: PlannedBy): BrownfieldError {
  return new BrownfieldError(
    `${what} after platform ${platform} was ${CALLS[by].done}, so the plan does not cover that.`,
    `Call "${CALLS[by].call}" after the last change.`,
  );
}

/** A platform's constructs as they were planned, to notice a change that comes too late. */
export class PlannedTree {
  private readonly platform: PlatformChart;
  private readonly sources: readonly Source[];
  private readonly by: PlannedBy;
  /** With the number of its dependencies, for a construct in the platform. */
  private readonly shape: ReadonlyMap<IConstruct, number>;

  constructor(platform: PlatformChart, sources: readonly Source[], by: PlannedBy) {
    this.platform = platform;
    this.sources = sources;
    this.by = by;
    this.shape = new Map(constructsOf(platform).map((one) => [one, this.dependencyCount(one)]));
  }

  checkUnchanged(): void {
    const change = this.changeOfShape();
    if (change) throw change;
    this.checkUnedited();
  }

  changeOfShape(): BrownfieldError | undefined {
    const present = constructsOf(this.platform);
    const added = present.find((one) => !this.shape.has(one));
    if (added) return this.tooLate(`${added.node.path} was added`);
    if (present.length < this.shape.size) return this.tooLate('A construct was removed');
    const dependant = present.find((one) => this.dependencyCount(one) !== this.shape.get(one));
    return dependant && this.tooLate(`${dependant.node.path} gained a dependency`);
  }

  /** It takes a rendering to see an edit. */
  checkUnedited(sources: readonly Source[] = this.sources): void {
    for (const [construct, planned] of groupBy(sources, (source) => source.construct)) {
      const render = (): unknown => objectsOf(ApiObject.of(construct)).map(({ object }) => object);
      const objects = planned.map(({ rendered }) => rendered);
      if (this.shape.has(construct) && isEditedSince(objects, render))
        throw this.tooLate(`${construct.node.path} was changed`);
    }
  }

  private dependencyCount(construct: IConstruct): number {
    return isInPlatform(construct, this.platform) ? construct.node.dependencies.length : 0;
  }

  private tooLate(what: string): BrownfieldError {
    return changedTooLate(what, this.platform.name, this.by);
  }
}

export function constructsOf(platform: PlatformChart): IConstruct[] {
  return [platform, ...platform.managed].flatMap(({ node }) => node.findAll());
}

export function isInPlatform(construct: IConstruct, platform: PlatformChart): boolean {
  return construct === platform || (construct.node.scope !== undefined && isInPlatform(construct.node.scope, platform));
}

import type { HelmRelease } from '../../model/snapshot';
import type { RemoteChart } from '../../sources/remote-chart';

/** The one release that an addon stands for. */
export interface DeclaredRelease extends HelmRelease {
  readonly takeOver: boolean;
  /** If its chart is in a repository or a registry. */
  readonly remote?: RemoteChart;
}

// Global, because an outside addon may be defined with another copy of this package.
const RELEASE_OF: unique symbol = Symbol.for('brownfield.releaseOf.v1');

interface OfRelease {
  readonly [RELEASE_OF]?: (options: never) => DeclaredRelease;
}

/** For the definition of `helm` and of each chart addon. An addon that merely includes a chart has none. */
export function standingFor(releaseOf: (options: never) => DeclaredRelease): object {
  return { [RELEASE_OF]: releaseOf };
}

export function standsForRelease(definition: object): boolean {
  return RELEASE_OF in definition;
}

export function releaseDeclaredBy(addon: {
  readonly definition: object;
  readonly options: unknown;
}): DeclaredRelease | undefined {
  return (addon.definition as OfRelease)[RELEASE_OF]?.(addon.options as never);
}

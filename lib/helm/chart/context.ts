import type { AddonContext } from '../../constructs/contract';
import type { KubeObject } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import type { Sources } from '../../sources/resolver';
import type { Releases } from '../releases';
import type { HelmOptions } from './options';

/** What a chart is rendered with. Every addon's context has `releases`, but it is no part of the contract. */
export interface HelmContext extends AddonContext<HelmOptions> {
  readonly releases: Releases;
  readonly resolver: Sources;
  /** An object after the addon's `patches` and `registry`. Undefined if a patch deletes it. */
  readonly customize?: (object: KubeObject, namespace: string) => KubeObject | undefined;
}

/** An object of the chart as it will be written, with a Secret's values in `data`. */
export function customized({ customize, options }: HelmContext, object: KubeObject): KubeObject | undefined {
  const result = customize ? customize(object, options.namespace) : object;
  return result && withEncodedData(result);
}

import type { AddonContext } from '../../constructs/contract';
import type { Releases } from '../releases';
import type { HelmOptions } from './options';

/** What a chart is rendered with. Every addon's context has `releases`, but it is no part of the contract. */
export interface HelmContext extends AddonContext<HelmOptions> {
  readonly releases: Releases;
}

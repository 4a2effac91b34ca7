import type { Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import type { PlatformRoot } from '../../constructs/platform-root';

/** A platform in an app, with the charts that it manages. */
export type PlatformChart = Chart & Omit<PlatformRoot, 'managed'> & { readonly managed: IConstruct[] };

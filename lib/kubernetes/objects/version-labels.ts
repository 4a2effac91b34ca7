import type { KubeObject } from './object';

type Source = (object: KubeObject) => string | undefined;

/** The end of a chart's label, after its name. */
export const CHART_VERSION = /-v?\d+\.\d+\.\d+.*$/;

export const VERSION_LABEL: Source = ({ metadata }) => metadata.labels?.['app.kubernetes.io/version'];
export const CHART_LABEL: Source = ({ metadata }) => metadata.labels?.['helm.sh/chart'] ?? metadata.labels?.chart;
/** An addon that is only CRDs has no other. */
export const BUNDLE_ANNOTATION: Source = ({ metadata }) =>
  Object.entries(metadata.annotations ?? {}).find(([key]) => key.endsWith('/bundle-version'))?.[1];

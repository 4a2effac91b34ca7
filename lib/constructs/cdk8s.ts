import type * as Cdk8s from 'cdk8s';

/** cdk8s takes longer to load than most plans take to make, so it is loaded when a construct needs it. */
export function cdk8s(): typeof Cdk8s {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- import() would make every caller asynchronous
  return require('cdk8s') as typeof Cdk8s;
}

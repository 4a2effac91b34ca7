// The library, as "brownfield". Terraform apps also import "brownfield/cdktf"; addon authors, "brownfield/addon".
// It has what the docs show, and the types of props and of results. test/exports.test.ts lists the names.

export * from './addons/constructs.generated';
export {
  HttpRoute,
  type HttpRouteProps,
  Middleware,
  type MiddlewareProps,
  TcpRoute,
  type TcpRouteProps,
} from './addons/traefik/routes';
export { formatPlan } from './cli/format/text';
export { emptyCluster, type Snapshot } from './model/snapshot';
export { readSnapshot } from './cluster/snapshot/file';
export { inspect } from './commands/inspect/platform';
export { plan } from './commands/plan/platform';
export { synthYaml } from './commands/synth/platform';
export { BlockedError } from './plan/blocked';
export { loadConfig } from './config/load-platform';
export { Platform } from './outputs/cdk8s/platform';
export type { PlatformProps } from './constructs/platform-root';
export { BrownfieldError } from './support/errors';
export { terraformRef, type TerraformReference } from './kubernetes/objects/reference';
export type { PlanReport } from './plan/report';
export type { Problem } from './model/problem';
export type { ProblemCode } from './model/problem-codes';
export type { Action } from './model/step';

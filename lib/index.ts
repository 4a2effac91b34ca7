// The library, as "brownfield". Terraform apps also import "brownfield/cdktf"; addon authors, "brownfield/addon".

export * from './addons/constructs.generated';
export {
  HttpRoute,
  type HttpRouteProps,
  Middleware,
  type MiddlewareProps,
  TcpRoute,
  type TcpRouteProps,
} from './addons/traefik/routes';
export { formatPlan, type FormatOptions } from './cli/format/text';
export { emptyCluster, type Snapshot } from './model/snapshot';
export { readSnapshot } from './cluster/snapshot/file';
export { synthYaml, type SynthYamlOptions } from './commands/synth';
export { BlockedError } from './plan/blocked';
export { loadConfig } from './config/load-platform';
export { type ClusterOptions, inspect, plan, type PlanOptions } from './render/plan-platform';
export { Platform, type ResolveOptions } from './outputs/cdk8s/platform';
export type { PlatformProps } from './constructs/platform-root';
export type { CommonProps } from './constructs/props.generated';
export type { Delivery } from './outputs/gitops/delivery';
export { BrownfieldError } from './support/errors';
export { terraformRef, type TerraformReference } from './kubernetes/objects/reference';
export type { OnExisting } from './model/declaration';
export type { PlanReport } from './plan/report';
export type { Problem } from './model/problem';
export type { ProblemCode } from './model/problem-codes';
export type { Action } from './model/step';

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
export { emptyCluster, type Snapshot } from './cluster/snapshot';
export { readSnapshot } from './cluster/snapshot-file';
export { loadConfig } from './config/load-platform';
export {
  BlockedError,
  type ClusterOptions,
  inspect,
  plan,
  type PlanOptions,
  synthYaml,
  type SynthYamlOptions,
} from './resolve/operations';
export { Platform, type ResolveOptions } from './resolve/platform';
export type { PlatformProps } from './constructs/platform-root';
export type { CommonProps } from './constructs/props.generated';
export type { Delivery } from './emit/yaml/delivery';
export { BrownfieldError } from './errors';
export { terraformRef, type TerraformReference } from './kubernetes/reference';
export type { OnExisting } from './plan/declaration';
export type { PlanReport } from './plan/report';
export type { Problem } from './plan/problem';
export type { Action } from './plan/step';

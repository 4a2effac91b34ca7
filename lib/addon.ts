// What an addon may import, as "brownfield/addon". test/exports.test.ts lists the names.

// The contract, as docs/writing-an-addon.md shows it, with the types of what it takes and returns.
export { z } from 'zod';
export type { Addon } from './constructs/addon';
export type { AddonContext, AddonDefinition, AddOptions, ClusterFacts } from './constructs/contract';
export { type AddonClass, defineAddon } from './constructs/define-addon';
export { namespaceOutput } from './constructs/namespace-output';
export { schemas } from './constructs/options';
export { type ChartOptionsShape, defineChartAddon } from './helm/chart-addon';
export type { Fields, KubeObject } from './kubernetes/objects/object';
export type { PlacedObject } from './kubernetes/yaml/manifest';
export type { TerraformExtras } from './model/declaration';
export type { AddonKnowledge, CheckContext } from './plan/capabilities/knowledge';
export { type ClusterView, type Provision, provisionBy, type Running } from './plan/capabilities/provision';
export { emptyInChart } from './sources/empty-files';
export { readManifestSource } from './sources/files';
export type { Pin } from './sources/pinned';
export { BrownfieldError } from './support/errors';

// The kinds that addons often read.
export type { KubeNode, Taint } from './kubernetes/views/cluster';
export type { ObjectView } from './kubernetes/views/common';
export type { ApiService, CustomResourceDefinition } from './kubernetes/views/extensions';
export type { EndpointSlice, IngressClass, NetworkPolicy, Service, ServicePort } from './kubernetes/views/network';
export type { Container, ContainerPort } from './kubernetes/views/pods';
export { items } from './kubernetes/views/tolerant';
export type { Workload } from './kubernetes/views/workloads';

// Helpers of the built-in addons, which import nothing else of lib/. The docs do not promise them.
export { adaptWhenPlanned } from './constructs/tree';
export { CRD, describeObject } from './kubernetes/objects/identity';
export { isDefaultClass } from './kubernetes/objects/kinds';
export { at, fieldsAt, listAt, textAt, withValueAt } from './kubernetes/objects/object';
export { hasReference, terraformRef } from './kubernetes/objects/reference';
export { compareVersions, parseVersion } from './kubernetes/objects/version';
export { parseYaml } from './kubernetes/yaml/read';
export { toYaml } from './kubernetes/yaml/write';
export { requirePrivateFiles } from './secrets/inputs/private-files';
export { allTogether } from './support/errors';
export { listOf } from './support/text';

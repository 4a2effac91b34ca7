// What an addon may import, as "brownfield/addon". The built-in addons use nothing else.

import type { BuiltInDefinitions } from './addons/definitions.generated';
import type { AddonDefinition } from './constructs/contract';

declare module './constructs/addon' {
  interface ExactDefinitions extends BuiltInDefinitions {
    any: AddonDefinition;
  }
}

export { z } from 'zod';
export { type ChartAddonDefinition, type ChartOptionsShape, defineChartAddon } from './addons/chart-addon';
export type { TraefikFacts } from './addons/traefik/facts';
export { DELETE_EVENTS, deleteHooksIn, deleteHooksSecret } from './cluster/delete-hooks';
export { isDataHookKind, isKeptByHelm, keepMarksOn, TRANSIENT_ANNOTATION } from './cluster/keep-marks';
export { WITHHELD } from './cluster/withheld';
export type { Addon } from './constructs/addon';
export type { AddonContext, AddonDefinition, AddonOutput, AddOptions, ClusterFacts } from './constructs/contract';
export { type AddonClass, defineAddon } from './constructs/define-addon';
export { namespaceOutput } from './constructs/namespace-output';
export { schemas } from './constructs/options';
export { adaptWhenPlanned } from './constructs/tree';
export { allTogether, BrownfieldError } from './errors';
export { blankedSecrets, emptiesOnPurpose } from './kubernetes/blanked';
export { digestOf } from './kubernetes/digest';
export { CRD, describeObject, kindOf } from './kubernetes/identity';
export { parseManifests, type PlacedObject } from './kubernetes/manifest';
export { isDefaultClass } from './kubernetes/kinds';
export {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  formatPath,
  isFields,
  isList,
  type KubeObject,
  listAt,
  mapStrings,
  sameJson,
  textAt,
  withValueAt,
} from './kubernetes/object';
export { hasBareReference, hasReference, splitReferences, terraformRef } from './kubernetes/reference';
export { withEncodedData } from './kubernetes/secret';
export { asFormerlyHashed, holdsSecretInput, withoutSecretInputs } from './kubernetes/secret-inputs';
export { usedBy } from './kubernetes/uses';
export { compareVersions, parseVersion } from './kubernetes/version';
export type { KubeNode, Taint } from './kubernetes/views/cluster';
export type { ObjectView } from './kubernetes/views/common';
export type { ApiService, CustomResourceDefinition } from './kubernetes/views/extensions';
export type { EndpointSlice, IngressClass, NetworkPolicy, Service, ServicePort } from './kubernetes/views/network';
export type { Container, ContainerPort } from './kubernetes/views/pods';
export { items } from './kubernetes/views/tolerant';
export type { Workload } from './kubernetes/views/workloads';
export { parseYaml } from './kubernetes/yaml-read';
export { toYaml } from './kubernetes/yaml-write';
export type { AddonKnowledge, CheckContext, ClusterView, ObjectCheck } from './plan/capabilities/knowledge';
export { type Provision, provisionBy, type Running } from './plan/capabilities/provision';
export type { TerraformExtras } from './plan/declaration';
export { keysOfChangingPasswords } from './sources/dropped-values';
export { emptyInChart } from './sources/empty-files';
export { readManifests, readManifestSource } from './sources/files';
export { mergedValues, recordOfInstall, renderChart, textsInValues } from './sources/helm';
export { pullChart } from './sources/helm-pull';
export { isPrivateFile, mayLackValues, requirePrivateFiles } from './sources/private-files';
export type { Pin } from './sources/pinned';
export { lackingKeys } from './sources/value-keys';
export { listOf } from './text';

// What an addon may import, as "brownfield/addon". The built-in addons use nothing else.

import type { BuiltInDefinitions } from './addons/definitions.generated';
import type { AddonDefinition } from './constructs/contract';

declare module './constructs/addon' {
  interface ExactDefinitions extends BuiltInDefinitions {
    any: AddonDefinition;
  }
}

export { z } from 'zod';
export { type ChartAddonDefinition, type ChartOptionsShape, defineChartAddon } from './helm/chart-addon';
export type { TraefikFacts } from './addons/traefik/facts';
export { DELETE_EVENTS, deleteHooksIn, deleteHooksSecret } from './helm/hooks/delete-hooks-secret';
export { isDataHookKind, isKeptByHelm, keepMarksOn, TRANSIENT_ANNOTATION } from './cluster/owners/keep-marks';
export { WITHHELD } from './cluster/snapshot/withheld';
export type { Addon } from './constructs/addon';
export type { AddonContext, AddonDefinition, AddonOutput, AddOptions, ClusterFacts } from './constructs/contract';
export { type AddonClass, defineAddon } from './constructs/define-addon';
export { namespaceOutput } from './constructs/namespace-output';
export { schemas } from './constructs/options';
export { adaptWhenPlanned } from './constructs/tree';
export { allTogether, BrownfieldError } from './support/errors';
export { blankedSecrets, emptiesOnPurpose } from './secrets/inputs/blanked';
export { digestOf } from './kubernetes/objects/digest';
export { CRD, describeObject, kindOf } from './kubernetes/objects/identity';
export { parseManifests, type PlacedObject } from './kubernetes/yaml/manifest';
export { isDefaultClass } from './kubernetes/objects/kinds';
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
} from './kubernetes/objects/object';
export { hasBareReference, hasReference, splitReferences, terraformRef } from './kubernetes/objects/reference';
export { withEncodedData } from './kubernetes/objects/secret';
export { asFormerlyHashed, holdsSecretInput, withoutSecretInputs } from './secrets/inputs/stand-ins';
export { usedBy } from './kubernetes/objects/uses';
export { compareVersions, parseVersion } from './kubernetes/objects/version';
export type { KubeNode, Taint } from './kubernetes/views/cluster';
export type { ObjectView } from './kubernetes/views/common';
export type { ApiService, CustomResourceDefinition } from './kubernetes/views/extensions';
export type { EndpointSlice, IngressClass, NetworkPolicy, Service, ServicePort } from './kubernetes/views/network';
export type { Container, ContainerPort } from './kubernetes/views/pods';
export { items } from './kubernetes/views/tolerant';
export type { Workload } from './kubernetes/views/workloads';
export { parseYaml } from './kubernetes/yaml/read';
export { toYaml } from './kubernetes/yaml/write';
export type { AddonKnowledge, CheckContext, ObjectCheck } from './plan/capabilities/knowledge';
export { type ClusterView, type Provision, provisionBy, type Running } from './plan/capabilities/provision';
export type { TerraformExtras } from './model/declaration';
export { keysOfChangingPasswords } from './helm/values/dropped-values';
export { emptyInChart } from './sources/empty-files';
export { readManifests, readManifestSource } from './sources/files';
export { mergedValues, recordOfInstall, renderChart, textsInValues } from './helm/program/render';
export { pullChart } from './helm/program/pull';
export { isPrivateFile, mayLackValues, requirePrivateFiles } from './secrets/inputs/private-files';
export type { Pin } from './sources/pinned';
export { lackingKeys } from './secrets/inputs/value-keys';
export { listOf } from './support/text';

import { splitApiVersion } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { PRESERVE_UNKNOWN, servedSchema } from '../../kubernetes/schemas/schema';
import { error, warning } from '../../model/problem';
import { isFullyKnown } from '../../model/step';
import type { Check } from './check';

/** The provider's lookups show a custom resource's metadata only if its schema mentions the field and leaves it open. */
export function hidesMetadata(crd: KubeObject | undefined, apiVersion: string): boolean {
  const schema = crd && servedSchema(crd, splitApiVersion(apiVersion).version);
  if (!schema || schema[PRESERVE_UNKNOWN] === true) return false;
  return schema.properties?.metadata === undefined || schema.properties.metadata.properties !== undefined;
}

/** The provider deletes and recreates such a custom resource to change it, and to import it. */
export function isSchemaless(crd: KubeObject | undefined, apiVersion: string): boolean {
  return crd !== undefined && servedSchema(crd, splitApiVersion(apiVersion).version)?.[PRESERVE_UNKNOWN] === true;
}

export const terraformCanUpdate: Check = ({ object, kind, step, plannedCluster, mode }) => {
  const { action } = step;
  const crd = plannedCluster.knownCrdOf(kind);
  if (!mode.consumer.usesTerraform || !crd || (action !== 'adopt' && action !== 'update')) return [];
  if (isSchemaless(crd, object.apiVersion)) {
    const fault = 'its CRD has no schema, so Terraform would delete and recreate it';
    if (action === 'adopt')
      return [error('terraform-would-replace', fault, 'Set onExisting to reuse for it, or use the YAML output.')];
    if (!isFullyKnown(step)) {
      const remedy =
        'Put plain values in place of its terraformRef(), so that "brownfield apply" can update it in place.';
      return [error('terraform-would-replace', fault, remedy)];
    }
    const remedy = '"brownfield apply --target terraform" updates it in place, and so does the YAML output.';
    return [warning('terraform-would-replace', `${fault} if you run Terraform or cdktf yourself`, remedy)];
  }
  if (action !== 'adopt' || !hidesMetadata(crd, object.apiVersion)) return [];
  const fault =
    "its CRD hides metadata from Terraform's lookups, so Terraform cannot notice if it changes before it is adopted";
  return [warning('terraform-cannot-check', fault, 'Apply right after inspecting.')];
};

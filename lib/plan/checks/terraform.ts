import { splitApiVersion } from '../../kubernetes/identity';
import { isBuiltIn } from '../../kubernetes/kinds';
import { hasReference } from '../../kubernetes/reference';
import { PRESERVE_UNKNOWN, servedSchema } from '../crd/schema';
import { error, warning } from '../step';
import type { Check } from './check';

export const textSurvives: Check = ({ object, kind, mode }) => {
  const text = JSON.stringify(object);
  if (mode.target === 'yaml' && hasReference(text)) {
    return [
      error(
        'terraform-reference',
        'it refers to a Terraform value, which YAML cannot hold',
        'Use --target terraform, or give the value itself.',
      ),
    ];
  }
  // A Secret's text is encoded before Terraform sees it.
  if (mode.target === 'terraform' && kind !== 'Secret' && text !== text.normalize('NFC')) {
    const remedy = 'Use composed characters, put the bytes in binaryData or a Secret, or use the YAML output.';
    return [error('terraform-would-normalize', 'it holds decomposed Unicode, which Terraform would rewrite', remedy)];
  }
  if (!text.includes('{TfToken[')) return [];
  return [
    warning(
      'unwrapped-token',
      'it holds what looks like a cdktf attribute, which will arrive as text',
      'Wrap the attribute in terraformRef().',
    ),
  ];
};

/** The provider can only delete and recreate a resource that has no schema. */
export const terraformCanUpdate: Check = ({ object, kind, step, world, mode }) => {
  if (mode.target !== 'terraform' || isBuiltIn(kind) || !step.live) return [];
  const crd = world.crdOf(kind);
  const schema = crd && servedSchema(crd, splitApiVersion(object.apiVersion).version);
  if (schema?.[PRESERVE_UNKNOWN] !== true) return [];
  const fault = 'its CRD has no schema, so Terraform would delete and recreate it';
  if (step.action === 'adopt')
    return [error('terraform-would-replace', fault, 'Set onExisting to reuse for it, or use the YAML output.')];
  return step.action === 'update'
    ? [warning('terraform-would-replace', fault, 'Use the YAML output to update it in place.')]
    : [];
};

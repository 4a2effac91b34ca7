import { hasEncodedReference, hasReference } from '../../kubernetes/objects/reference';
import { error, type Problem, warning } from '../../model/problem';
import type { Check } from './check';

/** kubectl and the provider send these unescaped, and the API server's YAML parser refuses them or folds them. */
const MANGLED_BY_APPLY = /[\u007F-\u009F\uFFFE\uFFFF]/;
const NOT_PLAIN_ASCII = /[^ -~]/;

/** Text must arrive exactly as written, or the plan says why it would not. */
export const textSurvives: Check = ({ object, kind, mode }) => {
  const { usesTerraform } = mode.consumer;
  const text = JSON.stringify(object);
  const problems: Problem[] = [];
  if (!usesTerraform && hasReference(text)) {
    problems.push(
      error(
        'terraform-reference',
        'it refers to a Terraform value, which YAML cannot hold',
        'Use --target terraform, or give the value itself.',
      ),
    );
  }
  if (hasEncodedReference(text)) {
    problems.push(
      error(
        'encoded-reference',
        'a Terraform value in it was encoded in base64 before it is known, so it would never arrive',
        "Put the value in a Secret's stringData, or give the value itself.",
      ),
    );
  }
  if (text.includes('{TfToken[')) {
    problems.push(
      warning(
        'unwrapped-token',
        'it holds what looks like a cdktf attribute, which will arrive as text',
        'If it is one, give it in a construct or an option, and not through a file.',
      ),
    );
  }
  // A Secret's text is encoded before Terraform sees it.
  if (!NOT_PLAIN_ASCII.test(text) || (usesTerraform && kind === 'Secret')) return problems;

  const remedy =
    'Give the bytes in base64 (binaryData, or data in a Secret), or use "brownfield apply" without Terraform.';
  const codePoint = MANGLED_BY_APPLY.exec(text)?.[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  if (codePoint) {
    const fault = `it holds the character U+${codePoint}, which ${usesTerraform ? 'Terraform' : 'kubectl apply --server-side'} cannot deliver`;
    problems.push((usesTerraform ? error : warning)('character-not-deliverable', fault, remedy));
  }
  if (usesTerraform && text !== text.normalize('NFC')) {
    problems.push(
      error(
        'terraform-would-normalize',
        'it holds decomposed Unicode characters, which Terraform would rewrite',
        remedy,
      ),
    );
  }
  return problems;
};

import { kindOf } from './identity';
import { isBuiltIn } from './kinds';
import type { KubeObject } from './object';
import { hasReference } from './reference';

export interface NameRule {
  readonly pattern: RegExp;
  readonly rule: string;
}

export const DNS_LABEL: NameRule = {
  pattern: /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
  rule: 'an RFC 1123 label: at most 63 lowercase letters, digits and "-", starting and ending with a letter or digit',
};

export const DNS_SUBDOMAIN: NameRule = {
  pattern: /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/,
  rule: 'an RFC 1123 subdomain: at most 253 lowercase letters, digits, "-" and ".", starting and ending with a letter or digit',
};

export const LABEL_KEY: NameRule = {
  pattern: /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/,
  rule: 'at most 63 letters, digits, "-", "_" and ".", starting and ending with a letter or digit, after an optional "domain/"',
};

export const LABEL_VALUE: NameRule = {
  pattern: /^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$/,
  rule: 'at most 63 letters, digits, "-", "_" and ".", starting and ending with a letter or digit',
};

const PATH_SEGMENT: NameRule = {
  pattern: /^(?!\.\.?$)[^/%\p{Cc}]+$/u,
  rule: 'free of "/", "%" and control characters, and not "." or ".."',
};

const LOOSELY_NAMED = /\.(rbac\.authorization|certificates|apiregistration)\.k8s\.io$|^(IPAddress|CSIDriver)\./;

function nameRuleFor(object: KubeObject): NameRule {
  const kind = kindOf(object);
  if (kind === 'Namespace' || kind === 'Service') return DNS_LABEL;
  return isBuiltIn(kind) && LOOSELY_NAMED.test(kind) ? PATH_SEGMENT : DNS_SUBDOMAIN;
}

/** What the API server would refuse in an object's name, namespace and labels. */
export function namingFaults(object: KubeObject): string[] {
  const { name, namespace, labels = {} } = object.metadata;
  const check = (what: string, text: string, { pattern, rule }: NameRule): string[] => {
    if (pattern.test(text)) return [];
    return [
      hasReference(text)
        ? `${what} cannot be a Terraform reference`
        : `${what} ${JSON.stringify(text)} must be ${rule}`,
    ];
  };
  return [
    ...check('the name', name, nameRuleFor(object)),
    ...(namespace === undefined ? [] : check('the namespace', namespace, DNS_LABEL)),
    ...Object.entries(labels).flatMap(([key, value]) => [
      ...check('the label', key, LABEL_KEY),
      ...(hasReference(value) ? [] : check(`the value of label ${key},`, value, LABEL_VALUE)),
    ]),
  ];
}

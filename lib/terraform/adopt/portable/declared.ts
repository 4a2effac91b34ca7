import { at, fieldsAt, isEmpty, isFields, isList } from '../../../kubernetes/objects/object';
import { parseYaml } from '../../../kubernetes/yaml/read';
import { MANIFEST } from '../../emit/address';
import { literal } from '../../emit/expression';
import { objectCreatedBy } from '../../emit/resource-kinds';
import { firstBlock } from '../writers';
import { type Block, repetitionOf } from './configuration';
import { expressionOf, rewriteExpression } from './syntax';

export const KUBECTL = 'kubectl_manifest';
export const RELEASE = 'helm_release';
const KUBECTL_ATTRIBUTES: Readonly<Record<string, readonly string[]>> = {
  name: ['metadata', 'name'],
  namespace: ['metadata', 'namespace'],
  kind: ['kind'],
  api_version: ['apiVersion'],
};
/** Stands for an interpolation while YAML is parsed. */
const PLACEHOLDER = /brownfield(\d+)x/g;

/** An expression, in the resource's own module, for a field of its object. Undefined if it declares none. */
export function declaredField({ path: [, type = ''], body }: Block, ...path: readonly string[]): string | undefined {
  if (type === MANIFEST) return descend(body.manifest, path);
  if (type === KUBECTL) {
    const field = descend(yamlIn(body.yaml_body), path);
    if (path.join('.') !== 'metadata.namespace' || body.override_namespace === undefined) return field;
    return `try(coalesce(${expressionOf(body.override_namespace)}), ${field ?? 'null'}, null)`;
  }
  if (type === RELEASE) {
    const namespace = body.namespace ?? 'default';
    return descend({ apiVersion: 'v1', kind: 'HelmRelease', metadata: { name: body.name, namespace } }, path);
  }
  const { apiVersion, kind } = objectCreatedBy(type, {}) ?? {};
  return descend({ apiVersion, kind, metadata: firstBlock(body.metadata) }, path);
}

/** The same for an attribute that an expression reads, such as `.metadata[0].name`, where the arguments tell it. */
export function declaredAttribute(block: Block, attribute: string): string | undefined {
  if (!repetitionOf(block)) return ofInstance(block, attribute);
  const [, index, rest = ''] = /^\[(\d+)\](.+)/.exec(attribute) ?? [];
  const declared = index !== undefined && repetitionOf(block) === 'count' && ofInstance(block, rest);
  if (!declared) return undefined;
  const ofIndex = rewriteExpression(declared, (code) => code.replace(/\bcount\.index\b/g, 'count_index'));
  // It fails where the reference would, which a try() around it may rely on.
  return `[for count_index in range(${expressionOf(block.body.count)}) : ${ofIndex}][${index}]`;
}

/** Whether a manifest may hold nothing but its kind and name. */
export function declaresNothing({ body: { manifest } }: Block): string | undefined {
  if (!isFields(manifest)) return `length(${expressionOf(manifest)}) <= 3`;
  return Object.keys(manifest).length <= 3 && isEmpty(fieldsAt(manifest, 'metadata', 'labels')) ? 'true' : undefined;
}

function ofInstance(block: Block, attribute: string): string | undefined {
  const [first = '', ...rest] = attribute.split(/[.[\]]+/).filter((step) => step !== '' && step !== '0');
  const type = block.path[1];
  if (type === KUBECTL) return KUBECTL_ATTRIBUTES[first] && declaredField(block, ...KUBECTL_ATTRIBUTES[first]);
  if (type === MANIFEST) {
    const isDeclared = /^(kind|apiVersion|metadata\.name(space)?|spec\.(group|names\.\w+))$/.test(rest.join('.'));
    const isPlainPath = first === 'manifest' && rest.length > 0 && !/\[|\.\d/.test(attribute);
    return isPlainPath || (first === 'object' && isDeclared) ? declaredField(block, ...rest) : undefined;
  }
  if (type === RELEASE) return /^name(space)?$/.test(first) ? descend(block.body, [first]) : undefined;
  if (first === 'id' && /^kubernetes_namespace/.test(type ?? '')) return declaredField(block, 'metadata', 'name');
  return first === 'metadata' && /^name(space)?$/.test(rest.join('.'))
    ? declaredField(block, first, ...rest)
    : undefined;
}

/** The names of the versions that a CRD serves. */
export function declaredVersions(block: Block): string | undefined {
  const manifest = block.path[1] === KUBECTL ? yamlIn(block.body.yaml_body) : block.body.manifest;
  const versions = at(manifest, 'spec', 'versions');
  if (isList(versions) && versions.every((version) => typeof at(version, 'served') === 'boolean'))
    return expressionOf(versions.filter((version) => at(version, 'served')).map((version) => at(version, 'name')));
  const list = declaredField(block, 'spec', 'versions');
  return list && `try([for v in ${list} : v.name if v.served], [])`;
}

function descend(value: unknown, path: readonly string[]): string | undefined {
  const [first, ...rest] = path;
  if (value === undefined || value === null) return undefined;
  if (first === undefined) return expressionOf(value);
  if (isFields(value)) return descend(value[first], rest);
  const steps = path.map((step) => (/^[a-z]\w*$/i.test(step) ? `.${step}` : `[${literal(step)}]`));
  return expressionOf(value) + steps.join('');
}

/** YAML that is written in place is read here, so that a computed value elsewhere in it does not hide the name. */
function yamlIn(template: unknown): unknown {
  const decoded = `\${yamldecode(${expressionOf(template)})}`;
  if (typeof template !== 'string' || /%\{|\$\$\{/.test(template)) return decoded;
  const interpolations: string[] = [];
  const text = template.replace(/\$\{[^{}]*\}/g, (code) => `brownfield${interpolations.push(code) - 1}x`);
  try {
    const value = parseYaml(text, 'yaml_body')[0]?.value;
    if (text.includes('${') || typeof at(value, 'metadata', 'name') !== 'string') return decoded;
    const escaped = (index: string): string => JSON.stringify(interpolations[Number(index)]).slice(1, -1);
    return JSON.parse(JSON.stringify(value).replace(PLACEHOLDER, (_, index: string) => escaped(index)));
  } catch {
    // It is YAML only once Terraform has filled it in.
    return decoded;
  }
}

import { isFields } from '../kubernetes/objects/object';
import { parseVersion } from '../kubernetes/objects/version';
import type { AddonKnowledge } from '../plan/capabilities/knowledge';
import { type AddonDefinition, CONTRACT_VERSION } from './contract';
import {
  faultsOfResult,
  functionShape,
  IMAGE_PATTERN,
  isSchema,
  listShape,
  mapShape,
  optional,
  recordShape,
  type Shape,
  shape,
  strictMapShape,
  TEXT,
  textShape,
} from './shapes';

const CAPABILITIES = listShape("a list of capabilities, such as ['ingress']", TEXT);
const KINDS = listShape("a list of kinds, such as ['Ingress.networking.k8s.io']", TEXT);
const VERSION = optional(textShape("a version, such as '1.30'", (text) => parseVersion(text) !== undefined));
const IMAGES = optional(recordShape('a map of regular expressions', () => IMAGE_PATTERN));

/** The fields that may also be a function of the options. */
export const PER_OPTIONS = {
  provides: optional(CAPABILITIES),
  requires: optional(CAPABILITIES),
  reads: optional(KINDS),
  kubernetes: optional(strictMapShape("{ min, max }, such as { min: '1.30' }", { min: VERSION, max: VERSION })),
} as const;

const orFunction =
  (inner: Shape): Shape =>
  (value, path) =>
    typeof value === 'function' ? [] : inner(value, path);

const KNOWLEDGE: Readonly<Record<keyof AddonKnowledge, Shape>> = {
  finds: optional(
    recordShape('a map of functions, by capability', () => functionShape('(cluster) => a provision or undefined')),
  ),
  reads: optional(KINDS),
  ingressControllers: IMAGES,
  storageDrivers: IMAGES,
  suggestedFor: optional(CAPABILITIES),
  suggestedOn: optional(listShape("a list of distributions, such as ['eks']", TEXT)),
  checks: optional(
    listShape(
      'a list of { question, run }',
      mapShape('{ question, run }', { question: TEXT, run: functionShape('(object, context) => void') }),
    ),
  ),
};

export const DEFINITION: Readonly<Record<keyof AddonDefinition, Shape>> = {
  contract: shape(`the number ${CONTRACT_VERSION}`, (value) => value === CONTRACT_VERSION),
  name: TEXT,
  description: TEXT,
  options: shape('a zod schema, such as z.strictObject({})', isSchema),
  instance: optional(functionShape('(options) => text')),
  provides: orFunction(PER_OPTIONS.provides),
  requires: orFunction(PER_OPTIONS.requires),
  kubernetes: orFunction(PER_OPTIONS.kubernetes),
  reads: orFunction(PER_OPTIONS.reads),
  heldBy: optional(KINDS),
  witness: optional(functionShape('(options) => ({ kind, name })')),
  outputs: optional(
    recordShape('a map of { description, value }', () =>
      mapShape('{ description, value }', { value: functionShape('(context) => text') }),
    ),
  ),
  knowledge: optional(strictMapShape('a map, such as { finds }', KNOWLEDGE)),
  detect: optional(functionShape('(context) => a provision or undefined')),
  render: functionShape('(context) => void'),
  reuse: optional(functionShape('(context, provision) => void')),
};

const PROVISION = optional(
  mapShape('a provision', {
    provider: TEXT,
    facts: shape('a map', isFields),
    evidence: optional(mapShape('a Kubernetes object', { kind: TEXT, metadata: shape('a map', isFields) })),
    doubt: optional(TEXT),
    releaseOnRecord: optional(shape('a map', isFields)),
  }),
);

/** For what `detect` or one of `knowledge.finds` returned. */
export function faultsOfProvision(result: unknown, ...path: string[]): string[] {
  const expected = 'undefined or { provider, facts }, such as provisionBy(product, running)';
  return faultsOfResult(expected, PROVISION, result, path);
}

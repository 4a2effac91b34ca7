import { z } from 'zod';
import { parseVersion } from '../kubernetes/objects/version';
import type { AddonKnowledge } from '../plan/capabilities/knowledge';
import { lazy } from '../support/lazy';
import { type AddonDefinition, CONTRACT_VERSION } from './contract';
import { aFunction, aList, aMap, aMapOf, anImagePattern, aSchema, aText, aValue } from './expectations';

// Each is built when it is first needed, which for the built-in addons is never.

/** The fields that may also be a function of the options. */
export const perOptionsFields = lazy(() => {
  const capabilities = aList("a list of capabilities, such as ['ingress']").nullish();
  const version = aText("a version, such as '1.30'", (text) => parseVersion(text) !== undefined).nullish();
  return {
    provides: capabilities,
    requires: capabilities,
    reads: aList("a list of kinds, such as ['Ingress.networking.k8s.io']").nullish(),
    kubernetes: aMap("{ min, max }, such as { min: '1.30' }", z.strictObject({ min: version, max: version })).nullish(),
  };
});

export const definitionFields = lazy(() => {
  const { provides, requires, kubernetes, reads } = perOptionsFields();
  const output = aMap('{ description, value }', z.object({ value: aFunction('(context) => text') }));
  return {
    contract: aValue(`the number ${CONTRACT_VERSION}`, (value) => value === CONTRACT_VERSION),
    name: aText(),
    description: aText(),
    options: aSchema('z.strictObject({})'),
    instance: aFunction('(options) => text').nullish(),
    provides: orFunction(provides),
    requires: orFunction(requires),
    kubernetes: orFunction(kubernetes),
    reads: orFunction(reads),
    heldBy: reads,
    witness: aFunction('(options) => ({ kind, name })').nullish(),
    outputs: aMapOf('a map of { description, value }', output).nullish(),
    knowledge: aMap('a map, such as { finds }', z.strictObject(knowledgeFields())).nullish(),
    detect: aFunction('(context) => a provision or undefined').nullish(),
    render: aFunction('(context) => void'),
    reuse: aFunction('(context, provision) => void').nullish(),
  } satisfies Record<Exclude<keyof AddonDefinition, 'isBuiltIn' | 'recogniser' | 'manifestPaths'>, z.ZodType>;
});

export const provisionSchema = lazy(() => {
  const evidence = aMap('a Kubernetes object', z.object({ kind: aText(), metadata: aMap('a map') }));
  const fields = { provider: aText(), facts: aMap('a map'), evidence: evidence.nullish(), doubt: aText().nullish() };
  return aMap('a provision', z.object(fields)).nullish();
});

function knowledgeFields(): Record<Exclude<keyof AddonKnowledge, 'signs'>, z.ZodType> {
  const { provides: capabilities, reads } = perOptionsFields();
  const images = aMapOf('a map of regular expressions', anImagePattern()).nullish();
  const check = aMap('{ question, run }', z.object({ question: aText(), run: aFunction('(object, context) => void') }));
  return {
    finds: aMapOf('a map of functions, by capability', aFunction('(cluster) => a provision or undefined')).nullish(),
    reads,
    ingressControllers: images,
    storageDrivers: images,
    suggestedFor: capabilities,
    suggestedOn: aList("a list of distributions, such as ['eks']").nullish(),
    checks: aList('a list of { question, run }', check).nullish(),
  };
}

/** A function is checked by what it returns. */
function orFunction(schema: z.ZodType): z.ZodType {
  return z.preprocess((value) => (typeof value === 'function' ? undefined : value), schema).optional();
}

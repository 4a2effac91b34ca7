import { types } from 'node:util';
import { z } from 'zod';
import { commonProps } from '../../constructs/addon';
import { definitionFields, perOptionsFields } from '../../constructs/definition-schema';
import {
  aFunction,
  aMap,
  anImagePattern,
  aSchema,
  aText,
  aValue,
  describeFault,
  faultsOfResult,
} from '../../constructs/expectations';
import { faultsIn, schemas } from '../../constructs/options';
import { DNS_LABEL } from '../../kubernetes/objects/names';
import { isFields, omit } from '../../kubernetes/objects/object';
import { lazy } from '../../support/lazy';

/** Helm's limit. */
const LONGEST_RELEASE_NAME = 53;
const COMMON_OPTIONS = ['namespace', 'version', 'chart', 'values', 'valueFiles'];
const EXACT_VERSION = "an exact version, such as '1.2.3'";

const chartDefinitionSchema = lazy(() =>
  z.strictObject({
    ...omit(definitionFields(), ['render', 'reuse', 'instance']),
    name: aText(
      `a name for a Helm release: at most ${LONGEST_RELEASE_NAME} lowercase letters, digits and inner hyphens`,
      (text) => DNS_LABEL.pattern.test(text) && text.length <= LONGEST_RELEASE_NAME,
    ),
    chart: aMap("{ repo, source, version }, or for a folder { source: './chart' }", chartSchema()),
    namespace: aText(DNS_LABEL.rule, (text) => DNS_LABEL.pattern.test(text)).nullish(),
    options: aMap(
      'a map of zod schemas without z.object() around it, such as { replicas: z.int() }',
      ownOptionsSchema(),
    ).nullish(),
    values: aValue(
      'a function that is not async, (options, cluster) => ({ ... })',
      (value) => typeof value === 'function' && !types.isAsyncFunction(value),
    ).nullish(),
    provides: perOptionsFields().provides,
    image: anImagePattern().nullish(),
    addObjects: aFunction('(context) => context.add([...])').nullish(),
  }),
);

function chartSchema(): z.ZodType {
  const exact = aText(EXACT_VERSION, (text) => schemas.chart.version.safeParse(text).success).nullish();
  const fields = z.strictObject({
    source: aValue(
      "the chart's name in repo, an oci:// reference, a folder, or { url, sha256 }",
      (value) => schemas.chart.source.safeParse(value).success,
    ),
    repo: aText('an http or https URL', (text) => /^https?:\/\//.test(text)).nullish(),
    version: exact,
    minVersion: exact,
  });
  return fields.superRefine(({ source, repo, version }, context) => {
    const isPulled = repo !== undefined || (typeof source === 'string' && source.startsWith('oci://'));
    if (isPulled ? version : version === undefined) return;
    const message = isPulled
      ? `expected ${EXACT_VERSION}, but it is missing.`
      : 'only a chart with a repo, or an oci:// one, takes this.';
    context.addIssue({ code: 'custom', path: ['version'], message });
  });
}

function ownOptionsSchema(): z.ZodType {
  const taken = z.never('every chart addon has an option of this name. Rename yours.').optional();
  const names = [...COMMON_OPTIONS, ...Object.keys(commonProps.shape)];
  return z.object(Object.fromEntries(names.map((name) => [name, taken]))).catchall(aSchema('z.string()'));
}

export function faultsOfChartDefinition(definition: unknown): string[] {
  return faultsIn(chartDefinitionSchema(), isFields(definition) ? definition : {}).map(describeFault);
}

/** For what `values` returned. */
export function faultsOfValues(result: unknown): string[] {
  const expected = "a map of the chart's values, as in (options) => ({ ... })";
  return faultsOfResult(expected, aMap(expected), result, ['values']);
}

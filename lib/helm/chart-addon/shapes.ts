import { types } from 'node:util';
import { commonProps } from '../../constructs/addon';
import { DEFINITION, PER_OPTIONS } from '../../constructs/definition-shapes';
import { schemas } from '../../constructs/options';
import {
  fault,
  faultsOfResult,
  functionShape,
  IMAGE_PATTERN,
  isSchema,
  mapShape,
  optional,
  recordShape,
  type Shape,
  shape,
  strictMapShape,
  textShape,
} from '../../constructs/shapes';
import { DNS_LABEL } from '../../kubernetes/objects/names';
import { isFields, omit } from '../../kubernetes/objects/object';

/** Helm's limit. */
const LONGEST_RELEASE_NAME = 53;
const COMMON_OPTIONS = ['namespace', 'version', 'chart', 'values', 'valueFiles'];

const VERSION = textShape("an exact version, such as '1.2.3'", (text) => schemas.chart.version.safeParse(text).success);
const CHART_FIELDS = strictMapShape("{ repo, source, version }, or for a folder { source: './chart' }", {
  source: shape("the chart's name in repo, an oci:// reference, a folder, or { url, sha256 }", (value) =>
    typeof value === 'string' ? value !== '' : schemas.pin.safeParse(value).success,
  ),
  repo: optional(textShape('an http or https URL', (text) => /^https?:\/\//.test(text))),
  version: optional(VERSION),
  minVersion: optional(VERSION),
});

const CHART: Shape = (chart, path) => {
  const faults = CHART_FIELDS(chart, path);
  if (faults.length > 0 || !isFields(chart)) return faults;
  const { source, repo, version } = chart;
  if (repo !== undefined || (typeof source === 'string' && source.startsWith('oci://')))
    return VERSION(version, [...path, 'version']);
  return version === undefined
    ? []
    : [fault([...path, 'version'], 'only a chart with a repo, or an oci:// one, takes this.')];
};

const OPTIONS = recordShape(
  'a map of zod schemas without z.object() around it, such as { replicas: z.int() }',
  (name) =>
    COMMON_OPTIONS.includes(name) || Object.hasOwn(commonProps.shape, name)
      ? (_, path): string[] => [fault(path, 'every chart addon has an option of this name. Rename yours.')]
      : shape('a zod schema, such as z.string()', isSchema),
);

const VALUES = shape(
  'a function that is not async, (options, cluster) => ({ ... })',
  (value) => typeof value === 'function' && !types.isAsyncFunction(value),
);

const CHART_DEFINITION = strictMapShape('a definition', {
  ...omit(DEFINITION, ['render', 'reuse', 'instance']),
  name: textShape(
    `a name for a Helm release: at most ${LONGEST_RELEASE_NAME} lowercase letters, digits and inner hyphens`,
    (text) => DNS_LABEL.pattern.test(text) && text.length <= LONGEST_RELEASE_NAME,
  ),
  chart: CHART,
  namespace: optional(textShape(DNS_LABEL.rule, (text) => DNS_LABEL.pattern.test(text))),
  options: optional(OPTIONS),
  values: optional(VALUES),
  provides: PER_OPTIONS.provides,
  image: optional(IMAGE_PATTERN),
  addObjects: optional(functionShape('(context) => context.add([...])')),
});

export function faultsOfChartDefinition(definition: unknown): string[] {
  return CHART_DEFINITION(isFields(definition) ? definition : {}, []);
}

/** For what `values` returned. */
export function faultsOfValues(result: unknown): string[] {
  const expected = "a map of the chart's values, as in (options) => ({ ... })";
  return faultsOfResult(expected, mapShape(expected, {}), result, ['values']);
}

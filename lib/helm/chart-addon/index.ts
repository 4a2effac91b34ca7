import { z } from 'zod';
import { callerOf } from '../../constructs/addon-source';
import { checkContract, definitionError, throwFaults } from '../../constructs/check-definition';
import type { AddonContext, AddonDefinition, ClusterFacts } from '../../constructs/contract';
import { type AddonClass, defineAddon } from '../../constructs/define-addon';
import { namespaceOutput } from '../../constructs/namespace-output';
import { schemas } from '../../constructs/options';
import { recogniserOf } from '../../constructs/recogniser';
import { at, type Fields, isFields } from '../../kubernetes/objects/object';
import { compareVersions } from '../../kubernetes/objects/version';
import type { Pin } from '../../sources/pinned';
import { Helm } from '../chart/definition';
import { findRelease, ignoredOptions } from './reuse';
import { faultsOfChartDefinition, faultsOfValues } from './schema';

/** A name in a repository, an `oci://` reference, an archive with its sha256, or a local folder. */
export type PinnedChart =
  | {
      readonly source: string;
      readonly version: string;
      readonly repo?: string;
      /** The oldest `version` that a user may choose. */
      readonly minVersion?: string;
    }
  | {
      readonly source: string | Pin;
      readonly version?: undefined;
      readonly repo?: undefined;
      readonly minVersion?: undefined;
    };

export interface ChartOptionsShape {
  readonly namespace: z.ZodDefault<typeof schemas.dnsLabel>;
  readonly version: z.ZodOptional<typeof schemas.chart.version> | z.ZodDefault<typeof schemas.chart.version>;
  readonly chart: z.ZodDefault<typeof schemas.chart.source>;
  readonly values: typeof schemas.chart.values;
  readonly valueFiles: typeof schemas.chart.valueFiles;
}

type SchemaOf<Own extends z.ZodRawShape> = z.ZodObject<Omit<ChartOptionsShape, keyof Own> & Own, z.core.$strict>;
type CommonOptions = z.output<z.ZodObject<{ -readonly [Name in keyof ChartOptionsShape]: ChartOptionsShape[Name] }>>;

/** What `defineAddon` takes, with a chart in the place of `render` and `reuse`. */
export interface ChartAddonDefinition<Own extends z.ZodRawShape, Output extends string> extends Omit<
  AddonDefinition<SchemaOf<Own>, Output>,
  'options' | 'provides' | 'render' | 'reuse' | 'instance'
> {
  readonly chart: PinnedChart;
  /**
   * Where it is installed, unless the user says otherwise.
   * @default the addon's name, which is also the release's
   */
  readonly namespace?: string;
  /** Its own options, beside `namespace`, `version`, `chart`, `values` and `valueFiles`, which it cannot redefine. */
  readonly options?: Own;
  /** Maps the options to the chart's values. The user's `values` win over these. */
  readonly values?: (options: z.output<SchemaOf<Own>>, cluster: ClusterFacts) => Fields;
  readonly provides?: readonly string[];
  /** A workload that runs this image is an installation: it is reused, and has the capabilities in `provides`. */
  readonly image?: RegExp;
  /** Declares more objects, whether the chart is installed or reused. */
  readonly addObjects?: (context: AddonContext<z.output<SchemaOf<Own>>>) => void | Promise<void>;
}

/** Makes an addon of a Helm chart. It has the output `namespace`. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export function defineChartAddon<Own extends z.ZodRawShape = {}, Output extends string = never>(
  given: ChartAddonDefinition<Own, Output>,
): AddonClass<SchemaOf<Own>, Output | 'namespace'> {
  type Options = z.output<SchemaOf<Own>>;
  const faults = at(given, 'isBuiltIn') ? [] : faultsOfChartDefinition(given);
  if (faults.length > 0) {
    const { name, contract } = Object(given) as Partial<AddonDefinition>;
    checkContract({ name, contract });
    throw definitionError(name, callerOf(defineChartAddon)(), faults);
  }

  const { chart, namespace = given.name, options: own, values, image, addObjects, ...definition } = given;
  const { name } = given;
  const provides = given.provides ?? [];
  const shape = { ...commonShape(chart, namespace), ...own };
  const recogniser = recogniserOf(definition as unknown as AddonDefinition, { image, provides });
  const valuesFor = (options: Options, cluster: ClusterFacts): Fields => {
    const result = values ? values(options, cluster) : {};
    if (!given.isBuiltIn) throwFaults(faultsOfValues(result));
    return result;
  };

  return defineAddon<SchemaOf<Own>, Output | 'namespace'>({
    ...definition,
    recogniser: {
      ...recogniser,
      detect: async (context) =>
        (await recogniser.detect?.(context)) ??
        findRelease(context.cluster, name, (context.options as CommonOptions).namespace, Boolean(recogniser.detect)),
    },
    options: z.strictObject(shape) as unknown as SchemaOf<Own>,
    // Without any, doctor would use `detect`, which here may know only a Helm release and so miss our own installation.
    knowledge: given.knowledge ?? (given.detect && !image ? undefined : {}),
    outputs: { ...given.outputs, namespace: namespaceOutput() } as AddonDefinition<
      SchemaOf<Own>,
      Output | 'namespace'
    >['outputs'],
    async render(context) {
      const options = context.options as CommonOptions;
      const isInRepo = chart.repo !== undefined && options.chart === chart.source;
      const isPulled = isInRepo || (typeof options.chart === 'string' && options.chart.startsWith('oci://'));
      await context.include(Helm, {
        chart: options.chart,
        repo: isInRepo ? chart.repo : undefined,
        version: isPulled ? spelledLike(chart.version, options.version) : undefined,
        release: name,
        namespace: options.namespace,
        values: merged(valuesFor(context.options, context.cluster), options.values) as CommonOptions['values'],
        valueFiles: options.valueFiles,
      });
      for (const capability of provides) context.provide(capability, { namespace: options.namespace });
      await addObjects?.(context);
    },
    async reuse(context, found) {
      context.warnOfIgnoredOptions(ignoredOptions(context, found, (options) => valuesFor(options, context.cluster)));
      await addObjects?.(context);
    },
  });
}

function commonShape({ source, version, minVersion }: PinnedChart, namespace: string): ChartOptionsShape {
  const allowed = minVersion
    ? schemas.chart.version.refine((one) => compareVersions(one, minVersion) >= 0, `expected ${minVersion} or later.`)
    : schemas.chart.version;
  return {
    namespace: schemas.dnsLabel.default(namespace).describe('Where to install it.'),
    version: (version === undefined ? allowed.optional() : allowed.default(version)).describe(
      'The version to pull. A local or pinned chart has its own.',
    ),
    chart: schemas.chart.source
      .default(source)
      .describe("An oci:// reference, a local folder or archive, or an archive's url and sha256."),
    values: schemas.chart.values,
    valueFiles: schemas.chart.valueFiles,
  };
}

/** A registry knows a version only with its leading "v", or only without. */
function spelledLike(pinned: string | undefined, version: string | undefined): string | undefined {
  return pinned === undefined ? version : version?.replace(/^v?/, pinned.startsWith('v') ? 'v' : '');
}

/** As Helm merges values: maps key by key, and all else whole. */
function merged(base: Fields, overrides: Fields): Fields {
  const defined = Object.entries(base).flatMap(([key, value]): [string, unknown][] =>
    value === undefined ? [] : [[key, isFields(value) ? merged(value, {}) : value]],
  );
  const overridden = Object.entries(overrides).map(([key, value]): [string, unknown] => {
    const before = Object.hasOwn(base, key) ? base[key] : undefined;
    return [key, isFields(before) && isFields(value) ? merged(before, value) : value];
  });
  return Object.fromEntries([...defined, ...overridden]);
}

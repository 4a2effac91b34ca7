import { z } from 'zod';
import { callerOf } from '../../constructs/addon-source';
import { checkContract, definitionError, throwFaults } from '../../constructs/check-definition';
import type { AddonContext, AddonDefinition, ClusterFacts } from '../../constructs/contract';
import { type AddonClass, defineAddon } from '../../constructs/define-addon';
import { namespaceOutput } from '../../constructs/namespace-output';
import { schemas } from '../../constructs/options';
import { recogniserOf } from '../../constructs/recogniser';
import { at, type Fields, isFields, omit } from '../../kubernetes/objects/object';
import { compareVersions } from '../../kubernetes/objects/version';
import type { Pin } from '../../sources/pinned';
import { isOci, type RemoteChart, remoteChartIn } from '../../sources/remote-chart';
import { type DeclaredRelease, standingFor } from '../chart/declared-release';
import { Helm } from '../chart/definition';
import { releaseOptions } from '../chart/options';
import { findRelease, ignoredOptions } from './reuse';
import { isToBeTakenOver, refuseOtherRelease, warnOfNoRelease } from './take-over';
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
  readonly release: z.ZodDefault<z.ZodString>;
  readonly takeOver: z.ZodDefault<z.ZodBoolean>;
  readonly deleteHooks: z.ZodDefault<z.ZodBoolean>;
  readonly wait: z.ZodDefault<z.ZodBoolean>;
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
   * @default the addon's name, which is also the release's by default
   */
  readonly namespace?: string;
  /**
   * Its own options, beside `namespace`, `version`, `chart`, `values` and `valueFiles`, which it cannot redefine.
   * One named `release`, `takeOver`, `deleteHooks` or `wait` replaces the usual option, and means only what the addon makes of it.
   */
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
  const shape = { ...commonShape(chart, name, namespace), ...own };
  const common = (options: unknown): CommonOptions =>
    ({
      release: name,
      takeOver: false,
      deleteHooks: false,
      wait: false,
      ...omit(options as Fields, Object.keys(own ?? {})),
    }) as CommonOptions;
  const sourceIn = (options: CommonOptions): Omit<RemoteChart, 'chart'> & Pick<CommonOptions, 'chart'> => {
    const repo = options.chart === chart.source ? chart.repo : undefined;
    // A digest says which version it is, and the addon's default must not contradict it.
    const isByVersion = repo !== undefined || (isOci(options.chart) && !options.chart.includes('@'));
    return {
      chart: options.chart,
      repo,
      version: isByVersion ? spelledLike(chart.version, options.version) : undefined,
    };
  };
  const releaseIn = (options: unknown): DeclaredRelease => {
    const { release, namespace, takeOver } = common(options);
    return { name: release, namespace, takeOver, remote: remoteChartIn(sourceIn(common(options))) };
  };
  const recogniser = recogniserOf(definition as unknown as AddonDefinition, { image, provides });
  const valuesFor = (options: Options, cluster: ClusterFacts): Fields => {
    const result = values ? values(options, cluster) : {};
    if (!given.isBuiltIn) throwFaults(faultsOfValues(result));
    return result;
  };

  return defineAddon<SchemaOf<Own>, Output | 'namespace'>({
    ...definition,
    ...standingFor(releaseIn),
    recogniser: {
      ...recogniser,
      async detect(context) {
        const { cluster } = context;
        const release = releaseIn(context.options);
        if (release.takeOver && cluster.hasHelmRelease(release.name, release.namespace)) return undefined;
        const found = await recogniser.detect?.(context);
        if (!found) return findRelease(cluster, release.name, release.namespace, Boolean(recogniser.detect));
        return (await isToBeTakenOver(context, release, found)) ? undefined : found;
      },
    },
    options: z.strictObject(shape) as unknown as SchemaOf<Own>,
    // Without any, doctor would use `detect`, which here may know only a Helm release and so miss our own installation.
    knowledge: given.knowledge ?? (given.detect && !image ? undefined : {}),
    outputs: { ...given.outputs, namespace: namespaceOutput() } as AddonDefinition<
      SchemaOf<Own>,
      Output | 'namespace'
    >['outputs'],
    async render(context) {
      const options = common(context.options);
      await refuseOtherRelease(context, name, releaseIn(context.options));
      await context.include(Helm, {
        ...sourceIn(options),
        release: options.release,
        takeOver: options.takeOver,
        deleteHooks: options.deleteHooks,
        wait: options.wait,
        namespace: options.namespace,
        values: merged(valuesFor(context.options, context.cluster), options.values) as CommonOptions['values'],
        valueFiles: options.valueFiles,
      });
      for (const capability of provides) context.provide(capability, { namespace: options.namespace });
      await addObjects?.(context);
    },
    async reuse(context, found) {
      warnOfNoRelease(context, releaseIn(context.options), found);
      context.warnOfIgnoredOptions(ignoredOptions(context, found, (options) => valuesFor(options, context.cluster)));
      await addObjects?.(context);
    },
  });
}

function commonShape({ source, version, minVersion }: PinnedChart, name: string, namespace: string): ChartOptionsShape {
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
    ...releaseOptions,
    release: releaseOptions.release.default(name).describe("The release's name, which is permanent."),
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

import { randomUUID } from 'node:crypto';
import { WITHHELD } from '../../cluster/snapshot/withheld';
import { describeObject, parseKey } from '../../kubernetes/objects/identity';
import { fieldsAt, type KubeObject, mapStrings, pick } from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { BrownfieldError } from '../../support/errors';
import { isSecret } from '../generated/paths';
import type { Features } from '../program/features';
import { recordOfInstall, renderChart, textsInValues } from '../program/render';
import { FIXED_TIME, type Stamp } from '../program/stamp';
import { releaseRecordKey } from '../records/own-objects';
import { newestNumber, parseStamp } from '../records/stamp';
import { apiVersionsOf, apiVersionsWithoutUs } from './api-versions';
import type { HelmContext } from './context';
import { printedManifests } from './extra-manifests';
import { locateChart } from './locate';
import { releaseOf } from './options';
import { type ChartOutput, readOutput } from './output';
import { withReferences } from './references';
import { releaseNotes } from './release-notes';

type Query = Parameters<HelmContext['lookUp']>[0];
type Hides = (own: KubeObject) => boolean;

/** Two or more renders of a chart under the same conditions. Where they differ, it generates values. */
export interface Renders extends Partial<Pick<Features, 'knowsRevision' | 'knowsTime'>> {
  readonly outputs: readonly [ChartOutput, ChartOutput, ...ChartOutput[]];
  /** The first two, as Helm printed them. */
  readonly texts?: readonly string[];
  /** The release's own objects that the chart looked up. */
  readonly lookedUp: readonly KubeObject[];
  /** All that it looked for. */
  readonly queries?: readonly Query[];
  /** It was shown placeholders for what a snapshot withholds. They differ between the renders. */
  readonly sawPlaceholders: boolean;
}

export interface Renderer {
  /**
   * As an install at a fixed time, with `lookup` blind to the release's own objects. So it is the same before and after
   * an apply.
   */
  asIfNew(time?: string): Promise<Renders>;
  /** As Helm would render it now, were it not for those of the release's objects that are hidden. */
  asItIs(isUpgrade: boolean, stamp?: Stamp, hides?: Hides): Promise<Renders>;
  /** Each text in the user's values. */
  userValues(): Promise<string[]>;
  /** The chart's NOTES.txt, masked. Empty if it has none. */
  notes(isUpgrade: boolean, stamp: Stamp): Promise<string>;
  /** What Helm would store if it installed the chart now. */
  helmRecord(): ReturnType<typeof recordOfInstall>;
}

export async function rendererFor(context: HelmContext): Promise<Renderer> {
  const { cluster, options } = context;
  const chart = await locateChart(context);
  let apis = [...apiVersionsWithoutUs(cluster), ...context.requiredApis(), ...options.apiVersions];
  const extra = await printedManifests((options.extraManifests ?? []).map((file) => context.resolvePath(file)));
  let declared: readonly KubeObject[] = [];
  const parsed: Parameters<typeof readOutput>[1] = new Map();

  const request = (): Omit<Parameters<typeof renderChart>[0], 'values'> => ({
    chart,
    release: releaseOf(options),
    namespace: options.namespace,
    valueFiles: options.valueFiles.map((file) => context.resolvePath(file)),
    integers: options.integers,
    chartDefaultsWin: options.chartDefaultsWin,
    kubeVersion: cluster.version,
    apiVersions: [...new Set(apis)].sort(),
  });

  const render = async (isUpgrade: boolean, hides: Hides, stamp?: Stamp, copy?: string): Promise<Renders> => {
    let printed: Awaited<ReturnType<typeof renderChart>> | undefined;
    const lookedUp: KubeObject[] = [];
    const queries: Query[] = [];
    let sawPlaceholders = false;
    const placeholder = (): string => {
      sawPlaceholders = true;
      return `withheld-${randomUUID()}`;
    };
    const lookUp = async (query: Query): Promise<KubeObject[]> => {
      queries.push(query);
      return (await context.lookUp(query)).flatMap(({ object, isOwn, isWithheld }) => {
        if (isOwn) lookedUp.push(object);
        if (isOwn && hides(object)) return [];
        if (isWithheld) return withPlaceholders(object, isOwn ? declared : [], placeholder);
        return mapStrings(object, (text) => (text.includes(WITHHELD) ? placeholder() : text)) as KubeObject;
      });
    };
    const outputs = await withReferences(options.values, async (values) => {
      const texts = await renderChart({
        ...request(),
        chart: copy ?? chart,
        values,
        isUpgrade,
        stamp,
        cluster: cluster.assumed ? undefined : () => ({ resources: cluster.apiResources(), lookUp }),
      });
      printed ??= texts;
      const [first, second] = texts;
      const output = readOutput(first + extra, parsed);
      return [output, first === second ? output : readOutput(second + extra, parsed)];
    });
    const { knowsRevision, knowsTime } = printed?.features ?? {};
    return { outputs, texts: printed, lookedUp, queries, sawPlaceholders, knowsRevision, knowsTime };
  };

  return {
    async asIfNew(time = FIXED_TIME) {
      let renders = await render(false, () => true, { time });
      // Helm installs crds/ before it renders, so templates can count on those APIs.
      const bundled = renders.outputs[0].objects.flatMap(({ object, isBundledCrd }) =>
        isBundledCrd ? apiVersionsOf(object) : [],
      );
      if (!bundled.every((api) => apis.includes(api))) {
        apis = [...apis, ...bundled];
        renders = await render(false, () => true, { time });
      }
      declared = renders.outputs[0].objects.map(({ object }) => object);
      return renders;
    },
    asItIs: (isUpgrade, stamp, hides = () => false) => render(isUpgrade, hides, stamp),
    notes: (isUpgrade, { number, time }) =>
      releaseNotes(
        chart,
        async (copy) => (await render(isUpgrade, () => false, { number, time, isExact: true }, copy)).outputs,
      ),
    userValues: () => textsInValues({ ...request(), values: options.values }),
    async helmRecord() {
      if (hasReference(JSON.stringify(options.values))) {
        throw new BrownfieldError(
          `The values of ${context.name} contain a Terraform reference, which Helm cannot resolve.`,
          'Replace the references with plain values, and apply that first.',
        );
      }
      const lookUp = async (query: Query): Promise<KubeObject[]> =>
        (await context.lookUp(query)).map(({ object }) => object);
      const record = await recordOfInstall({
        ...request(),
        values: options.values,
        cluster: () => ({ resources: cluster.apiResources(), lookUp }),
      });
      const { kind, name } = parseKey(releaseRecordKey({ name: releaseOf(options), namespace: options.namespace }));
      const ours = fieldsAt(cluster.ours(kind, name, options.namespace), 'data');
      // Helm ignores the last field. It tells a later take-over what the manifest was rendered with.
      const brownfield = { number: '1', ...pick(ours, ['number', 'time', 'event']) };
      return { ...record, version: newestNumber(parseStamp(ours)), brownfield };
    },
  };
}

/** A snapshot has no keys of a Secret, but those of the chart's own are known from its template. */
function withPlaceholders(object: KubeObject, declared: readonly KubeObject[], placeholder: () => string): KubeObject {
  const template = declared.find(
    (one) => isSecret(one) && isSecret(object) && one.metadata.name === object.metadata.name,
  );
  if (!template) {
    throw new BrownfieldError(
      `The chart looks up ${describeObject(object)}, whose content a snapshot does not contain.`,
      'Plan against the live cluster: leave out --cluster.',
    );
  }
  const keys = Object.keys(fieldsAt(withEncodedData(template), 'data'));
  return { ...object, data: Object.fromEntries(keys.map((key) => [key, btoa(placeholder())])) };
}

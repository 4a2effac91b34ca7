import { isWithheld } from '../cluster/snapshot/withheld';
import { kindOf } from '../kubernetes/objects/identity';
import { parseImage } from '../kubernetes/objects/image';
import { containersOf, CONTROLLERS } from '../kubernetes/objects/kinds';
import type { KubeObject } from '../kubernetes/objects/object';
import { compareVersions } from '../kubernetes/objects/version';
import { BUNDLE_ANNOTATION, CHART_LABEL, CHART_VERSION, VERSION_LABEL } from '../kubernetes/objects/version-labels';
import { asText } from '../kubernetes/views/tolerant';
import { podSpecOf } from '../kubernetes/views/workloads';
import type { AddonSource } from '../model/desired';
import { isChange, type ManagedStep } from '../model/step';
import { unique } from '../support/collections';

export interface AddonVersions {
  /** What has these versions: the chart, the software by its label, or its image. */
  readonly of: 'chart' | 'version' | 'image';
  /** The live one, if it is known. */
  readonly from?: string;
  readonly to: string;
}

/** An object before and after the plan. */
interface Transition {
  readonly before?: KubeObject;
  readonly after: KubeObject;
}

type Reader = (object: KubeObject) => readonly (string | undefined)[];

/** A commit's hash may start with digits too. */
const ORDERED = /^v?(?:\d{1,4}|\d+(?:\.\d+)+)(?:$|[-+_])/;
const PRE_RELEASE = /^[^-+]*-([^+]*)/;
const CHART_ARCHIVE = /\.(?:tgz|tar\.gz)(?:$|\?)/;

/**
 * The versions that an addon's objects show. Undefined where they show none, or several.
 * @param recorded The chart's version in the inventory.
 */
export function versionsIn(
  addon: string,
  steps: readonly ManagedStep[],
  sources: readonly AddonSource[],
  recorded?: string,
): AddonVersions | undefined {
  const all = steps.map(transitionOf);
  const chart = chartVersions(addon, all, sources);
  if (chart?.from !== undefined) return chart;
  if (chart && recorded !== undefined && recorded !== chart.to) return { ...chart, from: recorded };
  const software = all.some(({ before }) => before) ? softwareVersions(addon, all) : undefined;
  return software?.from === undefined ? chart : software;
}

/** The version that an addon has once its steps are carried out: its chart's, or else its software's. */
export function versionAfter(
  addon: string,
  steps: readonly ManagedStep[],
  sources: readonly AddonSource[],
): string | undefined {
  const all = steps.map(transitionOf);
  return (chartVersions(addon, all, sources) ?? softwareVersions(addon, all))?.to;
}

function transitionOf(step: ManagedStep): Transition {
  const isWritten = isChange(step) && step.write.method === 'apply';
  return { before: step.live, after: isWritten ? step.write.body : (step.live ?? step.write.body) };
}

function chartVersions(
  addon: string,
  all: readonly Transition[],
  sources: readonly AddonSource[],
): AddonVersions | undefined {
  const charts = sources.filter((source) => source.type === 'chart' || CHART_ARCHIVE.test(source.url));
  const [source] = charts;
  if (!source || charts.length > 1) return undefined;
  const given = source.type === 'chart' ? source.version : undefined;
  const path = source.type === 'chart' ? source.name : source.url;
  const fileName = path.replace(/\/$|\?.*/, '').replace(/^.*\//, '');

  // Subcharts label their objects too.
  const nameIn = (label: string): string => label.replace(CHART_VERSION, '');
  const labels = unique(all.flatMap(({ after }) => asText(CHART_LABEL(after)) ?? []));
  const names = unique(labels.map(nameIn));
  const namesake = [nameIn(fileName), addon].find((one) => names.includes(one));
  const name = namesake ?? (names.length === 1 && given === undefined ? names[0] : undefined);
  const labelled = versionsBy('chart', all, (object) => {
    const label = asText(CHART_LABEL(object)) ?? '';
    // A label cannot hold a plus sign.
    return nameIn(label) === name ? [CHART_VERSION.exec(label)?.[0].slice(1).replace('_', '+')] : [];
  });
  return labelled ?? (given === undefined ? undefined : { of: 'chart', to: given });
}

function softwareVersions(addon: string, all: readonly Transition[]): AddonVersions | undefined {
  const workloads = all.filter(({ after }) => CONTROLLERS.includes(kindOf(after)));
  if (workloads.length === 0)
    return versionsBy('version', all, (object) => [BUNDLE_ANNOTATION(object) ?? VERSION_LABEL(object)]);
  if (workloads.every(({ after }) => VERSION_LABEL(after) !== undefined))
    return versionsBy('version', workloads, (object) => [VERSION_LABEL(object)]);

  const imagesOf = (object: KubeObject): ReturnType<typeof parseImage>[] =>
    containersOf(podSpecOf(object)).map(({ image }) => parseImage(asText(image) ?? ''));
  const repositories = unique(workloads.flatMap(({ after }) => imagesOf(after).map(({ repository }) => repository)));
  const main = repositories.length === 1 ? repositories : repositories.filter((one) => one.split('/').at(-1) === addon);
  return versionsBy('image', workloads, (object) =>
    imagesOf(object).flatMap(({ repository, tag }) => (main.includes(repository) ? [tag] : [])),
  );
}

function versionsBy(of: AddonVersions['of'], all: readonly Transition[], read: Reader): AddonVersions | undefined {
  const versionsOn = (side: keyof Transition): string[] =>
    unique(all.flatMap(({ [side]: object }) => (object ? read(object) : [])).flatMap((one) => asText(one) ?? []));
  const [live, [to, ...others]] = [versionsOn('before'), versionsOn('after')];
  if (to === undefined || others.length > 0 || isWithheld(to)) return undefined;
  // An upgrade that failed halfway has left both.
  const earlier = live.length > 1 ? live.filter((version) => version !== to) : live;
  return { of, from: earlier.length === 1 && !isWithheld(earlier[0]) ? earlier[0] : undefined, to };
}

/** Undefined if the two cannot be put in order. */
export function directionOf({ of, from = '', to }: AddonVersions): 'upgrade' | 'downgrade' | undefined {
  if (!ORDERED.test(from) || !ORDERED.test(to)) return undefined;
  // Only a chart's version is sure to be semantic. A tag's suffix may name a variant, such as "alpine".
  const order = compareVersions(from, to) || (of === 'chart' ? comparePreReleases(from, to) : 0);
  if (order === 0) return undefined;
  return order < 0 ? 'upgrade' : 'downgrade';
}

function comparePreReleases(left: string, right: string): number {
  const [first, second] = [left, right].map((version) => PRE_RELEASE.exec(version)?.[1]);
  if (first === undefined || second === undefined) return Number(first === undefined) - Number(second === undefined);
  return first.localeCompare(second, 'en', { numeric: true });
}

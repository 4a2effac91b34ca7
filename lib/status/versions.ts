import { kindOf } from '../kubernetes/objects/identity';
import { parseImage } from '../kubernetes/objects/image';
import { CONTROLLERS } from '../kubernetes/objects/kinds';
import type { KubeObject } from '../kubernetes/objects/object';
import { BUNDLE_ANNOTATION, CHART_LABEL, CHART_VERSION, VERSION_LABEL } from '../kubernetes/objects/version-labels';
import type { Workload } from '../kubernetes/views/workloads';
import { groupBy, unique } from '../support/collections';
import type { AddonStatus } from './report';

/** What an addon's live objects say of its version. Those that are named like the addon are believed first. */
export function versionsOf(addon: string, all: readonly KubeObject[]): Pick<AddonStatus, 'version' | 'chart'> {
  const chart = mainChartOf(addon, all);
  const own = chart === undefined ? all : all.filter((object) => CHART_LABEL(object) === chart);
  const objects = unique([
    ...own.filter(({ metadata }) => metadata.name === addon),
    ...own.filter(({ metadata }) => metadata.name.startsWith(addon)),
    ...own,
  ]);
  const workloads = objects.filter((object) => CONTROLLERS.includes(kindOf(object)));
  const versions = [
    ...workloads.map((workload) => VERSION_LABEL(workload) ?? imageVersion(workload, addon)),
    ...objects.map(VERSION_LABEL),
    ...objects.map(BUNDLE_ANNOTATION),
  ];
  // Some charts label their objects with their name alone, which tells nothing here.
  return {
    version: versions.find(Boolean),
    chart: chart !== undefined && CHART_VERSION.test(chart) ? chart : undefined,
  };
}

/** Subcharts label their objects too. The chart itself is the one named like the addon, or else the largest. */
function mainChartOf(addon: string, objects: readonly KubeObject[]): string | undefined {
  const charts = [...groupBy(objects, CHART_LABEL)]
    .sort(([, left], [, right]) => right.length - left.length)
    .flatMap(([chart]) => chart ?? []);
  return charts.find((chart) => chart.replace(CHART_VERSION, '') === addon) ?? charts[0];
}

/** The tag. An image that is not named like the addon or its workload may be a mere tool, so its name is shown too. */
function imageVersion(workload: Workload, addon: string): string | undefined {
  const { repository, tag } = parseImage(workload.spec?.template?.spec?.containers?.[0]?.image ?? '');
  if (tag === undefined) return undefined;
  const image = repository.slice(repository.lastIndexOf('/') + 1);
  const isNamesake = [addon, workload.metadata.name].some((name) => name.includes(image) || image.includes(name));
  return isNamesake ? tag : `${image}:${tag}`;
}

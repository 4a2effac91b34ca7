import { neededForRendering } from '../../helm/chart/needed-files';
import type { StoredChart } from '../../helm/records/stored-chart';
import { BLANKED } from '../../helm/values/chart-defaults';
import { type Fields, isEmpty } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import type { Passwords } from '../../secrets/passwords';
import { BrownfieldError } from '../../support/errors';
import type { ImportedFile } from '../project/imported-file';
import type { SplitValues } from './values';

/**
 * The chart as a folder named `chart`.
 * @param values The release's, which may name a file of the chart.
 */
export function rebuiltChart(
  chart: StoredChart,
  defaults: SplitValues,
  passwords: Passwords,
  values: Fields = {},
): ImportedFile[] {
  // A .gitignore of the chart's own could take back what ours says.
  const stored = [...chart.templates, ...chart.otherFiles].filter(({ path }) => !/(^|\/)\.gitignore$/.test(path));
  if (stored.some(({ path }) => /[\\\p{Cc}]|(^|\/)\.{0,2}(\/|$)/u.test(path))) {
    throw new BrownfieldError(
      `The record of the chart ${chart.name} names a file outside the chart, so it was not rebuilt.`,
      'Say where the chart is with --chart.',
    );
  }
  const texts = new Map(stored.map(({ path, content }) => [path, content.toString()]));
  const isNeeded = neededForRendering(texts, JSON.stringify([chart.defaults, values]));
  return [
    { path: 'chart/Chart.yaml', content: toYaml(chart.metadata) },
    { path: 'chart/values.yaml', content: (isEmpty(defaults.secret) ? '' : BLANKED) + toYaml(defaults.open) },
    ...stored.map(({ path, content }) => ({
      path: `chart/${path}`,
      content,
      holdsSecrets: passwords.areInFile(path, content.toString()),
      isOptional: !isNeeded(path),
    })),
  ];
}

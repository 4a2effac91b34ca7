import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import {
  faultOfPrivateFile,
  linesNaming,
  privateFilesListedIn,
  requirePrivateFiles,
} from '../../secrets/inputs/private-files';
import { BrownfieldError, throwTogether } from '../../support/errors';
import { shellWord } from '../../support/shell';
import { mergedValues } from '../program/render';
import { storedChartOf } from '../records/stored-chart';
import type { HelmContext } from './context';
import { neededForRendering } from './needed-files';
import { releaseOf } from './options';

/** Refuses a chart's folder that this checkout, or a clone of it, would render without one of its files. */
export async function requireWholeChart(context: HelmContext, chart: string): Promise<void> {
  const named = context.options.privateFiles?.map((path) => resolve(context.resolvePath(path)));
  const isInChart = (file: string): boolean => file.startsWith(resolve(chart) + sep);
  const ignored = privateFilesListedIn(dirname(chart)).filter(isInChart);
  const listed = named?.filter(isInChart) ?? ignored;
  const lost = listed.filter(faultOfPrivateFile);
  const unlisted = ignored.filter((file) => !listed.includes(file) && existsSync(file));
  requirePrivateFiles(
    listed.filter((file) => !lost.includes(file)),
    [chart],
  );
  if (lost.length === 0 && unlisted.length === 0) return;

  const files = filesIn(chart);
  const valueFiles = context.options.valueFiles.map((file) => context.resolvePath(file)).filter(existsSync);
  const values = await mergedValues({ valueFiles, values: context.options.values });
  const needs = neededForRendering(files, JSON.stringify(values));
  const isNeeded = (file: string): boolean => needs(pathIn(chart, file));
  const missed = lost.filter(isNeeded);
  const mayBeReplaced = missed.length > 0 && !(await isImportedVersion(context, files.get('Chart.yaml') ?? ''));
  throwTogether([
    ...missed.map((file) => lostFile(context, file, chart, mayBeReplaced)),
    ...unlisted.filter(isNeeded).map((file) => unlistedFile(file, chart)),
  ]);
}

function lostFile({ options }: HelmContext, file: string, chart: string, mayBeReplaced: boolean): BrownfieldError {
  const isNamed = options.privateFiles !== undefined;
  const lines = linesNaming(file, chart, isNamed);
  return new BrownfieldError(
    `The private file ${file} ${faultOfPrivateFile(file)}.`,
    [
      `The chart needs it, and Git does not have it. Copy it from a checkout that has it or from your backup, or run "brownfield import helm ${options.namespace}/${releaseOf(options)}".`,
      `If it holds no password, whoever has it can share it: run "${gitAdd(file)}", remove ${lines}, and commit.`,
      ...(mayBeReplaced
        ? [`Only if you have replaced the chart with one that has no such file, remove ${lines}.`]
        : []),
    ].join('\n'),
  );
}

/** An ignore rule outlives the chart that it was written for. */
function unlistedFile(file: string, chart: string): BrownfieldError {
  return new BrownfieldError(
    `Git ignores ${file}, and "privateFiles" does not name it, so a clone would render the chart without it.`,
    `If it holds a password, add it to "privateFiles". If not, remove ${linesNaming(file, chart, false)}, and run "${gitAdd(file)}".`,
  );
}

/** By force, since .git/info/exclude names it too. */
function gitAdd(file: string): string {
  return `git add -f ${shellWord(relative('.', file))}`;
}

async function isImportedVersion(context: HelmContext, chartYaml: string): Promise<boolean> {
  const { options } = context;
  const recorded = await context.releases.recorded({ name: releaseOf(options), namespace: options.namespace });
  return (
    recorded !== undefined && /^version:\s*["']?([^\s"']+)/m.exec(chartYaml)?.[1] === storedChartOf(recorded).version
  );
}

function filesIn(chart: string): Map<string, string> {
  const names = existsSync(chart) ? readdirSync(chart, { recursive: true, encoding: 'utf8' }) : [];
  const files = names
    .map((name) => join(chart, name))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
  return new Map(files.map((file) => [pathIn(chart, file), readFileSync(file, 'utf8')]));
}

function pathIn(chart: string, file: string): string {
  return relative(chart, file).replaceAll(sep, '/');
}

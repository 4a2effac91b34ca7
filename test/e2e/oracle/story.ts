import { stringify } from 'yaml';
import { Dice } from './dice';
import { Draft } from './draft';
import { FEATURES, workload } from './features';

/** Each goes both ways. `helm` and `apply` install the chart's next version; the others must change nothing. */
const ROUTES = [
  ['helm', 'take over', 'apply', 'apply again', 'eject', 'helm'],
  ['helm', 'take over', 'apply again', 'apply', 'eject', 'helm'],
  ['apply', 'apply again', 'eject', 'helm', 'take over', 'apply'],
  ['apply', 'apply', 'apply again', 'eject', 'helm', 'take over'],
] as const;

export interface Step {
  readonly action: (typeof ROUTES)[number][number];
  readonly chart: Draft;
  /** Helm has had the release, so what the user gave it with `--set` counts. */
  readonly hasSet: boolean;
  readonly reusesValues: boolean;
  /** The hook of this name fails, at the first attempt. */
  readonly failing?: string;
}

export type Story = ReturnType<typeof storyOf>;

/** Three versions of a chart, and what happens to its release. */
export function storyOf(seed: number, id: string) {
  const dice = new Dice(String(seed));
  const features = FEATURES.filter(([{ name }, chance]) => dice.about(`has ${name}`).percent(chance)).map(
    ([one]) => one,
  );
  const versions = [1, 2, 3].map((version) => {
    const draft = new Draft(id, version);
    for (const feature of [...features, workload]) feature(draft, dice.about(feature.name));
    const { dependencies, defaults, files } = draft;
    files['Chart.yaml'] = stringify({ apiVersion: 'v2', name: id, version: `${version}.0.0`, dependencies });
    files['values.yaml'] = stringify(defaults);
    return draft;
  });

  const route: readonly Step['action'][] = ROUTES[seed % ROUTES.length];
  const failingAt = dice.percent(30) ? dice.pick([route.indexOf('apply'), route.lastIndexOf('apply')]) : undefined;
  const steps = route.map((action, index): Step => {
    const soFar = route.slice(0, index + 1);
    const chart = versions[soFar.filter((one) => one === 'helm' || one === 'apply').length - 1];
    const event = chart.version === 1 ? 'install' : 'upgrade';
    const jobs = Object.entries(chart.hooks).flatMap(([name, { kind, events }]) =>
      kind === 'Job' && events.includes(event) ? name : [],
    );
    return {
      action,
      chart,
      hasSet: soFar.includes('helm'),
      reusesValues: action === 'helm' && chart.version === 3 && dice.percent(40),
      failing: index === failingAt ? dice.pick(jobs) : undefined,
    };
  });
  return { seed, id, features: features.map(({ name }) => name), versions, steps };
}

export function describeStory({ features, versions, steps }: Story) {
  const route = steps.map(
    ({ action, chart, reusesValues, failing }) =>
      `${action} v${chart.version}${reusesValues ? ' --reuse-values' : ''}${failing ? ` (${failing} fails once)` : ''}`,
  );
  const charts = versions.flatMap(({ version, files, values, overrides, set }, index) => [
    `# v${version}, with ${JSON.stringify({ ...values, ...overrides })} and --set ${set.join() || 'nothing'}`,
    ...Object.keys({ ...versions[index - 1]?.files, ...files })
      .filter((name) => files[name] !== versions[index - 1]?.files[name])
      .map((name) => `## ${name}\n${files[name] ?? '(removed)'}`),
  ]);
  return [`Features: ${features.join(', ')}`, `Steps: ${route.join(', ')}`, ...charts].join('\n');
}

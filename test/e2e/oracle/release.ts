import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { scratch, writeFiles } from '../../support/scratch';
import { exec } from '../support/exec';
import { type Draft, GENERATED } from './draft';
import { Observer } from './observation';
import type { Stage } from './stage';
import type { Step, Story } from './story';
import type { Cli } from './warm-cli';

const RELEASE = 'app';

/** One release of a story's chart, and the folder of its user. */
export class Release {
  private readonly folder = scratch();
  private readonly chart = join(this.folder, 'chart');
  private readonly observer = new Observer();
  private config: string;
  private written?: Draft;

  constructor(
    private readonly stage: Stage,
    private readonly cli: Cli,
    private readonly story: Story,
  ) {
    this.config = this.declare('first', [
      {
        use: 'helm',
        name: RELEASE,
        with: { chart: '../chart', release: RELEASE, namespace: story.id, valueFiles: ['../values.json'] },
      },
    ]);
  }

  /** What a step amounts to when only Helm is used. */
  withHelm(step: Step) {
    const isChange = step.action === 'helm' || step.action === 'apply';
    return this.observe(step, async () => (isChange ? this.helm(step) : undefined));
  }

  withBoth(step: Step) {
    return this.observe(step, async () => {
      if (step.action === 'helm') return this.helm(step);
      if (step.action === 'eject') return this.brownfield('eject', RELEASE, '--yes');
      if (step.action === 'take over') return (await this.import()) ?? this.apply();
      if (step.action === 'apply again') return this.applyAgain();
      const config = parse(readFileSync(this.config, 'utf8'));
      const { with: options } = config.addons[0];
      options.values = { ...options.values, ...step.chart.overrides };
      writeFiles('/', { [this.config]: stringify(config) });
      return this.apply();
    });
  }

  /** @param act Returns what was printed if it fails. */
  private async observe({ chart, failing }: Step, act: () => Promise<string | undefined>) {
    const { stage, story } = this;
    // A process remembers what it has rendered of unchanged files, which must not hide a render that differs.
    if (this.written !== chart || JSON.stringify(chart.files).includes(GENERATED)) {
      rmSync(this.chart, { recursive: true, force: true });
      writeFiles(this.chart, chart.files);
      writeFiles(this.folder, { 'values.json': chart.values, 'overrides.json': chart.overrides });
      this.written = chart;
    }
    if (story.features.includes('time')) await sleep(1001 - (Date.now() % 1000));
    const error = await (failing ? stage.withFailingJob(story.id, failing, act) : act());
    return { error, facts: this.observer.factsOf(await stage.look(story), failing !== undefined) };
  }

  private declare(name: string, addons: object[]) {
    const config = { name: `${this.story.id}-${name}`, inventoryNamespace: this.story.id, addons };
    writeFiles(this.folder, { [`${name}/brownfield.yaml`]: stringify(config) });
    return join(this.folder, name, 'brownfield.yaml');
  }

  private async helm({ chart, hasSet, reusesValues }: Step) {
    const args = [
      ...[chart.version === 1 ? 'install' : 'upgrade', RELEASE, this.chart, '--namespace', this.story.id],
      ...(reusesValues ? ['--reuse-values'] : ['--values=values.json']),
      '--values=overrides.json',
      ...(hasSet ? chart.set.map((value) => `--set=${value}`) : []),
      ...['--timeout=90s', '--disable-openapi-validation'],
    ];
    const { status, stderr } = await exec('helm', args, { cwd: this.folder });
    return status === 0 ? undefined : stderr;
  }

  /** Into another platform, since one that has ejected a release does not take it back. */
  private import() {
    this.config = this.declare('second', []);
    return this.brownfield('import', 'helm', `${this.story.id}/${RELEASE}`, '--chart', this.chart);
  }

  private apply() {
    return this.brownfield('apply', '--yes', '--timeout=90');
  }

  private async applyAgain() {
    const { status, stdout, stderr } = await this.cli('apply', '--yes', '--timeout=90', '--file', this.config);
    return status === 0 && stdout.includes('No changes') ? undefined : stdout + stderr;
  }

  private async brownfield(...args: string[]) {
    const { status, stdout, stderr } = await this.cli(...args, '--file', this.config);
    return status === 0 ? undefined : stdout + stderr;
  }
}

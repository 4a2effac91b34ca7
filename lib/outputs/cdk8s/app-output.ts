import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { App, Chart } from 'cdk8s';
import { STAGES } from '../../kubernetes/objects/kinds';
import { ORIGIN_ANNOTATION, PLATFORM_LABEL } from '../../model/marks';
import { BrownfieldError } from '../../support/errors';
import { shellWord } from '../../support/shell';
import { listOf } from '../../support/text';
import { keepOutOfGit, type Output, writeOutput } from '../files/output';
import { folderOf } from '../yaml/stages';

const DELIVERED = Symbol.for('brownfield.Delivered');

/** Has `app.synth()` write these files too. */
export function writeWithApp(app: App, output: Output): void {
  const synth = app.synth.bind(app);
  app.synth = (): void => {
    synth();
    writeOutput(app.outdir, output);
  };
}

/** Stage folders and delivery files have fixed names. */
export function refuseSecondDelivery(app: App, platform: string): void {
  const first = Reflect.get(app, DELIVERED) as string | undefined;
  if (first === undefined) return;
  throw new BrownfieldError(
    `Platforms ${first} and ${platform} would both be delivered from ${app.outdir}.`,
    'Give each an App with an outdir of its own.',
  );
}

/**
 * Has `app.synth()` write the stage folders in the place of these charts. A GitOps tool needs a folder for each stage,
 * which no output type of cdk8s gives, and cdk8s would write secrets before sops has them.
 * @param check Throws if the platform has changed since it was planned.
 */
export function deliverWithApp(app: App, output: Output, replaced: ReadonlySet<Chart>, check: () => void): void {
  Object.defineProperty(app, DELIVERED, { value: output.platform });
  const synth = app.synth.bind(app);
  const charts = (): Chart[] =>
    (Reflect.get(Object.getPrototypeOf(app) as object, 'charts', app) as Chart[]).filter((one) => !replaced.has(one));
  app.synth = (): void => {
    check();
    refuseEarlierLayout(app, output.platform);
    Object.defineProperty(app, 'charts', { get: charts, configurable: true });
    try {
      synth();
    } finally {
      Reflect.deleteProperty(app, 'charts');
    }
    writeOutput(app.outdir, output);
    // The rule for cdk8s's own layout may cover the stage folders.
    keepOutOfGit(output.platform, [{ folder: app.outdir, patterns: [] }]);
  };
}

/** cdk8s removes no file, and these would be committed beside the stage folders, with any secret in plain text. */
function refuseEarlierLayout({ outdir, outputFileExtension }: App, platform: string): void {
  const stages = STAGES.map(folderOf);
  const stale = (existsSync(outdir) ? readdirSync(outdir, { recursive: true, encoding: 'utf8' }) : [])
    .filter((name) => name.endsWith(outputFileExtension) && dirname(dirname(name)) === '.')
    .filter((name) => !stages.includes(dirname(name)))
    .map((name) => join(outdir, name))
    .filter((path) => {
      const text = readFileSync(path, 'utf8');
      return new RegExp(`${PLATFORM_LABEL}: "?${platform}"?$`, 'm').test(text) && text.includes(ORIGIN_ANNOTATION);
    });
  if (stale.length === 0) return;
  throw new BrownfieldError(
    `An earlier run without delivery wrote platform ${platform} to ${listOf(stale, 3)}, so its objects would be there twice. Nothing was written.`,
    `Delete those files: rm ${stale.map(shellWord).join(' ')}`,
  );
}

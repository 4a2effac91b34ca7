import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BUILT_IN_KNOWLEDGE } from '../../addons/knowledge';
import { clusterOf } from '../../cluster/snapshot/cluster';
import { inspecting } from '../../cluster/snapshot/inspect';
import { type ClusterSource, snapshotSource } from '../../cluster/snapshot/source';
import { parseOptions } from '../../constructs/options';
import { platformName } from '../../constructs/platform-root';
import { diagnose } from '../../plan/capabilities/diagnosis';
import { BrownfieldError } from '../../support/errors';
import { writeAtomically } from '../../support/write-files';
import type { SourceFlags } from '../flags';
import { SEE_IMPORT } from '../format/diagnosis';
import { newPlatform } from '../platform-name';
import { planOptions } from '../source';
import type { Starter } from '../starter';
import { starterFor, type Template } from '../starters';
import { EXIT, type Terminal } from '../terminal';

interface InitFlags extends SourceFlags {
  readonly template: Template;
  readonly name?: string;
}

export async function run(flags: InitFlags, terminal: Terminal, [folder = '.']: readonly string[]): Promise<number> {
  const name = parseOptions(platformName.optional(), flags.name, '--name', 'Choose another.');
  const options = planOptions(flags, terminal);
  const start = async (source: ClusterSource): Promise<Starter> => {
    const diagnosis = diagnose(clusterOf(await source.cover([])), BUILT_IN_KNOWLEDGE);
    return starterFor(flags.template, await newPlatform(folder, source, name), diagnosis, folder);
  };
  const { files, next } = await (options.cluster ? start(snapshotSource(options.cluster)) : inspecting(options, start));

  // A project that is there keeps these; its user adds what is needed.
  const kept = Object.keys(files).filter((file) => existsSync(join(folder, file)));
  const clash = kept.find((file) => !['package.json', 'tsconfig.json', 'jest.config.js', '.gitignore'].includes(file));
  if (clash)
    throw new BrownfieldError(
      `${join(folder, clash)} exists already, so nothing was written.`,
      'Name an empty folder: brownfield init FOLDER',
    );
  const written = Object.entries(files).filter(([file]) => !kept.includes(file));
  writeAtomically(...written.map(([file, content]) => ({ path: join(folder, file), content })));

  const steps = [...(resolve(folder) === resolve() ? [] : [`cd ${folder}`]), ...next(kept.includes('package.json'))];
  terminal.out(
    `Wrote ${written.map(([file]) => file).join(', ')}. Next:\n${steps.map((step) => `  ${step}\n`).join('')}`,
  );
  terminal.out(`${SEE_IMPORT}\n`);
  return EXIT.fine;
}

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BUILT_IN_KNOWLEDGE } from '../../addons/knowledge';
import type { RunContext } from '../../apply/context';
import { clusterOf } from '../../cluster/snapshot/cluster';
import { inspecting } from '../../cluster/snapshot/inspect';
import { type ClusterSource, snapshotSource } from '../../cluster/snapshot/source';
import { parseOptions } from '../../constructs/options';
import { platformName } from '../../constructs/platform-root';
import { diagnose } from '../../plan/capabilities/diagnosis';
import { BrownfieldError } from '../../support/errors';
import { writeAtomically } from '../../support/write-files';
import { newPlatform } from '../new-platform';
import { sourceOf, type SourceRequest } from '../source';
import type { Starter } from './starter';
import { starterFor, type Template } from './starters';

/** A project that is there keeps these; its user adds what is needed. */
const KEPT_FILES = ['package.json', 'tsconfig.json', '.gitignore'];

export interface InitRequest extends SourceRequest {
  readonly template: Template;
  /** The platform's. @default the folder's */
  readonly name?: string;
}

export interface NewProject {
  /** Paths from its folder. */
  readonly written: readonly string[];
  /** The commands to run next. */
  readonly next: readonly string[];
}

/** Looks at a cluster, and writes a project for it. */
export async function init(folder: string, request: InitRequest, context: RunContext): Promise<NewProject> {
  const name = parseOptions(platformName.optional(), request.name, '--name', 'Choose another.');
  const options = sourceOf({ labels: {} }, request, context);
  const start = async (source: ClusterSource): Promise<Starter> => {
    const diagnosis = diagnose(clusterOf(await source.cover([])), BUILT_IN_KNOWLEDGE);
    return starterFor(request.template, await newPlatform(folder, source, name), diagnosis, folder);
  };
  const { files, next } = await (options.cluster ? start(snapshotSource(options.cluster)) : inspecting(options, start));

  const present = Object.keys(files).filter((file) => existsSync(join(folder, file)));
  const clash = present.find((file) => !KEPT_FILES.includes(file));
  if (clash)
    throw new BrownfieldError(
      `${join(folder, clash)} exists already, so nothing was written.`,
      'Name an empty folder: brownfield init FOLDER',
    );
  const written = Object.entries(files).filter(([file]) => !present.includes(file));
  writeAtomically(...written.map(([file, content]) => ({ path: join(folder, file), content })));
  return {
    written: written.map(([file]) => file),
    next: [...(resolve(folder) === resolve() ? [] : [`cd ${folder}`]), ...next(present.includes('package.json'))],
  };
}

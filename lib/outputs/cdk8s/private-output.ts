import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { type App, YamlOutputType } from 'cdk8s';
import { IGNORE_FILE, PRIVATE } from '../../support/write-files';
import { asGlob } from '../files/git';
import { keepOutOfGit, refuseEncrypted } from '../files/output';

const FOR_GIT =
  'To deliver it from Git, give resolve() { delivery: { secrets: "sops" } }, or "plain". If nothing is delivered from there, take it out of Git';

/**
 * Has `app.synth()` write manifests that only the user may read and, unless they are for Git, that Git ignores.
 * It is all of them, since a GitOps tool would prune the objects of a file that is missing among others.
 */
export function keepOutputPrivate(app: App, platform: string, isForGit: boolean): void {
  const synth = app.synth.bind(app);
  const { outdir, outputFileExtension: extension } = app;
  const hasFolders = app.yamlOutputType === YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE;
  const manifests = (): string[] =>
    (existsSync(outdir) ? readdirSync(outdir, { recursive: hasFolders, encoding: 'utf8' }) : [])
      .filter((name) => name.endsWith(extension))
      .map((name) => join(outdir, name));

  app.synth = (): void => {
    const glob = `${hasFolders ? '*/' : ''}*${asGlob(extension)}`;
    if (!isForGit) refuseEncrypted(manifests());
    const rule = { patterns: [`${glob}*`, IGNORE_FILE], untracked: [glob], alternative: FOR_GIT };
    keepOutOfGit(platform, [{ folder: outdir, ...(isForGit ? { patterns: [] } : rule) }]);
    mkdirSync(outdir, { recursive: true });
    for (const path of manifests()) chmodSync(path, PRIVATE);
    // cdk8s takes no mode. A worker thread may not set the mask.
    const mask = isMainThread ? process.umask(0o077) : undefined;
    try {
      synth();
    } finally {
      if (mask !== undefined) process.umask(mask);
      for (const path of manifests()) chmodSync(path, PRIVATE);
    }
  };
}

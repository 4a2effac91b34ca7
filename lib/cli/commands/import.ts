import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { inspecting, type LiveOptions } from '../../cluster/snapshot/inspect';
import { DEFAULT_CONFIG } from '../../config/default-path';
import { isModule } from '../../config/file';
import { importRelease } from '../../import/helm/import-release';
import { importNamespace } from '../../import/namespace/import-namespace';
import { findInstalled } from '../../import/project/installed';
import { ImportProject, type ImportReport, requireAddonName } from '../../import/project/project';
import { BrownfieldError } from '../../support/errors';
import { liveOptions } from '../connection';
import type { ConfigFlags, ConnectionFlags } from '../flags';
import { formatImport, formatInstalled, type NextFlags } from '../format/imports';
import { newId, newPlatform } from '../platform-name';
import { EXIT, type Terminal } from '../terminal';

interface ImportFlags extends ConfigFlags, ConnectionFlags {
  readonly chart?: string;
  readonly plainHttp?: boolean;
  readonly name?: string;
  readonly json?: boolean;
}

const USAGE =
  'Run "brownfield import helm NAMESPACE/RELEASE" or "brownfield import namespace NAME". "brownfield import" lists both.';

export async function run(flags: ImportFlags, terminal: Terminal, [kind, what]: readonly string[]): Promise<number> {
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  if (kind !== 'helm' && (flags.chart ?? flags.plainHttp) !== undefined)
    throw new BrownfieldError('--chart and --plain-http are for a Helm release.', USAGE);
  if (kind === undefined) {
    const installed = await inspecting(liveOptions(flags, terminal), findInstalled);
    terminal.out(flags.json ? json(installed) : formatInstalled(installed, terminal.hasColour()));
  } else {
    const report = await bringIn(kind, what ?? '', flags, terminal);
    terminal.out(flags.json ? json(report) : formatImport(report, flagsToRepeat(flags)));
  }
  return EXIT.fine;
}

async function bringIn(kind: string, what: string, flags: ImportFlags, terminal: Terminal): Promise<ImportReport> {
  const { file = DEFAULT_CONFIG, name, chart, plainHttp } = flags;
  const options = { ...liveOptions(flags, terminal), name, chart, plainHttp };
  const [, namespace, release] = /^([a-z\d-]+)(?:\/([a-z\d.-]+))?$/.exec(what) ?? [];
  if (kind === 'helm' && namespace && release)
    return importRelease({ namespace, name: release }, await openProject(file, options), options);
  if (kind === 'namespace' && namespace && !release)
    return importNamespace(namespace, await openProject(file, options), options);
  throw new BrownfieldError(`Cannot tell what to import from "${`${kind} ${what}`.trim()}".`, USAGE);
}

async function openProject(file: string, options: LiveOptions & Pick<ImportFlags, 'name'>): Promise<ImportProject> {
  if (existsSync(file) || isModule(file)) return new ImportProject(file, '', newId());
  if (options.name !== undefined) requireAddonName(options.name);
  const quiet = { ...options, onProgress: undefined };
  const { name, id } = await inspecting(quiet, (inspector) => newPlatform(dirname(file), inspector));
  return new ImportProject(file, name, id);
}

/** So that the next command goes to the same config and the same cluster. */
function flagsToRepeat({ file, kubeconfig, context }: ImportFlags): NextFlags {
  const quoted = (text: string): string => (/^[\w@:./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const flag = (name: string, value?: string): string => (value === undefined ? '' : ` ${name} ${quoted(value)}`);
  return { config: flag('-f', file), connection: flag('--kubeconfig', kubeconfig) + flag('--context', context) };
}

import { contextOf } from '../../cli/context';
import type { ConnectionFlags, JsonFlag } from '../../cli/flags';
import { formatJson } from '../../cli/format/json';
import { EXIT, type Terminal } from '../../cli/terminal';
import { BrownfieldError } from '../../support/errors';
import { shellWord } from '../../support/shell';
import { type Importable, importInto, type ImportRequest, listInstalled } from '.';
import { formatImport, formatInstalled, type NextFlags } from './format';

type ImportFlags = ImportRequest & ConnectionFlags & JsonFlag;

const USAGE =
  'Run "brownfield import helm NAMESPACE/RELEASE" or "brownfield import namespace NAME". "brownfield import" lists both.';

export async function run(flags: ImportFlags, terminal: Terminal, [kind, what]: readonly string[]): Promise<number> {
  if (kind !== 'helm' && (flags.chart ?? flags.plainHttp) !== undefined)
    throw new BrownfieldError('--chart and --plain-http are for a Helm release.', USAGE);
  const context = contextOf(flags, terminal);
  if (kind === undefined) {
    const installed = await listInstalled(flags, context);
    terminal.out(
      flags.json ? formatJson(installed) : formatInstalled(installed, terminal.hasColour(), flagsToRepeat(flags)),
    );
  } else {
    const report = await importInto(parseImportable(kind, what), flags, context);
    terminal.out(flags.json ? formatJson(report) : formatImport(report, flagsToRepeat(flags)));
  }
  return EXIT.fine;
}

function parseImportable(kind: string, what: string = ''): Importable {
  const [, namespace, name] = /^([a-z\d-]+)(?:\/([a-z\d.-]+))?$/.exec(what) ?? [];
  if (kind === 'helm' && namespace && name) return { release: { namespace, name } };
  if (kind === 'namespace' && namespace && !name) return { namespace };
  throw new BrownfieldError(`Cannot tell what to import from "${`${kind} ${what}`.trim()}".`, USAGE);
}

/** So that the next command goes to the same config and the same cluster. */
function flagsToRepeat({ file, only, kubeconfig, context }: ImportFlags): NextFlags {
  const flag = (name: string, value?: string): string => (value === undefined ? '' : ` ${name} ${shellWord(value)}`);
  return {
    config: flag('-f', file) + flag('--only', only?.join(',')),
    connection: flag('--kubeconfig', kubeconfig) + flag('--context', context),
  };
}

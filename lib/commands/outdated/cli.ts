import { contextOf } from '../../cli/context';
import type { ConnectionFlags, JsonFlag } from '../../cli/flags';
import { formatJson } from '../../cli/format/json';
import { alignColumns } from '../../cli/format/table';
import { EXIT, type Terminal } from '../../cli/terminal';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { outdated, type OutdatedAddon, type OutdatedReport, type OutdatedRequest } from '.';

export async function run(flags: OutdatedRequest & ConnectionFlags & JsonFlag, terminal: Terminal): Promise<number> {
  const report = await outdated(flags, contextOf(flags, terminal));
  terminal.out(flags.json ? formatJson(report) : format(report));
  const errors = report.addons.flatMap(({ name, error }) =>
    error ? `error: ${name}: ${[error.message, error.remedy].filter(Boolean).join('\n')}\n` : [],
  );
  for (const error of unique(errors)) terminal.err(error);
  return errors.length > 0 ? EXIT.failed : EXIT.fine;
}

function format({ addons, notChecked }: OutdatedReport): string {
  const isFleet = addons.some(({ clusters }) => clusters);
  const row = (name: string, clusters: string, ...rest: string[]): string[] => [
    name,
    ...(isFleet ? [clusters] : []),
    ...rest,
  ];
  const rows = addons.map((one) =>
    row(one.name, listOf(one.clusters ?? [], 4), one.current ?? '?', one.latest ?? '?', statusOf(one)),
  );
  const hasNewer = addons.some(({ current, latest, error }) => !error && current !== latest);
  const next = addons.some(({ updated }) => updated)
    ? 'The config and brownfield.lock are updated. To see what that changes, run: brownfield plan'
    : hasNewer && 'To change the config and the lock, add --update.';
  const lines = [
    ...(rows.length > 0 ? alignColumns([row('addon', 'clusters', 'current', 'latest', 'status'), ...rows]) : []),
    notChecked.length > 0 &&
      `Not checked, because they name no chart in a repository or a registry: ${listOf(notChecked)}.`,
    rows.length + notChecked.length === 0 && 'The config has no addons.',
    next,
  ];
  return lines.flatMap((line) => (line ? `${line}\n` : [])).join('');
}

function statusOf({ current, latest, ruledOut, updated, error }: OutdatedAddon): string {
  if (error) return latest === null ? 'not checked' : 'failed';
  const status = current === latest ? 'current' : updated ? 'updated' : 'outdated';
  return ruledOut ? `${status}; ${ruledOut.version} needs Kubernetes ${ruledOut.kubeVersion ?? ''}` : status;
}

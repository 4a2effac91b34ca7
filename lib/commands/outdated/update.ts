import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import pMap from 'p-map';
import { asSaved, valueOf } from '../../config/edit/config-text';
import { withEntryChanged } from '../../config/edit/entry-text';
import { type Span, spanOfScalar } from '../../config/edit/scalar-text';
import type { ConfigFile } from '../../config/file';
import { PULLS_AT_ONCE } from '../../helm/program/pull';
import type { Publishers } from '../../helm/program/versions';
import { fieldsAt, withValueAt } from '../../kubernetes/objects/object';
import type { LockFile } from '../../sources/lock-file';
import { addressOf, OCI_REFERENCE, partsOf, type RemoteChart } from '../../sources/remote-chart';
import { requireAsLocked } from '../../sources/resolver';
import { addToCache } from '../../sources/store';
import { groupBy, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { writeAtomically } from '../../support/write-files';
import type { ChartUse, Setting } from './uses';

const NOTHING_CHANGED = 'Nothing was changed.';

export interface Update {
  /** They share their settings. */
  readonly uses: readonly ChartUse[];
  readonly version: string;
}

interface Edit extends Setting {
  readonly value: string;
}

/**
 * Pulls each new version, and then writes the config and the lock together.
 * @param all Every use of a chart in the config, also in the clusters that were not chosen.
 */
export async function updateConfig(
  updates: readonly Update[],
  all: readonly ChartUse[],
  lock: LockFile,
  publishers: Publishers,
  config: string,
): Promise<void> {
  if (updates.length === 0) return;
  const versions = new Map(updates.flatMap(({ uses, version }) => uses.map((use) => [use, version] as const)));
  refuseSharedSettings(all, versions);
  const pulled = await pMap(updates, (update) => pullUpdate(update, lock, publishers), { concurrency: PULLS_AT_ONCE });

  const edits = [...new Map(pulled.flatMap((one) => one.edits).map((edit) => [edit.id, edit])).values()];
  const files = [...groupBy(edits, ({ file }) => file.path).values()].map((ofFile) => {
    const [{ file }] = ofFile as [Edit];
    return asSaved(file.path, edited(file, ofFile));
  });
  const stillUsed = all.filter((use) => !versions.has(use)).map(({ remote }) => addressOf(remote));
  const unused = [...versions.keys()]
    .map(({ remote }) => remote)
    .filter((remote) => !stillUsed.includes(addressOf(remote)) && !isNamedBeside(config, remote));
  writeAtomically(
    lock.with(
      pulled.map(({ pin }) => pin),
      unused.map(addressOf),
    ),
    ...files,
  );
}

/** A variable, an anchor or the common entry may give one version to several addons or clusters. */
function refuseSharedSettings(all: readonly ChartUse[], versions: ReadonlyMap<ChartUse, string>): void {
  for (const sharing of groupBy(all, ({ version, chart }) => (chart ?? version)?.id).values()) {
    const byOutcome = [...groupBy(sharing, (use) => versions.get(use))];
    const setting = sharing[0]?.chart ?? sharing[0]?.version;
    if (byOutcome.length < 2 || !setting) continue;
    const describe = ({ addon, cluster }: ChartUse): string => (cluster ? `${addon} in ${cluster}` : addon);
    const outcomes = byOutcome.map(
      ([version, uses]) => `${listOf(uses.map(describe), 5)} would ${version ? `go to ${version}` : 'stay'}`,
    );
    throw setting.file.placed(
      setting.path,
      new BrownfieldError(
        `this is one version for all, but ${outcomes.join(', and ')}.`,
        `Update them together, or give each a version of its own, by "overrides" or "vars". ${NOTHING_CHANGED}`,
      ),
    );
  }
}

async function pullUpdate(
  { uses, version }: Update,
  lock: LockFile,
  publishers: Publishers,
): Promise<{ edits: Edit[]; pin: [address: string, sha256: string] }> {
  const [use] = uses as [ChartUse];
  const { source } = partsOf(use.remote);
  const byVersion = { ...use.remote, chart: use.chart ? source : use.remote.chart, version };
  const { archive, digest = '' } = await publishers.pull(byVersion);
  const tag = OCI_REFERENCE.exec(use.remote.chart)?.[2] === undefined ? '' : `:${version.replaceAll('+', '_')}`;
  const chart = use.chart ? `${source}${tag}@${digest}` : byVersion.chart;
  const address = addressOf({ ...byVersion, chart });
  const sha256 = requireAsLocked(lock, address, archive);
  addToCache(archive);
  const edits = [
    ...(use.chart ? [{ ...use.chart, value: chart }] : []),
    ...(use.version && (use.version.isWritten || !use.chart) ? [{ ...use.version, value: version }] : []),
  ];
  return { edits, pin: [address, sha256] };
}

/** Only the values' own characters change, so comments, quotes and layout stay. */
function edited(file: ConfigFile, edits: readonly Edit[]): string {
  const cannotEdit = ({ path, value }: Edit): unknown =>
    file.placed(
      path,
      new BrownfieldError('this cannot be edited safely.', `Set it to ${value} by hand. ${NOTHING_CHANGED}`),
    );
  let { text } = file;
  for (const edit of edits) {
    const next = edit.isWritten ? withSpan(text, spanOfScalar(text, edit.path), edit.value) : withOption(text, edit);
    if (next === undefined) throw cannotEdit(edit);
    text = next;
  }
  return text;
}

function withSpan(text: string, span: Span | undefined, value: string): string | undefined {
  return span && text.slice(0, span.start) + value + text.slice(span.end);
}

/** For a chart addon that had its default version. */
function withOption(text: string, { path, value }: Edit): string | undefined {
  const place = path.slice(0, -2);
  if (path.at(-2) !== 'with') return undefined;
  return withEntryChanged(text, place, withValueAt(fieldsAt(valueOf(text), ...place), path.slice(-2), value));
}

/** The configs in one folder share its lock file. */
function isNamedBeside(config: string, remote: RemoteChart): boolean {
  const { source, version, digest } = partsOf(remote);
  const signs = unique([basename(source), digest ?? version ?? '']);
  return readdirSync(dirname(config), { withFileTypes: true })
    .filter(
      (entry) => entry.isFile() && entry.name !== basename(config) && /\.(?:ya?ml|json|[cm]?[jt]s)$/.test(entry.name),
    )
    .map(({ name }) => readFileSync(join(dirname(config), name), 'utf8'))
    .some((text) => signs.every((sign) => text.includes(sign)));
}

import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import { readBytes } from '../../support/text-file';

export interface ChartFile {
  /** With slashes. In an archive, it starts with the chart's name. */
  readonly path: string;
  readonly bytes: Buffer;
  /** What it holds, if it is an archive. */
  readonly files?: readonly ChartFile[];
}

/** A chart in memory, with its subcharts' archives opened. */
export interface ChartFiles {
  readonly isFolder: boolean;
  readonly files: readonly ChartFile[];
}

/** Against an archive that holds itself. */
const DEEPEST_ARCHIVE = 16;

/** An archive that cannot be opened has no files, and is left for Helm to refuse. */
export async function readChart(chart: string | Buffer): Promise<ChartFiles> {
  if (typeof chart !== 'string') return { isFolder: false, files: (await unpack(chart, 0)) ?? [] };
  const stats = statSync(chart);
  if (stats.isFile()) return readChart(readBytes(chart, LIMITS.snapshotBytes));
  if (!stats.isDirectory())
    throw new BrownfieldError(`The chart ${chart} is a device or a pipe.`, "Name the chart's folder or its .tgz file.");
  const files = readdirSync(chart, { recursive: true, encoding: 'utf8' })
    .filter((name) => isLoadable(join(chart, name)))
    .map((name) => opened(name.replaceAll(sep, '/'), readBytes(join(chart, name), LIMITS.snapshotBytes), 0));
  return { isFolder: true, files: await Promise.all(files) };
}

/** Helm loads no larger file, so in a folder that can only be one that .helmignore names. */
function isLoadable(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.size <= LIMITS.snapshotBytes;
}

/** Each file that is no archive, at any depth. */
export function plainFiles(files: readonly ChartFile[]): ChartFile[] {
  return files.flatMap((file) => (file.files ? plainFiles(file.files) : file));
}

/** @returns The path to give Helm, from `folder`. */
export async function writeChart({ isFolder, files }: ChartFiles, folder: string): Promise<string> {
  if (!isFolder) {
    writeFileSync(join(folder, 'chart.tgz'), await pack(files));
    return './chart.tgz';
  }
  for (const file of files) {
    const path = join(folder, 'chart', file.path);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, await bytesOf(file));
  }
  return './chart';
}

async function opened(path: string, bytes: Buffer, depth: number): Promise<ChartFile> {
  const isSubchart = /(^|\/)charts\/[^/]+\.tgz$/.test(path) && depth < DEEPEST_ARCHIVE;
  return { path, bytes, files: isSubchart ? await unpack(bytes, depth + 1) : undefined };
}

async function unpack(archive: Buffer, depth: number): Promise<ChartFile[] | undefined> {
  const { extract } = await import('tar-stream');
  const files: ChartFile[] = [];
  try {
    const entries = extract();
    entries.end(gunzipSync(archive, { maxOutputLength: LIMITS.snapshotBytes }));
    for await (const entry of entries) {
      const bytes = await buffer(entry);
      if (entry.header.type === 'file') files.push(await opened(entry.header.name.replaceAll('\\', '/'), bytes, depth));
    }
    return files;
  } catch {
    return undefined;
  }
}

async function pack(files: readonly ChartFile[]): Promise<Buffer> {
  const entries = (await import('tar-stream')).pack();
  for (const file of files) entries.entry({ name: file.path }, await bytesOf(file));
  entries.finalize();
  return gzipSync(await buffer(entries), { level: 1 });
}

async function bytesOf({ bytes, files }: ChartFile): Promise<Buffer> {
  return files ? pack(files) : bytes;
}

import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

export const ROOT = resolve(__dirname, '../..');

const chores: (() => unknown)[] = [];

/** Runs when the test file ends, last in first out. */
export function later(chore: () => unknown) {
  chores.push(chore);
}

export async function cleanUp() {
  for (const chore of chores.splice(0).reverse()) await chore();
}

/** A new folder with these files. A value that is not text or bytes is written as JSON, which is YAML too. */
export function scratch(files: Record<string, unknown> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'bf-test-'));
  later(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Record<string, unknown>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 1),
    );
  }
}

/** Every file below a folder, by relative path. */
export function readFiles(folder: string): Record<string, string> {
  const names = (readdirSync(folder, { recursive: true }) as string[]).sort();
  return Object.fromEntries(
    names
      .filter((name) => statSync(join(folder, name)).isFile())
      .map((name) => [name, readFileSync(join(folder, name), 'utf8')]),
  );
}

export function listOf(...items: unknown[]) {
  return { apiVersion: 'v1', kind: 'List', items };
}

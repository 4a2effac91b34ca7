// A failed download, redirection or checkout leaves a file or a folder with nothing in it, and no tool complains.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { at, isFields, isList, listAt, textAt } from '../kubernetes/objects/object';
import { parseYaml } from '../kubernetes/yaml/read';
import { BrownfieldError } from '../support/errors';
import { LIMITS } from '../support/limits';
import { readTextFile } from '../support/text-file';
import { kustomizationIn } from './kustomize';

/** The local files that a kustomization lists, at any depth, and that yield no object. */
export function emptyInKustomization(folder: string, visited: Set<string> = new Set()): string[] {
  const file = kustomizationIn(folder);
  if (file === undefined || visited.has(file)) return [];
  visited.add(file);
  const [kustomization] = documentsIn(file) ?? [];
  if (!isFields(kustomization)) return [];
  // Text, such as its kind or a namespace, yields nothing without a list.
  if (Object.values(kustomization).every((value) => !isList(value) || value.length === 0)) return [file];
  return ['resources', 'bases', 'components']
    .flatMap((field) => listAt(kustomization, field))
    .filter((entry) => typeof entry === 'string')
    .map((entry) => join(folder, entry))
    .flatMap((path) => {
      if (!isFile(path)) return emptyInKustomization(path, visited);
      return documentsIn(path)?.every(isEmptyList) ? [path] : [];
    });
}

/** The value files with no document, and the templates of a chart's folder that can never print one. */
export function emptyInChart(chart: string | undefined, valueFiles: readonly string[]): string[] {
  const folder = chart === undefined ? undefined : join(chart, 'templates');
  const names =
    folder !== undefined && isFolder(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const templates = names
    .filter((name) => /^[^._].*\.(ya?ml|json)$/i.test(basename(name)))
    .sort()
    .map((name) => join(folder ?? '', name));
  return [
    ...valueFiles.filter((file) => documentsIn(file)?.length === 0),
    ...templates.filter((file) => documentsIn(file, '{{')?.every(isEmptyList)),
  ];
}

/** Undefined if it cannot be read, which is for its real reader to report, or if it has this text. */
function documentsIn(file: string, unless?: string): unknown[] | undefined {
  try {
    const text = readTextFile(file, LIMITS.yamlBytes);
    return unless !== undefined && text.includes(unless)
      ? undefined
      : parseYaml(text, file, 'helm').map(({ value }) => value);
  } catch (cause) {
    if (BrownfieldError.is(cause)) return undefined;
    throw cause;
  }
}

function isEmptyList(document: unknown): boolean {
  if (at(document, 'metadata', 'name') !== undefined) return false;
  return (textAt(document, 'kind') ?? 'List').endsWith('List') && listAt(document, 'items').length === 0;
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

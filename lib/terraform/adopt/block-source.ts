import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { at, isList } from '../../kubernetes/objects/object';
import { groupBy } from '../../support/collections';
import type { Block, BlockSource } from './model';
import { configurationIn, type ModuleTree } from './module-files';
import { firstBlock } from './writers';

/** Leaves out a block that cannot be parsed, or that the user's own override files change. */
export async function sourcesOf(blocks: readonly Block[], tree: ModuleTree): Promise<Map<Block, BlockSource>> {
  const sources = new Map<Block, BlockSource>();
  for (const [folder, own] of groupBy(blocks, (block) => block.folder)) {
    const files = [];
    for (const name of configurationIn(tree.pathOf(folder))) {
      const text = readFileSync(join(tree.pathOf(folder), name), 'utf8').replace(/^\uFEFF/, '');
      const isRelevant = own.some(({ type }) => text.includes(type));
      if (isRelevant) files.push({ file: { name, text }, json: await parsed(name, text) });
    }
    for (const block of own) {
      const [only, ...more] = files.flatMap(({ file, json }) => {
        const body = at(json, 'resource', block.type, block.name);
        return body === undefined ? [] : { body: firstBlock(body), file };
      });
      if (only && more.length === 0) sources.set(block, only);
    }
  }
  return sources;
}

/** A file of Terraform's, as JSON; undefined if it cannot be parsed. */
export async function parsed(name: string, text: string): Promise<unknown> {
  const { parse } = await import('@cdktn/hcl2json');
  try {
    return name.endsWith('.json') ? JSON.parse(text) : await parse(name, text);
  } catch {
    // Terraform reports a fault itself, and may know newer syntax than the parser.
    return undefined;
  }
}

/** The user's own `ignore_changes`. */
export function ignoredBy({ body }: BlockSource): string[] | 'all' {
  const bare = (entry: unknown): string => String(entry).replace(/^\$\{(.*)\}$/s, '$1');
  const entries = firstBlock(body.lifecycle).ignore_changes;
  if (entries === undefined) return [];
  return isList(entries) ? entries.map(bare) : 'all';
}

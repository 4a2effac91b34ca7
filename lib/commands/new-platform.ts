import { randomBytes } from 'node:crypto';
import { basename, resolve } from 'node:path';
import { isVacant } from '../cluster/inventory/identity';
import { findPlatforms } from '../cluster/inventory/platforms';
import { clusterOf } from '../cluster/snapshot/cluster';
import type { ClusterSource } from '../cluster/snapshot/source';
import { PLATFORM_LABEL } from '../model/marks';
import { BrownfieldError } from '../support/errors';

const LONGEST_NAME = 40;

/** What a new config starts with. */
export interface NewPlatform {
  readonly name: string;
  readonly id: string;
}

/** Eight hexadecimal digits. The first is a letter, so YAML never reads a number. */
export function newId(): string {
  const id = randomBytes(4).toString('hex');
  return /^[a-d]/.test(id) ? id : newId();
}

/** A new platform in this folder, under a name that no other in the cluster has. */
export async function newPlatform(folder: string, source: ClusterSource, chosen?: string): Promise<NewPlatform> {
  const id = newId();
  const cluster = clusterOf(await source.cover([]));
  const found = await findPlatforms(cluster, source.list);
  if (chosen !== undefined) {
    if (found.some(({ name, inventory }) => name === chosen && !isVacant(inventory)))
      throw new BrownfieldError(
        `This cluster already has a platform named ${chosen}, so nothing was written.`,
        'Choose another --name, or use the config of that platform.',
      );
    return { name: chosen, id };
  }
  // Objects keep their label after a destroy, and when the inventory is lost.
  const labels = cluster.snapshot.objects.map(({ metadata }) => metadata.labels?.[PLATFORM_LABEL]);
  const plain = nameAfter(folder, LONGEST_NAME);
  const isTaken = found.some(({ name }) => name === plain) || labels.includes(plain);
  return { name: isTaken ? `${nameAfter(folder, LONGEST_NAME - id.length - 1)}-${id}` : plain, id };
}

function nameAfter(folder: string, length: number): string {
  const name = basename(resolve(folder))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, length)
    .replace(/^-|-$/g, '');
  return name || 'platform';
}

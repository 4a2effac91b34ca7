import { join } from 'node:path';
import { snapshotSource } from '../../cluster/snapshot/source';
import { TARGETS } from '../../model/declaration';
import { emittedAs } from '../../model/plan';
import { emptyCluster } from '../../model/snapshot';
import { planPlatform } from '../../render/flow';
import { withoutCredentials } from '../../sources/download';
import { type FetchPinned, fetchPinned } from '../../sources/pinned';
import { countOf } from '../../support/text';
import { writeAtomically } from '../../support/write-files';
import type { ConfigFlags } from '../flags';
import { isFleet, loadFor } from '../fleet';
import { EXIT, type Terminal } from '../terminal';

export async function run(flags: ConfigFlags, terminal: Terminal, [folder = '.']: readonly string[]): Promise<number> {
  const loaded = await loadFor(flags);
  const saved = new Set<string>();
  const fetchAndSave: FetchPinned = async (pin) => {
    const content = await fetchPinned(pin);
    if (saved.has(pin.sha256)) return content;
    saved.add(pin.sha256);
    writeAtomically({ path: join(folder, pin.sha256), content });
    terminal.out(`${pin.sha256}  ${withoutCredentials(pin.url)}\n`);
    return content;
  };
  // On an empty cluster nothing is reused, so every addon fetches all that it could need.
  for (const { platform } of isFleet(loaded) ? loaded.members : [loaded]) {
    for (const target of TARGETS)
      await planPlatform(platform, snapshotSource(emptyCluster()), emittedAs(target), { fetch: fetchAndSave });
  }
  terminal.err(
    `${folder} holds the ${countOf(saved.size, 'pinned file')} of this config. Use it with BROWNFIELD_MIRROR=${folder}\n`,
  );
  return EXIT.fine;
}

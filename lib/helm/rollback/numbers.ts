import type { Lister } from '../../cluster/snapshot/source';
import { keyOf } from '../../kubernetes/objects/identity';
import { normalize } from '../../kubernetes/objects/normalize';
import { textAt, withValueAt } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import type { DesiredAddon } from '../../model/desired';
import { releaseRecordedIn } from '../records/own-objects';
import { newestNumber, parseStamp } from '../records/stamp';

/** As in Helm, a rollback takes a number of its own. So no later upgrade sees a `.Release.Revision` that was used before. */
export async function withRisingNumber(addon: DesiredAddon, list: Lister): Promise<DesiredAddon> {
  const counted = async (declaration: Declaration): Promise<Declaration> => {
    const { object } = declaration;
    if (!releaseRecordedIn(keyOf(object))) return declaration;
    const listing = await list({ kind: 'ConfigMap', namespace: object.metadata.namespace, name: object.metadata.name });
    const [live] = 'resources' in listing ? listing.resources : [];
    if (!live) return declaration;
    const isSame = ['revision', 'number'].every((key) => textAt(live, 'data', key) === textAt(object, 'data', key));
    const highest = Math.max(newestNumber(parseStamp(live.data)), newestNumber(parseStamp(object.data)));
    const newest = isSame ? textAt(live, 'data', 'newest') : String(highest + 1);
    return { ...declaration, object: normalize(withValueAt(object, ['data', 'newest'], newest)) };
  };
  return { ...addon, declarations: await Promise.all(addon.declarations.map(counted)) };
}

import { lostEntries, sharedMapsOf } from '../../cluster/owners/shared-keys';
import { isWithheld, Withheld } from '../../cluster/snapshot/withheld';
import { formatPath } from '../../kubernetes/objects/field-path';
import { fieldsAt, filterEntries, type KubeObject, omit } from '../../kubernetes/objects/object';
import type { Consumer } from '../../model/consumer';
import type { LiveObject } from '../../model/snapshot';
import type { Preserved } from '../../model/step';

/** The server's own, which it would put back anyway. */
const SERVER_KEYS = ['kubernetes.io/metadata.name', 'deployment.kubernetes.io/revision'];

/**
 * What others have in a shared object.
 * @throws Unknown
 */
export function preservedIn(
  live: LiveObject,
  body: KubeObject,
  removedLabels: readonly string[],
  consumer: Consumer | undefined,
): Preserved {
  const [lost] = consumer?.dropsClientSideFields ? lostEntries(live, body, 'kubectl') : [];
  if (lost) throw new Withheld(`${formatPath(lost)}, which kubectl would remove unless the manifest repeats it`);
  const isKnown = (_: string, value: unknown): boolean => !isWithheld(value);
  return {
    labels: omit(live.metadata.labels, [...SERVER_KEYS, ...removedLabels]),
    annotations: filterEntries<string>(omit(live.metadata.annotations, SERVER_KEYS), isKnown),
    maps: Object.fromEntries(sharedMapsOf(live).map((map) => [map, filterEntries(fieldsAt(live, map), isKnown)])),
  };
}

import type { KubeObject } from '../../kubernetes/objects/object';
import type { Consumer } from '../../model/consumer';
import { fieldManagers, MOVES_ANNOTATION } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';

/** How often an object has changed its Terraform address. */
export function movesOf({ metadata }: KubeObject): number {
  return Number(metadata.annotations?.[MOVES_ANNOTATION]) || 0;
}

/** Terraform replaces an object whose apiVersion changes, unless it imports it at another address. */
export function movesMark(
  desired: KubeObject,
  live: LiveObject,
  platform: string,
  consumer: Consumer,
): string | undefined {
  const ours = live.metadata.fieldSets?.find(
    ({ manager, applied }) => applied && manager === fieldManagers(platform).objects,
  );
  const mustMove = consumer.keepsState && (ours?.apiVersion ?? desired.apiVersion) !== desired.apiVersion;
  const moves = movesOf(live) + Number(mustMove);
  return moves > 0 ? String(moves) : undefined;
}

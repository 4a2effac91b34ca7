import { describeObject, keyOf, kindOf } from '../../kubernetes/objects/identity';
import { type Fields, type KubeObject, mapStrings } from '../../kubernetes/objects/object';
import { about, error } from '../../model/problem';
import { redactText } from '../../secrets/text/mask';
import { unique } from '../../support/collections';
import { shellWord } from '../../support/shell';
import { guardAddress, guardKey, parseGuardKey } from './guard';
import { objectNamedBy } from './objects';
import type { AdoptionReport } from './types';

// Overrides are written for what the configuration declares now. An import that it no longer declares would get none,
// and so lose its protection just when Terraform wants to delete it.

/** What the state has at an address, and what the configuration makes of it. */
export interface Fate {
  readonly type: string;
  /** Undefined if the state lacks it. */
  readonly before?: Fields;
  /** Undefined if the configuration lacks it. */
  readonly after?: Fields;
  /** Terraform replaces it in spite of the overrides. */
  readonly isReplaced?: boolean;
  /** By a `moved` block. */
  readonly movedTo?: string;
}

export interface Guarded {
  /** The guard's keys in the state. */
  readonly applied: readonly string[];
  /** Keys that only the files have. A targeted or failed apply imports without them. */
  readonly pending?: readonly string[];
}

/** How remedies are worded. */
export interface Wording {
  /** The start of a command that edits the state. */
  readonly stateCommand: (subcommand: 'rm' | 'mv') => string;
  /** What must be done before and after such commands. */
  readonly around?: (commands: string) => string;
  /** What to do if the user did not mean it. */
  readonly undo: string;
  readonly again: string;
}

interface Endangered {
  readonly address: string;
  readonly object?: KubeObject;
  readonly reason: string;
  readonly isInState: boolean;
  readonly movedTo?: string;
}

/** A blocked report if any import would be deleted, replaced or left unguarded. */
export function reportOnEndangered(
  { applied, pending = [] }: Guarded,
  fates: ReadonlyMap<string, Fate>,
  { stateCommand, around = (commands) => commands, undo, again }: Wording,
): AdoptionReport | undefined {
  const addressesIn = (keys: readonly string[]): string[] => keys.flatMap((key) => parseGuardKey(key)?.address ?? []);
  const guarded = addressesIn(applied);
  const isUnguarded = (address: string): boolean => {
    const fate = fates.get(address);
    return fate?.before !== undefined && !guarded.includes(fate.movedTo ?? address);
  };
  const imports = unique([...guarded, ...addressesIn(pending).filter(isUnguarded)]);
  const endangered = imports.flatMap((address) => dangerTo(address, fates.get(address)) ?? []);
  if (endangered.length === 0) return undefined;

  const keysOf = (address: string): string[] => applied.filter((key) => parseGuardKey(key)?.address === address);
  const command = (subcommand: 'rm' | 'mv', addresses: readonly string[]): string =>
    [stateCommand(subcommand), ...addresses.map(shellWord)].join(' ');
  const moveGuard = (from: string, to: string): string =>
    keysOf(from)
      .flatMap((key) => {
        const parts = parseGuardKey(key);
        return parts ? command('mv', [key, guardKey(parts.intent, to, parts.clusterId)].map(guardAddress)) : [];
      })
      .join(' && ');
  const letGo = command(
    'rm',
    endangered
      .filter(({ movedTo }) => movedTo === undefined)
      .flatMap(({ address, isInState }) => [...(isInState ? [address] : []), ...keysOf(address).map(guardAddress)]),
  );
  const remedyFor = ({ address, isInState, movedTo }: Endangered): string => {
    if (movedTo !== undefined && keysOf(address).length > 0)
      return `Move its guard too, and then ${again}: ${around(moveGuard(address, movedTo))}`;
    if (movedTo !== undefined) return 'Its guard is not in the state yet. Undo the move, apply, and then move it.';
    const ifMoved = isInState
      ? undo
      : `If you moved it, move its guard too: ${around(moveGuard(address, 'NEW_ADDRESS'))}.`;
    return `${ifMoved} To let go of what is listed here, and leave it in the cluster, run this and then ${again}: ${around(letGo)}`;
  };
  const report: AdoptionReport = {
    version: 1,
    blocked: true,
    resources: endangered.map(({ address, object, reason }) => ({
      address,
      object: object && describeObject(object),
      action: 'blocked',
      reason,
    })),
    problems: endangered.map((one) => {
      const { address, object, reason } = one;
      const message = `${address}${object ? ` (${describeObject(object)})` : ''} was adopted, and ${reason}.`;
      return about(
        { key: object && keyOf(object), place: address },
        error('import-endangered', message, remedyFor(one)),
      );
    }),
  };
  return mapStrings(report, redactText) as AdoptionReport;
}

function dangerTo(address: string, fate: Fate | undefined): Endangered | undefined {
  const { type = '', before, after, isReplaced, movedTo } = fate ?? {};
  const object = before && objectNamedBy(type, before);
  const because = (reason: string): Endangered => ({ address, object, reason, isInState: Boolean(before), movedTo });
  if (movedTo !== undefined) return because(`it moves to ${movedTo}, which the guard does not cover`);
  if (!before) return after ? undefined : because('neither the state nor the configuration has it any more');
  if (!after) return because('it is no longer declared, so Terraform would delete its object');
  const declared = objectNamedBy(type, after);
  if (object && !declared) return because('its name is no longer known before an apply, so it cannot be protected');
  if (object && declared && !isSame(object, declared))
    return because(`it now names ${describeObject(declared)}, so Terraform would delete the adopted object`);
  return isReplaced ? because('Terraform would delete its object to replace it') : undefined;
}

/** An import fills in the namespace that a resource may leave out. */
function isSame(imported: KubeObject, declared: KubeObject): boolean {
  const { name, namespace = 'default' } = declared.metadata;
  return (
    kindOf(imported) === kindOf(declared) &&
    imported.metadata.name === name &&
    (imported.metadata.namespace ?? namespace) === namespace
  );
}

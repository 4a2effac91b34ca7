import { pick } from '../../kubernetes/objects/object';
import type { Declared, Desired } from '../../model/desired';
import type { Basis } from '../../model/operation';
import { withoutSecretInputs } from '../../secrets/inputs/stand-ins';

/** What a rollback needs of a `Desired`. The rest spoke of one moment, or has copies of others' objects. */
export function toStore({ desired, mode }: Basis): Desired {
  const applied = <One extends Declared>(declared: One, name: string): One =>
    mode.addons?.includes(name) === false
      ? { ...declared, declarations: [], inOtherScope: {}, rollbackHooks: [], problems: [] }
      : { ...declared, problems: [] };
  return {
    ...desired,
    addons: desired.addons.map(({ outcome, provided, ...addon }) => ({
      ...applied(addon, outcome.name),
      provided: withoutSecretInputs(provided),
      outcome: {
        ...outcome,
        files: {},
        equivalents: outcome.equivalents.map(({ apiVersion, kind, metadata }) => ({
          apiVersion,
          kind,
          metadata: { name: metadata.name, ...pick(metadata, ['namespace', 'labels']) },
        })),
      },
    })),
    own: applied(desired.own, desired.platform.name),
    inheritances: desired.inheritances.map((one) => ({ ...one, manifests: {}, records: [] })),
    rollback: undefined,
    problems: [],
  };
}

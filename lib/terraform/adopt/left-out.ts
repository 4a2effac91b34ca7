import { warning } from '../../model/problem';
import { evaluated } from '../emit/expression';
import type { Decided, Setting, Treatment } from './decided';
import type { Block } from './model';

const KEYED = /^(.*)\[("(?:\\.|[^"\\])*")\]$/s;

/**
 * Takes the reused instances out of a `for_each`. Undefined if there are none, or it cannot be done.
 * @param treatRest Is called only if one of the others is taken.
 */
export function leavingOutReused(
  block: Block,
  members: readonly Decided[],
  { source }: Setting,
  treatRest: (rest: readonly Decided[]) => Treatment,
): { treatment: Treatment; members: readonly Decided[] } | undefined {
  const reused = members.filter(({ taken }) => taken?.intent === 'reuse' && !taken.isImported);
  const partsOf = ({ instance }: Decided): readonly string[] => KEYED.exec(instance.address) ?? [];
  // An override reaches every call of its module, and a key may mean something else in another.
  const isOneCall = new Set(members.map((member) => partsOf(member)[1])).size === 1;
  const isPossible = block.repetition === 'for_each' && block.references.length === 0;
  if (!source || !isPossible || !isOneCall || reused.length === 0) return undefined;

  const rest = members.filter((member) => !reused.includes(member));
  const treatment: Treatment = rest.some(({ taken }) => taken) ? treatRest(rest) : { is: 'allowed', override: {} };
  if (treatment.is === 'manual') return undefined;
  const local = `brownfield_${block.type}_${block.name}`;
  const keys = reused.map((member) => partsOf(member)[2]).join(', ');
  const forEach = evaluated(`{ for key, value in local.${local} : key => value if !contains([${keys}], key) }`);
  const copied = warning(
    'block-overridden',
    `${block.type}.${block.name}: its for_each is copied, to leave out ${keys}.`,
    'Adopt again when you edit that expression.',
  );
  const off = (member: Decided): Decided & { readonly treatment: 'off' } => ({
    ...member,
    taken: undefined,
    treatment: 'off',
    problems: [...member.problems, copied],
  });
  return {
    treatment: {
      ...treatment,
      override: { ...treatment.override, for_each: forEach },
      locals: { [local]: source.body.for_each },
    },
    members: members.map((member) => (reused.includes(member) ? off(member) : member)),
  };
}

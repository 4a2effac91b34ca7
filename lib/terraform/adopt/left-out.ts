import { warning } from '../../model/problem';
import { evaluated, literal } from '../emit/expression';
import type { Decided, Setting, Treatment } from './decided';
import type { Block } from './model';

const KEYED = /^(.*)\[("(?:\\.|[^"\\])*"|\d+)\]$/s;

/**
 * Takes the reused instances out of a `for_each`, or off the end of a `count`. Undefined if there are none, or it cannot be done.
 * @param treatRest Is given instances of which at least one is taken.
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
  const { repetition } = block;
  if (!source || !repetition || block.references.length > 0 || !isOneCall || reused.length === 0) return undefined;

  const rest = members.filter((member) => !reused.includes(member));
  const areLast = reused.every((member) => Number(partsOf(member)[2]) >= rest.length);
  // A count that is cut short cannot grow, so that is the last resort.
  if (repetition === 'count' && (!areLast || treatRest(members).is !== 'manual')) return undefined;
  const treatment: Treatment = rest.some(({ taken }) => taken) ? treatRest(rest) : { is: 'allowed', override: {} };
  if (treatment.is === 'manual') return undefined;
  const local = `brownfield_${block.type}_${block.name}`;
  const keys = reused.map((member) => partsOf(member)[2]).join(', ');
  // An override may add no precondition, but Terraform quotes the text that is not a number.
  const grown = literal('The count has grown past a reused instance. Run adopt again.');
  const fewer =
    repetition === 'count'
      ? `tonumber(local.${local} > ${members.length} ? ${grown} : min(local.${local}, ${rest.length}))`
      : `{ for key, value in local.${local} : key => value if !contains([${keys}], key) }`;
  const copied = warning(
    'block-overridden',
    `${block.type}.${block.name}: its ${repetition} is copied, to leave out ${keys}.`,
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
      override: { ...treatment.override, [repetition]: evaluated(fewer) },
      locals: { [local]: source.body[repetition] },
    },
    members: members.map((member) => (reused.includes(member) ? off(member) : member)),
  };
}

import type { Fields } from '../../../kubernetes/objects/object';
import { evaluated } from '../../emit/expression';
import { type Block, repetitionOf } from './configuration';

// Users' state holds this name and its keys, so they never change.
const FIRST_PLAN = 'brownfield_first_planned';

/**
 * Stops a plan that would create a `kubectl_manifest` over an object. Field managers cannot tell one Terraform state from
 * another, but a resource's id is unknown unless this state holds it, and an unknown `for_each` is an error.
 * @param unchecked An expression for the addresses of the blocks whose objects were not looked up.
 * @param path An expression for the module's address.
 */
export function overwriteGuard(
  blocks: readonly Block[],
  unchecked: string,
  path: string,
): { locals: Fields; resources: Fields } | undefined {
  if (blocks.length === 0) return undefined;
  const idsOf = (block: Block): string => {
    const { address } = block;
    const ids = repetitionOf(block)
      ? `{for k, r in ${address} : "[\${jsonencode(k)}]" => r.id}`
      : `{for r in ${address}[*] : "" => r.id}`;
    return evaluated(ids);
  };
  return {
    locals: {
      '//': 'A kubectl_manifest overwrites what exists, so this state must hold it already.',
      brownfield_ids: Object.fromEntries(blocks.map((block) => [block.address, idsOf(block)])),
      brownfield_applied_here:
        '${{for at, o in local.brownfield_here : "${at} ${o.id}" => merge(o, {at = at}) if o.applies && o.action != "off"}}',
      brownfield_unasked_here: '${{for key, o in local.brownfield_applied_here : key => o if o.unasked}}',
      // For the message alone, since "terraform import" has no plantimestamp().
      brownfield_suspects: evaluated(
        `[for key, o in local.brownfield_unasked_here : o.id if terraform_data.${FIRST_PLAN}[key].input == plantimestamp()]`,
      ),
      brownfield_prefix: evaluated(`replace(${path}, "/\\\\[(\\\\d+|\\".*?\\")\\\\]/", "")`),
      brownfield_appliers: blocks.map(({ address }) => address),
      brownfield_unseen: evaluated(
        `[for at in local.brownfield_appliers : at if contains(${unchecked}, "\${local.brownfield_prefix}\${at}")]`,
      ),
      brownfield_unasked_ids:
        '${{for key, o in local.brownfield_unasked_here : key => local.brownfield_ids[split("[", o.at)[0]][trimprefix(o.at, split("[", o.at)[0])]}}',
      brownfield_unseen_ids: '${flatten([for at in local.brownfield_unseen : values(local.brownfield_ids[at])])}',
      // Either id will do: after the first apply, the resource's own is also unknown when it is replaced.
      brownfield_held: [
        evaluated(
          `[for key, id in local.brownfield_unasked_ids : anytrue([id != "", terraform_data.${FIRST_PLAN}[key].id != ""])]`,
        ),
        '${[for id in local.brownfield_unseen_ids : id != ""]}',
      ],
      brownfield_if_suspect:
        'one of ${join(", ", local.brownfield_suspects)} exists outside this state: list it in the variable brownfield_reuse or brownfield_adopt',
      brownfield_unseen_list: '${join(", ", formatlist("%s%s", local.brownfield_prefix, local.brownfield_unseen))}',
      brownfield_if_unseen:
        '${local.brownfield_unseen_list} may overwrite what exists: check, and list it in the variable brownfield_overwrite',
      brownfield_risks_here: [
        '${length(local.brownfield_suspects) > 0 ? local.brownfield_if_suspect : ""}',
        '${length(local.brownfield_unseen) > 0 ? local.brownfield_if_unseen : ""}',
      ],
      // Terraform shows it with its error about an unknown for_each.
      brownfield_why_not: '${join("; or ", compact(local.brownfield_risks_here))}',
    },
    resources: {
      [FIRST_PLAN]: {
        for_each: '${toset(keys(local.brownfield_applied_here))}',
        input: '${plantimestamp()}',
        lifecycle: { ignore_changes: ['input'] },
      },
      brownfield_overwrites_nothing: {
        for_each: '${{for i, held in flatten(local.brownfield_held) : i => local.brownfield_why_not if !held}}',
      },
    },
  };
}

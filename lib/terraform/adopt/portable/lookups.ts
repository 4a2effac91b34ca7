import { type Fields, mapValues } from '../../../kubernetes/objects/object';
import { evaluated, literal } from '../../emit/expression';

// Users' state holds the names and keys of these resources, so they never change.
const LATCH = 'brownfield_found';
const GUARD = 'brownfield_imported';
const REUSED = 'brownfield_reused';
/** By address: what the resources need to know of someone else's object. A local in the root, a variable elsewhere. */
export const EXISTING = 'brownfield_existing';

/** The blocks that would overwrite an object without a look, and may not. A local in the root, a variable elsewhere. */
export const UNCHECKED = 'brownfield_unchecked';

/** What the root module must look up. */
export interface Lookups {
  /** By the block's address: what it declares. */
  readonly resources: Fields;
  readonly providers: readonly string[];
  /** The providers through which a custom resource may be declared before its CRD exists. */
  readonly crdProviders: readonly string[];
  readonly releaseProviders: readonly string[];
  /** The addresses of blocks that overwrite what exists, and whose objects cannot be looked up. */
  readonly unchecked: readonly string[];
  readonly imports: readonly Fields[];
  readonly locals: Fields;
}

const BUILT_IN_GROUPS = ['admissionregistration', 'apiextensions', 'apiregistration', 'certificates', 'coordination']
  .concat('discovery', 'flowcontrol.apiserver', 'networking', 'node', 'rbac.authorization', 'scheduling', 'storage')
  .map((group) => `${group}.k8s.io`)
  .concat('v1', 'apps', 'autoscaling', 'batch', 'policy');

/** Each has a required field that cannot change, so its creator stays a field manager. */
const KINDS_THAT_KEEP_THEIR_CREATOR = ['CustomResourceDefinition', 'APIService', 'StorageClass', 'IngressClass']
  .concat('PriorityClass', 'RuntimeClass', 'RoleBinding', 'ClusterRoleBinding', 'PersistentVolumeClaim')
  .concat('Deployment', 'DaemonSet', 'StatefulSet');

/** A release's records hold its values, so it is known by its objects of these kinds, which hold none. */
const SIGNS_OF_A_RELEASE = ['Service', 'ServiceAccount'];

/** Terraform 1.7 imports during a destroy, and deletes what it imported. Only a guard that is imported too stops that. */
const GUARD_IMPORT = {
  // The function came with 1.10.
  for_each: '${toset([for key in local.brownfield_guard_keys : key if !can(ephemeralasnull(true))])}',
  to: `terraform_data.${GUARD}[each.key]`,
  id: 'guard',
};

const each = (map: string, value: string, condition?: string): string =>
  evaluated(`{for at, o in local.brownfield_${map} : at => ${value}${condition ? ` if ${condition}` : ''}}`);
const of = (map: string): string => `local.brownfield_${map}[at]`;
const nameOf = (provider: string): string => `brownfield_${provider.replace('.', '_')}`;
const listed = (map: string): string =>
  evaluated(`join(", ", [for at, o in local.brownfield_${map} : "\${o.id} (\${at})"])`);

/** The blocks with which a root module decides, while Terraform plans, about each object that exists. */
export function lookupBlocks(lookups: Lookups): Fields {
  const { resources, providers, crdProviders, releaseProviders, unchecked, imports, locals } = lookups;
  const found = (provider: string): string =>
    evaluated(
      `{for at, found in data.kubernetes_resources.${nameOf(provider)} : at => found.objects[0] if length(found.objects) > 0}`,
    );
  const served = (provider: string): string =>
    evaluated(`flatten(data.kubernetes_resources.${nameOf(provider)}_crds[*].objects)`);
  const data = [
    ...providers.map((provider): [string, Fields] => [
      nameOf(provider),
      {
        provider,
        for_each: each('sought', 'o', `!o.release && o.provider == ${literal(provider)}`),
        api_version: '${each.value.api_version}',
        kind: '${each.value.kind}',
        namespace: '${each.value.namespace}',
        field_selector: 'metadata.name=${each.value.name}',
      },
    ]),
    ...crdProviders.map((provider): [string, Fields] => [
      `${nameOf(provider)}_crds`,
      {
        provider,
        count: '${length(local.brownfield_custom) > 0 ? 1 : 0}',
        api_version: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
      },
    ]),
    ...releaseProviders.flatMap((provider) =>
      SIGNS_OF_A_RELEASE.map((kind): [string, Fields] => [
        `${nameOf(provider)}_${kind}`,
        {
          provider,
          for_each: each('sought', 'o', `o.release && o.provider == ${literal(provider)}`),
          api_version: 'v1',
          kind,
          namespace: '${each.value.namespace}',
          label_selector: 'app.kubernetes.io/managed-by=Helm',
        },
      ]),
    ),
  ];
  const signs = releaseProviders.flatMap((provider) =>
    SIGNS_OF_A_RELEASE.map((kind) => evaluated(`data.kubernetes_resources.${nameOf(provider)}_${kind}`)),
  );
  const crds = Object.fromEntries(crdProviders.map((provider) => [provider, served(provider)]));
  const isServed = `contains(local.brownfield_served[o.provider], "\${o.api_version} \${o.kind}")`;
  const visible = each(
    'objects',
    'o',
    `o.name != null${crdProviders.length > 0 ? ' && !contains(local.brownfield_unserved, at)' : ''}`,
  );
  return {
    variable: {
      brownfield_reuse: choice('to use as they are. One that is in the state is destroyed, so "state rm" it first.'),
      brownfield_adopt: choice('to import and change as declared. They are never destroyed.'),
      ...(unchecked.length > 0 && {
        brownfield_overwrite: {
          type: 'list(string)',
          default: [],
          description: 'Addresses of resources whose objects cannot be looked up, and that may overwrite what exists.',
        },
      }),
    },
    locals: [
      { '//': 'What each resource declares.', ...locals, brownfield_resources: resources },
      {
        '//': 'One object for each instance.',
        brownfield_defaults: {
          namespace: null,
          versions: [],
          manager: 'Terraform',
          applies: false,
          release: false,
          leaves_mark: false,
          bare: false,
          counted: false,
          needed_because: '',
          digest: '',
          keys: [[]],
          each: {},
        },
        brownfield_blocks: each('resources', 'merge(local.brownfield_defaults, {address = at, block = at}, o)'),
        brownfield_by_block: each(
          'blocks',
          '[for i, keys in o.keys : merge(o, {for field, all in o.each : field => all[i]}, {keys = keys, each = null})]',
        ),
        brownfield_instances:
          '${{for o in flatten(values(local.brownfield_by_block)) : format(o.address, o.keys...) => o}}',
        brownfield_plain: '${jsondecode(nonsensitive(sensitive(jsonencode(local.brownfield_instances))))}',
        brownfield_objects: each('plain', 'merge(o, {id = join("/", compact([o.kind, o.namespace, o.name]))})'),
        brownfield_visible: visible,
        brownfield_blind: unchecked,
        [UNCHECKED]: unchecked.length > 0 ? '${setsubtract(local.brownfield_blind, var.brownfield_overwrite)}' : [],
      },
      {
        '//': 'A lookup enters the state. So a Secret is read only to import it, or to fail the plan before it is overwritten.',
        brownfield_private: each('visible', 'o', 'o.release || o.kind == "Secret"'),
        brownfield_listed: each('private', 'o', 'contains(local.brownfield_chosen, o.id)'),
        brownfield_at_risk: each('private', 'o', `o.applies && !can(${of('listed')})`),
        brownfield_readable: each(
          'private',
          `o.release || o.applies ? !can(${of('listed')}) : contains(var.brownfield_adopt, o.id)`,
        ),
        brownfield_sought: each('visible', 'o', `try(${of('readable')}, true)`),
        brownfield_lookups: [
          each('listed', '{}', `!${of('readable')}`),
          ...providers.map(found),
          ...(signs.length > 0 ? [each('signs', 'o[0]', 'length(o) > 0')] : []),
        ],
        brownfield_live: '${merge(local.brownfield_lookups...)}',
      },
      ...(signs.length > 0
        ? [
            {
              '//': "A release's records hold its values, so it is known by objects that hold none.",
              brownfield_by_kind: signs,
              brownfield_of_helm: each(
                'private',
                'flatten([for found in local.brownfield_by_kind : try(found[at].objects, [])])',
              ),
              brownfield_installed: each(
                'of_helm',
                '[for one in o : one if try(one.metadata.annotations["helm.sh/resource-policy"], "") != "keep"]',
              ),
              brownfield_release: 'meta.helm.sh/release-name',
              brownfield_signs: each(
                'installed',
                `[for s in o : s if try(s.metadata.annotations[local.brownfield_release], "") == ${of('objects')}.name]`,
              ),
            },
          ]
        : []),
      ...(crdProviders.length > 0
        ? [
            {
              '//': 'A kind whose CRD is still to come has no objects, and cannot be looked up.',
              brownfield_built_in: BUILT_IN_GROUPS,
              brownfield_custom: each(
                'objects',
                'o',
                'o.applies && !contains(local.brownfield_built_in, split("/", o.api_version)[0])',
              ),
              brownfield_crds: crds,
              brownfield_served: each(
                'crds',
                'flatten([for c in o : [for v in c.spec.versions : "${c.spec.group}/${v.name} ${c.spec.names.kind}" if v.served]])',
              ),
              brownfield_unserved: evaluated(`[for at, o in local.brownfield_custom : at if !${isServed}]`),
            },
          ]
        : []),
      {
        '//': "An object is someone else's if Terraform has set none of its fields, and something that creates objects has.",
        brownfield_managers: each(
          'live',
          'try([for m in o.metadata.managedFields : m.manager if try(m.subresource, null) != "status"], [])',
        ),
        brownfield_own: each(
          'managers',
          `anytrue([for m in o : m == ${of('objects')}.manager || can(regex(local.brownfield_terraform, m))])`,
        ),
        brownfield_terraform: '^(Terraform|HashiCorp|terraform-provider-)',
        brownfield_creators: each(
          'managers',
          '[for m in o : m if !can(regex("^kubectl-(edit|patch|label|annotate|set|rollout)$", m))]',
        ),
        brownfield_foreign: each('creators', `!${of('own')} && (length(o) > 0 || ${of('objects')}.leaves_mark)`),
      },
      {
        '//': `That is judged once for each name, and kept in terraform_data.${LATCH}.`,
        brownfield_first: each('visible', `terraform_data.${LATCH}["\${at} \${o.id}"].input`),
        // The provider leaves out the metadata of a custom resource whose schema does not mention it.
        brownfield_uids: each('live', 'try(o.metadata.uid, "hidden")'),
        brownfield_same: each('uids', `o == ${of('first')}.uid`),
        brownfield_proven: each('foreign', `o && !${of('unproven')}`),
        brownfield_not_created: each('same', `o || ${of('proven')} || can(${of('listed')})`),
        brownfield_present: each('live', of('objects'), `${of('not_created')} && !can(${of('at_risk')})`),
        brownfield_claimed: each('present', `${of('first')}.foreign || o.applies && ${of('proven')}`),
        brownfield_theirs: each('present', 'o', `${of('claimed')} || contains(local.brownfield_chosen, o.id)`),
        brownfield_chosen: '${concat(var.brownfield_reuse, var.brownfield_adopt)}',
      },
      {
        '//': 'What happens to it: "off" has no instance, "keep" and "adopt" are imported, "write" is applied over it, and "ask" stops the plan.',
        // kubectl_manifest would print a Secret that it imports.
        brownfield_adoption: each('visible', 'o.applies && o.kind == "Secret" ? "write" : "adopt"'),
        brownfield_reuse_as: each('visible', 'contains(var.brownfield_reuse, o.id) ? o.if_reused : ""'),
        brownfield_choice: each(
          'visible',
          `contains(var.brownfield_adopt, o.id) ? ${of('adoption')} : ${of('reuse_as')}`,
        ),
        brownfield_unclear: each('theirs', `o.applies && (${of('unproven')} || !${of('first')}.foreign)`),
        // A manifest with no fields leaves no manager, and nor does any write before the next server-side apply.
        brownfield_applied: each('live', 'contains(try(o.metadata.managedFields[*].operation, []), "Apply")'),
        brownfield_untracked: each('creators', 'contains(o, "before-first-apply") || contains(o, "brownfield-adopt")'),
        // Nor does one whose fields were all overwritten. Only a manager as old as the object rules that out.
        brownfield_ages: each(
          'live',
          'try([for m in o.metadata.managedFields : try(timecmp(m.time, o.metadata.creationTimestamp), 1)], [])',
        ),
        brownfield_original: each('ages', 'anytrue([for age in o : age <= 0])'),
        brownfield_keep_creator: KINDS_THAT_KEEP_THEIR_CREATOR,
        brownfield_rewritten: each('original', `!o && !contains(local.brownfield_keep_creator, ${of('objects')}.kind)`),
        brownfield_no_trace: each('theirs', `${of('untracked')} || o.bare && ${of('applied')}`),
        brownfield_maybe_held: each(
          'theirs',
          `o.if_found == "off" && (${of('no_trace')} || try(${of('first')}.rewritten, false))`,
        ),
        brownfield_shares_manager: each('creators', `contains(o, "kubectl") && ${of('objects')}.manager == ""`),
        brownfield_unproven: each('creators', `length(o) == 0 || ${of('shares_manager')}`),
        brownfield_default: each('theirs', `${of('unclear')} || ${of('maybe_held')} ? "ask" : o.if_found`),
        brownfield_action: each('default', `coalesce(${of('choice')}, o)`),
        brownfield_off: each('theirs', 'o', `${of('action')} == "off"`),
        brownfield_imports: each('theirs', 'o', `contains(["keep", "adopt"], ${of('action')})`),
        brownfield_meant: each('first', `coalesce(${of('choice')}, o.foreign ? ${of('objects')}.if_found : "create")`),
        brownfield_guarded: each('visible', 'o', `contains(["keep", "adopt", "write"], ${of('meant')})`),
        brownfield_guard_keys: '${toset([for at, o in local.brownfield_guarded : "${at} ${o.id}"])}',
        brownfield_to_import: each(
          'resources',
          '{for address, one in local.brownfield_imports : address => one.keys if one.block == at}',
        ),
        brownfield_import_ids: each(
          'imports',
          `format(o.import_id, o.api_version, o.kind, o.name, ${of('namespaces')})`,
        ),
        brownfield_namespaces: each(
          'imports',
          `try(format(o.import_namespace, coalesce(try(${of('live')}.metadata.namespace, o.namespace))), "")`,
        ),
        brownfield_hidden_key: '^([^/]+\\.)?kubernetes\\.io/|^deprecated\\.daemonset\\.',
        brownfield_shown_key: '^(app|service\\.beta)\\.kubernetes\\.io/',
        brownfield_kept: each('imports', of('live')),
        ...mapValues({ brownfield_labels: 'labels', brownfield_annotations: 'annotations' }, (map) =>
          each('kept', `try({for k, v in o.metadata.${map} : k => v if !contains(local.brownfield_hidden, k)}, {})`),
        ),
        brownfield_keys:
          '${flatten([for o in values(local.brownfield_kept) : [try(keys(o.metadata.labels), []), try(keys(o.metadata.annotations), [])]])}',
        brownfield_hidden:
          '${[for k in local.brownfield_keys : k if can(regex(local.brownfield_hidden_key, k)) && !can(regex(local.brownfield_shown_key, k))]}',
        brownfield_contents: each(
          'kept',
          '{data = try(o.data, null), binary_data = try(o.binaryData, null), immutable = try(o.immutable, null)}',
        ),
        brownfield_metadata: each('kept', `{labels = ${of('labels')}, annotations = ${of('annotations')}}`),
        brownfield_as_found: each('contents', `merge(o, ${of('metadata')})`, `${of('action')} == "keep"`),
        // An import that has disappeared is created, and stays guarded.
        brownfield_told: '${merge(local.brownfield_applying, local.brownfield_guarded, local.brownfield_theirs)}',
        brownfield_applying: each('objects', 'o', 'o.applies && o.name != null'),
        brownfield_unasked: each('live', `!can(${of('theirs')}) && ${of('choice')} == ""`),
        brownfield_guards: each('told', `{guarded = can(${of('guarded')}), key = try(reverse(o.keys)[0], null)}`),
        brownfield_risks: each('told', `{id = o.id, applies = o.applies, unasked = try(${of('unasked')}, false)}`),
        brownfield_outcomes: each(
          'told',
          `{name = o.name, action = try(${of('action')}, "create"), found = try(${of('metadata')}, null)}`,
        ),
        brownfield_decided: each('outcomes', `merge(o, try(${of('as_found')}, {}), ${of('guards')}, ${of('risks')})`),
        // Through this, a plan with -target makes the checks too.
        [EXISTING]:
          '${[local.brownfield_decided, local.brownfield_no_secrets, terraform_data.brownfield_checks.id][0]}',
      },
      {
        '//': 'An edit to a resource that is switched off has no effect.',
        brownfield_watched:
          '${{for at, o in local.brownfield_off : "${at} ${o.id}" => o if o.digest != "" && o.kind != "Secret"}}',
        brownfield_ignored: evaluated(
          `[for at, o in local.brownfield_watched : at if terraform_data.${REUSED}[at].input != o.digest]`,
        ),
        brownfield_how_to_apply: `List each in the variable brownfield_adopt to apply it, or "state rm" terraform_data.${REUSED} to end this warning.`,
      },
      {
        '//': 'What stops the plan.',
        brownfield_undecided: each('theirs', 'o', `${of('action')} == "ask" && o.if_reused != "ask"`),
        brownfield_needed: each('theirs', 'o', `${of('action')} == "ask" && o.if_reused == "ask"`),
        brownfield_needed_list:
          '${join("; ", [for at, o in local.brownfield_needed : "${o.id} (${at}), because ${o.needed_because}"])}',
        brownfield_secrets: each('at_risk', 'o', `try(${of('foreign')} && !${of('shares_manager')}, false)`),
        brownfield_secrets_list: listed('secrets'),
        brownfield_secrets_error:
          "These Secrets are someone else's: ${local.brownfield_secrets_list}. List each in the variable brownfield_reuse, or in brownfield_adopt to overwrite it.",
        // A failed precondition is only a warning to a refresh, which would then store what was read.
        brownfield_no_secrets:
          '${tobool(length(local.brownfield_secrets) == 0 ? "true" : local.brownfield_secrets_error)}',
        brownfield_serves: each('off', `try([for v in ${of('live')}.spec.versions : v.name if v.served], [])`),
        brownfield_lacks: each(
          'off',
          `join(", ", setsubtract(o.versions, ${of('serves')}))`,
          'o.kind == "CustomResourceDefinition"',
        ),
        brownfield_outdated:
          '${[for at, lacks in local.brownfield_lacks : "${local.brownfield_off[at].id} (${at}) does not serve ${lacks}" if lacks != ""]}',
        brownfield_on:
          '${[for at, o in local.brownfield_objects : replace(at, "/\\\\[\\\\d+\\\\]$/", "") if o.counted && !can(local.brownfield_off[at])]}',
        brownfield_mixed: each('off', 'o', 'contains(local.brownfield_on, replace(at, "/\\\\[\\\\d+\\\\]$/", ""))'),
        brownfield_undecided_list: listed('undecided'),
        brownfield_mixed_list: listed('mixed'),
        brownfield_how_to_choose:
          'List each in the variable brownfield_adopt if it is in this state, or to take it over. Else list it in brownfield_reuse.',
        brownfield_how_to_free:
          'List each in the variable brownfield_adopt instead, to apply what is declared to it. To leave it as it is, change what needs it, and generate the files again.',
      },
    ],
    ...(data.length > 0 && { data: { kubernetes_resources: Object.fromEntries(data) } }),
    resource: {
      terraform_data: {
        [LATCH]: {
          // Also for what cannot be looked up yet, which would else be judged after we have created it.
          for_each: '${{for at, o in local.brownfield_objects : "${at} ${o.id}" => at}}',
          input: {
            uid: '${try(local.brownfield_uids[each.value], "")}',
            foreign: '${try(local.brownfield_foreign[each.value], false)}',
            rewritten: '${try(local.brownfield_rewritten[each.value], false)}',
          },
          lifecycle: { ignore_changes: ['input'] },
        },
        [REUSED]: {
          for_each: '${local.brownfield_watched}',
          input: '${each.value.digest}',
          lifecycle: { ignore_changes: ['input'] },
        },
        [GUARD]: {
          '//': 'Refuses to destroy or rename an imported object. To let one go, "state rm" it and its instance here.',
          for_each: '${local.brownfield_guard_keys}',
          lifecycle: { prevent_destroy: true },
        },
        brownfield_checks: {
          lifecycle: {
            precondition: [
              none(
                'undecided',
                'Terraform cannot tell whether this state holds ${local.brownfield_undecided_list}. ${local.brownfield_how_to_choose}',
              ),
              none(
                'needed',
                'These exist, and brownfield_reuse cannot switch them off: ${local.brownfield_needed_list}. ${local.brownfield_how_to_free}',
              ),
              none(
                'outdated',
                '${join("; ", local.brownfield_outdated)}. Have its owner upgrade it, or list it in the variable brownfield_adopt.',
              ),
              none(
                'mixed',
                'These exist, and "count" cannot leave out only some instances: ${local.brownfield_mixed_list}. List them in the variable brownfield_adopt.',
              ),
            ],
          },
        },
      },
    },
    check: {
      brownfield_edits: {
        assert: none(
          'ignored',
          'These are reused, so their edits have no effect: ${join(", ", local.brownfield_ignored)}. ${local.brownfield_how_to_apply}',
        ),
      },
    },
    import: [...imports, GUARD_IMPORT],
  };
}

function choice(purpose: string): Fields {
  return {
    type: 'list(string)',
    default: [],
    description: `Existing objects, as Kind/name or Kind/namespace/name, ${purpose}`,
  };
}

function none(map: string, message: string): Fields {
  return { condition: evaluated(`length(local.brownfield_${map}) == 0`), error_message: message };
}

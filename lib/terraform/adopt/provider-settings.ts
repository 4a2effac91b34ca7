import { readFileSync } from 'node:fs';
import { isAbsolute, join, parse, relative, resolve } from 'node:path';
import { type Fields, fieldsAt, isEmpty, mapStrings, pick } from '../../kubernetes/objects/object';
import { items } from '../../kubernetes/views/tolerant';
import type { TerraformPlan } from '../run/json';
import { parsed } from './block-source';
import { configurationIn, LINKED_MODULES, type ModuleTree } from './module-files';
import { blocksIn } from './provider-arguments';
import { firstBlock } from './writers';

// A plan shows a provider's argument only if it is a constant. So the trial plan gets a resource whose input is the
// other ones, and Terraform itself evaluates them.

const FILE = 'brownfield_provider_settings.tf.json';
const NAME_A_CLUSTER = [
  ...['config_path', 'config_paths'],
  ...['config_context', 'config_context_cluster', 'config_context_auth_info'],
];
/** Spares most runs the parser. */
const MAY_BE_COMPUTED = /config_(path|context)\w*"?\s*[=:](?!\s*"[^"$%]*"\s*([,}\n#]|$))/;

const probeName = (reference: string): string => `brownfield_settings_of_${reference.replace('.', '--')}`;

/** Files for a trial plan, by their paths from the root module. */
export async function settingsProbes({ root, local }: ModuleTree, program: string): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const folder of local.filter((one) => !one.startsWith(LINKED_MODULES))) {
    const probes = [...(await providersIn(join(root, folder), program))]
      .filter(([, settings]) => !('host' in settings))
      .map(([reference, settings]) => {
        const input = { cwd: '${abspath(path.root)}', settings: pick(settings, NAME_A_CLUSTER) };
        return [probeName(reference), { input }] as const;
      });
    if (probes.length > 0)
      files.set(join(folder, FILE), JSON.stringify({ resource: { terraform_data: Object.fromEntries(probes) } }));
  }
  return files;
}

/**
 * The values that a provider's probe has in the plan.
 * @param module The address of the module that configures it; undefined for the root.
 */
export function probedSettings(plan: TerraformPlan, root: string, reference: string, module?: string): Fields {
  const address = [module, 'terraform_data', probeName(reference)].filter(Boolean).join('.');
  const probe = items(plan.resource_changes).find((one) => one.address === address);
  const { cwd, settings } = fieldsAt(probe?.change?.after, 'input');
  if (typeof cwd !== 'string') return {};
  // The plan ran in a tree of links, which is gone, and to which `abspath` leads.
  const links = resolve(cwd, relative(root, parse(root).root));
  const outOfLinks = (text: string): string =>
    isAbsolute(text) && resolve(text).startsWith(links) ? resolve(root, relative(cwd, text)) : text;
  return fieldsAt(mapStrings(settings, outOfLinks));
}

/** The helm provider has them in a block of their own. */
export function withSettings(settings: Fields, values: Fields): Fields {
  return 'kubernetes' in settings && !isEmpty(values)
    ? { ...settings, kubernetes: { ...firstBlock(settings.kubernetes), ...values } }
    : { ...settings, ...values };
}

/** Each provider's arguments in Terraform's JSON syntax, by its reference. None if all that matter are constants. */
async function providersIn(folder: string, program: string): Promise<Map<string, Fields>> {
  const isOverride = (name: string): number => Number(/(^|_)override\./.test(name));
  const files = configurationIn(folder)
    .filter((name) => program.includes('tofu') || !/\.tofu(\.json)?$/.test(name))
    .sort((one, other) => isOverride(one) - isOverride(other))
    .map((name) => ({ name, text: readFileSync(join(folder, name), 'utf8').replace(/^\uFEFF/, '') }))
    .filter(({ text }) => text.includes('provider') && text.includes('config_'));
  const providers = new Map<string, Fields>();
  if (!files.some(({ text }) => MAY_BE_COMPUTED.test(text))) return providers;
  for (const { name: file, text } of files) {
    for (const [name, given] of Object.entries(fieldsAt(await parsed(file, text), 'provider'))) {
      for (const block of blocksIn(given)) {
        const reference = typeof block.alias === 'string' ? `${name}.${block.alias}` : name;
        providers.set(reference, { ...providers.get(reference), ...block, ...firstBlock(block.kubernetes) });
      }
    }
  }
  return providers;
}

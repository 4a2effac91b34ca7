import type { IConstruct } from 'constructs';
import { type Addon, optionsFor } from '../../constructs/addon';
import { fileWithoutSopsKeys } from '../../constructs/needed-inputs';
import { outputsIn } from '../../constructs/outputs';
import { withSecretsOfAddon } from '../../constructs/platform-secrets';
import { CRD, kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { credentialsIn } from '../../secrets/classifier';
import { withoutSopsKeysFor } from '../../secrets/inputs/sops';
import { registerSecrets } from '../../secrets/text/mask';
import { during } from '../../support/activity';
import { unique } from '../../support/collections';
import { throwTogether } from '../../support/errors';
import { installedCrdsOf } from './left-out';
import { describeAddon, type DescribedAddon, isInOrder, nameOf, orderAddons } from './order';
import { type AddonInputs, AddonRun, type RenderedAddon } from './render-addon';
import { type Capabilities, needsOfUse } from './use';

interface Node extends Capabilities {
  readonly name: string;
  readonly addon: Addon;
}

/**
 * Renders providers before those who require them. What an included addon provides and requires shows only while its
 * includer renders. If that proves the order wrong, all render again. What is known only grows, so this ends.
 */
export async function renderInOrder(addons: readonly Addon[], setting: AddonInputs): Promise<RenderedAddon[]> {
  const known = new Map<Addon, Node>(addons.map((addon) => [addon, nodeOf(addon)]));
  for (;;) {
    setting.provided.clear();
    setting.outputs.problems.clear();
    setting.definers.length = 0;
    const rendered: RenderedAddon[] = [];
    const failures: unknown[] = [];
    const seen: Node[] = [];
    for (const node of orderAddons([...known.values()])) {
      let run: AddonRun | undefined;
      try {
        run = new AddonRun(await withOutputsFilled(node.addon, setting), setting);
        const render = run.render.bind(run);
        const one = await during(`Rendering ${node.name}`, () => amongSecretsOf(node.addon, render));
        rendered.push(one);
        const crds = one.whyLeftOut === undefined ? crdsIn(one) : installedCrdsOf(node.name, setting);
        if (crds.length + run.capabilities().requires.length > 0)
          setting.definers.push({ ...run.capabilities(), crds });
      } catch (cause) {
        // It may have failed only because it lacked its provider's facts.
        failures.push(cause);
      }
      const { provides, requires } = run?.capabilities() ?? node;
      const learned = {
        ...node,
        provides: unique([...node.provides, ...provides]),
        requires: unique([...node.requires, ...requires]),
      };
      known.set(node.addon, learned);
      seen.push(learned);
    }
    if (!isInOrder(seen) || (await readsUnlisted(rendered, setting))) continue;
    if (failures.length === 1) throw failures[0];
    throwTogether(failures);
    return rendered;
  }
}

function crdsIn({ added }: RenderedAddon): KubeObject[] {
  return added.flatMap(({ object, options }) => (kindOf(object) === CRD && options.skip === undefined ? [object] : []));
}

function amongSecretsOf<Result>(addon: Addon, render: () => Result): Result {
  // The addon was constructed before it was known for which platform's snapshot these count.
  registerSecrets(credentialsIn(addon.options));
  return withSecretsOfAddon(addon, () => withoutSopsKeysFor(fileWithoutSopsKeys(addon), render));
}

/**
 * Where the inventory is lost, only the rendering tells which kinds to look for our objects in. Addons must see those to
 * keep what they generated.
 * @returns Whether more was read.
 */
async function readsUnlisted(rendered: readonly RenderedAddon[], { inspection }: AddonInputs): Promise<boolean> {
  const { ownership, cluster } = inspection;
  if (!ownership.isInventoryMissing || !cluster.snapshot.objects.some((one) => ownership.isUnlisted(one))) return false;
  const needs = rendered
    .flatMap(({ added }) => added)
    .map(({ object, options }) => ({
      kind: kindOf(object),
      namespace: object.metadata.namespace ?? options.namespace ?? 'default',
    }));
  await inspection.cover(needs);
  return inspection.cluster.snapshot.objects.length > cluster.snapshot.objects.length;
}

/** To use an addon's output is to require that addon. What else such a user requires shows once it is filled in. */
function nodeOf(addon: Addon): Node {
  const name = nameOf(addon);
  const { provides = [], requires = [] } = addon.unfilledOptions ? addon.common : describeAddon(addon);
  const used = outputsIn(addon.unfilledOptions, `Addon ${name}`).map((output) => outputsOf(output.addon));
  return { addon, name, provides: [...provides, outputsOf(addon)], requires: unique([...requires, ...used]) };
}

function outputsOf({ node }: IConstruct): string {
  return `the outputs of ${node.path}`;
}

async function withOutputsFilled(addon: Addon, { outputs, inspection }: AddonInputs): Promise<DescribedAddon> {
  if (!addon.unfilledOptions) return describeAddon(addon);
  const name = nameOf(addon);
  const filled = outputs.fill(addon.unfilledOptions, `Addon ${name}`);
  const described = describeAddon(addon, optionsFor(addon.definition, filled, name));
  await inspection.cover(needsOfUse(described));
  return described;
}

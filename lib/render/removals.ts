import { BUILT_IN_KNOWLEDGE } from '../addons/knowledge';
import { identityOf, type PlatformRoot, whyMaybeCutOff } from '../constructs/platform-root';
import { addonsUnder, allAddonsUnder } from '../constructs/tree';
import { deleteHookChoices } from '../helm/uninstall';
import { type Desired, DESIRED_VERSION, type Removals } from '../model/desired';
import { needsOfKnowledge } from './addons/known-addons';
import { describeAddon, nameOf } from './addons/order';
import type { RenderedAddon } from './addons/render-addon';
import { homeOf } from './config-home';

export function removalsIn(platform: PlatformRoot, rendered: readonly RenderedAddon[]): Removals {
  const enabled = new Set(addonsUnder(platform));
  const disabled = allAddonsUnder(platform).filter((addon) => !enabled.has(addon));
  const addonIds = new Set(rendered.map(({ outcome }) => outcome.addonId));
  const cutOff = whyMaybeCutOff(platform);
  return {
    // An entry may have another name for the addon, or none. Its id tells too, unless an enabled one shares it.
    disabled: disabled.flatMap((addon) => {
      const addonId = addon.unfilledOptions ? undefined : describeAddon(addon).addonId;
      return addonId === undefined || addonIds.has(addonId) ? [nameOf(addon)] : [nameOf(addon), addonId];
    }),
    isEverything: platform.node.children.length === 0 && !platform.managed?.length && cutOff === undefined,
    isDestroy: false,
    withEmptySource: rendered
      .filter(({ problems }) => problems.some(({ code }) => code === 'empty-source'))
      .map(({ outcome }) => outcome.name),
    emptyFiles: rendered
      .filter(({ emptyFiles }) => emptyFiles.length > 0)
      .map(({ outcome, emptyFiles }) => ({ addon: outcome.name, paths: emptyFiles })),
    cutOff,
    deleteHooks: deleteHookChoices(optionsByName(platform)),
  };
}

/** The platform with nothing declared. Destroying is applying that, so the same rules protect it. */
export function nothingOf(platform: PlatformRoot, id: string | undefined = platform.settings.id): Desired {
  return {
    version: DESIRED_VERSION,
    platform: { ...identityOf(platform), id },
    home: id ? undefined : homeOf(platform.directory),
    addons: [],
    own: { declarations: [], problems: [] },
    dependencies: [],
    removals: {
      disabled: [],
      isEverything: true,
      isDestroy: true,
      withEmptySource: [],
      emptyFiles: [],
      deleteHooks: deleteHookChoices(optionsByName(platform)),
    },
    inheritances: [],
    reads: needsOfKnowledge(BUILT_IN_KNOWLEDGE),
    knowledge: [],
    problems: [],
  };
}

function optionsByName(platform: PlatformRoot): [string, unknown][] {
  return allAddonsUnder(platform).map((addon) => [nameOf(addon), addon.options]);
}

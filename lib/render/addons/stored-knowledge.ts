import { BUILT_IN_KNOWLEDGE } from '../../addons/knowledge';
import type { Desired, StoredKnowledge, StoredSign } from '../../model/desired';
import type { KnownAddon, KnownAddons } from '../../plan/capabilities/knowledge';
import type { Sign } from '../../plan/capabilities/signs';

/** What addons from other packages know, without their code. */
export function storedKnowledge(known: KnownAddons): StoredKnowledge[] {
  return [...known]
    .filter(([addon]) => !BUILT_IN_KNOWLEDGE.has(addon))
    .map(([addon, { signs = [] }]) => ({ addon, signs: signs.map(storedSign) }));
}

/** For planning with no config. The checks that other packages' addons make on objects are not repeated. */
export function knowledgeIn({ knowledge }: Desired): KnownAddons {
  const restored = knowledge.map(({ addon, signs }): [string, KnownAddon] => [
    addon,
    { signs: signs.map(({ image, ...sign }) => ({ ...sign, image: image && new RegExp(image.source, image.flags) })) },
  ]);
  return new Map([...BUILT_IN_KNOWLEDGE, ...restored]);
}

function storedSign({ product, image, crds, provides, ingressController, storageDriver, find }: Sign): StoredSign {
  const pattern = image && 'source' in image ? { source: image.source, flags: image.flags } : undefined;
  return { product, image: pattern, crds, provides, ingressController, storageDriver, lacksFinder: find !== undefined };
}

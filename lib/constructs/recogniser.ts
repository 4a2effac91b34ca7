import type { Witness } from '../model/declaration';
import type { Provision } from '../plan/capabilities/provision';
import { findBy, type Sign } from '../plan/capabilities/signs';
import { checkProvision } from './check-definition';
import type { AddonDefinition, Recogniser } from './contract';

/** What `defineChartAddon` takes beside the fields of any addon. */
interface ByImage {
  readonly image?: RegExp;
  readonly provides?: readonly string[];
}

/** The one place that reads `detect`, `witness`, `image`, and what `knowledge` says about finding the product. */
export function recogniserOf(definition: AddonDefinition, { image, provides = [] }: ByImage = {}): Recogniser {
  if (definition.recogniser) return definition.recogniser;
  const { name: product, knowledge } = definition;
  const finds = knowledge?.finds ?? {};
  const checked = (found: Provision | undefined, ...field: string[]): Provision | undefined => {
    checkProvision(definition, found, field);
    return found ?? undefined;
  };
  const byImage = image && { product, image, provides: provides.filter((one) => !Object.hasOwn(finds, one)) };
  const signs: Sign[] = [
    ...(knowledge?.signs ?? []),
    ...(byImage ? [byImage] : []),
    ...Object.entries(finds).map(([capability, find]): Sign => ({
      product,
      provides: [capability],
      find: (cluster) => checked(find(cluster), 'knowledge', 'finds', capability),
    })),
    ...Object.entries(knowledge?.ingressControllers ?? {}).map(([ingressController, image]) => ({
      product,
      image,
      ingressController,
    })),
    ...Object.entries(knowledge?.storageDrivers ?? {}).map(([storageDriver, image]) => ({
      product,
      image,
      storageDriver,
    })),
  ];
  const detect: Recogniser['detect'] = definition.detect
    ? // eslint-disable-next-line @typescript-eslint/prefer-nullish-coalescing -- "runs && provision" gives false
      (context): Provision | undefined => checked(definition.detect?.(context) || undefined, 'detect')
    : byImage && (({ cluster }): Provision | undefined => findBy(byImage, cluster));
  return {
    signs,
    detect: detect ?? undefined,
    witness: (options): Witness | undefined => definition.witness?.(options),
  };
}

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
  const witness: Recogniser['witness'] = (options) => definition.witness?.(options);
  if (definition.detect) {
    // It may be async, to use `lookUp`. And "runs && provision" gives false.
    const detect: Recogniser['detect'] = async (context) =>
      checked((await Promise.resolve(definition.detect?.(context))) || undefined, 'detect');
    return { signs, witness, detect, knowsProduct: true };
  }
  if (!byImage) return { signs, witness };
  return { signs, witness, detect: ({ cluster }) => findBy(byImage, cluster), knowsProduct: true };
}

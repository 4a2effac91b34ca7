import { CRD } from '../../kubernetes/objects/identity';
import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import type { ImagePattern } from '../../kubernetes/objects/same-image';
import { asText } from '../../kubernetes/views/tolerant';
import { type ClusterView, type Provision, provisionBy } from './provision';

/** What shows in a cluster that a product is installed: a workload that runs its image, and all of its CRDs. */
export interface Sign {
  /** For people. */
  readonly product: string;
  readonly image?: ImagePattern;
  /** By name. Give an image too, unless they are the whole product: CRDs outlive an uninstall. */
  readonly crds?: readonly string[];
  /** The capabilities that such an installation has. */
  readonly provides?: readonly string[];
  /** The `spec.controller` of the IngressClasses that the image serves. */
  readonly ingressController?: string;
  /** The `provisioner` of the StorageClasses that the image serves. */
  readonly storageDriver?: string;
  /** More facts, from the workload or else the first CRD. */
  readonly factsOf?: (evidence: KubeObject) => Fields;
  /** Looks for the installation, where the image and the CRDs are not enough to tell. */
  readonly find?: (cluster: ClusterView) => Provision | undefined;
  /** It had `find`, and was stored without it. What it does not show may be there all the same. */
  readonly lacksFinder?: boolean;
}

/** @throws Unknown */
export function findBy({ product, image, crds = [], factsOf }: Sign, cluster: Looking): Provision | undefined {
  const [running] = image ? cluster.running(image) : [];
  if (image && !running) return undefined;
  const found = crds.map((name) => cluster.list(CRD).find(({ metadata }) => metadata.name === name));
  const evidence = running?.workload ?? found[0];
  if (!evidence || found.includes(undefined)) return undefined;
  const facts = factsOf?.(evidence) ?? {};
  if (running) return provisionBy(product, running, facts);
  const version = asText(facts.version);
  return { provider: version ? `${product} ${version}` : product, evidence, facts };
}

type Looking = Pick<ClusterView, 'list' | 'running'>;

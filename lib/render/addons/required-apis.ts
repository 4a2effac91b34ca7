import { kindDefinedBy, servedBy } from '../../cluster/snapshot/cluster';
import { splitKindId } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { apiCapability } from '../../plan/capabilities/api-capability';
import { unique } from '../../support/collections';
import type { Capabilities } from './use';

/** An addon that has been rendered, and its CRDs. */
export interface Definer extends Capabilities {
  readonly crds: readonly KubeObject[];
}

/** Each `group/version` and `group/version/Kind` that the providers of these capabilities bring, at any depth. */
export function apisRequiredBy(capabilities: readonly string[], definers: readonly Definer[]): string[] {
  const needed = new Set(capabilities);
  const crds = new Set<KubeObject>();
  for (const capability of needed) {
    for (const { provides, requires, crds: own } of definers) {
      if (!provides.includes(capability) && !own.some((crd) => apiCapability(kindDefinedBy(crd)) === capability))
        continue;
      for (const crd of own) crds.add(crd);
      for (const further of requires) needed.add(further);
    }
  }
  return unique(
    [...crds].flatMap((crd) => {
      const { kind, group } = splitKindId(kindDefinedBy(crd));
      return servedBy(crd).versions.flatMap((version) => [`${group}/${version}`, `${group}/${version}/${kind}`]);
    }),
  );
}

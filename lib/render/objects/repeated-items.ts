import { describeObject, keyOf, kindOf } from '../../kubernetes/objects/identity';
import { podSpecPath } from '../../kubernetes/objects/kinds';
import { at, type FieldPath, fieldsAt, type KubeObject, listAt, type StringMap } from '../../kubernetes/objects/object';
import { lostPortNames, withoutRepeats, withPortNames } from '../../kubernetes/objects/repeats';
import { selects } from '../../kubernetes/objects/selector';
import type { Declaration } from '../../model/declaration';
import { about, warning } from '../../model/problem';
import { listOf } from '../../support/text';
import type { Customized } from './customize';

/** A workload, one of whose ports loses a name. */
interface Renaming extends Pick<Declaration, 'addon' | 'place'> {
  readonly workload: KubeObject;
  readonly names: ReadonlyMap<string, string>;
}

/** Makes what kubectl and Helm 3 accept fit server-side apply. It comes after patches, which count the items as written. */
export function mergeRepeatedItems({ declarations, problems }: Customized): Customized {
  const renamings = declarations
    .map(({ object, addon, place }): Renaming => ({ workload: object, addon, place, names: lostPortNames(object) }))
    .filter(({ names }) => names.size > 0);
  const warnings = renamings.map(({ workload, addon, place, names }) =>
    about(
      { key: keyOf(workload), addon, place },
      warning(
        'port-named-twice',
        `${describeObject(workload)} gives one port two names, which server-side apply refuses. So ${listOf([...names].map(([lost, kept]) => `${lost} becomes ${kept}`))}, in its probes and in the addon's Services and NetworkPolicies too.`,
        'If anything else uses that name, change it there. To end this warning, declare the port once.',
      ),
    ),
  );
  return {
    declarations: declarations.map((declaration) => {
      const object = renamings.reduce(withRenamedPorts, withoutRepeats(declaration.object));
      return object === declaration.object ? declaration : { ...declaration, object };
    }),
    problems: [...problems, ...warnings],
  };
}

function withRenamedPorts(object: KubeObject, { workload, names }: Renaming): KubeObject {
  if (object.metadata.namespace !== workload.metadata.namespace) return object;
  const template = podSpecPath(kindOf(workload))?.slice(0, -1) ?? [];
  const labels = fieldsAt(workload, ...template, 'metadata', 'labels') as StringMap;
  const itemsAt = (...path: FieldPath): FieldPath[] => listAt(object, ...path).map((_, index) => [...path, index]);
  const kind = kindOf(object);
  if (kind === 'Service') {
    const matchLabels = at(object, 'spec', 'selector') as StringMap | undefined;
    const ports = itemsAt('spec', 'ports').map((port) => [...port, 'targetPort']);
    return matchLabels && selects({ matchLabels }, labels) ? withPortNames(object, ports, names) : object;
  }
  if (kind !== 'NetworkPolicy.networking.k8s.io') return object;
  const ports = itemsAt('spec', 'ingress').flatMap((rule) =>
    itemsAt(...rule, 'ports').map((port) => [...port, 'port']),
  );
  const isSelected = selects(fieldsAt(object, 'spec', 'podSelector'), labels);
  return isSelected ? withPortNames(object, ports, names) : object;
}

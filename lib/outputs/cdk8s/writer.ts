import type { KubeObject } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';

/**
 * cdk8s writes with the package "yaml", which corrupts text such as 0o755 or a leading tab. It lets a pair of key and
 * value write itself, so an object that passes for one is written by us. To all other code it is the plain object.
 */
const WRITES_ITSELF: PropertyDescriptorMap = {
  [Symbol.for('yaml.node.type')]: { value: Symbol.for('yaml.pair') },
  toString: {
    value(this: KubeObject): string {
      // cdk8s ends the document's last line.
      return toYaml(this).slice(0, -1);
    },
  },
};

/** An object that cdk8s's YAML writer turns into text which kubectl reads back unchanged. */
export function forCdk8sWriter(object: KubeObject): KubeObject {
  return Object.defineProperties({ ...object }, WRITES_ITSELF);
}

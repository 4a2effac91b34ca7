import { kindOf } from '../../kubernetes/objects/identity';
import { parseImage } from '../../kubernetes/objects/image';
import { podSpecPath } from '../../kubernetes/objects/kinds';
import {
  at,
  fieldsAt,
  type KubeObject,
  listAt,
  mapStrings,
  pick,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';

/** An image reference as the whole of a value, or after the "=" of a flag. */
const IMAGE_IN_TEXT = /(?<=^|^--[\w.-]+=)[\w.:-]+(\/[\w.-]+)+(:[\w.-]+|(:[\w.-]+)?@sha256:\w+)$/;

/** Points a workload's images at another registry, keeping their paths. */
export function withRegistry(object: KubeObject, registry: string): KubeObject {
  const podSpec = podSpecPath(kindOf(object));
  if (!podSpec) return object;
  let result = object;
  for (const list of ['initContainers', 'containers']) {
    const path = [...podSpec, list];
    if (!at(result, ...path)) continue;
    const containers = listAt(result, ...path).map((container) => redirect(container, registry));
    result = withValueAt(result, path, containers);
  }
  return result;
}

function redirect(container: unknown, registry: string): unknown {
  const image = textAt(container, 'image');
  if (image === undefined) return container;
  // Operators are told, in arguments and variables, which of their maker's other images to start.
  const maker = (reference: string): string | undefined => parseImage(reference).repository.split('/')[0];
  const inText = (text: string): string =>
    text.replace(IMAGE_IN_TEXT, (found) => (maker(found) === maker(image) ? moved(found, registry) : found));
  const fields = fieldsAt(container);
  return {
    ...fields,
    ...fieldsAt(mapStrings(pick(fields, ['command', 'args', 'env']), inText)),
    image: moved(image, registry),
  };
}

function moved(reference: string, registry: string): string {
  if (reference.startsWith(`${registry}/`)) return reference;
  const { registry: host, repository, tag, digest } = parseImage(reference);
  const path = host === undefined && !repository.includes('/') ? `library/${repository}` : repository;
  return `${registry}/${path}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}

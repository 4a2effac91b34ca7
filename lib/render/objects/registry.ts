import { kindOf } from '../../kubernetes/objects/identity';
import { parseImage } from '../../kubernetes/objects/image';
import { isBuiltIn, podSpecPath } from '../../kubernetes/objects/kinds';
import {
  at,
  fieldsAt,
  isFields,
  isList,
  type KubeObject,
  mapStrings,
  mapValues,
  pick,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';

type Convert = (image: string) => string;

/** An image reference as the whole of a value, or after the "=" of a flag. */
const IMAGE_IN_TEXT = /(?<=^|^--[\w.-]+=)[\w.:-]+(\/[\w.-]+)+(:[\w.-]+|(:[\w.-]+)?@sha256:\w+)$/;
/** With a tag or a digest. A custom resource's field of that name may also hold a pattern, or a machine's image. */
const WHOLE_IMAGE = /^\w[\w.:-]*(\/[\w.-]+)*(:\w[\w.-]*|(:\w[\w.-]*)?@sha256:\w+)$/;

/** Points an object's images at another registry, keeping their paths. */
export function withRegistry(object: KubeObject, registry: string): KubeObject {
  return mapImages(object, (image) => inRegistry(image, registry));
}

/** Those that `withRegistry` changes. */
export function imagesOf(object: KubeObject): string[] {
  const images: string[] = [];
  mapImages(object, (image) => (images.push(image), image));
  return images;
}

export function inRegistry(reference: string, registry: string): string {
  if (reference.startsWith(`${registry}/`)) return reference;
  const { registry: host, repository, tag, digest } = parseImage(reference);
  const path = host === undefined && !repository.includes('/') ? `library/${repository}` : repository;
  return `${registry}/${path}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}

function mapImages(object: KubeObject, convert: Convert): KubeObject {
  const podSpec = podSpecPath(kindOf(object));
  if (podSpec) return withValueAt(object, podSpec, inContainers(at(object, ...podSpec), convert));
  if (isBuiltIn(kindOf(object)) || !isFields(object.spec)) return object;
  // Operators take the image to run in one of these fields, or in a pod's template.
  const ifImage: Convert = (text) => (WHOLE_IMAGE.test(text) ? convert(text) : text);
  const own = fieldsAt(mapStrings(pick(object.spec, ['image', 'imageName']), ifImage));
  return { ...object, spec: { ...fieldsAt(inContainers(object.spec, ifImage)), ...own } };
}

function inContainers(value: unknown, convert: Convert): unknown {
  if (isList(value)) return value.map((item) => inContainers(item, convert));
  if (!isFields(value)) return value;
  return mapValues(value, (inner, key) =>
    (key === 'containers' || key === 'initContainers') && isList(inner)
      ? inner.map((container) => inContainer(container, convert))
      : inContainers(inner, convert),
  );
}

function inContainer(container: unknown, convert: Convert): unknown {
  const image = textAt(container, 'image');
  if (image === undefined) return container;
  // Operators are told, in arguments and variables, which of their maker's other images to start.
  const maker = (reference: string): string | undefined => parseImage(reference).repository.split('/')[0];
  const inText = (text: string): string =>
    text.replace(IMAGE_IN_TEXT, (found) => (maker(found) === maker(image) ? convert(found) : found));
  const fields = fieldsAt(container);
  return {
    ...fields,
    ...fieldsAt(mapStrings(pick(fields, ['command', 'args', 'env']), inText)),
    image: convert(image),
  };
}

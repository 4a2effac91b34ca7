import { parseImage } from './image';

/** An image, without what differs between registries, mirrors and versions. */
export interface ImageName {
  /** The words of the last part of its path. */
  readonly name: readonly string[];
  /** The words that tell it from other software: `name`, after the publisher's if it is a word like "controller". */
  readonly essential: readonly string[];
  /** The words of its whole path. */
  readonly path: readonly string[];
  readonly digest?: string;
}

/** What mirrors, rebuilds and ko add to a name. */
const DECORATION =
  /^(mirror(ed)?|hardened|library|docker|quay|ghcr|gcr|registry|k8s|io|com|cmd|fips|distroless|ubi\d*|rhel\d+|amd64|arm64|[0-9a-f]{32})$/;
/** Any software may call a part of itself by these. */
const PART =
  /^(controllers?|operator|manager|webhooks?|admission|server|apiserver|agent|node|daemon|driver|plugin|provisioner|proxy|gateway|core|main|app|api|web|ui|frontend|backend|worker|service|kube|events|autoscaler|activator|scheduler|dashboard)$/;

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

/** Whether the words could name a part of any software. */
export function isGeneric(words: readonly string[]): boolean {
  return words.every((word) => PART.test(word));
}

export function imageNameOf(reference: string): ImageName {
  const { registry = '', repository, digest } = parseImage(reference.replace(/^\w+:\/\//, ''));
  const parts = repository.split('/').map(wordsOf);
  const plain = parts.map((words) => words.filter((word) => !DECORATION.test(word)));
  const name = (plain.at(-1)?.length ? plain.at(-1) : parts.at(-1)) ?? [];
  if (!isGeneric(name)) return { name, essential: name, path: parts.flat(), digest };
  const publisher = plain.slice(0, -1).findLast((words) => words.length > 0) ?? [registry];
  return { name, essential: [...publisher, ...name], path: [...publisher, ...parts.flat()], digest };
}

/** Mirrors change the host, add to the path, flatten it or join it with hyphens. So this compares words. */
export function isSameImage(left: ImageName, right: ImageName): boolean {
  if (left.digest !== undefined && left.digest === right.digest) return true;
  const isWithin = ({ essential }: ImageName, { path }: ImageName): boolean =>
    essential.every((word) => word !== '' && path.includes(word));
  return left.name.some((word) => right.name.includes(word)) && isWithin(left, right) && isWithin(right, left);
}

/** Also true if `other` has a prefix of its own, as a rebuild may. So may other software, so this alone is no proof. */
export function mayBeSameImage(known: ImageName, other: ImageName): boolean {
  return isSameImage(known, other) || `-${other.essential.join('-')}`.endsWith(`-${known.essential.join('-')}`);
}

/** The images of some software, as its publisher names them. Or a pattern for the repository, without host or tag. */
export type ImagePattern = readonly string[] | RegExp;

export function matcherOf(pattern: ImagePattern): (reference: string) => boolean {
  if ('test' in pattern) return (reference) => pattern.test(parseImage(reference).repository);
  const known = pattern.map(imageNameOf);
  // Most images fail the first test, which is far cheaper.
  return (reference) =>
    known.some((one) => reference.includes(one.essential[0] ?? '') && mayBeSameImage(one, imageNameOf(reference)));
}

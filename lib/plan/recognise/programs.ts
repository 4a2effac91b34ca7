import { COMMON_IMAGE, COMMON_OFFICIAL_IMAGE, SIDECAR_IMAGE } from '../../cluster/snapshot/common-images';
import { parseImage } from '../../kubernetes/objects/image';
import { fieldsAt, type KubeObject, listAt, textAt } from '../../kubernetes/objects/object';
import {
  type ImageName,
  imageNameOf,
  isGeneric,
  isSameImage,
  mayBeSameImage,
  wordsOf,
} from '../../kubernetes/objects/same-image';
import { podSpecOf } from '../../kubernetes/views/workloads';
import type { Running } from '../capabilities/provision';

/** What a workload is there to run: its main container. */
export interface Program extends Running {
  readonly reference: string;
  readonly image: ImageName;
}

const PRODUCT_LABELS = ['app.kubernetes.io/name', 'app.kubernetes.io/part-of', 'app', 'k8s-app'];

/** Undefined if it runs only what everyone does. Init containers never count. */
export function programOf(workload: KubeObject): Program | undefined {
  const all = listAt(podSpecOf(workload), 'containers').flatMap((container): Program[] => {
    const reference = textAt(container, 'image');
    if (!reference) return [];
    const version = parseImage(reference).tag?.replace(/^v/, '');
    return [{ workload, container: fieldsAt(container), reference, version, image: imageNameOf(reference) }];
  });
  const candidates = all.filter(({ image }) => !SIDECAR_IMAGE.test(image.name.join('-')));
  const hints = [workload.metadata.name, ...productLabelsOf(workload)].flatMap(wordsOf);
  const isNamed = ({ image }: Program): boolean => image.name.every((word) => hints.includes(word));
  const main = candidates.find(isNamed) ?? all.find(isNamed) ?? candidates[0] ?? all[0];
  return main && !isCommon(main) ? main : undefined;
}

function isCommon({ image, reference }: Program): boolean {
  return COMMON_IMAGE.test(image.name.join('-')) || COMMON_OFFICIAL_IMAGE.test(parseImage(reference).repository);
}

export function podLabelsOf(workload: KubeObject): Readonly<Record<string, unknown>> {
  return fieldsAt(workload, 'spec', 'template', 'metadata', 'labels');
}

function productLabelsOf(workload: KubeObject): string[] {
  return [workload.metadata.labels, podLabelsOf(workload)].flatMap((labels) =>
    PRODUCT_LABELS.flatMap((key) => textAt(labels, key) ?? []),
  );
}

export function isSameProgram(ours: Program, theirs: Program): boolean {
  if (isSameImage(ours.image, theirs.image)) return true;
  // A flat mirror leaves nothing of "publisher/controller" but "controller".
  if (ours.image.name.join() !== theirs.image.name.join()) return false;
  const labels = productLabelsOf(theirs.workload);
  return productLabelsOf(ours.workload).some((label) => labels.includes(label) && !isGeneric(wordsOf(label)));
}

/** Enough together with a role that is held. */
export function mayBeSameProgram(ours: Program, theirs: Program): boolean {
  return isSameProgram(ours, theirs) || mayBeSameImage(ours.image, theirs.image);
}

/** Whether an image is called after a chart or an addon, as a bundled database is not. */
export function isNamedAfter({ image }: Program, product: string): boolean {
  const [name, wanted] = [image.essential, wordsOf(product)];
  if (isGeneric(wanted)) return false;
  const isWithin = (some: readonly string[], all: readonly string[]): boolean => some.every((one) => all.includes(one));
  return isWithin(name, wanted) || isWithin(wanted, name) || name.join('').startsWith(wanted.join(''));
}

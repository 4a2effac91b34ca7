import { CHART_KEY } from '../../cluster/owners/inheritance';
import { type Image, parseImage } from '../../kubernetes/objects/image';
import { containersOf } from '../../kubernetes/objects/kinds';
import { type KubeObject, type StringMap, textAt } from '../../kubernetes/objects/object';
import { compareVersions, parseVersion } from '../../kubernetes/objects/version';
import { podSpecOf } from '../../kubernetes/views/workloads';

/** A label or annotation that gives another version on the declared CRD than on the live one. */
export interface MarkChange {
  readonly before: string;
  readonly after: string;
  readonly isOlder: boolean;
  /** It is the version of the tool that wrote the CRD, which says less than the product's. */
  readonly isOfGenerator: boolean;
}

const VERSION_KEY = /(^|[/.-])(version|release)$/;
const GENERATOR_KEY = 'controller-gen.kubebuilder.io/version';

export function markChanges(from: KubeObject, to: KubeObject): MarkChange[] {
  const marksOf = ({ metadata }: KubeObject): StringMap => ({ ...metadata.annotations, ...metadata.labels });
  const declared = marksOf(to);
  return Object.entries(marksOf(from)).flatMap(([key, before]) => {
    const after = declared[key] ?? '';
    const [old, next] = [releaseIn(key, before), releaseIn(key, after)];
    // The versions of two charts say nothing of each other.
    const gap = old && next?.chart === old.chart ? compareVersions(next.version, old.version) : 0;
    return gap === 0 ? [] : { before, after, isOlder: gap < 0, isOfGenerator: key === GENERATOR_KEY };
  });
}

/** The same for the tags of a workload's images. */
export function imageChanges(from: KubeObject, to: KubeObject): MarkChange[] {
  const imagesOf = (workload: KubeObject): Image[] =>
    containersOf(podSpecOf(workload)).map((container) => parseImage(textAt(container, 'image') ?? ''));
  return imagesOf(from).flatMap(({ repository, tag: before = '' }) => {
    const after = imagesOf(to).find((image) => image.repository === repository)?.tag ?? '';
    const gap = releaseIn('version', before) && releaseIn('version', after) ? compareVersions(after, before) : 0;
    return gap === 0 ? [] : { before, after, isOlder: gap < 0, isOfGenerator: false };
  });
}

function releaseIn(key: string, text: string): { chart: string; version: string } | undefined {
  // Without a dot it may be a commit's hash.
  if (VERSION_KEY.test(key))
    return parseVersion(text) && /^v?\d+(\.|$)/.test(text) ? { chart: '', version: text } : undefined;
  const [, chart, version] = (CHART_KEY.test(key) ? /^(.+?)-(v?\d+\.\d+.*)$/.exec(text) : null) ?? [];
  return chart && version ? { chart, version } : undefined;
}

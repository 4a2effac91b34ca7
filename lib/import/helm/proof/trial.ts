import { isOfRelease } from '../../../cluster/owners/inheritance';
import { type Cluster, Unknown } from '../../../cluster/snapshot/cluster';
import { scoper } from '../../../cluster/snapshot/scope';
import type { Lister } from '../../../cluster/snapshot/source';
import { type ChartObject, readManifest, readOutput } from '../../../helm/chart/output';
import { likelyTimes, presentTime, recordedStamp, unlike } from '../../../helm/chart/stamps';
import { lookUpWith, resourcesOf } from '../../../helm/program/cluster-view';
import { type ChartRequest, renderChart } from '../../../helm/program/render';
import type { StoredRelease } from '../../../helm/records/read';
import { keyOf, kindOf } from '../../../kubernetes/objects/identity';
import type { KubeObject } from '../../../kubernetes/objects/object';
import { withEncodedData } from '../../../kubernetes/objects/secret';
import { asCustomized, type Customization } from '../../../render/objects/customize';
import { unique } from '../../../support/collections';
import { BrownfieldError } from '../../../support/errors';
import { compare, type Difference, type Objects } from './differences';
import type { Outcome } from './search';

/** Starts the key of a hook, which may have the name of an ordinary object. */
export const HOOK = 'hook ';

export interface Inputs
  extends Pick<ChartRequest, 'chart' | 'values'>, Partial<Omit<ChartRequest, 'chart' | 'values'>> {
  /** More objects, as if the chart had printed them. */
  readonly extra?: string;
  readonly customization?: Customization;
}

interface Rendered {
  readonly samples: readonly Objects[];
  readonly knowsTime: boolean;
}

/** One rendering, beside what Helm applied. */
export interface Trial extends Outcome {
  /** Empty if the chart does not render. Where the others differ from the first, the chart has no steady value. */
  readonly samples: readonly Objects[];
  readonly differences: readonly Difference[];
  /** Why it does not render. It is masked. */
  readonly fault?: string;
}

/** Renders charts as the take-over of a release would. */
export class Trials {
  readonly stored: StoredRelease;
  readonly cluster: Cluster;
  private readonly list: Lister;
  private readonly helms: Objects;
  private readonly isUpgrade: boolean;
  private readonly stamp: { readonly number: number; readonly time: string };

  constructor(stored: StoredRelease, cluster: Cluster, list: Lister) {
    this.stored = stored;
    this.cluster = cluster;
    this.list = list;
    const { number = 1, event } = recordedStamp(stored.revision, stored);
    this.stamp = { number, time: likelyTimes(stored)[0] ?? presentTime() };
    this.isUpgrade = event === 'upgrade';
    this.helms = this.byKey([...readManifest(stored.manifest), ...readManifest(stored.hooks)]);
  }

  async run(inputs: Inputs): Promise<Trial> {
    const found: KubeObject[] = [];
    const first = await this.render({ ...inputs, cluster: this.view((object) => found.push(object) > 0) });
    if (typeof first === 'string')
      return { samples: [], differences: [], distance: Infinity, signature: first, fault: first };
    const trial = this.judge(first.samples);
    if (trial.distance === 0) return trial;

    const isOthers = (object: KubeObject): boolean =>
      !isOfRelease(object, this.stored) && !this.helms.has(HOOK + keyOf(object));
    const variations: Partial<Inputs>[] = [
      // The release's own objects may not have been there yet for Helm.
      ...(found.every(isOthers) ? [] : [{ cluster: this.view(isOthers), isUpgrade: false }]),
      ...(first.knowsTime ? [{ stamp: { ...this.stamp, time: unlike(this.stamp.time) } }] : []),
    ];
    return this.judge([...first.samples, ...(await this.samplesOf(inputs, variations))]);
  }

  /** In an older, empty cluster, and at another revision. What follows those is no post-renderer's work. */
  elsewhere(inputs: Inputs): Promise<Objects[]> {
    const { number, time } = this.stamp;
    const kubeVersion = this.cluster.snapshot.cluster.version?.replace(
      /\.(\d+)\..*/,
      (_, minor: string) => `.${Number(minor) - 1}.99`,
    );
    return this.samplesOf(inputs, [
      { kubeVersion },
      { kubeVersion: undefined, apiVersions: [], cluster: undefined, isUpgrade: false },
      { isUpgrade: !this.isUpgrade, stamp: { number: number + 1, time } },
    ]);
  }

  private judge(samples: readonly Objects[]): Trial {
    const { differences } = this.compare(samples);
    const distance = differences.reduce((sum, { size }) => sum + size, 0);
    const signature = JSON.stringify(
      differences.map(({ key, path, size, ours, isSteady }) => [key, path, size, isSteady && ours]),
    );
    return { samples, differences, distance, signature };
  }

  compare([ours = new Map(), ...others]: readonly Objects[]): ReturnType<typeof compare> {
    // A hook's name is often new each time.
    const isComparable = ([key]: readonly [string, KubeObject]): boolean =>
      !key.startsWith(HOOK) || (ours.has(key) && this.helms.has(key));
    return compare(new Map([...ours].filter(isComparable)), others, new Map([...this.helms].filter(isComparable)));
  }

  private view(isSeen: (object: KubeObject) => boolean): ChartRequest['cluster'] {
    return () => ({
      resources: resourcesOf(this.cluster),
      lookUp: async (query) => (await lookUpWith(this.list)(query)).filter(isSeen),
    });
  }

  private async samplesOf(inputs: Inputs, variations: readonly Partial<Inputs>[]): Promise<Objects[]> {
    const cluster = this.view(() => true);
    const results = await Promise.all(variations.map((variation) => this.render({ cluster, ...inputs, ...variation })));
    return results.flatMap((result) => (typeof result === 'string' ? [] : result.samples));
  }

  /** @returns Text if it fails. */
  private async render({ extra = '', customization, ...inputs }: Inputs): Promise<Rendered | string> {
    const { name, namespace } = this.stored;
    const served = resourcesOf(this.cluster).flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
    try {
      const texts = await renderChart({
        release: name,
        namespace,
        valueFiles: [],
        kubeVersion: this.cluster.snapshot.cluster.version,
        apiVersions: unique(served).sort(),
        isUpgrade: this.isUpgrade,
        stamp: this.stamp,
        ...inputs,
      });
      const samples = unique(texts).map((text) => this.byKey(readOutput(text + extra).objects, customization));
      return { samples, knowsTime: texts.features.knowsTime };
    } catch (cause) {
      if (Unknown.is(cause)) return cause.message;
      if (BrownfieldError.is(cause)) return cause.fault;
      throw cause;
    }
  }

  private byKey(printed: readonly ChartObject[], customization: Customization = {}): Objects {
    const { namespace } = this.stored;
    const inScope = scoper(this.cluster, new Map());
    const entries = printed.flatMap(({ object, hooks, isBundledCrd }) => {
      const result = asCustomized(object, namespace, customization, this.cluster.knownCrdOf(kindOf(object)));
      if (isBundledCrd || !result) return [];
      const plain = inScope(withEncodedData(result), namespace);
      return [[(hooks.length > 0 ? HOOK : '') + keyOf(plain), plain] as const];
    });
    return new Map(entries);
  }
}

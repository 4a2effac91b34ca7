import { WITHHELD } from '../../cluster/snapshot/withheld';
import { digestOf } from '../../kubernetes/objects/digest';
import { kindOf } from '../../kubernetes/objects/identity';
import { at, type FieldPath, fieldsAt, type KubeObject, sameJson, withValueAt } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import type { HelmContext } from '../chart/context';
import { hashable } from '../chart/inputs';
import { type Item, liveOf, liveOfItem, namespaceOf } from '../chart/items';
import type { LiveSecrets } from '../chart/secrets';
import { isRun } from '../hooks/schedule';
import { FIXED_TIME, type Stamp } from '../program/stamp';
import { checksumPaths } from './checksums';
import { Draws, type Kept, type Place } from './keep';
import { decode, steadyText } from './parts';
import { PasswordHashes } from './password-hashes';
import { isSecret, liveAt, withLiveValues } from './paths';
import { fits } from './read';
import { splitTexts } from './split';

/** An item, and the object from which it keeps its generated values. */
export interface Holder {
  readonly item: Item;
  readonly live: KubeObject | undefined;
  /** It exists, and its values cannot be seen. */
  readonly isHidden?: boolean;
  /** `live` is what the last output has for it. */
  readonly isUnapplied?: boolean;
  /** The keys that someone else has written. */
  readonly othersKeys?: readonly string[];
  /** It gives way to other holders, as a Job does. */
  readonly isCopy?: boolean;
}

export interface Field extends Place {
  readonly holder: Holder;
  readonly path: FieldPath;
}

export interface KeptItems {
  /** In the order of their holders. */
  readonly items: readonly Item[];
  readonly troubles: Draws<Field>['troubles'];
}

/** Gives a chart's objects the values that it generated for them, or for one of them, before. */
export class KeptValues {
  private readonly context: HelmContext;
  private readonly secrets: LiveSecrets;
  private readonly hashes: PasswordHashes;
  private readonly stamp: Stamp;

  constructor(context: HelmContext, secrets: LiveSecrets, passwords: () => Promise<string[]>, stamp: Stamp) {
    this.stamp = stamp;
    this.context = context;
    this.secrets = secrets;
    this.hashes = new PasswordHashes(passwords);
  }

  async holderOf(item: Item): Promise<Holder> {
    const { context, secrets } = this;
    const isCopy = isRun(item.object) && item.hooks.length > 0;
    if (item.generated.length === 0) return { item, live: undefined };
    if (secrets.exists(item))
      return {
        item,
        live: secrets.visible(item),
        isHidden: secrets.isHidden(item),
        othersKeys: secrets.othersKeys(item),
      };
    const live = isSecret(item.object) ? undefined : (liveOfItem(context, item) ?? (await this.released(item)));
    if (live) return { item, live, isCopy };
    const [kind, name] = [kindOf(item.object), item.object.metadata.name];
    const written =
      (await context.lastOutput(kind, name, namespaceOf(context, item.object))) ??
      (await context.lastOutput(kind, name));
    return { item, live: written, isCopy: isCopy || written !== undefined, isUnapplied: written !== undefined };
  }

  /** Whether each live text is what the chart says, but for what it generates. */
  allFit(holders: readonly Holder[]): boolean {
    return new Draws(holders.flatMap(fieldsOf), this.hashes, this.stamp).allFit;
  }

  async keep(holders: readonly Holder[]): Promise<KeptItems> {
    const draws = new Draws(holders.flatMap(fieldsOf), this.hashes, this.stamp);
    const texts = [...(await draws.keep())];
    const keptIn = (holder: Holder): Item =>
      this.withTexts(
        holder,
        texts.filter(([field]) => field.holder === holder),
      );
    const kept = holders.map(keptIn);
    // With no cluster to count changes in, the chart's own checksums restart the pods.
    const isUnapplied = (index: number): boolean => holders[index]?.isUnapplied === true;
    const restarts = this.context.cluster.assumed && (await this.hasOtherConfig(kept));
    const items = kept.map((item, index) => (restarts && isUnapplied(index) ? withNewChecksums(item) : item));
    return { items, troubles: draws.troubles };
  }

  private withTexts({ item, live, isHidden, isUnapplied }: Holder, texts: readonly [Field, Kept][]): Item {
    if (item.generated.length === 0 || isHidden) return item;
    const [rendered = item.object] = item.samples;
    const fresh = withLiveValues(withEncodedData(item.object), rendered, item.generated);
    // A Job cannot be changed.
    if (live && isRun(item.object) && !item.hooks.some((event) => event.endsWith('-delete')))
      return { ...item, object: withLiveValues(fresh, live, item.generated), isKept: true };
    const whole = item.generated.filter((path) => !texts.some(([field]) => field.path === path));
    const object = texts.reduce(
      (rest, [{ path }, { text }]) =>
        withValueAt(rest, path, typeof at(rest, ...path) === 'number' ? Number(text) : text),
      live ? withLiveValues(fresh, live, whole) : fresh,
    );
    const wordings = texts.flatMap(([, { newWording }]) => newWording ?? []);
    return {
      ...item,
      object,
      isKept:
        texts.every(([, { hasNewDraw }]) => !hasNewDraw) &&
        whole.every((path) => liveAt(rendered, live, path) !== undefined),
      newWording: wordings.length > 0 && !isUnapplied ? digestOf(hashable(this.context, wordings)) : undefined,
    };
  }

  /** Whether a ConfigMap or a Secret differs from that in the last output, and a pod's checksum should therefore too. */
  private async hasOtherConfig(items: readonly Item[]): Promise<boolean> {
    if (!items.some((item) => checksumPaths(item).length > 0)) return false;
    for (const { object } of items.filter((item) => ['ConfigMap', 'Secret'].includes(kindOf(item.object)))) {
      const written = await this.context.lastOutput(
        object.kind,
        object.metadata.name,
        namespaceOf(this.context, object),
      );
      if (!sameJson(fieldsAt(written, 'data'), fieldsAt(withEncodedData(object), 'data'))) return true;
    }
    return false;
  }

  /** What stayed when its addon was removed is found again. */
  private async released({ object }: Item): Promise<KubeObject | undefined> {
    const { context } = this;
    const { apiVersion, kind, metadata } = object;
    const served = context.cluster.apiResources().find((one) => one.apiVersion === apiVersion && one.kind === kind);
    if (!served || isRun(object)) return undefined;
    const namespace = served.namespaced ? namespaceOf(context, object) : undefined;
    const [found] = await context.lookUp({ apiVersion, kind, namespace, name: metadata.name });
    return found?.isOurs && !found.isWithheld ? found.object : undefined;
  }
}

function withNewChecksums(item: Item): Item {
  const [rendered] = item.samples;
  return rendered ? { ...item, object: withLiveValues(item.object, rendered, checksumPaths(item)) } : item;
}

/** The generated texts and numbers. Anything else, and a pod's checksum, is kept whole. */
function fieldsOf(holder: Holder): Field[] {
  const { item, live, isHidden = false, othersKeys = [], isCopy } = holder;
  const checksums = checksumPaths(item);
  return item.generated.flatMap((path): Field[] => {
    const samples = textsAt(item, path);
    const present = liveAt(item.samples[0], live, path);
    if (!samples || checksums.includes(path) || (present !== undefined && !isText(present))) return [];
    const isBase64 = isSecret(item.object) ? path[0] === 'data' : path[0] === 'binaryData';
    const isWithheld = String(present).includes(WITHHELD);
    const rank = isSecret(item.object) ? 'secret' : 'field';
    return [
      {
        holder,
        path,
        samples,
        isBase64,
        live: present === undefined || isWithheld ? undefined : String(present),
        isHidden: isHidden || isWithheld,
        isEdited: othersKeys.includes(String(path[1])),
        rank: isCopy ? 'copy' : rank,
      },
    ];
  });
}

function textsAt({ samples }: Item, path: FieldPath): string[] | undefined {
  const values = samples.map((sample) => at(sample, ...path));
  return values.every(isText) ? values.map(String) : undefined;
}

function isText(value: unknown): value is string | number {
  return typeof value === 'string' || typeof value === 'number';
}

/**
 * A text that the chart keeps steady by `lookup` is no part of the revision either, so its changes are found here.
 * @param asIfNew The same object, as a first install renders it.
 */
export function withNewWording(context: HelmContext, item: Item, asIfNew: Item | undefined): Item {
  if (!asIfNew?.generated.length || item.newWording !== undefined || isSecret(item.object)) return item;
  const live = liveOf(context, item.object);
  const wordings = asIfNew.generated.flatMap((path) => {
    const [present, samples] = [liveAt(item.object, live, path), textsAt(asIfNew, path)];
    const isSettled = present === at(item.object, ...path) || item.generated.some((other) => sameJson(other, path));
    if (isSettled || !samples || typeof present !== 'string' || present.includes(WITHHELD)) return [];
    const [parts = []] = splitTexts([{ samples, isBase64: false }], FIXED_TIME);
    return checksumPaths(asIfNew).includes(path) || fits(parts, present) ? [] : steadyText(parts);
  });
  return wordings.length > 0 ? { ...item, newWording: digestOf(hashable(context, wordings)) } : item;
}

/** What a chart may have hashed: the user's values, and the values of its Secrets that it does not generate. */
export function possiblePasswords(userValues: readonly string[], items: readonly Item[]): string[] {
  const steady = items
    .filter(({ object }) => kindOf(object) === 'Secret')
    .flatMap(({ object, generated }) =>
      Object.entries(fieldsAt(withEncodedData(object), 'data')).filter(
        ([key]) => !generated.some((path) => path[1] === key),
      ),
    )
    .flatMap(([, value]) => decode(String(value)) ?? []);
  const printed = JSON.stringify(items.map(({ object }) => (isSecret(object) ? null : object)));
  const all = [...new Set([...userValues, ...steady])];
  return [...all.filter((one) => !printed.includes(one)), ...all.filter((one) => printed.includes(one))];
}

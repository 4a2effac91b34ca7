import type { Stamp } from '../program/stamp';
import { belongsTo, familiesOf, type Family, isCertificate } from './certificates';
import { type Draw, drawsIn, type Part, steadyText } from './parts';
import type { PasswordHashes } from './password-hashes';
import { fits, isAllDrawn, read, type Reading, write } from './read';
import { type GeneratedText, splitTexts } from './split';

/** One generated text in one of a chart's objects. */
export interface Place extends GeneratedText {
  /** Undefined if the object or the field is yet to be made, or cannot be seen. */
  readonly live: string | undefined;
  /** It exists, and cannot be seen. */
  readonly isHidden: boolean;
  /** Someone else has written it. */
  readonly isEdited: boolean;
  /** A Secret's value outranks another object's field, and that the copy which a hook's Job was given. */
  readonly rank: 'secret' | 'field' | 'copy';
}

export interface Kept {
  readonly text: string;
  /** It holds a value that exists nowhere yet. */
  readonly hasNewDraw: boolean;
  /** What the chart says around the draws, if the live text says something else. */
  readonly newWording?: string;
}

/**
 * - `hidden`: `place` needs a value that `holders` have, and that cannot be seen.
 * - `unreadable`: the value cannot be told apart in the text of `holders`.
 * - `ambiguous`: `place` needs a value on which `holders` disagree.
 * - `unsigned`: the certificate or key for `place` would not go with those that `holders` keep.
 * - `apart`: `holders` disagree, and stay as they are.
 */
export interface Trouble<P extends Place> {
  readonly kind: 'hidden' | 'unreadable' | 'ambiguous' | 'unsigned' | 'apart';
  readonly place: P;
  readonly holders: readonly P[];
}

/** One draw in one place. */
interface Use<P extends Place> {
  readonly place: P;
  readonly draw: Draw;
  /** What stands there now. */
  readonly text: string | undefined;
  /** The same, as the chart drew it. */
  readonly value: string | undefined;
  /** The place has a value, which we do not know. */
  readonly isUnknown: boolean;
}

interface Parsed<P extends Place> {
  readonly place: P;
  readonly parts: readonly Part[];
  readonly reading: Reading | undefined;
  readonly fits: boolean;
  /** The live text stays whole. */
  readonly stays: boolean;
}

const RANKS = ['secret', 'field', 'copy'] as const;

/** The values that a chart has drawn, as its live objects hold them. Each goes to all the places where the chart puts it. */
export class Draws<P extends Place> {
  readonly troubles: Trouble<P>[] = [];
  private readonly parsed: readonly Parsed<P>[];
  private readonly uses = new Map<string, Use<P>[]>();
  /** Certificates that replace those outside Secrets. */
  private readonly imposed = new Map<string, string>();
  private readonly hashes: PasswordHashes;
  private readonly stamp: Stamp;
  private passwords: ReadonlyMap<string, string | Draw> = new Map();

  constructor(places: readonly P[], hashes: PasswordHashes, stamp: Stamp = {}) {
    const drawing = places.filter((place) => !isShuffled(place));
    const split = splitTexts(drawing, stamp.time);
    const partsOf = new Map(drawing.map((place, index) => [place, split[index]]));
    this.hashes = hashes;
    this.stamp = stamp;
    this.parsed = places.map((place) => {
      const parts = partsOf.get(place);
      return parts ? parse(place, parts) : parseShuffled(place);
    });
    for (const { place, parts, reading, stays } of this.parsed) {
      for (const draw of drawsIn(parts)) {
        const text = reading?.texts.get(draw);
        const value = text === undefined ? undefined : draw.form.read?.(text);
        const isUnknown = text === undefined && (place.isHidden || stays);
        this.uses.set(draw.id, [...this.usesOf(draw.id), { place, draw, text, value, isUnknown }]);
      }
    }
  }

  /** False if a live text says more or less than the chart does. Two renders can agree by chance, so take more first. */
  get allFit(): boolean {
    return this.parsed.every((one) => one.fits);
  }

  /** The text for each place that is not hidden. */
  async keep(): Promise<Map<P, Kept>> {
    const draws = [...this.uses.values()].flat().map(({ draw }) => draw);
    if (this.parsed.some(({ place }) => place.live !== undefined || place.isHidden)) {
      this.passwords = await this.hashes.passwordsOf(draws);
      const pems = draws.filter(({ shape }) => shape === 'pem').map((draw) => [draw.id, drawn(draw)] as const);
      for (const family of familiesOf(new Map(pems))) this.keepTogether(family);
      this.noteApart();
    }
    return new Map(this.parsed.filter(({ place }) => !place.isHidden).map((one) => [one.place, this.keptIn(one)]));
  }

  private keptIn({ place, parts, reading, stays, fits: isFitting }: Parsed<P>): Kept {
    if (stays && place.live !== undefined) return { text: place.live, hasNewDraw: false };
    let hasNewDraw = false;
    const textOf = (draw: Draw): string => {
      const text = this.textFor(place, draw, reading?.texts.get(draw));
      if (text !== undefined) return text;
      hasNewDraw = true;
      if (reading?.isDoubtful && !this.passwords.has(draw.id) && draw.shape !== 'time')
        this.troubles.push({ kind: 'unreadable', place, holders: [place] });
      return draw.samples[0] ?? '';
    };
    const text = write(parts, textOf, reading);
    return { text, hasNewDraw, newWording: isFitting ? undefined : steadyText(parts) };
  }

  /** Undefined for a new value. */
  private textFor(place: P, draw: Draw, own: string | undefined): string | undefined {
    if (draw.shape === 'time') return this.stamp.isExact ? draw.samples[0] : own;
    const password = this.passwords.get(draw.id);
    if (typeof password === 'string') {
      const hashes = [own, ...this.holdersOf(draw.id).map(({ text }) => text)];
      return hashes.find((hash) => hash !== undefined && this.hashes.matches(password, hash));
    }
    if (password) {
      const hash = (value: string): string =>
        own !== undefined && this.hashes.matches(value, own) ? own : this.hashes.hash(value, draw.samples[0] ?? '');
      return this.computedFrom(password.id, place, own, hash);
    }
    if (!draw.form.read) return this.computedFrom(draw.id, place, own, (value) => draw.form.write(value));

    const imposed = place.rank === 'secret' ? undefined : this.imposed.get(draw.id);
    if (own !== undefined && imposed === undefined && place.rank !== 'copy') return own;
    const value = imposed ?? this.valueOf(draw.id, own === undefined ? place : undefined);
    return value === undefined || (own !== undefined && draw.form.read(own) === value) ? own : draw.form.write(value);
  }

  /** A hash follows its value, unless someone has set it. */
  private computedFrom(
    id: string,
    place: P,
    own: string | undefined,
    hash: (value: string) => string,
  ): string | undefined {
    if (own !== undefined && place.isEdited) return own;
    const value = this.valueOf(id, own === undefined ? place : undefined);
    if (value !== undefined) return hash(value);
    const sources = this.usesOf(id).filter(({ draw }) => draw.form.read);
    const isDrawnAnew =
      sources.some((use) => use.place.rank !== 'copy') &&
      sources.every((use) => use.text === undefined && !use.isUnknown);
    return isDrawnAnew ? undefined : own;
  }

  /** @param needing The place that cannot do without it, if it exists anywhere. */
  private valueOf(id: string, needing: P | undefined): string | undefined {
    const holders = this.holdersOf(id);
    const values = new Set(holders.map(({ value }) => value));
    if (values.size === 1) return holders[0]?.value;
    const unknown = this.usesOf(id).filter(({ isUnknown, draw }) => isUnknown && draw.form.read);
    if (needing && values.size > 1) this.trouble('ambiguous', needing, holders);
    else if (needing && unknown.length > 0)
      this.trouble(unknown.some(({ place }) => place.isHidden) ? 'hidden' : 'unreadable', needing, unknown);
    return undefined;
  }

  private keepTogether({ members, ties }: Family): void {
    const uses = members.flatMap((id) => this.usesOf(id));
    const existing = uses.filter(
      ({ value, isUnknown, place }) => (value !== undefined || isUnknown) && place.rank !== 'copy',
    );
    const isKept = (id: string): boolean =>
      this.usesOf(id).some(({ value, isUnknown }) => value !== undefined || isUnknown);
    const lacking = uses.find(({ draw }) => !isKept(draw.id));
    const inSecrets = existing.filter(({ place, draw }) => place.rank === 'secret' || !isCertificate(drawn(draw)));
    if (lacking) {
      // The authority's key is not kept, so nothing more can be signed. A public certificate is no loss, though.
      if (inSecrets.length > 0) this.trouble('unsigned', lacking.place, inSecrets);
      else for (const { draw } of uses) this.imposed.set(draw.id, drawn(draw));
      return;
    }
    for (const [certificateId, otherId] of ties) {
      const [certificate] = this.holdersOf(certificateId);
      const others = this.usesOf(otherId).filter(({ value }) => value !== undefined);
      const [firstOther] = others;
      if (!certificate?.value || !firstOther || this.usesOf(otherId).some(({ isUnknown }) => isUnknown)) continue;
      const isRight = ({ value = '' }: Use<P>): boolean => belongsTo(certificate.value ?? '', value);
      const right = others.find(isRight)?.value;
      if (right === undefined && !existing.some(({ place }) => place.isEdited))
        this.trouble('unsigned', firstOther.place, inSecrets.length > 0 ? inSecrets : existing);
      if (right !== undefined && !others.every(isRight)) this.imposed.set(otherId, right);
    }
  }

  private noteApart(): void {
    for (const [id, uses] of this.uses) {
      const holders = uses.filter(
        ({ value, place, draw }) => value !== undefined && place.rank !== 'copy' && draw.shape === 'plain',
      );
      const [first] = holders;
      if (first && !this.imposed.has(id) && holders.some(({ value }) => value !== first.value))
        this.trouble('apart', first.place, holders);
    }
  }

  /** Those of the highest rank that has the value. */
  private holdersOf(id: string): Use<P>[] {
    const holders = this.usesOf(id).filter(({ value }) => value !== undefined);
    const byRank = RANKS.map((rank) => holders.filter(({ place }) => place.rank === rank));
    return byRank.find((some) => some.length > 0) ?? [];
  }

  private usesOf(id: string): Use<P>[] {
    return this.uses.get(id) ?? [];
  }

  private trouble(kind: Trouble<P>['kind'], place: P, holders: readonly Use<P>[]): void {
    this.troubles.push({ kind, place, holders: holders.map((use) => use.place) });
  }
}

function parse<P extends Place>(place: P, parts: readonly Part[]): Parsed<P> {
  const { live, isEdited } = place;
  if (live === undefined) return { place, parts, reading: undefined, fits: true, stays: false };
  const reading = read(parts, live);
  if (fits(parts, live, reading)) {
    const isUnread = drawsIn(parts).some((draw) => !reading.texts.has(draw));
    return { place, parts, reading, fits: true, stays: isUnread };
  }
  const isReplaced = isEdited && drawsIn(parts).every((draw) => !reading.texts.has(draw));
  const stays = isAllDrawn(parts) || isReplaced;
  return { place, parts, reading: stays ? undefined : reading, fits: false, stays };
}

/** A chart that prints a map's keys as they come gives the same text in another order, and draws nothing. */
function isShuffled({ samples, isBase64 }: Place): boolean {
  const isOneLength = new Set(samples.map(({ length }) => length)).size === 1;
  return isOneLength && new Set(samples.map((sample) => lettersOf(sample, isBase64))).size === 1;
}

function parseShuffled<P extends Place>(place: P): Parsed<P> {
  const {
    live,
    samples: [first = ''],
    isBase64,
    isEdited,
  } = place;
  const stays = live !== undefined && (isEdited || lettersOf(live, isBase64) === lettersOf(first, isBase64));
  return { place, parts: [first], reading: undefined, fits: stays || live === undefined, stays };
}

function lettersOf(text: string, isBase64: boolean): string {
  return Buffer.from(text, isBase64 ? 'base64' : 'utf8')
    .sort()
    .toString('latin1');
}

function drawn({ form, samples: [sample = ''] }: Draw): string {
  return form.read?.(sample) ?? sample;
}

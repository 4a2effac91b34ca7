const PREFIX_LENGTH = 4;

/** Finds any of many texts within another, in a time that does not grow with their number. */
export class TextSearch {
  private readonly wanted: ReadonlySet<string>;
  private readonly lengthsByPrefix = new Map<string, Set<number>>();

  /** Texts of fewer than four characters are never found. */
  constructor(wanted: Iterable<string>) {
    this.wanted = new Set(wanted);
    for (const text of this.wanted) {
      const prefix = text.slice(0, PREFIX_LENGTH);
      this.lengthsByPrefix.set(prefix, (this.lengthsByPrefix.get(prefix) ?? new Set<number>()).add(text.length));
    }
  }

  /** Each occurrence, with its offset. */
  findIn(text: string): [found: string, offset: number][] {
    const occurrences: [string, number][] = [];
    for (let offset = 0; offset + PREFIX_LENGTH <= text.length; offset++) {
      for (const length of this.lengthsByPrefix.get(text.slice(offset, offset + PREFIX_LENGTH)) ?? []) {
        const part = text.slice(offset, offset + length);
        if (part.length === length && this.wanted.has(part)) occurrences.push([part, offset]);
      }
    }
    return occurrences;
  }
}

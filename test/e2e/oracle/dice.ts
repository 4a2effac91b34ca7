import { createHash } from 'node:crypto';

/** Seeded choices. Each topic has its own sequence, so that a change to one feature leaves a seed's others alone. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  about(topic: string) {
    return new Dice(`${this.seed}/${topic}`);
  }

  below(limit: number) {
    return createHash('sha256').update(`${this.seed}#${this.throws++}`).digest().readUInt32BE() % limit;
  }

  percent(chance: number) {
    return this.below(100) < chance;
  }

  pick<Item>(items: readonly Item[]) {
    return items[this.below(items.length)];
  }

  some<Item>(items: readonly Item[], chance = 50) {
    return items.filter(() => this.percent(chance));
  }
}

import { createHash } from 'node:crypto';

/** Choices that depend only on the seed. */
export class Random {
  private state: number;

  /** Two with the same seed and another `variant` make the same choices, except of constants. */
  constructor(
    seed: string,
    private readonly variant = 0,
  ) {
    this.state = createHash('sha256').update(seed).digest().readUInt32LE() || 1;
  }

  /** From 0 up to 1, by Marsaglia's xorshift. */
  private next(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  between(min: number, max: number): number {
    return min + Math.floor(this.next() * (max - min + 1));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)];
  }

  constant<T>(items: readonly T[]): T {
    const isVaried = this.chance(0.5);
    return items[(this.between(0, items.length - 1) + (isVaried ? this.variant : 0)) % items.length];
  }

  several<T>(min: number, max: number, make: (at: number) => T): T[] {
    return Array.from({ length: this.between(min, max) }, (_, at) => make(at));
  }

  shuffled<T>(items: readonly T[]): T[] {
    return items
      .map((item) => ({ item, place: this.next() }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);
  }

  /** Runs one of the options, each with a chance in proportion to its weight. */
  weighted<T>(...options: (readonly [weight: number, make: () => T])[]): T {
    let point = this.next() * options.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, make] of options) {
      point -= weight;
      if (point < 0) return make();
    }
    throw new Error('No option has any weight.');
  }
}

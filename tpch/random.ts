export const MODULUS = 2_147_483_647;
const MULTIPLIER = 16_807;

/** Park and Miller's generator, which TPC-H prescribes: the state times 16807, modulo 2^31 - 1. */
export function nextState(state: number): number {
  // 2^31 is 1 modulo 2^31 - 1, so the product's high bits fold into its low ones, which is far quicker than `%`.
  const high = (Math.imul(state >>> 16, MULTIPLIER) + (Math.imul(state & 0xffff, MULTIPLIER) >>> 16)) >>> 15;
  const folded = ((Math.imul(state, MULTIPLIER) & MODULUS) + high) | 0;
  return ((folded & MODULUS) + (folded >>> 31)) | 0;
}

/** The random numbers of one column. Each row has a budget of steps, and skips those that it leaves unused. */
export class RandomStream {
  private state: number;
  private used = 0;
  private readonly budget: number;

  constructor(seed: number, budget = 1) {
    this.state = seed;
    this.budget = budget;
  }

  /** A number between 0 and 1. */
  fraction(): number {
    this.used++;
    this.state = nextState(this.state);
    return this.state / MODULUS;
  }

  /** A whole number from `low` to `high`, both included. */
  uniform(low: number, high: number): number {
    return low + ((this.fraction() * (high - low + 1)) | 0);
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.uniform(0, choices.length - 1)];
  }

  /** One uniform draw for each of `count` values, which come in rows of the given sizes. */
  uniforms(rowSizes: Int32Array, count: number, low: number, high: number): Int32Array {
    const values = new Int32Array(count);
    const { budget } = this;
    let { state } = this;
    for (let row = 0, first = 0; row < rowSizes.length; first += rowSizes[row++]) {
      // Drawing the whole budget avoids a mispredicted branch for each row. The next row overwrites the surplus.
      for (let step = 0; step < budget; step++) {
        state = nextState(state);
        if (first + step < count) values[first + step] = low + (((state / MODULUS) * (high - low + 1)) | 0);
      }
    }
    this.state = state;
    return values;
  }

  endRow(): void {
    for (; this.used < this.budget; this.used++) this.state = nextState(this.state);
    this.used = 0;
  }
}

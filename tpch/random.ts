export const MODULUS = 2_147_483_647;
const MULTIPLIER = 16_807;

/** Park and Miller's generator, which TPC-H prescribes. The product is below 2^46, so doubles hold it exactly. */
export function nextState(state: number): number {
  const product = state * MULTIPLIER;
  // 2^31 is 1 modulo 2^31 - 1, so the high part folds into the low one, which is far quicker than `%`.
  const folded = (Math.imul(state, MULTIPLIER) & MODULUS) + ((product / 2 ** 31) | 0);
  return folded >= MODULUS ? folded - MODULUS : folded;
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

  endRow(): void {
    for (; this.used < this.budget; this.used++) this.state = nextState(this.state);
    this.used = 0;
  }
}

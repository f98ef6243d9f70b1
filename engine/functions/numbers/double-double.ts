// Numbers of about 32 digits, each a double and a far smaller correction, after Dekker. All must stay well within a
// double's range.

export type Precise = readonly [head: number, rest: number];

export const precise = (x: number): Precise => [x, 0];
export const PI: Precise = [Math.PI, 1.2246467991473532e-16];
const LN2: Precise = [Math.LN2, 2.3190468138462996e-17];

function tidied(head: number, rest: number): Precise {
  const sum = head + rest;
  return [sum, rest - (sum - head)];
}

export function plus(a: Precise, b: Precise): Precise {
  const sum = a[0] + b[0];
  const fromB = sum - a[0];
  return tidied(sum, a[0] - (sum - fromB) + (b[0] - fromB) + a[1] + b[1]);
}

export const minus = (a: Precise, b: Precise): Precise => plus(a, [-b[0], -b[1]]);

function upperHalf(x: number): number {
  const spread = x * (2 ** 27 + 1);
  return spread - (spread - x);
}

export function times(a: Precise, b: Precise): Precise {
  const [product, a1, b1] = [a[0] * b[0], upperHalf(a[0]), upperHalf(b[0])];
  const [a0, b0] = [a[0] - a1, b[0] - b1];
  return tidied(product, a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0 + (a[0] * b[1] + a[1] * b[0]));
}

export function over(a: Precise, b: Precise): Precise {
  const quotient = a[0] / b[0];
  return tidied(quotient, minus(a, times(b, precise(quotient)))[0] / b[0]);
}

/** `1 + x/d(1) + x²/(d(1) d(2)) + …`, while the terms count. */
export function series(x: Precise, divisorAt: (n: number) => number): Precise {
  let [sum, term] = [precise(1), precise(1)];
  for (let n = 1; Math.abs(term[0]) > 1e-28 * Math.abs(sum[0]); n++) {
    term = over(times(term, x), precise(divisorAt(n)));
    sum = plus(sum, term);
  }
  return sum;
}

/** e^x as a number near 1, and a power of two. */
export function exponential(x: Precise): { near: Precise; twos: number } {
  const twos = Math.round(x[0] / Math.LN2);
  return { near: series(minus(x, times(LN2, precise(twos))), (n) => n), twos };
}

/** In two steps, since the power alone may be past a double's range. */
export const scaled = (x: number, twos: number): number => x * 2 ** (twos >> 1) * 2 ** (twos - (twos >> 1));

export function logarithm(x: Precise): Precise {
  const guess = Math.log(x[0]);
  const { near, twos } = exponential(precise(guess));
  return plus(precise(guess), minus(over([scaled(x[0], -twos), scaled(x[1], -twos)], near), precise(1)));
}

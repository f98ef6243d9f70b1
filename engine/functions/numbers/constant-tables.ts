// The tables behind `elementary.ts`, worked out in whole numbers of 2^-128 when a query first needs them.

const BITS = 128n;
const ONE = 1n << BITS;
const times = (a: bigint, b: bigint): bigint => (a * b) >> BITS;
const toDouble = (fixed: bigint): number => Number(fixed) / Number(ONE);
const toFixed = (double: number): bigint => BigInt(double * Number(ONE));

/** Doubles that add up to the number. Each but the last is a multiple of 2 to the minus so many places. */
function split(fixed: bigint, ...places: readonly number[]): number[] {
  if (places.length === 0) return [toDouble(fixed)];
  const head = Math.round(toDouble(fixed) * 2 ** places[0]) / 2 ** places[0];
  return [head, ...split(fixed - toFixed(head), ...places.slice(1))];
}

const NEAREST = Number(BITS);

/** `x + x³/3 + x⁵/5 + …` for `x = top / bottom`, with alternating signs for the arctangent. */
function oddSeries(top: bigint, bottom: bigint, sign: 1n | -1n): bigint {
  let sum = 0n;
  for (let [power, n] = [(ONE * top) / bottom, 1n]; power !== 0n; n += 2n) {
    sum += power / n;
    power = (sign * power * top * top) / (bottom * bottom);
  }
  return sum;
}

const logOf = (top: bigint, bottom: bigint): bigint => 2n * oddSeries(top - bottom, top + bottom, 1n);
const ln2 = (): bigint => logOf(2n, 1n);
const pi = (): bigint => 16n * oddSeries(1n, 5n, -1n) - 4n * oddSeries(1n, 239n, -1n);

/** `1, x, x²/2!, …`, while they count. */
function exponentialTerms(x: bigint): bigint[] {
  const terms = [ONE];
  for (let n = 1n; terms[terms.length - 1] > 0n; n++) terms.push(times(terms[terms.length - 1], x) / n);
  return terms;
}

export interface Table {
  readonly bytes: Uint8Array;
  /** The distance from one entry to the next, or for logarithms ln 2, in parts that a count multiplies exactly. */
  readonly step: readonly number[];
}

function lazily(make: () => { entries: readonly number[][]; step: readonly number[] }): () => Table {
  let table: Table | undefined;
  return () => {
    if (table) return table;
    const { entries, step } = make();
    table = { bytes: new Uint8Array(Float64Array.from(entries.flat()).buffer), step };
    return table;
  };
}

export const EXP_ENTRIES = 128;

/** Entry j has 2^(j/128), and the share of it that rounding lost. */
export const expTable: () => Table = lazily(() => {
  const step = ln2() / BigInt(EXP_ENTRIES);
  const factor = exponentialTerms(step).reduce((a, b) => a + b);
  const entries: number[][] = [];
  for (let power = ONE; entries.length < EXP_ENTRIES; power = times(power, factor)) {
    const [head, rest] = split(power, NEAREST);
    entries.push([head, rest / head]);
  }
  return { entries, step: split(step, 42) };
});

export const LOG_STEPS = 128;
/** The entries cover √½ to √2. */
export const FIRST_LOG_ENTRY = 90;
const LAST_LOG_ENTRY = 182;

/** Entry j has a number of nine bits that is nearly 128/j, and minus its logarithm in two parts. */
export const logTable: () => Table = lazily(() => ({
  entries: Array.from({ length: LAST_LOG_ENTRY - FIRST_LOG_ENTRY + 1 }, (_, index) => {
    const inverse = Math.round((256 * LOG_STEPS) / (FIRST_LOG_ENTRY + index));
    return [inverse / 256, ...split(logOf(256n, BigInt(inverse)), 42)];
  }),
  step: split(ln2(), 42),
}));

/** 1 / ln 10, in two parts. */
export const log10OfE = (): number[] => split((ONE * ONE) / (3n * ln2() + logOf(5n, 4n)), NEAREST);

export const ANGLES = 256;

/** Entry j has the sine and the cosine of j/256 of a turn, each in two parts. The cosine's first has 26 bits. */
export const angleTable: () => Table = lazily(() => {
  const step = (2n * pi()) / BigInt(ANGLES);
  const terms = exponentialTerms(step);
  const [cosine, sine] = [0, 1].map((parity) =>
    terms.reduce((sum, term, n) => (n % 2 !== parity ? sum : n % 4 < 2 ? sum + term : sum - term), 0n),
  );
  const quarter = ANGLES / 4;
  const sines = [0n, sine];
  while (sines.length < quarter) sines.push(2n * times(cosine, sines[sines.length - 1]) - sines[sines.length - 2]);
  sines.push(ONE);
  const sineAt = (j: number): bigint =>
    j >= 2 * quarter ? -sineAt(j - 2 * quarter) : sines[Math.min(j, 2 * quarter - j)];
  return {
    entries: Array.from({ length: ANGLES }, (_, j) => [
      ...split(sineAt(j), NEAREST),
      ...split(sineAt(j + quarter), 26),
    ]),
    step: split(step, 35, 65),
  };
});

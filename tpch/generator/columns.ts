import {
  type Data,
  DateDay,
  Decimal,
  Dictionary,
  Int32,
  Int64,
  makeData,
  makeVector,
  Utf8,
  vectorFromArray,
} from 'apache-arrow';

const MONEY = new Decimal(2, 15, 128);

export function integers(values: Int32Array): Data {
  return makeData({ type: new Int32(), data: values, nullCount: 0 });
}

/** Whole numbers from 0 to 2^53. */
export function bigints(values: Float64Array): Data {
  const halves = new Uint32Array(2 * values.length);
  for (let row = 0; row < values.length; row++) {
    halves[2 * row] = values[row];
    halves[2 * row + 1] = values[row] / 2 ** 32;
  }
  return makeData({ type: new Int64(), data: new BigInt64Array(halves.buffer), nullCount: 0 });
}

/** Days since 1970-01-01. */
export function dates(days: Int32Array): Data {
  return makeData({ type: new DateDay(), data: days, nullCount: 0 });
}

/** DECIMAL(15,2). */
export function money(cents: Int32Array): Data {
  const limbs = new Uint32Array(4 * cents.length);
  for (let row = 0; row < cents.length; row++) {
    limbs[4 * row] = cents[row];
    if (cents[row] < 0) limbs.fill(0xffff_ffff, 4 * row + 1, 4 * row + 4);
  }
  return makeData({ type: MONEY, data: limbs, length: cents.length, nullCount: 0 });
}

export function texts(offsets: Int32Array, bytes: Uint8Array): Data {
  const length = offsets.length - 1;
  return makeData({
    type: new Utf8(),
    valueOffsets: offsets,
    data: bytes.subarray(0, offsets[length]),
    length,
    nullCount: 0,
  });
}

/** Text whose rows `write` appends in turn, each at most `longest` bytes. It returns where its row ends. */
export function writtenTexts(
  count: number,
  longest: number,
  write: (bytes: Uint8Array, at: number, row: number) => number,
): Data {
  const offsets = new Int32Array(count + 1);
  const bytes = new Uint8Array(count * longest);
  for (let row = 0; row < count; row++) offsets[row + 1] = write(bytes, offsets[row], row);
  return texts(offsets, bytes);
}

/** Makes text columns from positions in `entries`. They all share one dictionary. */
export function dictionaryOf(entries: readonly string[]): (codes: Int32Array) => Data {
  const type = new Dictionary(new Utf8(), new Int32());
  const dictionary = makeVector(vectorFromArray(entries, new Utf8()).data);
  return (codes) => makeData({ type, data: codes, dictionary, nullCount: 0 });
}

import { type Data, DataType, type RecordBatch } from 'apache-arrow';
import { writeAscii, writeDigits } from './generator/bytes.ts';

const BAR = 0x7c;
const LINE_FEED = 0x0a;
const MILLISECONDS_PER_DAY = 86_400_000;
const LONGEST_NUMBER = 20;

interface FieldWriter {
  /** The most bytes that all its rows take together. */
  readonly capacity: number;
  /** Returns the position after the field. */
  write(target: Uint8Array, at: number, row: number): number;
}

/** A batch in dbgen's `.tbl` format: every field is followed by `|`, and nothing is quoted. */
export function formatTbl(batch: RecordBatch): Uint8Array {
  const fields = batch.schema.fields.map(({ name }, index) => fieldWriter(name, batch.data.children[index]));
  const rows = batch.numRows;
  const target = new Uint8Array(fields.reduce((sum, field) => sum + field.capacity + rows, rows));
  let at = 0;
  for (let row = 0; row < rows; row++) {
    for (const field of fields) {
      at = field.write(target, at, row);
      target[at++] = BAR;
    }
    target[at++] = LINE_FEED;
  }
  return target.subarray(0, at);
}

function fieldWriter(name: string, { type, values, valueOffsets, dictionary, length }: Data): FieldWriter {
  const capacity = LONGEST_NUMBER * length;
  if (DataType.isUtf8(type)) {
    return {
      capacity: values.length,
      write(target, at, row) {
        let end = at;
        for (let from = valueOffsets[row]; from < valueOffsets[row + 1]; from++) target[end++] = values[from];
        return end;
      },
    };
  }
  if (dictionary) {
    const entries: string[] = [...dictionary];
    return {
      capacity: length * entries.reduce((longest, entry) => Math.max(longest, entry.length), 0),
      write: (target, at, row) => writeAscii(target, at, entries[values[row]]),
    };
  }
  if (DataType.isDate(type))
    return { capacity, write: (target, at, row) => writeAscii(target, at, dateText(values[row])) };
  if (DataType.isDecimal(type)) {
    // The one DECIMAL that dbgen prints without cents.
    if (name === 'l_quantity')
      return { capacity, write: (target, at, row) => writeWhole(target, at, values[4 * row] / 100) };
    return { capacity, write: (target, at, row) => writeMoney(target, at, values[4 * row] | 0) };
  }
  return { capacity, write: (target, at, row) => writeWhole(target, at, Number(values[row])) };
}

const dateTexts = new Map<number, string>();

function dateText(day: number): string {
  let text = dateTexts.get(day);
  if (text === undefined) {
    text = new Date(day * MILLISECONDS_PER_DAY).toISOString().slice(0, 10);
    dateTexts.set(day, text);
  }
  return text;
}

function writeWhole(target: Uint8Array, at: number, value: number): number {
  let digits = 1;
  for (let bound = 10; bound <= value; bound *= 10) digits++;
  return writeDigits(target, at, value, digits);
}

function writeMoney(target: Uint8Array, at: number, cents: number): number {
  const amount = Math.abs(cents);
  const point = writeWhole(target, cents < 0 ? writeAscii(target, at, '-') : at, Math.floor(amount / 100));
  return writeDigits(target, writeAscii(target, point, '.'), amount % 100, 2);
}

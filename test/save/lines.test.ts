import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withDocumentsAsText } from '../../core/json/vector.ts';
import { formatValue } from '../../core/types/format-value.ts';
import { DOUBLE, REAL, type SqlType, TEXT } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { vectorOf } from '../../core/vectors/build.ts';
import { csvField, escapedCsvField } from '../../formats/csv/fields.ts';
import { jsonOfValue } from '../../formats/json-text.ts';
import { WRITERS } from '../../formats/registry.ts';
import type { CsvSettings } from '../../formats/writer.ts';
import { KINDS } from './tables.ts';

/* The Wasm routines that write text must agree with the definitions in JavaScript, which PostgreSQL judges elsewhere. */

const USUAL: CsvSettings = { delimiter: ',', header: false, nulls: '', bom: false, escapeFormulas: true };
const RUNS = Number(process.env.RUNS ?? 10);

async function written(format: 'csv' | 'jsonl', values: readonly Value[], type: SqlType, csv = USUAL): Promise<string> {
  const columns = [{ name: 'v', type }];
  const batches = [withDocumentsAsText({ rowCount: values.length, columns: [vectorOf(values, type)] }, columns)];
  const block = { columns, batches, isFirst: true, isLast: true };
  const writer = await WRITERS[format]();
  const { result } = await writer.encode(block, { format, isGzipped: false, csv, parquet: { compression: 'none' } });
  return Buffer.concat(result).toString();
}

test.each(KINDS)('$name is written as its definition says', async ({ type, values: arbitrary }) => {
  const values = fc.sample(fc.option(arbitrary), { seed: 1, numRuns: 100 * RUNS });
  const lines = (lineOf: (value: Value) => string): string => values.map((value) => `${lineOf(value)}\n`).join('');
  expect(await written('jsonl', values, type)).toBe(
    lines((value) => `{"v":${Object.is(value, -0) ? '-0.0' : jsonOfValue(value, type)}}`),
  );
  for (const escapeFormulas of [true, false]) {
    const field = escapeFormulas && type.kind === 'text' ? escapedCsvField : csvField;
    expect(await written('csv', values, type, { ...USUAL, escapeFormulas })).toBe(
      lines((value) => (value === null ? '' : field(formatValue(value, type)))),
    );
  }
});

test('whatever character starts a text, its CSV field follows the rules', async () => {
  const starts = Array.from({ length: 0x3100 }, (_, code) => String.fromCharCode(code)).concat('\ufeff', '😀');
  const texts = starts.flatMap((start) => [start, `${start}=1`, `${start}N`, `${start}/A`]);
  expect(await written('csv', texts, TEXT)).toBe(texts.map((text) => `${escapedCsvField(text)}\n`).join(''));
});

test.each([DOUBLE, REAL])('a $kind of any size has its shortest digits', async (type) => {
  const round = type === REAL ? Math.fround : Number;
  const step = type === REAL ? 2 ** -24 : 2 ** -53;
  const seeds = fc.sample(fc.noBias(fc.bigInt(0n, 2n ** 53n)), { seed: 2, numRuns: 500 * RUNS }).map(Number);
  const landmarks = Array.from({ length: 80 }, (_, index) => [2 ** (index - 20), 10 ** ((index % 25) - 7)]).flat();
  const values = [
    ...landmarks.flatMap((value) => [-2, -1, 0, 2, 4].map((steps) => value * (1 + steps * step))),
    ...seeds.flatMap((seed, index) => [seed * 2 ** -(index % 70), -(seed % 10 ** (index % 17)) / 10 ** (index % 9)]),
  ].map((value) => round(value));
  expect((await written('csv', values, type)).trimEnd().split('\n')).toEqual(values.map((n) => formatValue(n, type)));
});

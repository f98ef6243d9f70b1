// The WebAssembly routines of a text load take the plain cases, and must read them exactly as the JS behind them would.

import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import {
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  decimal,
  INTEGER,
  NUMERIC,
  SMALLINT,
  TIMESTAMP,
  TIMESTAMPTZ,
} from '../../dist/core/types/sql-type.js';
import { valueAt } from '../../dist/core/vectors/read.js';
import { withWorkbench } from '../../dist/core/vectors/workbench.js';
import { PlainSplitter } from '../../dist/formats/csv/plain-records.js';
import { splitCsv } from '../../dist/formats/csv/split.js';
import { csvConventions } from '../../dist/formats/text/conventions.js';
import { NUMBER_STYLES } from '../../dist/formats/text/numbers.js';
import { readCells } from '../../dist/formats/text/read-cells.js';

const RUNS = { seed: 1, numRuns: 1000 };

function outcomeOf(work) {
  try {
    return work();
  } catch (error) {
    if (error.position === undefined) throw error;
    return 'refused';
  }
}

describe('plain CSV records', () => {
  const fields = [
    '',
    'a',
    'é',
    ' ',
    '\t',
    ' a',
    '""',
    '"a"',
    '" "',
    '"a,\r\nb"',
    '"a""b"',
    'a"b',
    '"a\\"b\\\\"',
    '"\\n\\"',
    '""""',
    '# a',
    `"${'x""'.repeat(11)}"`,
    `"${'x'.repeat(15)}"`,
    '"a" ',
    '"',
    'x'.repeat(33),
  ];
  const records = fc.tuple(
    fc.array(fc.constantFrom(...fields), { maxLength: 3 }),
    fc.constantFrom('\n', '\r\n', '\r', '\n\n', ''),
  );
  const layouts = fc.record({
    delimiter: fc.constantFrom(...Buffer.from(',\t ')),
    quote: fc.constantFrom(0x22, -1),
    escape: fc.constantFrom(undefined, 0x5c),
    comments: fc.constantFrom(undefined, { mark: 0x23, certainty: 'seen' }),
    keepsNullRows: fc.boolean(),
    isStrict: fc.boolean(),
    padsRows: fc.boolean(),
    columns: fc.array(fc.constant({ name: 'c', isOptional: false }), { minLength: 1, maxLength: 3 }),
    nulls: fc.constant([]),
  });

  const split = (text, layout) =>
    withWorkbench((bench) => {
      const bytes = bench.bytes(bench.place(text), text.length);
      const { columns, ...counts } = splitCsv(bench, bytes, layout, () => {});
      const cellsOf = ({ families, cells }) => [
        families,
        [...cells().bounds].map((at, i, all) => (all[i & ~1] < 0 ? null : at)),
      ];
      return { ...counts, columns: columns.map(cellsOf), text: bytes.toString() };
    });

  function splitWithoutWasm(text, layout) {
    const splitFrom = vi.spyOn(PlainSplitter.prototype, 'splitFrom').mockImplementation(function (position, row) {
      this.state[0] = position;
      return row;
    });
    try {
      return split(text, layout);
    } finally {
      splitFrom.mockRestore();
    }
  }

  it('are split as any other', () => {
    const agree = (rows, layout) => {
      const delimiter = String.fromCharCode(layout.delimiter);
      const text = Buffer.from(rows.map(([cells, end]) => cells.join(delimiter) + end).join(''));
      expect(outcomeOf(() => split(text, layout))).toEqual(outcomeOf(() => splitWithoutWasm(text, layout)));
    };
    fc.assert(fc.property(fc.array(records, { maxLength: 5 }), layouts, agree), RUNS);
  });
});

describe('plain cells', () => {
  function read(text, reading) {
    const bytes = Buffer.from(text);
    const cells = { bytes, bounds: Int32Array.of(0, bytes.length), count: 1 };
    return outcomeOf(() => valueAt(readCells(cells, reading, csvConventions({}), {}), reading.type, 0));
  }
  // Only the slowest path reads a cell with a blank after it.
  function agree(text, reading) {
    expect(read(text, reading)).toEqual(read(`${text} `, reading));
  }

  it('give the numbers that padded ones do', () => {
    const numbers = fc.stringMatching(
      /^[-+]?(0|9{1,21}|32768|2147483648|922337203685477580[78]|\d{0,20})([.,]0{0,9}\d{0,20})?(e-\d{0,3})?$/,
    );
    const readings = fc.record({
      type: fc.constantFrom(
        SMALLINT,
        INTEGER,
        BIGINT,
        DOUBLE,
        decimal(4, 2),
        decimal(18, 3),
        decimal(20, 2),
        decimal(38, 20),
        NUMERIC,
      ),
      style: fc.constantFrom(...NUMBER_STYLES),
      isDeclared: fc.boolean(),
    });
    fc.assert(fc.property(numbers.filter(Boolean), readings, agree), RUNS);
  });

  it('give the nearest double to as many digits as programs print', () => {
    const doubles = fc.sample(fc.tuple(fc.bigInt(1n, 10n ** 17n), fc.nat(24)), {
      seed: 1,
      numRuns: 20_000,
      unbiased: true,
    });
    const texts = doubles.flatMap(([digits, scale]) => [`${digits}e-${scale}`, String(Number(`${digits}e-${scale}`))]);
    // These are near halfway between two doubles, or at a power of two, where the steps change.
    texts.push('562949953421312.06', '562949953421312.0625', '0.99999999999999994', '0.99999999999999995');
    const bounds = Int32Array.from(texts.flatMap((text, row) => [32 * row, 32 * row + text.length]));
    const cells = {
      bytes: Buffer.from(texts.map((text) => text.padEnd(32, '7')).join('')),
      bounds,
      count: texts.length,
    };
    const reading = { type: DOUBLE, style: NUMBER_STYLES[0], isDeclared: true };
    const vector = readCells(cells, reading, csvConventions({}), {});
    expect(texts.filter((text, row) => valueAt(vector, DOUBLE, row) !== Number(text))).toEqual([]);
  });

  it('give the booleans that padded ones do', () => {
    for (const text of ['true', 'TRUE', 'False', 'tru', 'truee', 'falsy', '\x14rue'])
      agree(text, { type: BOOLEAN, isDeclared: false });
  });

  it('give the timestamps that padded ones do', () => {
    const timestamps = fc.stringMatching(
      /^(1900|2024)-02-2[89][ T](00|23|23|24):[056]9:[056]9(\.\d{0,7})?(Z|[+-](00|05|14|16)(:?[036]0)?|x)?$/,
    );
    const readings = fc.record({ type: fc.constantFrom(TIMESTAMP, TIMESTAMPTZ), isDeclared: fc.boolean() });
    fc.assert(fc.property(timestamps, readings, agree), RUNS);
  });

  it('give the dates with the year last that padded ones do', () => {
    const dates = fc.stringMatching(
      /^(0?[0-2]|1[23]|29|31|001)[-./,](0?[0-2]|1[23]|29|31)[-./](1899|2000|2023|24|20245)$/,
    );
    const readings = fc.record({
      type: fc.constant(DATE),
      isDeclared: fc.boolean(),
      order: fc.constantFrom('dmy', 'mdy'),
    });
    fc.assert(fc.property(dates, readings, agree), RUNS);
  });

  it('give the dates that padded ones do', () => {
    const dates = fc.stringMatching(/^(0000|1899|1900|2000|2023|2099|2100)-(0[0-3]|1[2-3]|1:)-(0[01]|2[89]|3[0-2])$/);
    fc.assert(fc.property(dates, fc.constant({ type: DATE, isDeclared: false }), agree), RUNS);
  });
});

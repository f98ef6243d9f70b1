import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Result } from '../../api/result.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import * as types from '../../core/types/sql-type.ts';
import { byteStringsOf, vectorOf } from '../../core/vectors/build.ts';

function columnOf(type, values) {
  return new Result([{ name: 'v', type }], [{ rowCount: values.length, columns: [vectorOf(values, type)] }]);
}

const read = (result, options?) => result.arrays(options).map(([value]) => value);

test('a whole number in JSON that a JS number would change is an error', () => {
  const documents = (...texts) => columnOf(types.JSONB, texts);
  const safe = [
    '[9007199254740992, 0.12345678901234567890]',
    '{"9007199254740993": "\\" 9007199254740993"}',
    `1${'0'.repeat(30)}`,
  ];
  expect(read(documents(...safe, null))).toEqual([...safe.map((text) => JSON.parse(text)), null]);
  for (const text of ['9007199254740993', '{"id": [-9007199254740993.0]}', `["é\\\\", 1${'0'.repeat(400)}]`]) {
    expect(() => read(documents('1', text))).toThrow(expect.objectContaining({ code: 'DATA' }));
    expect(read(documents(text), { exact: true })).toEqual([text]);
  }
});

test.each([
  [types.BOOLEAN, 'true', true, true],
  [types.SMALLINT, '-7', -7, -7],
  [types.INTEGER, '2147483647', 2147483647, 2147483647],
  [types.BIGINT, '-9007199254740992', -(2 ** 53), -(2n ** 53n)],
  [types.decimal(20, 0), '5000000000', 5e9, 5_000_000_000n],
  [types.decimal(15, 2), '12.30', 12.3, '12.30'],
  [types.decimal(38, 30), '-0.1', -0.1, '-0.100000000000000000000000000000'],
  [types.DOUBLE, '-0', -0, -0],
  [types.TEXT, '\ufeffnaïve 🙂', '\ufeffnaïve 🙂', '\ufeffnaïve 🙂'],
  [types.DATE, '2024-02-29', '2024-02-29', '2024-02-29'],
  [types.TIME, '13:05', '13:05:00', '13:05:00'],
  [types.TIMESTAMP, '1969-12-31 23:59:59.999999', new Date(-1), '1969-12-31 23:59:59.999999'],
  [types.TIMESTAMP, '9999-01-01 00:00:00.0015', new Date('9999-01-01T00:00:00.001Z'), '9999-01-01 00:00:00.0015'],
  [types.TIMESTAMPTZ, '2024-02-29 14:05+01', new Date('2024-02-29T13:05Z'), '2024-02-29 13:05:00'],
  [types.INTERVAL, '14 months 3 days -04:05:06.5', 'P1Y2M3DT-4H-5M-6.5S', 'P1Y2M3DT-4H-5M-6.5S'],
  [types.INTERVAL, '0', 'PT0S', 'PT0S'],
  [types.BYTEA, '\\x00ff', new Uint8Array([0, 255]), new Uint8Array([0, 255])],
  [types.UUID, 'A0EEBC999C0B4EF8BB6D6BB9BD380A11', ...Array(2).fill('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11')],
  [types.JSONB, '{"a":[1]}', { a: [1] }, '{"a": [1]}'],
])('%j %s', (type, text, plain, exact) => {
  const result = columnOf(type, [null, parseValue(text, type)]);
  expect(read(result)).toStrictEqual([null, plain]);
  expect(read(result, { exact: true })).toStrictEqual([null, exact]);
});

test('an integer that a number cannot hold names its column and the way out', () => {
  expect(() => columnOf(types.BIGINT, [2n ** 53n + 1n]).rows()).toThrow(
    expect.objectContaining({ code: 'DATA', message: expect.stringMatching(/"v".*exact/) }),
  );
});

test('a decimal is the number nearest to it, at any width and scale', () => {
  const unscaled = fc
    .integer({ min: 1, max: 120 })
    .chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits)));
  const property = fc.property(unscaled, fc.integer({ min: 1, max: 38 }), (value, scale) => {
    expect(read(columnOf(types.decimal(38, scale), [value]))).toEqual([Number(`${value}e-${scale}`)]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('text comes back as it went in, plain or through a dictionary', () => {
  const property = fc.property(fc.array(fc.oneof(fc.string(), fc.string({ unit: 'grapheme' }))), (texts) => {
    expect(read(columnOf(types.TEXT, texts))).toEqual(texts);
    const values = Uint8Array.from(texts.keys()).reverse();
    const coded = { layout: 'dictionary', width: 1, values, dictionary: byteStringsOf(texts) };
    const result = new Result([{ name: 'v', type: types.TEXT }], [{ rowCount: texts.length, columns: [coded] }]);
    expect(read(result)).toEqual(texts.toReversed());
  });
  fc.assert(property, { seed: 1 });
});

describe.each([1, 500])('with %d rows', (rowCount) => {
  const resultOf = (names) => {
    const columns = names.map((_, index) => vectorOf(Array(rowCount).fill(BigInt(index)), types.INTEGER));
    const batch = { rowCount, columns };
    return new Result(
      names.map((name) => ({ name, type: types.INTEGER })),
      [batch, batch],
    );
  };

  test('any name is only a key', () => {
    const names = ['__proto__', '": process.exit(1), "', '\\', '\u2028', '*/', 'constructor'];
    const rows = resultOf(names).rows();
    expect(rows).toHaveLength(2 * rowCount);
    expect(Object.entries(rows.at(-1))).toEqual(names.map((name, index) => [name, index]));
    expect(Object.getPrototypeOf(rows[0])).toBe(Object.prototype);
  });

  test('two columns of one name can be read only as arrays', () => {
    expect(() => resultOf(['a', 'a']).rows()).toThrow(expect.objectContaining({ code: 'NAME' }));
    expect(resultOf(['a', 'a']).arrays().at(-1)).toEqual([0, 1]);
  });
});

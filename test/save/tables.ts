import fc from 'fast-check';
import { hasInfinity, infiniteValue } from '../../core/types/infinity.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import * as types from '../../core/types/sql-type.ts';
import { withoutPadding } from '../../core/types/text-type.ts';
import { finiteRangeOf, type Value } from '../../core/types/value.ts';

export interface Kind {
  readonly name: string;
  readonly type: types.SqlType;
  readonly values: fc.Arbitrary<Value>;
}

/** Text that some format, or some reader of it, treats specially. */
export const oddText = fc
  .oneof(
    fc.string({ unit: 'binary', maxLength: 6 }),
    fc.string({ unit: fc.constantFrom(...'",;|\t\r\n \'=+-@#1a\\\b\x01\u00a0\ufeff'), maxLength: 5 }),
    fc.string({ unit: fc.constantFrom(...'abcdefgh é"\\'), minLength: 14, maxLength: 70, size: 'max' }),
    fc.constantFrom('', 'NULL', 'n/a', '\\N', 'sep=;', '007', '1.50', '1e3', 'TRUE', '2024-01-01', '+6421555123'),
  )
  .filter((text) => !text.includes('\0'));

function kind(type: types.SqlType, usual: fc.Arbitrary<Value>, ...edges: Value[]): Kind {
  if (hasInfinity(type)) edges.push(infiniteValue(1, type), infiniteValue(-1, type));
  const values = edges.length > 0 ? fc.oneof({ arbitrary: usual, weight: 6 }, fc.constantFrom(...edges)) : usual;
  const name = types.typeName(type);
  return Object.assign({ name, type, values }, { [fc.toStringMethod]: () => name });
}

/** Half of the values lie within `usual` of zero. */
function counted(type: types.SqlType, usual: bigint): Kind {
  const { min, max } = finiteRangeOf(type) ?? { min: 0n, max: 0n };
  return kind(type, fc.oneof(fc.bigInt(min, max), fc.bigInt(min < 0n ? -usual : 0n, usual)), min, max, 0n);
}

const FLOAT_EDGES = [0, -0, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
const prices = fc.integer().map((cents) => cents / 100);
const numerics = (max: bigint, scale: number) => fc.record({ unscaled: fc.bigInt(-max, max), scale: fc.nat(scale) });
const limited = (form: 'varchar' | 'char', length: number): types.TextType => ({ kind: 'text', form, length });
const bytes = (minLength: number, maxLength: number) => fc.uint8Array({ minLength, maxLength });
const documents = fc.json({ maxDepth: 2 }).map((text) => parseValue(text, types.JSONB));
const micros = fc.oneof(fc.bigInt(-(2n ** 62n), 2n ** 62n), fc.bigInt(-(2n ** 40n), 2n ** 40n));

export const KINDS: readonly Kind[] = [
  kind(types.BOOLEAN, fc.boolean()),
  counted(types.SMALLINT, 100n),
  counted(types.INTEGER, 100n),
  counted(types.BIGINT, 10n ** 6n),
  counted(types.decimal(6, 3), 100n),
  counted(types.decimal(18, 2), 10n ** 6n),
  counted(types.decimal(38, 10), 10n ** 15n),
  counted(types.decimal(38, 38), 10n ** 15n),
  kind(types.NUMERIC, fc.oneof(numerics(10n ** 6n, 3), numerics(10n ** 38n - 1n, 45))),
  kind(types.REAL, fc.oneof(fc.float(), prices.map(Math.fround)), ...FLOAT_EDGES),
  kind(types.DOUBLE, fc.oneof(fc.double(), prices), ...FLOAT_EDGES),
  kind(types.TEXT, oddText),
  kind(limited('varchar', 80), oddText),
  kind(limited('char', 80), oddText.map(withoutPadding)),
  kind(types.BYTEA, bytes(0, 40)),
  kind(types.UUID, bytes(16, 16)),
  kind(types.JSONB, documents),
  counted(types.DATE, 700_000n),
  counted(types.TIME, 10n ** 9n),
  counted(types.TIMESTAMP, 2n ** 55n),
  counted(types.TIMESTAMPTZ, 2n ** 55n),
  kind(types.INTERVAL, fc.record({ months: fc.integer(), days: fc.integer(), micros })),
];

export interface Column {
  readonly name: string;
  readonly kind: Kind;
  readonly notNull: boolean;
  readonly values: readonly Value[];
}

/** Some tables repeat their rows, so that dictionaries and runs come up. */
export const tables: fc.Arbitrary<Column[]> = fc
  .tuple(fc.constantFrom(3, 1, 40, 0), fc.constantFrom(1, 1, 5, 40))
  .chain(([rowCount, repeats]) => {
    const column = fc.tuple(fc.noBias(fc.constantFrom(...KINDS)), fc.boolean()).chain(([kind, notNull]) =>
      fc.record({
        // apache-arrow drops a byte order mark from the start of a name, and SQL cuts a long one.
        name: oddText.filter((name) => /^[^\ufeff]/.test(name) && Buffer.byteLength(name) < 64),
        kind: fc.constant(kind),
        notNull: fc.constant(notNull),
        values: fc
          .array(notNull ? kind.values : fc.option(kind.values), { minLength: rowCount, maxLength: rowCount })
          .map((values) => values.flatMap((value) => Array(repeats).fill(value))),
      }),
    );
    return fc.uniqueArray(column, { minLength: 1, maxLength: 7, selector: ({ name }) => name.toLowerCase() });
  });

import { floorDivide } from '../../core/types/calendar.ts';
import { formatDecimal } from '../../core/types/decimal.ts';
import { formatValue } from '../../core/types/format-value.ts';
import { DATE, INTERVAL, TIME, TIMESTAMP, TIMESTAMPTZ } from '../../core/types/sql-type.ts';

/* Reads the JSON form in which the Arrow project gives its test files' values. */

const NANOS = { SECOND: 10n ** 9n, MILLISECOND: 10n ** 6n, MICROSECOND: 1000n, NANOSECOND: 1n };

/** Floats as numbers, nested values as parsed JSON, and anything else as its SQL text. */
export function expectedColumn(json, index: number): unknown[] {
  const field = json.schema.fields[index];
  return json.batches.flatMap((batch) => valuesOf(json, field, batch.columns[index], false));
}

function valuesOf(json, field, column, isNested: boolean): unknown[] {
  const eachRow = (value: (row: number) => unknown) =>
    Array.from({ length: column.count }, (_, row) => (column.VALIDITY?.[row] === 0 ? null : value(row)));
  if (field.dictionary) {
    const [entries] = json.dictionaries.find(({ id }) => id === field.dictionary.id).data.columns;
    const values = valuesOf(json, { ...field, dictionary: undefined }, entries, isNested);
    return eachRow((row) => values[Number(column.DATA[row])]);
  }
  const { type } = field;
  const children = field.children.map((child, index) => valuesOf(json, child, column.children[index], true));
  const items = (row: number) => children[0].slice(Number(column.OFFSET[row]), Number(column.OFFSET[row + 1]));
  const names = field.children.map(({ name }, index) => name || `column${index + 1}`);
  switch (type.name) {
    case 'null':
      return eachRow(() => null);
    case 'list':
    case 'largelist':
      return eachRow(items);
    case 'listview':
    case 'largelistview':
      return eachRow((row) => children[0].slice(Number(column.OFFSET[row])).slice(0, Number(column.SIZE[row])));
    case 'runendencoded': {
      const values = valuesOf(json, field.children[1], column.children[1], isNested);
      return eachRow((row) => values[children[0].findIndex((end) => row < end)]);
    }
    case 'fixedsizelist':
      return eachRow((row) => children[0].slice(row * type.listSize, (row + 1) * type.listSize));
    case 'map':
      return eachRow((row) => Object.fromEntries(items(row).map(Object.values)));
    case 'struct':
      return eachRow((row) => Object.fromEntries(names.map((name, index) => [name, children[index][row]])));
    case 'union':
      return eachRow((row) => children[type.typeIds.indexOf(column.TYPE_ID[row])][column.OFFSET?.[row] ?? row]);
    default:
      return eachRow((row) => scalarOf(field, column, row, isNested));
  }
}

function scalarOf({ type, metadata }, column, row: number, isNested: boolean): unknown {
  const datum = column.DATA?.[row];
  const micros = () => floorDivide(BigInt(datum) * NANOS[type.unit], 1000n);
  switch (type.name) {
    case 'bool':
      return isNested ? Boolean(datum) : String(Boolean(datum));
    case 'int':
      return isNested ? Number(datum) : String(datum);
    case 'floatingpoint':
      return type.precision === 'DOUBLE' || isNested ? datum : Math.fround(datum);
    case 'decimal':
      return formatDecimal(BigInt(datum), type.scale);
    case 'utf8':
    case 'largeutf8':
      return datum;
    case 'utf8view':
    case 'binaryview': {
      const { SIZE, INLINED, BUFFER_INDEX, OFFSET } = column.VIEWS[row];
      const hex = column.VARIADIC_DATA_BUFFERS[BUFFER_INDEX]?.slice(2 * OFFSET, 2 * (OFFSET + SIZE));
      return type.name === 'utf8view'
        ? (INLINED ?? Buffer.from(hex, 'hex').toString())
        : `\\x${(INLINED ?? hex).toLowerCase()}`;
    }
    case 'date':
      return formatValue(type.unit === 'DAY' ? BigInt(datum) : floorDivide(BigInt(datum), 86_400_000n), DATE);
    case 'time':
      return formatValue(micros(), TIME);
    case 'timestamp':
      return formatValue(micros(), type.timezone ? TIMESTAMPTZ : TIMESTAMP);
    case 'duration':
      return formatValue({ months: 0, days: 0, micros: micros() }, INTERVAL);
    case 'interval': {
      const {
        months = 0,
        days = 0,
        milliseconds = 0,
        nanoseconds = 0,
      } = type.unit === 'YEAR_MONTH' ? { months: datum } : datum;
      return formatValue(
        { months, days, micros: BigInt(milliseconds) * 1000n + floorDivide(BigInt(nanoseconds), 1000n) },
        INTERVAL,
      );
    }
    default: {
      const hex = datum.toLowerCase();
      const isUuid = metadata?.some(({ value }) => value === 'arrow.uuid');
      return isUuid ? hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : `\\x${hex}`;
    }
  }
}

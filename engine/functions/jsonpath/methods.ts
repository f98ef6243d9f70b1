// The methods that turn one item into one other.

import { QuoinError } from '../../../core/errors.ts';
import { JSON_LIMITS } from '../../../core/json/tape.ts';
import type { Method } from '../../../core/jsonpath/tree.ts';
import { type ExactNumber, exactNumberOf } from '../../../core/types/decimal.ts';
import { stringOf } from '../../../core/types/json-text.ts';
import { digitsAt, digitsIn, trimScale } from '../../../core/types/numeric.ts';
import { parseExact, parseValue } from '../../../core/types/parse-value.ts';
import { BIGINT, BOOLEAN, DOUBLE, INTEGER, NUMERIC, type SqlType } from '../../../core/types/sql-type.ts';
import { quoteText, withinType } from '../../../core/types/value-errors.ts';
import { Datetime, datetimeByMethod } from './datetime.ts';
import { PathFault, softly } from './faults.ts';
import { Container, type Item, isNumber, isString, jsonOf, typeOf } from './items.ts';
import { exactOfJson, jsonOfExact } from './numbers.ts';

const NOT_CONVERTIBLE = 'non_numeric_sql_json_item';
const DOUBLE_DIGITS = 15;
const MOST_DECIMAL_DIGITS = 1000;

/** For all but `type`, `size` and `keyvalue`. */
export function applyMethod(method: Method, item: Item, usesZones: boolean): Item {
  const { name } = method;
  const refuse = (wanted: string): never => {
    throw new PathFault(NOT_CONVERTIBLE, `.${name}() takes ${wanted}, and met a value of type ${typeOf(item)}.`);
  };
  const text = (): string => (isNumber(item) ? item : isString(item) ? stringOf(item) : refuse('a number or a string'));
  switch (name) {
    case 'abs':
      return isNumber(item) ? item.replace('-', '') : refuse('a number');
    case 'floor':
    case 'ceiling':
      return isNumber(item)
        ? String(digitsAt(exactOfJson(item), 0, name === 'floor' ? 'down' : 'up'))
        : refuse('a number');
    case 'double': {
      const double = read(text(), DOUBLE) as number;
      if (!Number.isFinite(double)) throw new PathFault(NOT_CONVERTIBLE, '.double() cannot give NaN or an infinity.');
      return isNumber(item) ? item : jsonOfExact(trimScale(exactNumberOf(double, DOUBLE_DIGITS)));
    }
    case 'integer':
    case 'bigint': {
      const type = name === 'integer' ? INTEGER : BIGINT;
      if (!isNumber(item)) return String(read(text(), type));
      return String(softly(() => withinType(digitsAt(exactOfJson(item), 0), type, item), NOT_CONVERTIBLE));
    }
    case 'number':
    case 'decimal':
      return toDecimal(text(), method.args.map(Number));
    case 'boolean':
      if (item === 'true' || item === 'false') return item;
      if (isNumber(item)) return String(read(item, INTEGER) !== 0n);
      // Unlike a cast, it allows no spaces.
      return String(read(text().replace(/\s/g, '_'), BOOLEAN));
    case 'string':
      if (item instanceof Container || item === 'null') return refuse('a boolean, a string, a number or a datetime');
      return item instanceof Datetime || item[0] === '"' ? jsonOf(item) : `"${item}"`;
    default:
      if (isString(item)) return datetimeByMethod(method, stringOf(item), usesZones);
      throw new PathFault(
        'invalid_argument_for_sql_json_datetime_function',
        `.${name}() takes a string, and met a value of type ${typeOf(item)}.`,
      );
  }
}

const read = (text: string, type: SqlType): unknown => softly(() => parseValue(text, type), NOT_CONVERTIBLE);

function toDecimal(text: string, [precision, scale = 0]: readonly number[]): string {
  const number: ExactNumber = softly(() => parseExact(text, NUMERIC), NOT_CONVERTIBLE);
  const unfit = (): PathFault => new PathFault(NOT_CONVERTIBLE, `${quoteText(text)} is out of range.`);
  if (number.scale > JSON_LIMITS.fractionDigits || digitsIn(number.unscaled) - number.scale > JSON_LIMITS.wholeDigits)
    throw unfit();
  if (precision === undefined) return jsonOfExact(number);
  const advice = `.decimal() takes a precision from 1 to ${MOST_DECIMAL_DIGITS}, and a scale of at most that size.`;
  if (precision !== (precision | 0) || scale !== (scale | 0)) throw new PathFault(NOT_CONVERTIBLE, advice);
  if (precision < 1 || Math.max(precision, Math.abs(scale)) > MOST_DECIMAL_DIGITS) {
    throw new QuoinError('invalid_parameter_value', `In a JSON path, ${advice}`);
  }
  const unscaled = digitsAt(number, scale);
  if (digitsIn(unscaled) > precision) throw unfit();
  return jsonOfExact({ unscaled, scale });
}

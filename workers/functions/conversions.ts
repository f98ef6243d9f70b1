// The arguments and results of a function of the user's own, which are the values of `rows()`.

import { types } from 'node:util';
import { checkJsonNumbers } from '../../core/js/json-numbers.ts';
import { jsValuesOf } from '../../core/js/values.ts';
import { packArray } from '../../core/types/array.ts';
import { partOfInstant } from '../../core/types/parse-datetime.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import {
  isExactOrNumeric,
  isFloat,
  isInteger,
  isTimestamp,
  JSON_TYPE,
  type SqlType,
} from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { withinType } from '../../core/types/value-errors.ts';
import { vectorOf } from '../../core/vectors/build.ts';
import { HALF_CHARACTER, HALF_CHARACTER_REASON, jsonbOfJs } from '../../formats/js-json.ts';

/** Reads values other than NULL. `name` is for the error if JS cannot hold one. */
export function argumentReader(type: SqlType, name: string): (value: Value) => unknown {
  if (type.kind === 'text' || type.kind === 'boolean' || isFloat(type)) return (value) => value;
  // Outside a vector a JSONB value is text, so it needs no tape.
  if (type.kind === 'jsonb') return argumentReader(JSON_TYPE, name);
  const asInRows = (value: Value): unknown => {
    const vector = vectorOf([value], type);
    if (type.kind === 'json') checkJsonNumbers(vector, 1, name);
    return jsValuesOf(vector, 1, { name, type }, false)[0];
  };
  if (!isInteger(type)) return asInRows;
  return (value) => {
    const number = Number(value);
    return Number.isSafeInteger(number) ? number : asInRows(value);
  };
}

/** Takes what `rows()` gives for the type, with or without `exact`. Anything else throws an error that says what is wanted. */
export function resultWriter(type: SqlType): (result: unknown) => Value {
  const write = writerOfPresent(type);
  return (result) => (result === null || result === undefined ? null : write(result));
}

function writerOfPresent(type: SqlType): (result: unknown) => Value {
  const parsed = (result: unknown, wanted: string): Value =>
    typeof result === 'string' ? parseValue(result, type) : expected(wanted);
  if (isInteger(type)) {
    return (result) =>
      typeof result === 'bigint' || Number.isSafeInteger(result)
        ? withinType(BigInt(result as number), type)
        : expected('a bigint, or a whole number that JS holds exactly');
  }
  if (isExactOrNumeric(type)) {
    return (result) => parsed(isNumber(result) ? String(result) : result, 'a number, a bigint or its digits');
  }
  if (isFloat(type)) {
    return (result) => {
      if (!isNumber(result)) return expected('a number');
      return type.kind === 'double' || result === 0 ? Number(result) : parseValue(String(result), type);
    };
  }
  if (isTimestamp(type) || type.kind === 'date') {
    return (result) => {
      if (!types.isDate(result) || Number.isNaN(result.getTime())) return parsed(result, 'a valid Date or a string');
      return withinType(partOfInstant(BigInt(result.getTime()) * 1000n, type), type);
    };
  }
  switch (type.kind) {
    case 'array': {
      const writeItem = resultWriter(type.item);
      return (result) =>
        Array.isArray(result) ? packArray(Array.from(result, writeItem), type.item) : expected('an array');
    }
    case 'boolean':
      return (result) => (typeof result === 'boolean' ? result : expected('true or false'));
    case 'bytea':
      return (result) => (types.isUint8Array(result) ? result : expected('a Uint8Array'));
    case 'json':
    case 'jsonb':
      return (result) =>
        typeof result === 'function' || typeof result === 'symbol'
          ? expected('a value that JSON can hold')
          : parseValue(jsonbOfJs(result), type);
    default:
      return (result) => {
        if (typeof result === 'string' && HALF_CHARACTER.test(result)) throw new Error(`${HALF_CHARACTER_REASON}.`);
        return parsed(result, 'a string');
      };
  }
}

function isNumber(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

function expected(wanted: string): never {
  throw new Error(`expected ${wanted}.`);
}

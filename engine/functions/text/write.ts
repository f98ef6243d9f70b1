import { isExactNumber, isHeldAsText, isTimestamp, type SqlType, scaleOf } from '../../../core/types/sql-type.ts';
import { type Range, rangeContains } from '../../../core/types/value.ts';
import {
  LONGEST_NUMBER,
  LONGEST_TIMESTAMP,
  PLAIN_DAYS,
  PLAIN_TIMESTAMPS,
  packed,
  writeDateAt,
  writeNumber,
  writeTimestamp,
} from '../../../core/types/value-writers.ts';
import { type I32, type I64, i32 } from '../../../wasm/scalars.ts';
import { asForm, bytesDatum, type Datum, type Domain, formOf, inForm } from '../../values/datum.ts';
import type { Emitter } from '../definition.ts';
import { lowOf } from '../formula.ts';
import { documentText } from '../json/nodes.ts';
import { type Bytes, between } from './utf8.ts';

// Casts to TEXT in generated code.

function numberText(emitter: Emitter, unscaled: I64, scale: I32): Bytes {
  const end = emitter.f.let(emitter.allocate(i32(LONGEST_NUMBER)).add(LONGEST_NUMBER));
  return between(emitter.f.call(writeNumber, end, unscaled, scale)[0], end);
}

function momentText(emitter: Emitter, value: I64, type: SqlType): Bytes {
  const { f } = emitter;
  const zone = type.kind === 'timestamptz' ? '+00' : '';
  const address = f.let(emitter.allocate(i32(LONGEST_TIMESTAMP + zone.length)));
  if (type.kind === 'date') {
    f.call(writeDateAt, address, value);
    return bytesDatum(address, i32(10));
  }
  const [end] = f.call(writeTimestamp, address, value);
  f.store(end, packed(zone));
  return between(address, end.add(zone.length));
}

/** The values of a date or timestamp type whose years have four digits and no era. */
export function plainMomentsOf(type: SqlType): Range | undefined {
  return type.kind === 'date' ? PLAIN_DAYS : isTimestamp(type) ? PLAIN_TIMESTAMPS : undefined;
}

/** Generates a value's text, if every value of the domain can be written without the host. */
export function textWriter(domain: Domain): ((emitter: Emitter, datum: Datum) => Bytes) | undefined {
  const { type, range } = domain;
  if (isHeldAsText(type)) return (_, datum) => datum as Bytes;
  if (type.kind === 'jsonb') return (emitter, datum) => documentText(emitter, datum as Bytes);
  if (isExactNumber(type) && formOf(domain) === 'int') {
    return (emitter, datum) => numberText(emitter, lowOf(datum), i32(scaleOf(type)));
  }
  if (domain.alignment) {
    return (emitter, datum) => {
      const { low, scale } = asForm('loose', inForm('loose', datum));
      return numberText(emitter, low, scale);
    };
  }
  const plain = plainMomentsOf(type);
  if (!plain || !range || !rangeContains(plain, range)) return undefined;
  return (emitter, datum) => momentText(emitter, lowOf(datum), type);
}

import { checkLimit } from '../../core/limits.ts';
import { floorDivide } from '../../core/types/calendar.ts';
import { formatDecimal } from '../../core/types/decimal.ts';
import { jsonArrayText, jsonObjectText } from '../../core/types/jsonb.ts';
import {
  BYTEA,
  DATE,
  DOUBLE,
  REAL,
  type SqlType,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  UUID,
} from '../../core/types/sql-type.ts';
import { bufferOf, integerAt, viewOf } from '../../core/vectors/read.ts';
import { NANOSECONDS_CUT } from '../declared-types.ts';
import { jsonbOfValue } from '../json-text.ts';
import { inputError, LOAD_LIMITS } from '../source-batch.ts';

/*
 * Parquet's binary form of a document, as VariantEncoding.md in its specification describes it. A value's first byte
 * has its kind in the low two bits and details in the rest. Objects name their members by places in a list of keys.
 */

const KIND = { primitive: 0, shortString: 1, object: 2, array: 3 } as const;
/** In the order of their ids. */
const PRIMITIVES = [
  'null',
  'true',
  'false',
  'int8',
  'int16',
  'int32',
  'int64',
  'double',
  'decimal4',
  'decimal8',
  'decimal16',
  'date',
  'timestamptz',
  'timestamp',
  'float',
  'binary',
  'string',
  'time',
  'timestamptzNanos',
  'timestampNanos',
  'uuid',
] as const;
const VERSION = 1;
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function damagedVariant(): Error {
  return inputError('a VARIANT value is damaged');
}

function take(bytes: Buffer, start: number, length: number): Buffer {
  if (!(length >= 0 && start + length <= bytes.length)) throw damagedVariant();
  return bytes.subarray(start, start + length);
}

function unsigned(bytes: Buffer, at: number, width: number): number {
  if (at + width > bytes.length) throw damagedVariant();
  return bytes.readUIntLE(at, width);
}

/** Turns the values of one column into JSONB's text. Call `useKeys` with each row's metadata first. */
export class VariantDecoder {
  private readonly notes: Set<string>;
  private metadata: Buffer = Buffer.alloc(0);
  private keys: readonly string[] = [];
  /** Members may point at the same bytes, which would let a small value spell out a vast document. */
  private bytesLeft = 0;

  constructor(notes: Set<string>) {
    this.notes = notes;
  }

  useKeys(bytes: Uint8Array): void {
    const metadata = bufferOf(bytes);
    const header = unsigned(metadata, 0, 1);
    if (metadata.equals(this.metadata)) return;
    if ((header & 15) !== VERSION) throw damagedVariant();
    const width = (header >>> 6) + 1;
    const count = unsigned(metadata, 1, width);
    const offsets = take(metadata, 1 + width, (count + 1) * width);
    const texts = metadata.subarray(1 + width + offsets.length);
    this.keys = Array.from({ length: count }, (_, key) => {
      const [start, end] = [key, key + 1].map((index) => unsigned(offsets, index * width, width));
      return UTF8.decode(take(texts, start, end - start));
    });
    this.metadata = metadata;
  }

  json(value: Uint8Array): string {
    this.bytesLeft = value.length;
    return this.value(bufferOf(value), 0, 0);
  }

  /** The members of a value that must be an object. */
  members(value: Uint8Array): Map<string, string> {
    if ((value[0] & 3) !== KIND.object) throw damagedVariant();
    this.bytesLeft = value.length;
    return this.object(bufferOf(value), 0, 0);
  }

  private spend(bytes: number): void {
    this.bytesLeft -= bytes;
    if (this.bytesLeft < 0) throw damagedVariant();
  }

  private value(bytes: Buffer, at: number, depth: number): string {
    checkLimit(depth, LOAD_LIMITS.nesting, 'levels of nesting');
    this.spend(1);
    const header = unsigned(bytes, at, 1);
    switch (header & 3) {
      case KIND.primitive:
        return this.primitive(header >>> 2, bytes, at + 1);
      case KIND.shortString:
        return jsonbOfValue(UTF8.decode(this.payload(bytes, at + 1, header >>> 2)), TEXT);
      case KIND.object:
        return jsonObjectText(this.object(bytes, at, depth));
      default:
        return jsonArrayText(this.array(bytes, at, depth));
    }
  }

  /** A count, the place of each member's key, the offset of each member's value and of their end, and the values. */
  private object(bytes: Buffer, at: number, depth: number): Map<string, string> {
    const details = bytes[at] >>> 2;
    const [offsetWidth, keyWidth, countWidth] = [(details & 3) + 1, ((details >>> 2) & 3) + 1, details & 16 ? 4 : 1];
    const count = unsigned(bytes, at + 1, countWidth);
    const keysAt = at + 1 + countWidth;
    const offsetsAt = keysAt + count * keyWidth;
    const valuesAt = offsetsAt + (count + 1) * offsetWidth;
    const members = new Map<string, string>();
    for (let member = 0; member < count; member++) {
      const key = this.keys.at(unsigned(bytes, keysAt + member * keyWidth, keyWidth));
      if (key === undefined) throw damagedVariant();
      const offset = unsigned(bytes, offsetsAt + member * offsetWidth, offsetWidth);
      members.set(key, this.value(bytes, valuesAt + offset, depth + 1));
    }
    return members;
  }

  /** The same as an object, without the keys. */
  private array(bytes: Buffer, at: number, depth: number): string[] {
    const details = bytes[at] >>> 2;
    const [offsetWidth, countWidth] = [(details & 3) + 1, details & 4 ? 4 : 1];
    const count = unsigned(bytes, at + 1, countWidth);
    const offsetsAt = at + 1 + countWidth;
    const valuesAt = offsetsAt + (count + 1) * offsetWidth;
    const items: string[] = [];
    for (let item = 0; item < count; item++) {
      const offset = unsigned(bytes, offsetsAt + item * offsetWidth, offsetWidth);
      items.push(this.value(bytes, valuesAt + offset, depth + 1));
    }
    return items;
  }

  private payload(bytes: Buffer, at: number, length: number): Buffer {
    this.spend(length);
    return take(bytes, at, length);
  }

  private primitive(id: number, bytes: Buffer, at: number): string {
    const integer = (width: 1 | 2 | 4 | 8 | 16, start = at): bigint =>
      integerAt(viewOf(take(bytes, start, width)), width, 0);
    const decimal = (width: 4 | 8 | 16): string => formatDecimal(integer(width, at + 1), bytes[at]);
    const counted = (): Buffer => this.payload(bytes, at + 4, unsigned(bytes, at, 4));
    const nanoseconds = (type: SqlType): string => {
      if (integer(8) % 1000n !== 0n) this.notes.add(NANOSECONDS_CUT);
      return jsonbOfValue(floorDivide(integer(8), 1000n), type);
    };
    switch (PRIMITIVES[id]) {
      case 'null':
      case 'true':
      case 'false':
        return PRIMITIVES[id];
      case 'int8':
        return String(integer(1));
      case 'int16':
        return String(integer(2));
      case 'int32':
        return String(integer(4));
      case 'int64':
        return String(integer(8));
      case 'decimal4':
        return decimal(4);
      case 'decimal8':
        return decimal(8);
      case 'decimal16':
        return decimal(16);
      case 'float':
        return jsonbOfValue(take(bytes, at, 4).readFloatLE(), REAL);
      case 'double':
        return jsonbOfValue(take(bytes, at, 8).readDoubleLE(), DOUBLE);
      case 'date':
        return jsonbOfValue(integer(4), DATE);
      case 'time':
        return jsonbOfValue(integer(8), TIME);
      case 'timestamp':
        return jsonbOfValue(integer(8), TIMESTAMP);
      case 'timestamptz':
        return jsonbOfValue(integer(8), TIMESTAMPTZ);
      case 'timestampNanos':
        return nanoseconds(TIMESTAMP);
      case 'timestamptzNanos':
        return nanoseconds(TIMESTAMPTZ);
      case 'binary':
        return jsonbOfValue(counted(), BYTEA);
      case 'string':
        return jsonbOfValue(UTF8.decode(counted()), TEXT);
      case 'uuid':
        return jsonbOfValue(take(bytes, at, 16), UUID);
      default:
        throw damagedVariant();
    }
  }
}

import { errorOf, QuoinError } from '../../../core/errors.ts';
import { BIGINT, BYTEA, INTEGER, type SqlType, TEXT, typeName } from '../../../core/types/sql-type.ts';
import { outOfRange } from '../../../core/types/value-errors.ts';
import { hosted, hostedWithTypes, IDENTITY, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { NEGATIVE_LENGTH } from '../text/slices.ts';
import { MD5 } from './md5.ts';

// Functions of byte strings.

/** Loaded on first use, since it takes some milliseconds. */
export const crypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');

function placeAmong(count: number, index: bigint, what: 'byte' | 'bit'): number {
  if (index >= 0n && index < count) return Number(index);
  throw new QuoinError('array_subscript_error', `There is no ${what} number ${index} among ${count}. The first is 0.`);
}

const getByte = (bytes: Uint8Array, index: bigint): bigint => BigInt(bytes[placeAmong(bytes.length, index, 'byte')]);
const setByte = (bytes: Uint8Array, index: bigint, byte: bigint): Uint8Array =>
  bytes.with(placeAmong(bytes.length, index, 'byte'), Number(byte));

/** A byte's bits are counted from its lowest. */
function getBit(bytes: Uint8Array, index: bigint): bigint {
  const place = placeAmong(8 * bytes.length, index, 'bit');
  return BigInt((bytes[place >>> 3] >> (place & 7)) & 1);
}

function setBit(bytes: Uint8Array, index: bigint, bit: bigint): Uint8Array {
  const change = Number(getBit(bytes, index) ^ bit);
  if (bit !== 0n && bit !== 1n) throw new QuoinError('invalid_parameter_value', 'A bit must be 0 or 1.');
  const place = Number(index);
  return bytes.with(place >>> 3, bytes[place >>> 3] ^ (change << (place & 7)));
}

function countBits(bytes: Uint8Array): bigint {
  let count = 0;
  for (const byte of bytes) for (let rest = byte; rest; rest &= rest - 1) count++;
  return BigInt(count);
}

function trim(fromStart: boolean, fromEnd: boolean): Implementation {
  return hosted((bytes: Uint8Array, dropped: Uint8Array) => {
    const members = new Set(dropped);
    const isKept = (byte: number): boolean => !members.has(byte);
    const first = bytes.findIndex(isKept);
    if (first < 0) return new Uint8Array();
    return bytes.subarray(fromStart ? first : 0, fromEnd ? bytes.findLastIndex(isKept) + 1 : undefined);
  });
}

function overlay(
  bytes: Uint8Array,
  insert: Uint8Array,
  start: bigint,
  count: bigint = BigInt(insert.length),
): Uint8Array {
  if (start <= 0n) throw errorOf(NEGATIVE_LENGTH);
  const after = bytes.subarray(Math.max(Number(start + count) - 1, 0));
  return Buffer.concat([bytes.subarray(0, Number(start) - 1), insert, after]);
}

/** Castagnoli's polynomial, which zlib lacks, with its bits reversed. */
const CASTAGNOLI = 0x82f6_3b78;

function crc32c(bytes: Uint8Array): bigint {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (CASTAGNOLI & -(crc & 1));
  }
  return BigInt(~crc >>> 0);
}

const crc32 = (bytes: Uint8Array): bigint => BigInt(process.getBuiltinModule('node:zlib').crc32(bytes));

const WIDTHS = { smallint: 2, integer: 4, bigint: 8, real: 4, double: 8 } as const;
type FixedKind = keyof typeof WIDTHS;

/** A number's bytes, the most significant first. */
const BIG_ENDIAN: Implementation = hostedWithTypes(([value], [{ kind }]) => {
  const bytes = Buffer.alloc(8);
  if (typeof value === 'bigint') bytes.writeBigInt64BE(value);
  else if (kind === 'real') bytes.writeFloatBE(value as number, 4);
  else bytes.writeDoubleBE(value as number);
  return bytes.subarray(-WIDTHS[kind as FixedKind]);
});

/** A cast between BYTEA and an integer or a UUID. */
export function bytesCast(from: SqlType, to: SqlType): Implementation {
  if (to.kind === 'bytea') return from.kind === 'uuid' ? IDENTITY : BIG_ENDIAN;
  return hosted((bytes: Uint8Array) => {
    if (to.kind === 'uuid') {
      if (bytes.length === 16) return bytes;
      throw new QuoinError('invalid_binary_representation', `A ${typeName(to)} has 16 bytes, not ${bytes.length}.`);
    }
    const width = WIDTHS[to.kind as FixedKind];
    if (bytes.length > width) throw outOfRange(to);
    return BigInt.asIntN(
      8 * width,
      bytes.reduce((high, byte) => (high << 8n) | BigInt(byte), 0n),
    );
  });
}

const SENDERS = {
  int2send: 'smallint',
  int4send: 'integer',
  int8send: 'bigint',
  float4send: 'real',
  float8send: 'double',
} as const;

export const BINARY: readonly ScalarFunction[] = [
  scalar('md5', ['text'], TEXT, MD5, NEVER_FAILS),
  scalar('md5', ['bytea'], TEXT, MD5, NEVER_FAILS),
  ...['sha224', 'sha256', 'sha384', 'sha512'].map((name) => {
    const digest = hosted((bytes: Uint8Array) => crypto().hash(name, bytes, 'buffer'));
    return scalar(name, ['bytea'], BYTEA, digest, NEVER_FAILS);
  }),
  scalar('crc32', ['bytea'], BIGINT, hosted(crc32), NEVER_FAILS),
  scalar('crc32c', ['bytea'], BIGINT, hosted(crc32c), NEVER_FAILS),
  scalar('get_byte', ['bytea', 'integer'], INTEGER, hosted(getByte)),
  scalar('set_byte', ['bytea', 'integer', 'integer'], BYTEA, hosted(setByte)),
  scalar('get_bit', ['bytea', 'bigint'], INTEGER, hosted(getBit)),
  scalar('set_bit', ['bytea', 'bigint', 'integer'], BYTEA, hosted(setBit)),
  scalar('bit_count', ['bytea'], BIGINT, hosted(countBits), NEVER_FAILS),
  scalar('btrim', ['bytea', 'bytea'], BYTEA, trim(true, true), NEVER_FAILS),
  scalar('ltrim', ['bytea', 'bytea'], BYTEA, trim(true, false), NEVER_FAILS),
  scalar('rtrim', ['bytea', 'bytea'], BYTEA, trim(false, true), NEVER_FAILS),
  scalar(
    'reverse',
    ['bytea'],
    BYTEA,
    hosted((bytes: Uint8Array) => bytes.toReversed()),
    NEVER_FAILS,
  ),
  scalar('overlay', ['bytea', 'bytea', 'integer'], BYTEA, hosted(overlay)),
  scalar('overlay', ['bytea', 'bytea', 'integer', 'integer'], BYTEA, hosted(overlay)),
  ...Object.entries(SENDERS).map(([name, kind]) => scalar(name, [kind], BYTEA, BIG_ENDIAN, NEVER_FAILS)),
];

/** A character for each byte, so that LIKE can match bytes as it does text. */
export const BYTES_AS_CHARACTERS: ScalarFunction = scalar(
  'bytes_as_characters',
  ['bytea'],
  TEXT,
  hosted((bytes: Uint8Array) => Buffer.from(bytes).toString('latin1').replaceAll('\0', '\u0100')),
  NEVER_FAILS,
);

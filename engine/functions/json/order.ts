import { magnitudeOf, readExactNumber } from '../../../planner/types/decimal.ts';
import { TEXT } from '../../../planner/types/sql-type.ts';
import { i32 } from '../../wasm/scalars.ts';
import { always, bytesOf, guarded, hostOf, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { findBytes } from '../search.ts';
import { endOf } from '../text/utf8.ts';
import { itemsOf, type JsonKind, kindOf, membersOf } from './document.ts';

/** From least to greatest. A document that is an empty array comes before them all. */
const KINDS: readonly JsonKind[] = ['null', 'string', 'number', 'boolean', 'array', 'object'];
const [NEGATIVE, ZERO, POSITIVE] = [0, 1, 2];

function bigEndian(count: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(count);
  return bytes;
}

/** No string in JSONB holds a zero byte. */
const terminated = (text: string): Buffer => Buffer.from(`${text}\0`);

/** The sign, then the place of the first digit, then the digits. A negative number has them inverted. */
function numberKey(json: string): Uint8Array[] {
  const { unscaled, scale } = readExactNumber(json) ?? { unscaled: 0n, scale: 0 };
  if (unscaled === 0n) return [Uint8Array.of(ZERO)];
  const digits = String(magnitudeOf(unscaled));
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  const size = Buffer.concat([bigEndian(2 ** 31 + digits.length - scale), terminated(digits.slice(0, end))]);
  return unscaled > 0n ? [Uint8Array.of(POSITIVE), size] : [Uint8Array.of(NEGATIVE), size.map((byte) => ~byte)];
}

function contentKey(json: string): Uint8Array[] {
  switch (kindOf(json)) {
    case 'string':
      return [terminated(JSON.parse(json))];
    case 'number':
      return numberKey(json);
    case 'array': {
      const elements = itemsOf(json);
      return [bigEndian(elements.length), ...elements.flatMap(valueKey)];
    }
    case 'object': {
      const members = [...membersOf(json)];
      return [bigEndian(members.length), ...members.flatMap(([key, value]) => [terminated(key), ...valueKey(value)])];
    }
    default:
      return [terminated(json)];
  }
}

function valueKey(json: string): Uint8Array[] {
  return [Uint8Array.of(KINDS.indexOf(kindOf(json))), ...contentKey(json)];
}

/** Bytes that compare as PostgreSQL compares the documents: 2 is less than 10, and 1.0 equals 1. */
export function jsonOrderKey(json: string): Uint8Array {
  return Buffer.concat(json === '[]' ? [] : valueKey(json));
}

const STRING_OR_FRACTION = /"[^"\\]*(?:\\.[^"\\]*)*"|\.\d+/g;

function withoutTrailingZeros(json: string): string {
  return json.replace(STRING_OR_FRACTION, (token) => {
    let end = token.length;
    while (token[end - 1] === '0') end--;
    return end === 1 ? '' : token.slice(0, end);
  });
}

/** Text that is the same for equal documents. It is far cheaper than the order's key, since most are their own. */
export const JSON_EQUALITY_KEY: ScalarFunction = scalar(
  'jsonb_equality_key',
  ['jsonb'],
  TEXT,
  always(
    guarded((emitter, args) =>
      orHost(emitter, args, 'bytes', (giveUp) => {
        const json = bytesOf(args[0]);
        const [point] = emitter.f.call(
          findBytes,
          json.address,
          endOf(json),
          emitter.constantBytes(Buffer.from('.')),
          i32(1),
        );
        emitter.f.jumpIf(point, giveUp);
        return json;
      }),
    ),
    hostOf(withoutTrailingZeros),
  ),
  NEVER_FAILS,
);

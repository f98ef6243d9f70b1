import { magnitudeOf, readExactNumber } from '../../../core/types/decimal.ts';
import { withoutTrailingZeros } from '../../../core/types/jsonb.ts';
import { TEXT } from '../../../core/types/sql-type.ts';
import { i32 } from '../../../wasm/scalars.ts';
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

function appendKey(key: Uint8Array[], json: string): void {
  const kind = kindOf(json);
  key.push(Uint8Array.of(KINDS.indexOf(kind)));
  if (kind === 'array') {
    const elements = itemsOf(json);
    key.push(bigEndian(elements.length));
    for (const element of elements) appendKey(key, element);
  } else if (kind === 'object') {
    const members = membersOf(json);
    key.push(bigEndian(members.size));
    for (const [name, value] of members) {
      key.push(terminated(name));
      appendKey(key, value);
    }
  } else if (kind === 'number') key.push(...numberKey(json));
  else key.push(terminated(kind === 'string' ? JSON.parse(json) : json));
}

/** Bytes that compare as PostgreSQL compares the documents: 2 is less than 10, and 1.0 equals 1. */
export function jsonOrderKey(json: string): Uint8Array {
  const key: Uint8Array[] = [];
  if (json !== '[]') appendKey(key, json);
  return Buffer.concat(key);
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

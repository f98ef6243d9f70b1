import { QuoinError } from '../../../core/errors.ts';
import { parseHex } from '../../../core/types/parse-value.ts';
import { SMALLINT, TIMESTAMPTZ, UUID } from '../../../core/types/sql-type.ts';
import type { Interval } from '../../../core/types/value.ts';
import { hosted, type Options, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { addInZone } from '../time/zoned-steps.ts';
import { crypto } from './functions.ts';

const randomUuid = (): Uint8Array => parseHex(crypto().randomUUID().replaceAll('-', ''));

/** A UUID of version 7 has 48 bits of milliseconds, and 12 that divide a millisecond. */
const TICKS_PER_MILLISECOND = 4096n;
let lastTick = 0n;

/** Those that one thread makes rise. */
function timeOrderedUuid(shift?: Interval): Uint8Array {
  const now = BigInt(Date.now()) * TICKS_PER_MILLISECOND;
  lastTick = now > lastTick ? now : lastTick + 1n;
  const unshifted = (lastTick / TICKS_PER_MILLISECOND) * 1000n;
  const millis = (shift ? addInZone(unshifted, shift, () => 0) : unshifted) / 1000n;
  if (millis < 0n || millis >= 2n ** 48n)
    throw new QuoinError('datetime_field_overflow', 'The time of uuidv7 must lie between the years 1970 and 10889.');
  const uuid = Buffer.from(randomUuid());
  uuid.writeBigUInt64BE((millis << 16n) | 0x7000n | (lastTick % TICKS_PER_MILLISECOND));
  return uuid;
}

/** Only the standard variant has one. */
const versionOf = (uuid: Uint8Array): bigint | null => (uuid[8] >> 6 === 2 ? BigInt(uuid[6] >> 4) : null);

/** Version 1 counts tenths of microseconds from 1582-10-15. */
const MICROS_FROM_1582 = 12_219_292_800_000_000n;

function timeOf(uuid: Uint8Array): bigint | null {
  const [version, word] = [versionOf(uuid), Buffer.from(uuid).readBigUInt64BE()];
  if (version === 7n) return (word >> 16n) * 1000n;
  if (version !== 1n) return null;
  return (((word & 0xfffn) << 48n) | ((word & 0xffff_0000n) << 16n) | (word >> 32n)) / 10n - MICROS_FROM_1582;
}

const DRAWN: Options = { volatile: true, canFail: false };
const MAY_BE_ABSENT: Options = { makesNulls: true, canFail: false };

export const UUIDS: readonly ScalarFunction[] = [
  ...['gen_random_uuid', 'uuidv4'].map((name) => scalar(name, [], UUID, hosted(randomUuid), DRAWN)),
  scalar('uuidv7', [], UUID, hosted(timeOrderedUuid), DRAWN),
  scalar('uuidv7', ['interval'], UUID, hosted(timeOrderedUuid), { volatile: true }),
  scalar('uuid_extract_version', ['uuid'], SMALLINT, hosted(versionOf), MAY_BE_ABSENT),
  scalar('uuid_extract_timestamp', ['uuid'], TIMESTAMPTZ, hosted(timeOf), MAY_BE_ABSENT),
];

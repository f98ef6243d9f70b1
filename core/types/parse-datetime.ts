import { QuoinError } from '../errors.ts';
import { splitTimestamp } from './calendar.ts';
import { DatetimeFields } from './datetime-fields.ts';
import { datetimeTokens } from './datetime-tokens.ts';
import { infiniteMoment, spelledInfinity } from './infinity.ts';
import type { SqlType } from './sql-type.ts';
import { fromLocalTime } from './time-zone.ts';
import { MICROS_PER_DAY } from './value.ts';
import { invalidText, quoteText, withinType } from './value-errors.ts';

const LONGEST_TEXT = 200;

/**
 * The one definition of how text becomes a DATE, TIME, TIMESTAMP or TIMESTAMPTZ. Faster readers take only its plainest
 * spellings. `now` is the instant that `'now'`, `'today'` and their kin refer to; without it they are refused.
 */
export function parseDatetime(text: string, type: SqlType, now?: bigint): bigint {
  const present = (): bigint => {
    if (now !== undefined) return now;
    const where = 'only as a quoted constant or a parameter in SQL';
    throw new QuoinError(
      'invalid_datetime_format',
      `${quoteText(text)} depends on the clock, and so is a date or time ${where}.`,
    );
  };
  const tokens = text.length > LONGEST_TEXT ? undefined : datetimeTokens(text);
  const word = tokens?.length === 1 ? tokens[0].text : undefined;
  if (word === 'now') return partOfInstant(present(), type);
  if (type.kind !== 'time') {
    if (word === 'epoch') return 0n;
    const infinity = spelledInfinity(text);
    if (infinity) return infiniteMoment(infinity, type);
  }
  if (!tokens) throw invalidText(text, type);

  const isTimeOnly = type.kind === 'time' && tokens.findIndex(({ kind }) => kind === 'clock') < 1;
  const fields = new DatetimeFields(() => splitTimestamp(present()).days, isTimeOnly);
  if (!fields.read(tokens)) throw invalidText(text, type);
  const time = fields.time();
  const days = type.kind === 'time' && !fields.hasAnyDate ? 0 : fields.days();
  if (time === undefined || days === undefined || (type.kind === 'time' && !fields.hasTime)) {
    const example = type.kind === 'date' ? '2024-02-29' : type.kind === 'time' ? '13:05:00' : '2024-02-29 13:05:00';
    throw invalidText(text, type, `check its fields, and write it like ${example}`, 'datetime_field_overflow');
  }
  if (type.kind === 'time') return BigInt(time);
  if (type.kind === 'date') return withinType(BigInt(days), type, text);
  const local = BigInt(days) * MICROS_PER_DAY + BigInt(time);
  return withinType(type.kind === 'timestamptz' && fields.zone ? fromLocalTime(local, fields.zone) : local, type, text);
}

/** An instant as a value of the type, in UTC. */
export function partOfInstant(instant: bigint, type: SqlType): bigint {
  const { days, time } = splitTimestamp(instant);
  return type.kind === 'date' ? BigInt(days) : type.kind === 'time' ? time : instant;
}

// Dates and times as items of a path. JSON has none, so they come from methods such as `.datetime()`, and from PASSING.

import { QuoinError } from '../../../core/errors.ts';
import type { Method } from '../../../core/jsonpath/tree.ts';
import { MICROS_PER_SECOND, splitTimestamp } from '../../../core/types/calendar.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import { infinitySignOf } from '../../../core/types/infinity.ts';
import { DATE, type SqlType, TIME, TIMESTAMP, TIMESTAMPTZ } from '../../../core/types/sql-type.ts';
import { atResolution, MICROSECOND_DIGITS } from '../../../core/types/time-resolution.ts';
import { MICROS_PER_DAY } from '../../../core/types/value.ts';
import { quoteText, withinType } from '../../../core/types/value-errors.ts';
import { TemplateReader } from '../formats/read-datetime.ts';
import { readTemplate } from '../formats/template.ts';
import { PathFault, softly } from './faults.ts';

/** Named after the methods that give them. */
type Kind = 'date' | 'time' | 'time_tz' | 'timestamp' | 'timestamp_tz';

const TYPE_NAMES: Readonly<Record<Kind, string>> = {
  date: 'date',
  time: 'time without time zone',
  time_tz: 'time with time zone',
  timestamp: 'timestamp without time zone',
  timestamp_tz: 'timestamp with time zone',
};
/** The end of 5874897, PostgreSQL's last date. */
const LAST_DAY = 2_145_042_905;
const FIRST_DAY = -2_440_588;
/** Beyond every date. */
const ENDLESS = 1n << 80n;

export class Datetime {
  /** `local` is what the clock shows, in microseconds since 1970 or midnight. `offset` is in seconds east of UTC. */
  constructor(
    readonly kind: Kind,
    readonly local: bigint,
    readonly offset: number = 0,
  ) {}

  /** Undefined for a value of any other type. */
  static ofSql(value: bigint, type: SqlType): Datetime | undefined {
    const kind = type.kind === 'timestamptz' ? 'timestamp_tz' : type.kind;
    if (kind !== 'date' && kind !== 'time' && kind !== 'timestamp' && kind !== 'timestamp_tz') return undefined;
    const endless = BigInt(infinitySignOf(value, type)) * ENDLESS;
    return new Datetime(kind, endless || (kind === 'date' ? value * MICROS_PER_DAY : value));
  }

  get typeName(): string {
    return TYPE_NAMES[this.kind];
  }

  get hasZone(): boolean {
    return this.kind.endsWith('_tz');
  }

  get hasDate(): boolean {
    return this.kind !== 'time' && this.kind !== 'time_tz';
  }

  get utc(): bigint {
    return this.local - BigInt(this.offset) * MICROS_PER_SECOND;
  }

  /** As JSON has it. */
  get isoText(): string {
    const { local } = this;
    if (local === ENDLESS || local === -ENDLESS) return local > 0n ? 'infinity' : '-infinity';
    if (this.kind === 'date') return formatValue(local / MICROS_PER_DAY, DATE);
    const text = this.hasDate ? formatValue(local, TIMESTAMP).replace(' ', 'T') : formatValue(local, TIME);
    if (!this.hasZone) return text;
    const size = formatValue(BigInt(Math.abs(this.offset)) * MICROS_PER_SECOND, TIME).replace(/:00$/, '');
    return text.replace(/( BC)?$/, `${this.offset < 0 ? '-' : '+'}${size}$1`);
  }

  /** As a cast of its SQL type to TEXT has it. */
  get sqlText(): string {
    if (this.kind === 'time_tz') return this.isoText.replace(/(?<=[+-]\d\d):00$/, '');
    const isInstant = this.kind === 'timestamp_tz' && this.isoText.includes('T');
    return isInstant ? formatValue(this.utc, TIMESTAMPTZ) : this.isoText.replace('T', ' ');
  }
}

function requireZones(from: Kind, to: Kind, usesZones: boolean): void {
  if (usesZones) return;
  const advice = 'Use the function whose name ends in _tz, which takes it to be UTC.';
  throw new QuoinError(
    'unsupported_value',
    `Going from ${TYPE_NAMES[from]} to ${TYPE_NAMES[to]} needs a time zone. ${advice}`,
  );
}

/** Undefined if one has a date and the other has none. */
export function compareDatetimes(a: Datetime, b: Datetime, usesZones: boolean): number | undefined {
  if (a.hasDate !== b.hasDate) return undefined;
  if (a.hasZone !== b.hasZone) requireZones((a.hasZone ? b : a).kind, (a.hasZone ? a : b).kind, usesZones);
  // Two times of day are equal only in the same zone.
  return Number(a.utc - b.utc) || (a.hasDate ? 0 : b.offset - a.offset);
}

export function datetimeByMethod({ name, args }: Method, text: string, usesZones: boolean): Datetime {
  if (name === 'datetime' && args.length > 0) return readByTemplate(text, JSON.parse(args[0]));
  if (Number(args[0]) >= 2 ** 31) throw unreadable(`the precision of .${name}() is out of range.`);
  const read = readIso(text, name);
  if (name === 'datetime') return read;
  const converted = convert(read, name as Kind, usesZones);
  if (!converted) throw unreadable(`.${name}() cannot take ${quoteText(text)}, which is a ${read.typeName}.`);
  return args.length > 0 ? rounded(converted, Number(args[0])) : converted;
}

const unreadable = (message: string): PathFault =>
  new PathFault('invalid_argument_for_sql_json_datetime_function', message);

const ISO_PARTS = /^(\s*[+-]?\d+-\s*\d+-\s*\d+)?(?:([ T]?)(\s*\d+:\s*\d+:\s*\d+)(\.\s*\d+)?(.*\S)?)?\s*$/s;
const LONGEST_ISO_TEXT = 200;

function readIso(text: string, method: string): Datetime {
  const [, date, separator, time, fraction, zone] = (text.length <= LONGEST_ISO_TEXT && ISO_PARTS.exec(text)) || [];
  const between = date && time ? (separator === 'T' ? '"T"' : ' ') : '';
  const template = `${date ? 'YYYY-MM-DD' : ''}${between}${time ? 'HH24:MI:SS' : ''}${fraction ? '.US' : ''}${zone ? 'TZ' : ''}`;
  try {
    return readByTemplate(text, template);
  } catch (error) {
    if (!(error instanceof PathFault)) throw error;
    const advice = method === 'datetime' ? ' Give it a template.' : '';
    throw unreadable(`.${method}() finds no ISO date or time in ${quoteText(text)}.${advice}`);
  }
}

const ZONE_FIELD = /^(?:TZ|OF)/;
const TIME_FIELD = /^(?:HH|MI|SS|MS|US|FF|[AP]\.?M)/;

function readByTemplate(text: string, template: string): Datetime {
  const pieces = readTemplate(template);
  const stray = pieces.find((piece) => piece.kind === 'text' && !piece.isQuoted && !/^[-./,':; ]?$/.test(piece.text));
  if (stray?.kind === 'text') {
    const message = `The template ${quoteText(template)} needs double quotes around ${quoteText(stray.text)}.`;
    throw new QuoinError('invalid_datetime_format', message);
  }
  const names = pieces.flatMap((piece) => (piece.kind === 'field' && piece.name !== 'FX' ? piece.name : []));
  const [hasZone, hasTime] = [ZONE_FIELD, TIME_FIELD].map((field) => names.some((name) => field.test(name)));
  const hasDate = names.some((name) => !ZONE_FIELD.test(name) && !TIME_FIELD.test(name));
  const read = softly(() => {
    const reader = new TemplateReader(text, template, true);
    const days = hasDate ? reader.days() : 0;
    if (days < FIRST_DAY || days > LAST_DAY)
      throw new QuoinError('datetime_field_overflow', 'The date is out of range.');
    const local = BigInt(days) * MICROS_PER_DAY + BigInt(reader.time());
    const offset = hasZone
      ? Number((BigInt(reader.days()) * MICROS_PER_DAY + BigInt(reader.time()) - reader.instant()) / MICROS_PER_SECOND)
      : 0;
    if (!hasTime) return new Datetime('date', local);
    const kind = hasDate ? 'timestamp' : 'time';
    return new Datetime(hasZone ? `${kind}_tz` : kind, hasDate ? withinType(local, TIMESTAMP) : local, offset);
  });
  if (!hasTime && (hasZone || !hasDate)) {
    throw new PathFault('invalid_datetime_format', `the template ${quoteText(template)} needs a time of day.`);
  }
  const fraction = names.findLast((name) => name.startsWith('FF'));
  return fraction ? rounded(read, Number(fraction.slice(2))) : read;
}

/** Undefined if the value lacks a part that the kind needs. */
function convert(value: Datetime, kind: Kind, usesZones: boolean): Datetime | undefined {
  if (value.kind === kind) return value;
  const wanted = new Datetime(kind, 0n);
  const lacksTime = value.kind === 'date' || (value.kind === 'timestamp' && kind === 'time_tz');
  if (wanted.hasDate ? !value.hasDate : lacksTime) return undefined;
  if (value.hasZone !== wanted.hasZone) requireZones(value.kind, kind, usesZones);
  if (!value.hasDate) return new Datetime(kind, value.local);
  const { days, time } = splitTimestamp(withinType(value.utc, TIMESTAMP));
  return new Datetime(kind, kind === 'date' ? BigInt(days) * MICROS_PER_DAY : wanted.hasDate ? value.utc : time);
}

function rounded(value: Datetime, digits: number): Datetime {
  const resolution = { digits: Math.min(digits, MICROSECOND_DIGITS), lastField: 'second' } as const;
  const before = value.hasDate ? value.utc : value.local;
  const after = atResolution(before, value.hasDate ? TIMESTAMP : TIME, resolution) as bigint;
  return new Datetime(value.kind, value.local + after - before, value.offset);
}

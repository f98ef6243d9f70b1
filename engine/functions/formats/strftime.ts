import { QuoinError } from '../../../core/errors.ts';
import { isoWeekOf, weekdayOf } from '../../../core/types/calendar.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import { infinitySignOf } from '../../../core/types/infinity.ts';
import { TEXT } from '../../../core/types/sql-type.ts';
import { MICROS_PER_DAY } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { PLAIN_TIMESTAMPS } from '../../../core/types/value-writers.ts';
import { HOSTED, scalar, unlessInvalid } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { momentArgument } from '../time/parts.ts';
import { forUsualRange } from '../usual-range.ts';
import { templateKernel } from './datetime-kernel.ts';
import { readTemplate, rememberLast, type TemplateField, type TemplatePiece } from './template.ts';
import { dayOfYear, type Fields, fieldsOf, writeField } from './write-datetime.ts';

// DuckDB's `strftime`, whose format is read as a template of `to_char`.

const TEMPLATES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    ...{ Y: 'YYYY', y: 'YY', '-y': 'FMYY', G: 'IYYY', m: 'MM', '-m': 'FMMM', b: 'Mon', h: 'Mon', B: 'FMMonth' },
    ...{ d: 'DD', '-d': 'FMDD', j: 'DDD', '-j': 'FMDDD', a: 'Dy', A: 'FMDay', u: 'ID', V: 'IW' },
    ...{ H: 'HH24', '-H': 'FMHH24', I: 'HH12', '-I': 'FMHH12', p: 'AM', M: 'MI', '-M': 'FMMI', S: 'SS', '-S': 'FMSS' },
    ...{ g: 'MS', f: 'US', n: 'US"000"', z: '"+00"', Z: 'TZ', '%': '%' },
    ...{ c: 'YYYY-MM-DD HH24:MI:SS', x: 'YYYY-MM-DD', X: 'HH24:MI:SS', T: 'HH24:MI:SS' },
  }),
);

const daysOf = (at: Fields): number => at.dayNumber ?? 0;
/** The days before the year's first Sunday or Monday are in week 0. */
const weekFrom = (firstDay: number, at: Fields): string =>
  String(Math.floor((dayOfYear(at) + 6 - weekdayOf(daysOf(at) - firstDay)) / 7)).padStart(2, '0');
const signedYear = (year: number): string => String(year).padStart(year < 0 ? 0 : 4, '0');

/** The fields that `to_char` lacks, and the years, which here go on through zero. */
const OWN_FIELDS: Readonly<Record<string, (at: Fields, isPadded: boolean) => string>> = {
  '%w': (at) => String(weekdayOf(daysOf(at))),
  '%U': (at) => weekFrom(0, at),
  '%W': (at) => weekFrom(1, at),
  YYYY: ({ year }) => signedYear(year),
  YY: ({ year }, isPadded) => String(Math.abs(year) % 100).padStart(isPadded ? 2 : 0, '0'),
  IYYY: (at) => signedYear(isoWeekOf(daysOf(at)).year),
};

const readFormat: (format: string) => readonly TemplatePiece[] = rememberLast((format) =>
  Array.from(format.matchAll(/%(-?.?)|[^%]+/gsu)).flatMap(([written, letter]): readonly TemplatePiece[] => {
    if (letter === undefined) return [{ kind: 'text', text: written }];
    if (Object.hasOwn(OWN_FIELDS, written))
      return [{ kind: 'field', name: written, spelling: written, isPadded: true }];
    const template = TEMPLATES.get(letter);
    if (template) return readTemplate(template);
    const known = [...TEMPLATES.keys(), 'w', 'U', 'W'].map((name) => `%${name}`).join(' ');
    throw new QuoinError(
      'invalid_parameter_value',
      `strftime has no field ${quoteText(written)}. Use one of: ${known}.`,
    );
  }),
);

function write(field: TemplateField, at: Fields): string {
  return OWN_FIELDS[field.name]?.(at, field.isPadded) ?? writeField(field, at);
}

const PLAIN_DATES = { min: PLAIN_TIMESTAMPS.min / MICROS_PER_DAY, max: PLAIN_TIMESTAMPS.max / MICROS_PER_DAY };

/** The time may come first or second. */
function strftime(place: number): Implementation {
  return {
    specialize: (domains) => {
      const [{ type }, { constant }] = [domains[place], domains[1 - place]];
      const pieces = constant && unlessInvalid(() => readFormat(String(constant)));
      if (!pieces) return HOSTED;
      return forUsualRange(type.kind === 'date' ? PLAIN_DATES : PLAIN_TIMESTAMPS, domains, place, TEXT, (plain) =>
        templateKernel(momentArgument(plain, place), pieces, (field, example) => write(field, fieldsOf(example, type))),
      );
    },
    host: (args, types) => {
      const [value, type, pieces] = [args[place] as bigint, types[place], readFormat(String(args[1 - place]))];
      if (infinitySignOf(value, type) !== 0) return formatValue(value, type);
      const at = fieldsOf(type.kind === 'date' ? value * MICROS_PER_DAY : value, type);
      return pieces.map((piece) => (piece.kind === 'text' ? piece.text : write(piece, at))).join('');
    },
  };
}

export const STRFTIME: readonly ScalarFunction[] = (['timestamp', 'timestamptz', 'date'] as const).flatMap((kind) => [
  scalar('strftime', [kind, 'text'], TEXT, strftime(0)),
  scalar('strftime', ['text', kind], TEXT, strftime(1)),
]);

import { isLongValue } from '../../../core/types/value.ts';

/** One piece of a date template, such as `FMMonth` or `", "`. */
export type TemplatePiece =
  | { readonly kind: 'text'; readonly text: string; readonly isQuoted?: boolean }
  | {
      readonly kind: 'field';
      /** In capitals. */
      readonly name: string;
      /** As written, which decides the case of a month's or a day's name. */
      readonly spelling: string;
      /** False after `FM`. */
      readonly isPadded: boolean;
      /** `TH` or `th`, if the number is to be written like 1st. */
      readonly ordinal?: string;
    };

export type TemplateField = Extract<TemplatePiece, { kind: 'field' }>;

/** A name comes before any other that it starts with. */
const FIELD_NAMES = (
  'A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY I J ' +
  'MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y'
).split(' ');
const SPELLINGS = ['Month', 'Mon', 'Day', 'Dy', ...FIELD_NAMES, ...FIELD_NAMES.map((name) => name.toLowerCase())];
const PIECE = new RegExp(
  String.raw`(FM|fm|TM|tm)?(${SPELLINGS.join('|').replaceAll('.', '\\.')})(TH|th)?|"((?:[^"\\]|\\.)*)"?|FM|fm|\\(")|(.)`,
  'gsu',
);

/** Remembers the last result, since a template seldom changes from row to row. A long one would clog the JS heap. */
export function rememberLast<T>(read: (template: string) => T): (template: string) => T {
  let last: { template: string; result: T } | undefined;
  return (template) => {
    if (isLongValue(template)) return read(template);
    if (last?.template !== template) last = { template, result: read(template) };
    return last.result;
  };
}

export const readTemplate: (template: string) => readonly TemplatePiece[] = rememberLast((template) =>
  Array.from(template.matchAll(PIECE), ([, prefix, spelling, ordinal, quoted, quote, other]): TemplatePiece => {
    if (!spelling)
      return {
        kind: 'text',
        text: quoted?.replace(/\\(.)/gs, '$1') ?? quote ?? other ?? '',
        isQuoted: other === undefined,
      };
    const isName = /^(?:month|day)$/i.test(spelling);
    const isPadded = !prefix || (prefix.toUpperCase() === 'TM' && !isName);
    return { kind: 'field', name: spelling.toUpperCase(), spelling, isPadded, ordinal };
  }),
);

export const ROMAN_MONTHS: readonly string[] = 'I II III IV V VI VII VIII IX X XI XII'.split(' ');

/** The ending that makes 1st, 2nd or 11th, in the case of `TH` or `th`. */
export function ordinalEnding(digits: string, marker: string): string {
  const ending = digits.at(-2) === '1' ? 'th' : (['th', 'st', 'nd', 'rd'][Number(digits.at(-1))] ?? 'th');
  return marker === 'TH' ? ending.toUpperCase() : ending;
}

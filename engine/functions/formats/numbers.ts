import { QuoinError } from '../../../core/errors.ts';
import { exactNumberOf, formatDecimal, magnitudeOf, rescale } from '../../../core/types/decimal.ts';
import { digitsAt, exactOf } from '../../../core/types/numeric.ts';
import { parseValue } from '../../../core/types/parse-value.ts';
import { NUMERIC, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { hostedWithTypes, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { sureDigitsOf } from '../numbers/float-to-decimal.ts';
import { ordinalEnding, rememberLast } from './template.ts';

// `to_char` and `to_number`: writing and reading numbers by a template such as `9,999.99`.

/** A template for `to_char` of a number, such as `FM9,990.00`. */
interface NumberTemplate {
  /** A mark in capitals, or plain text after a double quote. */
  readonly pieces: readonly string[];
  readonly isPadded: boolean;
  readonly wholeDigits: number;
  readonly decimals: number;
  /** How many of the digits before the point, and after it, are written even if they are zeros. */
  readonly leastWholeDigits: number;
  readonly leastDecimals: number;
}

const PIECE = /(FM|MI|PL|SG|PR|TH|RN|EEEE|[90.,DGSLVBC])|"((?:[^"\\]|\\.)*)"?|\\(")|(.)/gisu;
const SYNONYMS: Readonly<Record<string, string>> = { D: '.', G: ',', L: '" ', B: '"', C: '"' };
const isDigit = (piece: string): boolean => piece === '9' || piece === '0';
const isNumeric = (piece: string): boolean => isDigit(piece) || piece === '.';

const readNumberTemplate = rememberLast((template): NumberTemplate => {
  const pieces = Array.from(template.matchAll(PIECE), ([, mark, quoted, quote, other]) => {
    if (!mark) return `"${quoted?.replace(/\\(.)/gs, '$1') ?? quote ?? other}`;
    const name = mark.toUpperCase();
    if (/RN|EEEE|V/.test(name)) throw new QuoinError('UNSUPPORTED', `The number template ${name} is not supported.`);
    return name === 'TH' ? mark : (SYNONYMS[name] ?? name);
  });
  const [whole, fraction = '', ...more] = pieces.filter(isNumeric).join('').split('.');
  if (more.length > 0)
    throw new QuoinError('invalid_number_template', 'A number template may have only one decimal point.');
  return {
    pieces,
    isPadded: !pieces.includes('FM'),
    wholeDigits: whole.length,
    decimals: fraction.length,
    leastWholeDigits: whole.includes('0') ? whole.length - whole.indexOf('0') : 0,
    leastDecimals: fraction.lastIndexOf('0') + 1,
  };
});

/** As C's printf does: by the float's exact value, and a true half to the even digit. */
function roundAsPrinted(value: number, decimals: number): bigint {
  const { unscaled, scale } = exactNumberOf(Math.abs(value), 60);
  const rounded = rescale(unscaled, scale, decimals);
  return rounded % 2n === 0n ? rounded : rescale(unscaled - 1n, scale, decimals);
}

/** The digits before and after the point, without the zeros that are not written. Too large a number is all `#`. */
function digitsOf(
  value: Value,
  type: SqlType,
  template: NumberTemplate,
): { whole: string; fraction: string; isNegative: boolean } {
  const { wholeDigits, decimals, leastWholeDigits, leastDecimals, isPadded } = template;
  const hasDigits = typeof value !== 'number' || Number.isFinite(value);
  const rounded =
    typeof value === 'number'
      ? roundAsPrinted(hasDigits ? value : 0, decimals)
      : digitsAt(exactOf(value, type), decimals);
  const [integer, fraction = ''] = formatDecimal(magnitudeOf(rounded), decimals).split('.');
  const isNegative = typeof value === 'number' ? value < 0 : rounded < 0n;
  const significant = integer === '0' ? '' : integer;
  if (Number.isNaN(value) && wholeDigits >= 3) return { whole: 'NaN', fraction: '', isNegative };
  if (!hasDigits || integer.length > wholeDigits) {
    return { whole: '#'.repeat(wholeDigits), fraction: '#'.repeat(decimals), isNegative };
  }
  const kept = isPadded ? fraction : fraction.replace(/0+$/, '').padEnd(leastDecimals, '0');
  const least = Math.max(leastWholeDigits, kept === '' ? 1 : 0);
  return { whole: significant.padStart(least, '0'), fraction: kept, isNegative };
}

/** What touches the digits on either side. MI and SG put the sign where they stand instead. */
function signsAround(pieces: readonly string[], isNegative: boolean, blank: string): [string, string] {
  const sign = isNegative ? '-' : '+';
  if (pieces.includes('S')) return pieces.indexOf('S') < pieces.findLastIndex(isDigit) ? [sign, ''] : ['', sign];
  if (pieces.includes('PR')) return isNegative ? ['<', '>'] : [blank, blank];
  if (pieces.includes('MI') || pieces.includes('SG')) return ['', ''];
  return [isNegative ? sign : blank, ''];
}

/** A float is written with no more decimals than it is sure of. */
function fittedTo(value: Value, type: SqlType, template: NumberTemplate): NumberTemplate {
  if (Number.isNaN(value) && template.wholeDigits >= 3) return { ...template, decimals: 0 };
  if (typeof value !== 'number' || !Number.isFinite(value)) return template;
  const spare = sureDigitsOf(type) - String(roundAsPrinted(value, 0)).length;
  const decimals = Math.max(Math.min(template.decimals, spare), 0);
  return { ...template, decimals, leastDecimals: Math.min(template.leastDecimals, decimals) };
}

function writeNumber([value, written]: readonly Value[], [type]: readonly SqlType[]): string {
  const template = fittedTo(value, type, readNumberTemplate(String(written)));
  const { pieces, wholeDigits } = template;
  const { whole, fraction, isNegative } = digitsOf(value, type, template);
  const blank = template.isPadded ? ' ' : '';
  const sign = isNegative ? '-' : '+';
  const [before, after] = signsAround(pieces, isNegative, blank);
  const lastNumeric = pieces.findLastIndex(isNumeric);
  let [text, place, hasStarted] = ['', whole.length - wholeDigits, false];
  for (const [index, piece] of pieces.entries()) {
    if (isNumeric(piece)) {
      const point = template.decimals > 0 || whole.includes('#') ? piece : '';
      const shown = piece === '.' ? point : place < 0 ? undefined : ((whole + fraction)[place] ?? '');
      if (piece !== '.') place++;
      text += shown === undefined ? blank : (hasStarted ? '' : before) + shown;
      hasStarted ||= shown !== undefined;
      if (index === lastNumeric) text += after;
    } else if (piece === ',') text += hasStarted ? piece : blank;
    else if (piece === 'MI') text += isNegative ? sign : blank;
    else if (piece === 'PL') text += isNegative ? blank : sign;
    else if (piece === 'SG') text += sign;
    else if (/^th$/i.test(piece))
      text += isNegative || pieces.includes('.') || whole.includes('#') ? '' : ordinalEnding(whole, piece);
    else if (piece.startsWith('"')) text += piece.slice(1);
  }
  return text;
}

/** Takes as many digits as the template has places for, and skips what lies between them. */
function readNumber([written, template]: readonly Value[], _: readonly SqlType[], result: SqlType): Value {
  if (template === '') return null;
  const { pieces, wholeDigits, decimals } = readNumberTemplate(String(template));
  const text = String(written).trimStart();
  let [digits, position] = ['', 0];
  for (const piece of pieces) {
    if (isNumeric(piece)) {
      if (digits === '') position += /^[ +<-]*/.exec(text.slice(position))?.[0].length ?? 0;
      const mark = text[position++] ?? '';
      const hasRoom = (digits.split('.')[1]?.length ?? -1) < decimals;
      if (mark === '.' ? pieces.includes('.') && !digits.includes('.') : /\d/.test(mark) && hasRoom) digits += mark;
    } else {
      const isText = piece.length > 1 && piece.startsWith('"');
      if (isText ? /[^\d.,+-]/.test(text[position] ?? '') : text[position] === piece) position++;
    }
  }
  if (digits.split('.')[0].replace(/^0+/, '').length > wholeDigits) {
    throw new QuoinError('numeric_value_out_of_range', `${quoteText(text)} has more digits than its template.`);
  }
  const placesSign = pieces.some((piece) => ['S', 'MI', 'SG'].includes(piece));
  const isNegative = /^\D*[-<]/.test(text) || (placesSign && text.includes('-'));
  return parseValue(isNegative ? `-${digits}` : digits, result);
}

export const NUMBER_FORMATS: readonly ScalarFunction[] = [
  ...(['numeric', 'double', 'real'] as const).map((kind) =>
    scalar('to_char', [kind, 'text'], TEXT, hostedWithTypes(writeNumber)),
  ),
  scalar('to_number', ['text', 'text'], NUMERIC, hostedWithTypes(readNumber), { makesNulls: true }),
];

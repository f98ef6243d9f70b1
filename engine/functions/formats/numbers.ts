import { QuoinError } from '../../../core/errors.ts';
import { roundHalfEven } from '../../../core/types/calendar.ts';
import { exactNumberOf, formatDecimal, magnitudeOf, rescale } from '../../../core/types/decimal.ts';
import { digitsAt, digitsIn, exactOf } from '../../../core/types/numeric.ts';
import { parseValue } from '../../../core/types/parse-value.ts';
import { NUMERIC, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { hostedWithTypes, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { sureDigitsOf } from '../numbers/float-to-decimal.ts';
import { fromRoman, ROMAN_WIDTH, toRoman } from './roman.ts';
import { ordinalEnding, rememberLast } from './template.ts';

// `to_char` and `to_number`: writing and reading numbers by a template such as `9,999.99`.

/** A template for `to_char` of a number, such as `FM9,990.00`. */
interface NumberTemplate {
  /** A mark in capitals, or plain text after a double quote. */
  readonly pieces: readonly string[];
  readonly isPadded: boolean;
  /** The digits after V, by which the number is scaled up. */
  readonly shift: number;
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

const isRoman = (piece: string): boolean => /^rn$/i.test(piece);

const MISUSES: readonly (readonly [RegExp, string])[] = [
  [/^(?=.*V).*\./, 'V does not go with a decimal point'],
  [/^(?=.*EEEE)(?![90.,]*EEEE$)/, 'EEEE comes last, and goes only with digits and a decimal point'],
  [/^(?=.*RN)(?!(?:FM)?RN(?:FM)?$)/, 'RN goes only with FM'],
];

const readNumberTemplate = rememberLast((template): NumberTemplate => {
  const pieces = Array.from(template.matchAll(PIECE), ([, mark, quoted, quote, other]) => {
    if (!mark) return `"${quoted?.replace(/\\(.)/gs, '$1') ?? quote ?? other}`;
    const name = mark.toUpperCase();
    return name === 'TH' || name === 'RN' ? mark : (SYNONYMS[name] ?? name);
  });
  const [whole, fraction = '', ...more] = pieces.filter(isNumeric).join('').split('.');
  if (more.length > 0)
    throw new QuoinError('invalid_number_template', 'A number template may have only one decimal point.');
  const marks = pieces
    .filter((piece) => !piece.startsWith('"'))
    .join('')
    .toUpperCase();
  const misuse = MISUSES.find(([pattern]) => pattern.test(marks));
  if (misuse) throw new QuoinError('invalid_number_template', `In a number template, ${misuse[1]}.`);
  return {
    pieces,
    shift: marks.includes('V') ? pieces.slice(pieces.indexOf('V')).filter(isDigit).length : 0,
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

/** PostgreSQL writes an INTEGER by way of a float, whose halves go to the even digit. */
function inScientific(value: Value, type: SqlType, { wholeDigits, decimals }: NumberTemplate): string {
  if (typeof value === 'number' && !Number.isFinite(value))
    return ` ${'#'.repeat(wholeDigits)}.${'#'.repeat(decimals + 4)}`;
  const isFloat = typeof value === 'number' || type.kind === 'integer';
  const { unscaled, scale } = isFloat ? exactNumberOf(Number(value), 100) : exactOf(value, type);
  const [magnitude, count] = [magnitudeOf(unscaled), digitsIn(unscaled)];
  let exponent = count === 0 ? 0 : count - scale - 1;
  let digits = rescale(magnitude, scale + exponent, decimals);
  if (isFloat && digits % 2n === 1n && count - 1 > decimals) digits = rescale(magnitude - 1n, count - 1, decimals);
  if (isFloat && digitsIn(digits) > decimals + 1) [digits, exponent] = [digits / 10n, exponent + 1];
  const power = `${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
  return `${unscaled < 0n ? '-' : ' '}${formatDecimal(digits, decimals)}e${power}`;
}

function inRoman(value: Value, type: SqlType, { pieces, isPadded }: NumberTemplate): string {
  const whole = typeof value === 'number' ? roundHalfEven(value) : Number(digitsAt(exactOf(value, type), 0));
  const numeral = toRoman(whole).padStart(isPadded ? ROMAN_WIDTH : 0);
  const write = (piece: string): string => (piece === 'rn' ? numeral.toLowerCase() : numeral);
  return pieces.map((piece) => (isRoman(piece) ? write(piece) : piece.startsWith('"') ? piece.slice(1) : '')).join('');
}

function writeNumber([value, written]: readonly Value[], [type]: readonly SqlType[]): string {
  const template = readNumberTemplate(String(written));
  const { pieces, shift } = template;
  if (pieces.includes('EEEE')) return inScientific(value, type, template);
  if (pieces.some(isRoman)) return inRoman(value, type, template);
  if (typeof value === 'number') {
    const scaled = type.kind === 'real' ? Math.fround(value * Math.fround(10 ** shift)) : value * 10 ** shift;
    return inDigits(scaled, type, fittedTo(scaled, type, template));
  }
  const { unscaled, scale } = exactOf(value, type);
  return inDigits({ unscaled: unscaled * 10n ** BigInt(shift), scale }, type, template);
}

function inDigits(value: Value, type: SqlType, template: NumberTemplate): string {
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
  if (pieces.some(isRoman)) return { unscaled: BigInt(fromRoman(String(written))), scale: 0 };
  if (pieces.includes('V') || pieces.includes('EEEE'))
    throw new QuoinError('UNSUPPORTED', 'The number templates V and EEEE are not supported for reading.');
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
  ...(['numeric', 'integer', 'double', 'real'] as const).map((kind) =>
    scalar('to_char', [kind, 'text'], TEXT, hostedWithTypes(writeNumber)),
  ),
  scalar('to_number', ['text', 'text'], NUMERIC, hostedWithTypes(readNumber), { makesNulls: true }),
];

import { required } from '../../core/errors.ts';
import { ARRAY_ACCESS, SUBSCRIPTS } from './arrays/access.ts';
import { ARRAY_BUILDING, ARRAY_OF_ITEMS } from './arrays/build.ts';
import { ARRAY_ASSIGNMENTS, ARRAY_SAMPLES } from './arrays/edit.ts';
import { ARRAY_ORDER } from './arrays/order.ts';
import { ARRAY_SEARCH, TRUE_POSITIONS } from './arrays/search.ts';
import { ARRAY_TEXTS, INTERNAL_ARRAY_TEXTS } from './arrays/text.ts';
import { ENCODINGS } from './bytes/encodings.ts';
import { BINARY, BYTES_AS_CHARACTERS } from './bytes/functions.ts';
import { UUIDS } from './bytes/uuids.ts';
import { CONDITIONAL } from './conditional.ts';
import type { ScalarFunction } from './definition.ts';
import { NUMBER_FORMATS } from './formats/numbers.ts';
import { DATETIME_READING } from './formats/read-datetime.ts';
import { STRFTIME } from './formats/strftime.ts';
import { FORMAT_ITEMS, VALUE_FORMATS } from './formats/values.ts';
import { DATETIME_WRITING } from './formats/write-datetime.ts';
import { JSON_ACCESS, JSON_AS_TEXT } from './json/access.ts';
import { JSON_COMBINATIONS } from './json/combine.ts';
import { JSON_ASSIGNMENT, JSON_EDITING } from './json/editing.ts';
import { JSON_INSPECTION } from './json/inspection.ts';
import { JSON_OPERATIONS } from './json/operations.ts';
import { JSON_EQUALITY_KEY } from './json/order.ts';
import { JSON_SETS } from './json/sets.ts';
import { JSON_POPULATING } from './json-text/populate.ts';
import { JSON_TEXT_CHECKS, JSON_TEXT_OPERATORS, JSON_TEXT_READING } from './json-text/reading.ts';
import { JSON_TEXT_SETS } from './json-text/sets.ts';
import { JSON_TEXT_PIECES, JSON_TEXT_WRITING } from './json-text/writing.ts';
import { JSON_PATHS } from './jsonpath/functions.ts';
import { JSON_QUESTIONS } from './jsonpath/questions.ts';
import { LIKE } from './like.ts';
import { ARITHMETIC } from './numbers/arithmetic.ts';
import { BITS } from './numbers/bits.ts';
import { BUCKETS } from './numbers/buckets.ts';
import { DEGREES } from './numbers/degrees.ts';
import { WIDE_INTERPOLATION } from './numbers/interpolation.ts';
import { MATHS } from './numbers/maths.ts';
import { NUMERIC_TOTAL } from './numbers/numeric-total.ts';
import { FUSED_QUOTIENTS } from './numbers/quotients.ts';
import { RANDOM } from './numbers/random.ts';
import { ROUNDING } from './numbers/rounding.ts';
import { SPECIAL_FUNCTIONS } from './numbers/special.ts';
import { RECORD_FUNCTIONS } from './records.ts';
import { REGEX } from './regex/functions.ts';
import { BUILDING } from './text/build.ts';
import { MODIFIER_FUNCTIONS } from './text/modifiers.ts';
import { RESHAPING } from './text/reshape.ts';
import { SLICES } from './text/slices.ts';
import { UNICODE } from './text/unicode.ts';
import { READS_AS } from './text/validity.ts';
import { TIME_ARITHMETIC } from './time/arithmetic.ts';
import { CONSTRUCTION } from './time/construct.ts';
import { DATE_DIFF } from './time/difference.ts';
import { EXTRACT } from './time/extract.ts';
import { INTERVAL_AT_RESOLUTION, SECONDS_ROUNDING } from './time/resolution.ts';
import { MONTH_BINS, TRUNCATION } from './time/truncate.ts';
import { CALENDAR_SERIES, ZONED_ARITHMETIC } from './time/zoned-steps.ts';
import { ZONES } from './time/zones.ts';

/** Every overload of every scalar function and operator. */
export const SCALAR_FUNCTIONS: readonly ScalarFunction[] = [
  ...ARITHMETIC,
  ...ROUNDING,
  ...MATHS,
  ...BUCKETS,
  ...BITS,
  ...CONDITIONAL,
  ...SLICES,
  ...BUILDING,
  ...RESHAPING,
  ...LIKE,
  ...REGEX,
  ...BINARY,
  ...ENCODINGS,
  ...UUIDS,
  ...UNICODE,
  ...DEGREES,
  ...SPECIAL_FUNCTIONS,
  ...RANDOM,
  // A quoted literal is taken for JSON by the functions named so, and for JSONB by the operators.
  ...JSON_TEXT_READING,
  ...JSON_ACCESS,
  ...JSON_TEXT_OPERATORS,
  ...JSON_TEXT_WRITING,
  ...JSON_EDITING,
  ...JSON_INSPECTION,
  ...JSON_COMBINATIONS,
  ...JSON_OPERATIONS,
  ...JSON_PATHS,
  ...TIME_ARITHMETIC,
  ...EXTRACT,
  ...TRUNCATION,
  ...CONSTRUCTION,
  ...SECONDS_ROUNDING,
  ...ZONES,
  ...ZONED_ARITHMETIC,
  ...DATE_DIFF,
  ...STRFTIME,
  ...DATETIME_WRITING,
  ...DATETIME_READING,
  ...NUMBER_FORMATS,
  ...VALUE_FORMATS,
  ...ARRAY_ACCESS,
  ...ARRAY_BUILDING,
  ...ARRAY_SEARCH,
  ...ARRAY_SAMPLES,
  ...ARRAY_TEXTS,
];

/** Those that SQL cannot name. */
export const INTERNAL_FUNCTIONS: readonly ScalarFunction[] = [
  ARRAY_OF_ITEMS,
  ...SUBSCRIPTS,
  ...TRUE_POSITIONS,
  ...ARRAY_ORDER,
  ...ARRAY_ASSIGNMENTS,
  ...INTERNAL_ARRAY_TEXTS,
  ...JSON_SETS,
  ...MODIFIER_FUNCTIONS,
  JSON_EQUALITY_KEY,
  JSON_ASSIGNMENT,
  FORMAT_ITEMS,
  ...JSON_TEXT_CHECKS,
  ...JSON_TEXT_PIECES,
  ...JSON_TEXT_SETS,
  ...JSON_POPULATING,
  ...RECORD_FUNCTIONS,
  JSON_AS_TEXT,
  INTERVAL_AT_RESOLUTION,
  ...JSON_QUESTIONS,
  ...FUSED_QUOTIENTS,
  NUMERIC_TOTAL,
  WIDE_INTERPOLATION,
  ...MONTH_BINS,
  ...CALENDAR_SERIES,
  READS_AS,
  BYTES_AS_CHARACTERS,
];

const BY_ID: ReadonlyMap<string, ScalarFunction> = new Map(
  [...SCALAR_FUNCTIONS, ...INTERNAL_FUNCTIONS].map((overload) => [overload.traits.id, overload]),
);

export function scalarFunctionById(id: string): ScalarFunction {
  return required(BY_ID.get(id), `the function ${id}`);
}

import { INTERVAL, TIME, TIMESTAMP, TIMESTAMPTZ, type TimeResolution } from '../../../core/types/sql-type.ts';
import { atResolution, MICROSECOND_DIGITS, roundingOriginOf } from '../../../core/types/time-resolution.ts';
import type { Interval, Value } from '../../../core/types/value.ts';
import { HOSTED, hostedWithTypes, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { argument, constant, difference, inlineFormula, shifted, sum, within } from '../formula.ts';
import { staysInfinite, withInfinities } from './infinities.ts';

// What a cast to `timestamp(3)` or `interval hour` calls, and an INSERT into such a column.

const keptDigits = (digits: Value): number => Math.min(Math.max(Number(digits), 0), MICROSECOND_DIGITS);

const roundSeconds: Implementation = withInfinities(staysInfinite, {
  specialize: (domains, type) => {
    const digits = domains[1].constant;
    if (digits === undefined) return HOSTED;
    const [origin, dropped] = [constant(roundingOriginOf(type)), MICROSECOND_DIGITS - keptDigits(digits)];
    const rounded = shifted(shifted(difference(argument(domains, 0), origin), -dropped), dropped);
    return inlineFormula(within(type, sum(rounded, origin)));
  },
  host: ([value, digits], [type]) =>
    atResolution(value as bigint, type, { digits: keptDigits(digits), lastField: 'second' }),
});

export const SECONDS_ROUNDING: readonly ScalarFunction[] = [TIMESTAMP, TIMESTAMPTZ, TIME].map((type) =>
  scalar(type.kind, [type.kind, 'integer'], type, roundSeconds),
);

export const INTERVAL_AT_RESOLUTION: ScalarFunction = scalar(
  'interval_at_resolution',
  ['interval', 'integer', 'text'],
  INTERVAL,
  hostedWithTypes(([value, digits, field]) =>
    atResolution(value as Interval, INTERVAL, {
      digits: Number(digits),
      lastField: field as TimeResolution['lastField'],
    }),
  ),
);

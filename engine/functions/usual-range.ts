import type { SqlType } from '../../core/types/sql-type.ts';
import { type Range, rangeContains, rangeIntersection, rangeOfType } from '../../core/types/value.ts';
import { formOf } from '../values/datum.ts';
import { guarded, HOSTED, intOf, orHost } from './define.ts';
import type { ArgumentDomain, Hosted, Inline } from './definition.ts';

/**
 * Gives code that needs one argument to lie within bounds. Where that is not certain, as for a computed date or a
 * column with one far-off value, the code is made for the bounds, and only the rows beyond them go to the host.
 */
export function forUsualRange(
  usual: Range,
  domains: readonly ArgumentDomain[],
  index: number,
  result: SqlType,
  specialize: (domains: readonly ArgumentDomain[]) => Inline | undefined,
): Inline | Hosted {
  const { type, range } = domains[index];
  if (!range || rangeContains(usual, range)) return specialize(domains) ?? HOSTED;
  const narrowed = rangeIntersection(usual, range);
  const code = narrowed.min <= narrowed.max && specialize(domains.with(index, { type, range: narrowed }));
  if (!code) return HOSTED;
  return guarded((emitter, args) =>
    orHost(emitter, args, formOf({ type: result, range: rangeOfType(result) }), (giveUp) => {
      const value = intOf(args[index]);
      emitter.f.jumpIf(value.lt(narrowed.min).or(value.gt(narrowed.max)), giveUp);
      return code.emit(emitter, args);
    }),
  );
}

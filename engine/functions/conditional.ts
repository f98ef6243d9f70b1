import { INTEGER, isBytes } from '../../core/types/sql-type.ts';
import type { Range } from '../../core/types/value.ts';
import type { Variable } from '../../wasm/function-builder.ts';
import type { Operand } from '../../wasm/operand.ts';
import { i32 } from '../../wasm/scalars.ts';
import { less } from '../values/compare.ts';
import { formOf, inForm, intDatum, mapParts, partsOf } from '../values/datum.ts';
import { commonAlignment } from '../values/shape.ts';
import { always, bound, HOSTED, harmless, type Options, scalar } from './define.ts';
import type { ArgumentDomain, Implementation, ScalarFunction } from './definition.ts';
import { rangeOver } from './formula.ts';
import { jsonOrderKey } from './json/order.ts';
import { typeOfFirst } from './numbers/arithmetic.ts';

/** A NULL is passed over, so only a literal is sure to bound the result. */
function extremeRange(domains: readonly ArgumentDomain[], wantsGreatest: boolean): Range | undefined {
  const ranges = domains.flatMap(({ range }) => range ?? []);
  if (ranges.length === 0) return undefined;
  const { min, max } = rangeOver(...ranges.flatMap((range) => [range.min, range.max]));
  const sure = domains.flatMap(({ range, constant }) => (range && constant !== undefined ? [range] : []));
  return wantsGreatest
    ? { min: rangeOver(min, ...sure.map((range) => range.min)).max, max }
    : { min, max: rangeOver(max, ...sure.map((range) => range.max)).min };
}

function extremeDocument(documents: readonly (string | null)[], wantsGreatest: boolean): string | null {
  const keyed = documents.flatMap((json) => (json === null ? [] : { json, key: jsonOrderKey(json) }));
  const direction = wantsGreatest ? -1 : 1;
  return keyed.sort((a, b) => direction * Buffer.compare(a.key, b.key)).at(0)?.json ?? null;
}

function extreme(wantsGreatest: boolean): Implementation {
  return {
    host: (documents) => extremeDocument(documents as readonly (string | null)[], wantsGreatest),
    specialize: (domains, type) => {
      if (type.kind === 'jsonb') return HOSTED;
      const alignment = commonAlignment(domains);
      const form = domains.some((domain) => formOf(domain) === 'wide')
        ? 'wide'
        : formOf({ type, range: domains[0].range, alignment });
      const code = harmless(
        ({ f }, args) => {
          const best = mapParts(inForm(form, args[0].datum), (part) => f.variable(part));
          const isNull = args[0].isNull && f.variable(args[0].isNull);
          for (const arg of args.slice(1)) {
            const next = bound(f, inForm(form, arg.datum));
            const wins = f.variable(isNull ?? i32(0));
            const compare = (): void =>
              f.set(wins, wins.or(wantsGreatest ? less(f, type, best, next) : less(f, type, next, best)));
            // The address under a NULL may be anything.
            if (isBytes(type)) f.if(wins.or(arg.isNull ?? 0).isZero(), compare);
            else compare();
            if (arg.isNull) f.set(wins, wins.and(arg.isNull.isZero()));
            for (const [index, part] of partsOf(best).entries()) {
              f.set(part as Variable<Operand>, wins.select(partsOf(next)[index], part));
            }
            if (isNull) f.set(isNull, isNull.and(arg.isNull ?? 0));
          }
          return args.every((arg) => arg.isNull) ? { ...best, isNull } : best;
        },
        extremeRange(domains, wantsGreatest),
      );
      return { ...code, alignment };
    },
  };
}

function countNulls(wantsNulls: boolean): Implementation {
  return always(
    harmless(({ f }, args) => {
      const count = f.variable(i32(wantsNulls ? 0 : args.length));
      for (const { isNull } of args) if (isNull) f.set(count, wantsNulls ? count.add(isNull) : count.sub(isNull));
      return intDatum(count.toI64U());
    }),
  );
}

const SEES_NULLS: Options = { strict: false, variadic: true, canFail: false };

export const CONDITIONAL: readonly ScalarFunction[] = [
  scalar('greatest', ['any'], typeOfFirst, extreme(true), { ...SEES_NULLS, makesNulls: true }),
  scalar('least', ['any'], typeOfFirst, extreme(false), { ...SEES_NULLS, makesNulls: true }),
  scalar('num_nulls', ['any'], INTEGER, countNulls(true), SEES_NULLS),
  scalar('num_nonnulls', ['any'], INTEGER, countNulls(false), SEES_NULLS),
];

import { BIGINT, DOUBLE, scaleOf } from '../../core/types/sql-type.ts';
import { type F64, f64, type I32 } from '../../wasm/scalars.ts';
import { floatDatum } from '../values/datum.ts';
import { planCount } from './count.ts';
import { type AggregateFunction, overloads } from './definition.ts';
import { planFloatAverage } from './float-sums.ts';
import { type Moments, moments } from './moments.ts';

// The statistical aggregates, such as variance and standard deviation.

/** A statistic's value, and when it has none. */
type Formula = (moments: Moments) => { readonly value: F64; readonly isNull: I32 };

/** The rows lost to estimating the mean. */
const [POPULATION, SAMPLE] = [0, 1];

function spread(name: string, lost: number, measure: 'variance' | 'deviation'): AggregateFunction[] {
  const plan: AggregateFunction['plan'] = (input, type) => {
    const momentsOf = moments(input);
    const unit = 10 ** scaleOf(input.shapes[0].type);
    return {
      shape: { type, nullable: true },
      read: (k, group) => {
        const { value, isNull } = covariance(lost)(momentsOf(k, group));
        return { datum: floatDatum(measure === 'variance' ? value.div(unit * unit) : value.sqrt().div(unit)), isNull };
      },
    };
  };
  return overloads(name, ['double', 'smallint', 'integer', 'bigint', 'decimal'], () => DOUBLE, plan);
}

function covariance(lost: number): Formula {
  return ({ count, products }) => ({ value: products.div(count.sub(lost)), isNull: count.le(lost) });
}

/** These take the dependent variable first. */
const [Y, X] = [0, 1];

function ofPairs(name: string, plan: AggregateFunction['plan'], type = DOUBLE): AggregateFunction {
  return { name, parameters: ['double', 'double'], returns: () => type, plan };
}

function planFormula(formula: Formula): AggregateFunction['plan'] {
  return (input, type) => {
    const momentsOf = moments(input);
    return {
      shape: { type, nullable: true },
      read: (k, group) => {
        const { value, isNull } = formula(momentsOf(k, group));
        return { datum: floatDatum(value), isNull };
      },
    };
  };
}

const slopeOf = ({ products, squares }: Moments): F64 => products.div(squares[X]);

/** The product of the squares gives exactly 1 for a line, but may overflow or vanish where that of their roots does not. */
function correlationOf({ products, squares }: Moments): F64 {
  const root = squares[X].mul(squares[Y]).sqrt();
  const isUsable = root.gt(1e-150).and(root.lt(Infinity));
  return products.div(isUsable.select(root, squares[X].sqrt().mul(squares[Y].sqrt())));
}

const FORMULAS: Readonly<Record<string, Formula>> = {
  covar_pop: covariance(POPULATION),
  covar_samp: covariance(SAMPLE),
  corr: (m) => ({ value: correlationOf(m), isNull: m.squares[X].eq(0).or(m.squares[Y].eq(0)) }),
  regr_sxx: (m) => ({ value: m.squares[X], isNull: m.count.eq(0) }),
  regr_syy: (m) => ({ value: m.squares[Y], isNull: m.count.eq(0) }),
  regr_sxy: (m) => ({ value: m.products, isNull: m.count.eq(0) }),
  regr_slope: (m) => ({ value: slopeOf(m), isNull: m.squares[X].eq(0) }),
  regr_intercept: (m) => ({ value: m.means[Y].sub(m.means[X].mul(slopeOf(m))), isNull: m.squares[X].eq(0) }),
  regr_r2: (m) => ({
    value: m.squares[Y].eq(0).select(f64(1), slopeOf(m).mul(m.products.div(m.squares[Y]))),
    isNull: m.squares[X].eq(0),
  }),
};

export const STATISTICS: readonly AggregateFunction[] = [
  ...spread('var_pop', POPULATION, 'variance'),
  ...spread('var_samp', SAMPLE, 'variance'),
  ...spread('variance', SAMPLE, 'variance'),
  ...spread('stddev_pop', POPULATION, 'deviation'),
  ...spread('stddev_samp', SAMPLE, 'deviation'),
  ...spread('stddev', SAMPLE, 'deviation'),
  ...Object.entries(FORMULAS).map(([name, formula]) => ofPairs(name, planFormula(formula))),
  ofPairs('regr_count', planCount, BIGINT),
  ofPairs('regr_avgx', planFloatAverage(X)),
  ofPairs('regr_avgy', planFloatAverage(Y)),
];

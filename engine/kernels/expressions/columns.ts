import { internalError, required } from '../../../core/errors.ts';
import { BOOLEAN, isBytes } from '../../../core/types/sql-type.ts';
import { type Range, rangeIntersection, rangeOfType, type Value, valueKey } from '../../../core/types/value.ts';
import type { Decisions } from '../../../core/variants.ts';
import type { Column, ColumnId, Expr } from '../../../planner/logical/expr.ts';
import { invariantsOf } from '../../../planner/logical/expr.ts';
import { MAX_SLOTTED_LIST } from '../../../planner/prepare/placeholders.ts';
import { castMakesNulls } from '../../../planner/typing/casts.ts';
import { mayReadAhead } from '../../costs/call-costs.ts';
import { castImplementation } from '../../functions/casts.ts';
import type { ArgumentDomain, Hosted, Inline } from '../../functions/definition.ts';
import { USER_CALL } from '../../functions/imported.ts';
import { scalarFunctionById } from '../../functions/scalars.ts';
import { type Cell, decoded, nullShape, type Shape, unifyShapes, widestShape } from '../../values/shape.ts';
import type { Late, Run } from '../run.ts';
import { alignmentOfConstant, type Constant, constantIn, magnitudeOf, rangeOfMagnitude } from './constants.ts';
import type { Row } from './row.ts';

/** A column that a source or a join provides. */
export interface Provided {
  readonly shape: Shape;
  /** Gives a code if the shape has a dictionary. */
  read(row: Row): Cell;
}

/** What is known of an expression before any code is generated for it. */
export interface Facts {
  readonly shape: Shape;
  readonly mayFail: boolean;
  /** It is worth a branch to avoid. */
  readonly costly: boolean;
  /** The one dictionary column that it depends on, if that and literals are all. */
  readonly basis: Column | 'nothing' | 'more';
  /** How a call or a cast is computed, unless an argument makes it always NULL. */
  readonly code?: Inline | Hosted;
}

/** The columns that a pipeline has at hand, and the facts that follow for expressions over them. */
export class Columns {
  private readonly bindings = new Map<ColumnId, Provided | Expr>();
  private readonly facts = new Map<Expr, Facts>();

  constructor(
    private readonly decisions: Decisions<Run>,
    private readonly memoizes: boolean,
  ) {}

  decide<Answer>(ask: Late<Answer>): Answer {
    return this.decisions.decide(ask);
  }

  provide(column: Column, provided: Provided): void {
    if (this.bindings.has(column.id)) this.facts.clear();
    this.bindings.set(column.id, provided);
  }

  define(column: Column, expr: Expr): void {
    this.bindings.set(column.id, expr);
  }

  /** Looks through projections: a column that comes back is a provided one. */
  resolve(expr: Expr): Expr {
    if (expr.kind !== 'column') return expr;
    const binding = this.bindingOf(expr);
    return 'kind' in binding ? this.resolve(binding) : expr;
  }

  provided(column: Column): Provided {
    const binding = this.bindingOf(column);
    if ('kind' in binding) throw internalError(`the column ${column.name} is computed`);
    return binding;
  }

  shapeOf(expr: Expr): Shape {
    return this.factsOf(expr).shape;
  }

  factsOf(unresolved: Expr): Facts {
    const expr = this.resolve(unresolved);
    let facts = this.facts.get(expr);
    if (!facts) {
      facts = this.derive(expr);
      this.facts.set(expr, facts);
    }
    return facts;
  }

  /** The dictionary column by whose code the expression's value can be remembered, if that saves work. */
  memoColumnOf(expr: Expr): Column | undefined {
    const { basis, costly } = this.factsOf(expr);
    return this.memoizes && costly && typeof basis === 'object' ? basis : undefined;
  }

  /** Whether it is better computed for every row than guarded by a branch. */
  isCheap(expr: Expr): boolean {
    const { mayFail, costly } = this.factsOf(expr);
    return !mayFail && (!costly || this.memoColumnOf(expr) !== undefined);
  }

  /** The code comes to depend on a constant's value only if the function asks for it. */
  domainOf(arg: Expr): ArgumentDomain {
    const written = constantIn(this.resolve(arg));
    // A function is shown a long constant only when it runs, like a column's value.
    const isShown = written && (!isBytes(arg.type) || this.decide((run) => mayReadAhead(written(run))));
    const constant = isShown ? written : undefined;
    const decided = lazily(() => constant && this.decideOn(constant));
    return {
      type: arg.type,
      range: this.shapeOf(arg).range,
      alignment: this.shapeOf(arg).alignment,
      varying: constant && { value: constant, decide: (ask) => this.decide((run) => ask(constant(run))) },
      get constant(): Value | undefined {
        return decided();
      },
    };
  }

  decideOn(constant: Late<Constant>): Constant {
    let value: Constant | undefined;
    this.decide((run) => {
      value ??= constant(run);
      return valueKey(constant(run));
    });
    return required(value, 'a constant');
  }

  /** Likewise on its magnitude, which a comparison never asks for. */
  private shapeOfConstant(expr: Expr, constant: Late<Constant>): Shape {
    const { type } = expr;
    if (type.kind === 'numeric') return { type, nullable: false, alignment: alignmentOfConstant(this, constant) };
    const rangeOf = lazily(
      () => rangeOfType(type) && cutToType(expr, rangeOfMagnitude(this.decide((run) => magnitudeOf(constant(run))))),
    );
    return {
      type,
      nullable: false,
      get range(): Range | undefined {
        return rangeOf();
      },
    };
  }

  private isAlwaysNull(expr: Expr): boolean {
    const resolved = this.resolve(expr);
    return expr.type.kind === 'null' || (resolved.kind === 'literal' && resolved.value === null);
  }

  private bindingOf(column: Column): Provided | Expr {
    return this.bindings.get(column.id) ?? required<Expr>(undefined, `the column ${column.name}`);
  }

  private derive(expr: Expr): Facts {
    if (expr.kind === 'column') {
      const { shape } = this.provided(expr);
      return { shape, mayFail: false, costly: false, basis: shape.dictionary ? expr : 'more' };
    }
    const operands = expr.args.map((arg) => this.factsOf(arg));
    const basis = commonBasis(operands);
    const isCostly = (arg: Expr, index: number): boolean =>
      operands[index].costly && (typeof basis === 'object' || !this.memoColumnOf(arg));
    const inherited = { mayFail: operands.some(({ mayFail }) => mayFail), costly: expr.args.some(isCostly), basis };
    const nullable = operands.some(({ shape }) => shape.nullable);
    const truth = (mayBeNull: boolean): Shape => ({ type: BOOLEAN, nullable: mayBeNull });
    const readsBytes = expr.args.some(({ type }) => isBytes(type));
    switch (expr.kind) {
      case 'literal':
      case 'placeholder': {
        const constant = constantIn(expr);
        return { ...inherited, shape: constant ? this.shapeOfConstant(expr, constant) : nullShape(expr.type) };
      }
      case 'raise':
        return { ...inherited, shape: { ...nullShape(expr.type), nullable: false }, mayFail: true };
      case 'compare':
        return {
          ...inherited,
          shape: truth(nullable && !expr.op.startsWith('is')),
          costly: inherited.costly || readsBytes,
        };
      case 'inList':
        return {
          ...inherited,
          shape: truth(nullable),
          costly: inherited.costly || readsBytes || expr.values.length > MAX_SLOTTED_LIST,
        };
      case 'and':
      case 'or':
      case 'not':
        return { ...inherited, shape: truth(nullable) };
      case 'isNull':
        return { ...inherited, shape: truth(false) };
      case 'case': {
        const results = operands.filter((_, index) => index % 2 === 1 || index === operands.length - 1);
        return { ...inherited, shape: { ...unifyShapes(results.map(({ shape }) => decoded(shape))), type: expr.type } };
      }
      case 'coalesce': {
        const { range, alignment } = unifyShapes(operands.map(({ shape }) => shape));
        return {
          ...inherited,
          shape: { type: expr.type, range, alignment, nullable: operands.every(({ shape }) => shape.nullable) },
        };
      }
      case 'attempt':
        return { ...inherited, shape: { ...decoded(operands[0].shape), nullable: true }, mayFail: false, costly: true };
      case 'call':
      case 'cast': {
        const fn = expr.kind === 'call' ? expr.fn : undefined;
        if ((fn?.strict ?? true) && expr.args.some((arg) => this.isAlwaysNull(arg))) {
          return { ...inherited, shape: nullShape(expr.type) };
        }
        const implementation = fn?.user
          ? USER_CALL
          : fn
            ? scalarFunctionById(fn.id)
            : castImplementation(expr.args[0].type, expr.type);
        const code = implementation.specialize(
          expr.args.map((arg) => this.domainOf(arg)),
          expr.type,
        );
        const guarded = code.kind === 'hosted' || code.needsLiveArguments;
        const makesNulls = fn ? fn.makesNulls : castMakesNulls(expr.args[0].type, expr.type);
        const alignment = code.kind === 'inline' ? code.alignment : undefined;
        const mayBeNull =
          (makesNulls && !(code.kind === 'inline' && code.neverNull)) || ((fn?.strict ?? true) && nullable);
        return {
          shape: { type: expr.type, range: cutToType(expr, code.range), alignment, nullable: mayBeNull },
          mayFail: inherited.mayFail || (guarded && (fn?.canFail ?? true)),
          costly: inherited.costly || readsBytes || code.kind === 'hosted' || isBytes(expr.type),
          basis: fn?.volatile ? 'more' : basis,
          code,
        };
      }
      case 'item':
        return { ...inherited, shape: widestShape(expr.type), basis: 'more' };
      case 'items': {
        const parts = [expr.args[0], ...invariantsOf(expr.args[1])].map((part) => this.factsOf(part));
        const shape = { type: expr.type, nullable: expr.form === 'any' ? nullable : operands[0].shape.nullable };
        return { shape, mayFail: inherited.mayFail, costly: true, basis: commonBasis(parts) };
      }
      case 'subquery':
        throw internalError('a subquery was not decorrelated');
    }
  }
}

function commonBasis(operands: readonly Facts[]): Facts['basis'] {
  let common: Facts['basis'] = 'nothing';
  for (const { basis } of operands) {
    if (basis === 'nothing') continue;
    if (basis === 'more' || (typeof common === 'object' && common.id !== basis.id)) return 'more';
    common = basis;
  }
  return common;
}

function cutToType({ type }: Expr, range: Range | undefined): Range | undefined {
  const whole = rangeOfType(type);
  if (!whole || !range) return whole;
  const cut = rangeIntersection(whole, range);
  // An empty range means that every row fails, and then any range is true.
  return cut.min <= cut.max ? cut : whole;
}

function lazily<T>(compute: () => T): () => T {
  let computed: [T] | undefined;
  return () => {
    computed ??= [compute()];
    return computed[0];
  };
}

import type { Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { BIGINT, INTEGER, type SqlType } from '../../../core/types/sql-type.ts';
import { aggregateCall, asColumn, extend, onlyIf, UP_TO_CURRENT_ROW } from '../../logical/construct.ts';
import type { ColumnId } from '../../logical/expr.ts';
import {
  allOf,
  type Column,
  columnsIn,
  conjunctsOf,
  type Expr,
  exprKey,
  isNull,
  isVolatile,
  literal,
  mapArgs,
  not,
  readsOnly,
} from '../../logical/expr.ts';
import type { Aggregate, AggregateCall, Assignment, LogicalPlan, Window } from '../../logical/plan.ts';
import { inputsOf, outputIdsOf, outputsOf } from '../../logical/traverse.ts';
import { blame, pointAt } from '../../parse/excerpt.ts';
import { kindOf, type NodeKind, startOf, syntaxKey, unsupported } from '../../parse/tree.ts';
import { comparesAsHeld } from '../../typing/coercion.ts';
import { type Ordering, Projection } from '../build-plan.ts';
import { equalityKey } from '../call.ts';
import type { Field, Scope } from '../scope.ts';
import { type GroupBy, identityOf } from './group-by.ts';
import { type GroupingMask, planGroupingSets } from './grouping-sets.ts';

/** A call of an aggregate, with its operands bound. */
export interface AggregateUse {
  readonly name: string;
  readonly type: SqlType;
  readonly args: readonly Expr[];
  readonly distinct: boolean;
  readonly filter: Expr | undefined;
  readonly orderBy: readonly Ordering[];
  /** `count(DISTINCT (a, b))`, where `args` are the items of the row. */
  readonly countsRows: boolean;
}

/** The result of GROUPING is an INTEGER with a bit for each argument. */
const MAX_MASK_BITS = 31;

/** Collects one query's aggregates, and translates expressions over its rows into expressions over its groups. */
export class Grouping {
  private readonly input: LogicalPlan;
  private readonly groupBy: GroupBy;
  private readonly scope: Scope;
  /** By GROUP BY or HAVING, whether or not there is an aggregate. */
  private readonly isExplicit: boolean;
  private readonly operands: Projection;
  private readonly keysBelow: readonly Column[];
  /** With several grouping sets a key may be NULL above although it is not below, so it is another column. */
  private readonly keysAbove: readonly Column[];
  /** What the keys are grouped by in their place, if they do not compare as they are held. */
  private readonly standIns: Assignment[] = [];
  /** What each key is in terms of the groups. */
  private readonly keyValues: readonly Expr[];
  /** The kinds of node that begin a key with a subquery or a volatile call. */
  private readonly opaqueKinds: ReadonlySet<NodeKind>;
  private readonly freed = new Set<ColumnId>();
  private readonly keyPlaces = new Map<string, number>();
  private readonly calls = new Map<string, AggregateCall>();
  private readonly masks = new Map<string, GroupingMask>();
  private readonly rowNumberings: Pick<Window, 'orderBy' | 'calls'>[] = [];
  /** Columns that are not keys but that subqueries read, which is an error if the query proves to be grouped. */
  private subqueryReads: { field: Field; location: number | undefined; time: number }[] = [];

  /** Where columns are named outside aggregates, for the error about one that is not a key. */
  private readonly mentions: { expr: Expr; location: number }[] = [];

  constructor(input: LogicalPlan, groupBy: GroupBy | undefined, hasHaving: boolean, scope: Scope) {
    const { context } = scope.binder;
    this.input = input;
    this.groupBy = groupBy ?? { keys: [], sets: [[]] };
    this.scope = scope;
    this.isExplicit = groupBy !== undefined || hasHaving;
    this.operands = new Projection(context, input);
    const { keys, sets } = this.groupBy;
    const held = keys.map(({ expr, name }) => this.operands.output(expr, name));
    this.keysBelow = held.map((key) => asColumn(equalityKey(context, key), this.standIns, context));
    this.keysAbove =
      sets.length > 1 ? this.keysBelow.map(({ name, type }) => context.newColumn(name, type)) : this.keysBelow;
    this.keyValues = held.map((key, place) => this.valueOfKey(key, this.keysAbove[place]));
    this.opaqueKinds = new Set(
      keys.flatMap(({ expr, syntax }) => (syntax && expr.kind !== 'literal' ? kindOf(syntax) : [])),
    );
    // An expression that several keys share stands for the one that comes first in the select list.
    const lastFirst = [...keys.entries()].sort(([, a], [, b]) => (b.repeatAt ?? 0) - (a.repeatAt ?? 0));
    for (const [place, key] of lastFirst) this.keyPlaces.set(identityOf(key), place);
  }

  /** A key with a stand-in is read from any of the group's rows, unless the grouping set leaves it out. */
  private valueOfKey(held: Column, above: Column): Expr {
    if (comparesAsHeld(held)) return above;
    const call = aggregateCall(this.scope.binder.context.newColumn(held.name, held.type), 'any_value', [held]);
    this.calls.set(exprKey(held), call);
    return onlyIf(not(isNull(above)), call.column);
  }

  /** As far as the query has been bound. */
  get isGrouped(): boolean {
    return this.isExplicit || this.calls.size > 0;
  }

  /** The column that will hold the aggregate. Equal calls share one. */
  addCall({ name, type, args, distinct, filter, orderBy, countsRows }: AggregateUse): Column {
    const order = orderBy.map(({ expr, descending, nullsFirst }) => [exprKey(expr), descending, nullsFirst]);
    const identity = [name, distinct, countsRows, args.map(exprKey), filter && exprKey(filter), order].join(';');
    const call = this.calls.get(identity) ?? {
      column: this.scope.binder.context.newColumn(name, type),
      name,
      args: countsRows
        ? [this.numberRows(args)]
        : args.map((arg) =>
            this.operands.operand(distinct && name === 'count' ? equalityKey(this.scope.binder.context, arg) : arg),
          ),
      distinct,
      filter: filter && this.operands.operand(filter),
      orderBy: this.operands.sortKeys(orderBy),
    };
    this.calls.set(identity, call);
    return call.column;
  }

  /** For the arguments before WITHIN GROUP, which are read from the rows and so must be keys in every grouping set. */
  requireSameInGroup(exprs: readonly Expr[]): void {
    const { sets } = this.groupBy;
    const check = (expr: Expr): void => {
      const place = this.keyPlaces.get(exprKey(expr));
      if (place === undefined) {
        if (expr.kind === 'column' && outputIdsOf(this.input).has(expr.id)) throw notGrouped(expr.name);
        if (expr.kind === 'subquery') throw unsupported('A subquery before WITHIN GROUP');
        if (expr.kind === 'call' && expr.fn.volatile) throw unsupported('A random value before WITHIN GROUP');
        expr.args.forEach(check);
      } else if (!sets.every((set) => set.includes(place))) {
        throw unsupported('An argument before WITHIN GROUP that only some grouping sets have');
      }
    };
    exprs.forEach(check);
  }

  /** There are no row values, so a row stands as its dense rank among all rows. */
  private numberRows(items: readonly Expr[]): Column {
    const column = this.scope.binder.context.newColumn('row', BIGINT);
    const orderBy = this.operands.sortKeys(items.map((expr) => ({ expr, descending: false, nullsFirst: false })));
    this.rowNumberings.push({ orderBy, calls: [{ column, name: 'dense_rank', args: [], frame: UP_TO_CURRENT_ROW }] });
    return column;
  }

  /** The value of `GROUPING(args)`. Each argument is given by what it computes and by how it is written. */
  addMask(args: readonly (readonly [computed: string, written: Node])[]): Expr {
    if (args.length > MAX_MASK_BITS) throw new QuoinError('LIMIT', `GROUPING takes up to ${MAX_MASK_BITS} arguments.`);
    const places = args.map(([computed, written]) => {
      const place = this.groupBy.keys.findIndex((key) => [computed, syntaxKey(written)].includes(identityOf(key)));
      if (place < 0) {
        const message = 'Each argument of GROUPING must be a key of GROUP BY.';
        throw blame(new QuoinError('grouping_error', message), startOf(written));
      }
      return place;
    });
    if (this.groupBy.sets.length === 1) return literal(0n, INTEGER);
    const mask = this.masks.get(places.join()) ?? {
      column: this.scope.binder.context.newColumn('grouping', INTEGER),
      places,
    };
    this.masks.set(places.join(), mask);
    return mask.column;
  }

  /** The key that a select item is, where binding the item again would not find it. */
  keyOfItem(index: number, node: Node | undefined): Expr | undefined {
    const { keys, repeats } = this.groupBy;
    const own = keys.findIndex(({ repeatAt }) => repeatAt === index);
    if (own >= 0 || !node) return this.keyValues[own];
    const place = this.placeWrittenAs(node);
    if (place === undefined) return;
    const { expr, repeatAt } = keys[place];
    // A constant is a key only in the one item that the key names.
    const namesAnother = repeatAt !== undefined || repeats?.has(index);
    return expr.kind === 'literal' && namesAnother ? expr : this.keyValues[place];
  }

  /** The key that is written like this whole expression. */
  keyWrittenAs(node: Node): Expr | undefined {
    return this.keyValues[this.placeWrittenAs(node) ?? -1];
  }

  private placeWrittenAs(node: Node): number | undefined {
    return this.groupBy.keys.some(({ syntax }) => syntax) ? this.keyPlaces.get(syntaxKey(node)) : undefined;
  }

  /** The same for a part of an expression, where a literal is only a literal. */
  opaqueKeyWrittenAs(node: Node): Expr | undefined {
    return this.opaqueKinds.size > 0 && this.opaqueKinds.has(kindOf(node)) ? this.keyFor(syntaxKey(node)) : undefined;
  }

  noteRead(expr: Expr, location = -1): void {
    this.mentions.push({ expr, location });
  }

  /** Translates a subquery's reference at once, since `rewrite` does not enter plans. */
  readFromSubquery(field: Field, location: number | undefined): Expr {
    const key = this.keyFor(exprKey(field.expr));
    if (!key) this.subqueryReads.push({ field, location, time: this.scope.binder.reads });
    return key ?? field.expr;
  }

  /** For reads that proved to be inside one of this query's aggregates. */
  forgetReadsSince(time: number): void {
    this.subqueryReads = this.subqueryReads.filter((read) => read.time <= time);
  }

  /**
   * Replaces the keys in an expression by their columns. Throws if any other column of the input is left.
   * `start` is where the expression begins in the text.
   */
  rewrite(expr: Expr, start = 0): Expr {
    if (!this.isGrouped || expr.kind === 'literal') return expr;
    const key = this.keyFor(exprKey(expr));
    if (key) return key;
    if (expr.kind === 'column' && outputIdsOf(this.input).has(expr.id) && !this.freed.has(expr.id)) {
      const mention = this.mentions.find((read) => read.expr === expr && read.location >= start);
      throw blame(notGrouped(expr.name), mention?.location);
    }
    return mapArgs(expr, (arg) => this.rewrite(arg, start));
  }

  /**
   * The same for HAVING. PostgreSQL tests a condition on the rows, before grouping, if it reads only keys that are in
   * every set. There an expression that several keys share stands for the one that comes first in GROUP BY.
   */
  rewriteHaving(condition: Expr, start?: number): Expr {
    const { keys, sets } = this.groupBy;
    if (keys.every(({ repeatAt }) => repeatAt === undefined)) return this.rewrite(condition, start);
    const identities = keys.map(identityOf);
    const inEverySet = this.keyValues.filter((_, place) => sets.every((set) => set.includes(place)));
    const steadyIds = new Set(columnsIn(inEverySet).keys());
    const byFirstKeys = (expr: Expr): Expr =>
      this.keyValues[identities.indexOf(exprKey(expr))] ?? mapArgs(expr, byFirstKeys);
    return allOf(
      conjunctsOf(condition).map((conjunct) => {
        const early = byFirstKeys(conjunct);
        return readsOnly(early, steadyIds) && !isVolatile(early) ? early : this.rewrite(conjunct, start);
      }),
    );
  }

  /** The groups, or the input itself if the query has none. Call it once every aggregate has been added. */
  plan(): LogicalPlan {
    if (!this.isGrouped) return this.input;
    this.freeDeterminedColumns();
    for (const { field, location } of this.subqueryReads) {
      if (readsOnly(field.expr, this.freed)) continue;
      throw pointAt(notGrouped(field.name), this.scope.source.text, location);
    }
    let input = extend(this.operands.besideInput(), this.standIns);
    for (const numbering of this.rowNumberings) input = { kind: 'window', input, partitionBy: [], ...numbering };
    const keys = [...this.keysBelow, ...outputsOf(this.input).filter(({ id }) => this.freed.has(id))];
    const finest: Aggregate = { kind: 'aggregate', input, keys, calls: [...this.calls.values()] };
    const { sets } = this.groupBy;
    if (sets.length === 1) return finest;
    return planGroupingSets(
      { finest, sets, keys: this.keysAbove, masks: [...this.masks.values()] },
      this.scope.binder.context,
    );
  }

  /** Grouping by a table's primary key frees its other columns. Those that are read become keys, which splits no group. */
  private freeDeterminedColumns(): void {
    if (this.groupBy.sets.length > 1) return;
    const read = columnsIn([
      ...this.mentions.map(({ expr }) => expr),
      ...this.subqueryReads.map(({ field }) => field.expr),
    ]);
    const isKey = (column: Column): boolean => this.keyFor(exprKey(column)) !== undefined;
    const visit = (plan: LogicalPlan): void => {
      inputsOf(plan).forEach(visit);
      if (plan.kind !== 'scan') return;
      const primary = plan.table.declaredKeys.find(({ isPrimary }) => isPrimary);
      if (!primary?.places.every((place) => isKey(plan.columns[place].column))) return;
      for (const { column } of plan.columns) if (read.has(column.id) && !isKey(column)) this.freed.add(column.id);
    };
    visit(this.input);
  }

  private keyFor(identity: string): Expr | undefined {
    const place = this.keyPlaces.get(identity);
    return place === undefined ? undefined : this.keyValues[place];
  }
}

function notGrouped(name: string): QuoinError {
  return new QuoinError('grouping_error', `The column "${name}" must appear in GROUP BY or be used in an aggregate.`);
}

// What INSERT, UPDATE, DELETE and MERGE share: the step that changes a table, and RETURNING.

import type { Alias, RangeVar, ReturningClause } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { foldCase, matchName } from '../../../core/names.ts';
import { sequenceOf } from '../../../core/table-rules.ts';
import { BIGINT, BOOLEAN } from '../../../core/types/sql-type.ts';
import { withoutResolution } from '../../../core/types/time-resolution.ts';
import type { StoredTable } from '../../catalog.ts';
import { ROW_ID } from '../../catalog.ts';
import type { PlanContext } from '../../context.ts';
import { distinctColumns, extend, onlyIf } from '../../logical/construct.ts';
import type { Column, Expr, Literal } from '../../logical/expr.ts';
import { FALSE, isLiteral, isNull, literal, not, TRUE } from '../../logical/expr.ts';
import type { Assignment, LogicalPlan } from '../../logical/plan.ts';
import { freeColumnsIn } from '../../logical/properties.ts';
import { refuseRest, unwrap } from '../../parse/tree.ts';
import type { ChangeStep, Draw, RowSource } from '../../write-plan.ts';
import type { Relation } from '../build-plan.ts';
import { projectAs } from '../build-plan.ts';
import { aliasNames, requireDistinctQualifiers } from '../queries/aliases.ts';
import { SelectList } from '../queries/select-list.ts';
import type { Names, Scope } from '../scope.ts';
import { inClause } from '../scope.ts';
import { findTable } from './target.ts';

/** A value for each of a table's columns, in each row of a plan or as constants. */
export type NewRows =
  | {
      readonly plan: LogicalPlan;
      readonly values: readonly Expr[];
      /** By place, in which rows a column's sequence gives the value. */
      readonly drawn: ReadonlyMap<number, Expr>;
    }
  /** Each row has the values, and then the flags that `draws` name. */
  | { readonly constants: readonly (readonly Literal[])[]; readonly draws: readonly Draw[] };

/** The table that a statement changes, as that statement names and scans it. */
export interface Target {
  readonly table: StoredTable;
  readonly alias: Alias | undefined;
  readonly plan: LogicalPlan;
  readonly names: Names;
  readonly columns: readonly Column[];
  readonly rowId: Column;
}

export interface Change extends Pick<ChangeStep, 'inserts' | 'refusesRepeats'> {
  readonly table: StoredTable;
  readonly alias: Alias | undefined;
  /** A DELETE has no values. */
  readonly rows: NewRows;
  /** The row that goes. Its columns are NULL where one is inserted. */
  readonly old?: Pick<Target, 'rowId' | 'columns'>;
  readonly isDeleted?: Column;
  readonly assigned?: Iterable<number>;
  /** Puts the changed table's names among whatever else RETURNING sees. */
  readonly among?: (own: Names) => Names;
  readonly mergeAction?: Expr;
}

export function bindTarget({ alias, ...reference }: RangeVar = {}, scope: Scope): Target {
  const { context } = scope.binder;
  const table = findTable(reference, scope);
  const columns = newColumnsFor(table, context);
  const rowId = context.newColumn('row id', BIGINT);
  const scanned = [...columns.map((column, index) => ({ column, index })), { column: rowId, index: ROW_ID }];
  const plan: LogicalPlan = { kind: 'scan', table: context.scanned(table), columns: scanned };
  return { table, alias, plan, names: namesOfRow(table, columns, table.name, alias), columns, rowId };
}

export function newColumnsFor(table: StoredTable, context: PlanContext): Column[] {
  return table.columns.map(({ name, type }) => context.newColumn(name, withoutResolution(type)));
}

/** `isPresent` tells a row of NULLs from no row, where it is read whole. */
export function namesOfRow(
  table: StoredTable,
  row: readonly Expr[],
  name: string,
  alias?: Alias,
  isPresent: Expr = TRUE,
): Names {
  const { fields, qualifiers } = aliasNames(
    row.map((expr, place) => ({ name: table.columns[place].name, expr })),
    name,
    alias,
  );
  const presence = { name: '*', expr: onlyIf(isPresent, TRUE) };
  return { fields, qualifiers: qualifiers.map((qualifier) => ({ ...qualifier, presence })) };
}

export function drawOf({ columns, rules }: StoredTable, place: number, flag: number | undefined): Draw {
  const column = columns[place].name;
  return { column, sequence: required(sequenceOf(rules, column), 'a sequence'), place, flag };
}

/** The source whose first outputs are `outputs`: the rows' values, and then any other columns of their plan. */
export function sourceOf(table: StoredTable, rows: NewRows, outputs: readonly Column[], { binder }: Scope): RowSource {
  if ('constants' in rows) return { rows: rows.constants, draws: rows.draws };
  const flags: Assignment[] = [];
  const draws = [...rows.drawn].map(([place, expr]) => {
    if (isLiteral(expr, true)) return drawOf(table, place, undefined);
    return drawOf(
      table,
      place,
      outputs.length + flags.push({ column: binder.context.newColumn('drawn', BOOLEAN), expr }) - 1,
    );
  });
  const plan = extend(rows.plan, [...rows.values.map((expr, place) => ({ column: outputs[place], expr })), ...flags]);
  return { rows: binder.writes.addQuery(plan, [...outputs, ...flags.map(({ column }) => column)]), draws };
}

/** Adds the step, and gives the rows of RETURNING if there is one. */
export function addChange(change: Change, clause: ReturningClause | undefined, scope: Scope): Relation | undefined {
  const { table, rows, old, isDeleted, inserts, refusesRepeats } = change;
  const { context, writes } = scope.binder;
  const hasValues = 'constants' in rows || rows.values.length > 0;
  const stored = hasValues ? newColumnsFor(table, context) : undefined;
  const items = clause && bindReturning(clause, change, stored, scope);
  // RETURNING runs once the step has drawn its numbers and skipped its repeats, on the columns that it reads.
  const read = [...freeColumnsIn(items?.map(({ expr }) => expr) ?? []).values()];
  const outputs = distinctColumns([
    ...(stored ?? []),
    ...(old ? [old.rowId] : []),
    ...(isDeleted ? [isDeleted] : []),
    ...read,
  ]);
  const placeOf = (column: Column): number => outputs.findIndex(({ id }) => id === column.id);
  const returned = items && { into: writes.newGiven(read), places: read.map(placeOf) };
  writes.steps.push({
    kind: 'change',
    table: { name: table.name, temporary: table.temporary },
    source: sourceOf(table, rows, outputs, scope),
    hasValues,
    rowId: old && placeOf(old.rowId),
    isDeleted: isDeleted && placeOf(isDeleted),
    assigned: [...(change.assigned ?? [])].map((place) => table.columns[place].name),
    inserts,
    refusesRepeats,
    returned,
  });
  return returned && projectAs(context, writes.scanInto(returned.into, read), items);
}

/** `stored` holds the new row, or for a row that a MERGE deletes, the old one. */
function bindReturning(
  { options = [], exprs, ...rest }: ReturningClause,
  { table, alias, old, isDeleted, among = (own) => own, mergeAction }: Change,
  stored: readonly Column[] | undefined,
  outer: Scope,
): { name: string; expr: Expr }[] {
  refuseRest(rest);
  const nulls = table.columns.map(({ type }) => literal(null, withoutResolution(type)));
  const names = among(namesOfRow(table, stored ?? old?.columns ?? nulls, table.name, alias));
  const hasNewRow = isDeleted ? not(isDeleted) : literal(stored !== undefined, BOOLEAN);
  const versions = [
    ['old', old?.columns ?? nulls, old ? not(isNull(old.rowId)) : FALSE],
    ['new', stored?.map((column) => onlyIf(hasNewRow, column)) ?? nulls, hasNewRow],
  ] as const;
  const added = versions.flatMap(([word, row, isPresent]) => {
    const renamings = options
      .map((node) => unwrap(node, 'ReturningOption'))
      .filter(({ option }) => foldCase(option ?? '').endsWith(word));
    if (renamings.length > 1) throw new QuoinError('SYNTAX', `RETURNING names ${word.toUpperCase()} twice.`);
    const isHidden = renamings.length === 0 && matchName(names.qualifiers, { text: word, quoted: false }).length > 0;
    return isHidden ? [] : namesOfRow(table, row, renamings[0]?.value ?? word, undefined, isPresent).qualifiers;
  });
  const visible = requireDistinctQualifiers({ ...names, qualifiers: [...names.qualifiers, ...added] });
  const scope = inClause({ ...outer, names: visible, mergeAction }, 'RETURNING');
  const list = new SelectList(exprs, scope);
  return list.items.map((item) => ({ name: item.name, expr: list.bind(item, scope) }));
}

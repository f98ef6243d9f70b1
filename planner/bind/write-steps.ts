import type { WithClause } from 'libpg-query';
import { unknownColumn } from '../../core/columns.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import type { TableSource } from '../catalog.ts';
import type { PlanContext } from '../context.ts';
import { distinctColumns } from '../logical/construct.ts';
import type { Column } from '../logical/expr.ts';
import type { LogicalPlan, Query } from '../logical/plan.ts';
import { givenTable } from '../scanned-table.ts';
import type { RowSource, WriteStep } from '../write-plan.ts';
import { keepOnly } from './build-plan.ts';

/** A guess at the rows of a given table that only running the statement will tell. */
const USUAL_GIVEN_ROWS = 200;

/** Collects the steps and the queries of a statement that writes, as its parts are bound. */
export class WriteSteps {
  readonly steps: WriteStep[] = [];
  readonly queries: Query[] = [];
  /** The statement's own WITH clause, which is the only one that may hold writes. */
  clause: WithClause | undefined;
  private givenCount = 0;

  constructor(private readonly context: PlanContext) {}

  /** Returns its place. */
  addQuery(plan: LogicalPlan, columns: readonly Column[]): number {
    const outputs = columns.map((column) => ({ name: column.name, column }));
    return this.queries.push({ plan: keepOnly(plan, distinctColumns(columns)), outputs }) - 1;
  }

  newGiven(
    columns: readonly { readonly name: string; readonly type: SqlType }[],
    rowCount = USUAL_GIVEN_ROWS,
  ): TableSource {
    const facts = columns.map(({ name, type }) => unknownColumn(name, type, rowCount));
    // With one row the planner would rely on that, and nothing checks what it assumes of a statement's given tables.
    return givenTable(String(++this.givenCount), facts, Math.max(2, rowCount));
  }

  /** Computes rows once, for all the queries of the statement that read them. */
  stage(source: RowSource, columns: readonly Column[]): TableSource {
    const into = this.newGiven(columns, typeof source.rows === 'number' ? undefined : source.rows.length);
    this.steps.push({ kind: 'stage', source, into });
    return into;
  }

  /** A scan that gives a given table's rows in these very columns. */
  scanInto(given: TableSource, columns: readonly Column[]): LogicalPlan {
    return {
      kind: 'scan',
      table: this.context.scanned(given),
      columns: columns.map((column, index) => ({ column, index })),
    };
  }
}

import type { Node, SelectStmt } from 'libpg-query';
import { QuoinError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Catalog, RelationFacts, ViewFacts } from '../catalog.ts';
import type { PlanContext } from '../context.ts';
import type { ColumnId, Expr } from '../logical/expr.ts';
import type { Query } from '../logical/plan.ts';
import type { StatementInputs } from '../prepare/statement-inputs.ts';
import type { Relation } from './build-plan.ts';
import type { Scope } from './scope.ts';
import { WriteSteps } from './write-steps.ts';

/** Expressions and queries nest in each other, so the code for each construct binds its parts through these. */
export interface KindBinders {
  expression(node: Node, scope: Scope): Expr;
  query(query: SelectStmt, scope: Scope): Relation;
  /** Adds the steps of an INSERT, UPDATE, DELETE or MERGE, and gives the rows of its RETURNING. */
  write(statement: Node, scope: Scope): Relation | undefined;
}

/** What all the parts of one statement share while it is bound. */
export class Binder {
  readonly context: PlanContext;
  readonly catalog: Catalog;
  readonly inputs: StatementInputs;
  readonly byKind: KindBinders;
  readonly writes: WriteSteps;
  /** The views read so far. One that is still being bound has no query. */
  readonly views = new Map<ViewFacts, Query | undefined>();
  /** Columns that a view's table had when the view was created, and has no longer. Only using one is an error. */
  readonly lostColumns = new Map<ColumnId, { readonly table: string; readonly column: string }>();
  expressionDepth = 0;
  queryDepth = 0;
  recursionCount = 0;
  /** Counts the calls so far of functions such as `now`. */
  clockReads = 0;
  /** Expressions made so far, with a repeated operand counted for each use. */
  size = 0;
  private maxSize: number = LIMITS.expansion;
  /** Counts the column references resolved so far, and so serves as a clock. */
  reads = 0;
  private readonly lastReadAtLevel: number[] = [];

  constructor(context: PlanContext, inputs: StatementInputs, byKind: KindBinders, catalog: Catalog = inputs.catalog) {
    this.byKind = byKind;
    this.inputs = inputs;
    this.context = context;
    this.catalog = catalog;
    this.writes = new WriteSteps(context);
  }

  /** Raises the size allowed by what a text can spell out itself. */
  admit(text: string): void {
    this.maxSize += text.length;
  }

  /** Stops the exponential growth of operands that are repeated inside repeated operands. */
  grow(size: number): void {
    this.size += size;
    if (this.size > this.maxSize) {
      throw new QuoinError('LIMIT', 'The query grows too large once its repeated parts are written out. Simplify it.');
    }
  }

  requirePresent(expr: Expr): void {
    const lost = expr.kind === 'column' && this.lostColumns.get(expr.id);
    if (!lost) return;
    const message = `"${lost.table}" no longer has the column "${lost.column}". Bring it back, or replace the view.`;
    throw new QuoinError('undefined_column', message);
  }

  noteRead(level: number): void {
    this.lastReadAtLevel[level] = ++this.reads;
  }

  /** The innermost level, at or outside the given one, that was read after `reads` had the given value. */
  levelReadSince(reads: number, innermost: number): number | undefined {
    for (let level = innermost; level >= 0; level--) {
      if (this.lastReadAtLevel[level] > reads) return level;
    }
  }
}

/** The SQL being bound: a statement with its parameters, or a view, which has none. */
export interface SqlSource {
  readonly text: string;
  readonly takesParameters: boolean;
  /** The stored view whose text this is. */
  readonly view: ViewFacts | undefined;
  /** The tables and views that any other text has named so far. */
  readonly relationsRead: Set<RelationFacts>;
  /** Whether the text may read the table's row whole, as `to_json(table)` does, where an outer join has padded it. */
  mayPadWholeRow(table: string): boolean;
}

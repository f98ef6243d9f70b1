import type { SqlType } from '../core/types/sql-type.ts';
import type { Evaluator, FunctionCatalog, TableSource } from './catalog.ts';
import type { Column } from './logical/expr.ts';
import { ScannedTable, tableIdOf } from './scanned-table.ts';

/** What every step of planning one statement shares. */
export class PlanContext {
  readonly functions: FunctionCatalog;
  readonly evaluator: Evaluator;
  /** Names of optional rewrites and fast paths to leave out. Tests use it to let the plain engine judge the clever one. */
  readonly disabled: ReadonlySet<string>;
  /** The tables that the statement reads. */
  readonly tables: ScannedTable[] = [];
  /** The next column's id. A cluster's node goes on from its planner's. */
  columnCount = 0;

  constructor(functions: FunctionCatalog, evaluator: Evaluator, disabled: ReadonlySet<string> = new Set()) {
    this.functions = functions;
    this.evaluator = evaluator;
    this.disabled = disabled;
  }

  /** Every scan of one table gets the same object. */
  scanned(source: TableSource): ScannedTable {
    const id = tableIdOf(source);
    const known = this.tables.find((table) => table.id === id);
    if (known) return known;
    this.tables.push(new ScannedTable(source, this.disabled));
    return this.tables[this.tables.length - 1];
  }

  newColumn(name: string, type: SqlType): Column {
    return { kind: 'column', id: this.columnCount++, name, type, args: [] };
  }
}

import type { SqlType } from '../core/types/sql-type.ts';
import type { Evaluator, FunctionCatalog } from './catalog.ts';
import type { Column } from './logical/expr.ts';

/** What every step of planning one statement shares. */
export class PlanContext {
  readonly functions: FunctionCatalog;
  readonly evaluator: Evaluator;
  /** Names of optional rewrites and fast paths to leave out. Tests use it to let the plain engine judge the clever one. */
  readonly disabled: ReadonlySet<string>;
  private columnCount = 0;

  constructor(functions: FunctionCatalog, evaluator: Evaluator, disabled: ReadonlySet<string> = new Set()) {
    this.functions = functions;
    this.evaluator = evaluator;
    this.disabled = disabled;
  }

  newColumn(name: string, type: SqlType): Column {
    return { kind: 'column', id: this.columnCount++, name, type, args: [] };
  }
}

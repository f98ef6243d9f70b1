import { toParameter } from '../../api/parameters.ts';
import type { ColumnFacts } from '../../core/columns.ts';
import { QuoinError } from '../../core/errors.ts';
import { NO_RULES } from '../../core/table-rules.ts';
import { FUNCTIONS } from '../../engine/execution/function-catalog.ts';
import { bindStatement } from '../../planner/bind/statement.ts';
import type { Catalog, Evaluator, StoredTable } from '../../planner/catalog.ts';
import { PlanContext } from '../../planner/context.ts';
import type { Query } from '../../planner/logical/plan.ts';
import { loadParser, parseSql, parseTypeName } from '../../planner/parse/parse.ts';
import { StatementInputs } from '../../planner/prepare/statement-inputs.ts';
import { RelationIndex } from '../../planner/relation-index.ts';
import type { BoundStatement } from '../../planner/statement.ts';

await loadParser();

/** A type such as `'decimal(12,2)'`, or a type with the facts that differ from the defaults. */
export type MadeUpColumn = string | ({ readonly type: string } & Partial<Omit<ColumnFacts, 'type'>>);

let versions = 0;

/** Facts of a table that has no data. By default a column has no NULLs, and as many distinct values as rows. */
export function madeUpTable(name: string, rowCount: number, columns: Record<string, MadeUpColumn>): StoredTable {
  const facts = Object.entries(columns).map(([column, given]): ColumnFacts => {
    const { type, ...rest } = typeof given === 'string' ? { type: given } : given;
    const defaults = {
      notNull: false,
      nullCount: 0,
      unique: false,
      sorted: false,
      distinct: rowCount,
      averageBytes: 8,
      longestBytes: 0,
    };
    return { name: column, type: parseTypeName(type), ...defaults, ...rest };
  });
  return { name, versionId: ++versions, rowCount, columns: facts, rules: NO_RULES };
}

/** Folds nothing and has no samples, so a plan keeps its constant expressions as written. */
const WITHOUT_ENGINE: Evaluator = {
  fold: (constants) => constants.map(() => new QuoinError('DATA', 'There is no engine to fold constants.')),
  trySample: () => undefined,
};

export interface PlanningOptions {
  readonly parameters?: readonly unknown[];
  readonly views?: Catalog['views'];
  readonly disabled?: readonly string[];
  readonly evaluator?: Evaluator;
}

export function inputsOf(catalog: Catalog, evaluator: Evaluator, parameters: readonly unknown[] = []): StatementInputs {
  const inputs = {
    catalog,
    parameters: parameters.map(toParameter),
    startMillis: Date.now(),
    callMillis: Date.now(),
    evaluator,
  };
  return new StatementInputs({ ...inputs, computed: new Map() });
}

export function bindSql(
  sql: string,
  tables: readonly StoredTable[],
  options: PlanningOptions = {},
): { statement: BoundStatement; context: PlanContext } {
  const { parameters = [], views = [], disabled, evaluator = WITHOUT_ENGINE } = options;
  const context = new PlanContext(FUNCTIONS, evaluator, new Set(disabled));
  const [parsed] = parseSql(sql);
  return {
    statement: bindStatement(
      parsed,
      inputsOf({ own: RelationIndex.of([...tables, ...views]) }, evaluator, parameters),
      context,
    ),
    context,
  };
}

export function bindSelect(
  sql: string,
  tables: readonly StoredTable[],
  options?: PlanningOptions,
): { query: Query; context: PlanContext } {
  const { statement, context } = bindSql(sql, tables, options);
  if (statement.kind !== 'query') throw new Error(`Not a query: ${sql}`);
  return { query: statement.query, context };
}

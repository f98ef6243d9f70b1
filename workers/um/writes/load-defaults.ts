import { unknownColumn } from '../../../core/columns.ts';
import type { TableRules } from '../../../core/table-rules.ts';
import { nullVector } from '../../../core/vectors/build.ts';
import { joinVectors } from '../../../core/vectors/overlay.ts';
import { sliceVector, takeRows } from '../../../core/vectors/slice.ts';
import type { Vector } from '../../../core/vectors/vector.ts';
import type { NamedType } from '../../../formats/source-batch.ts';
import { oneRow, projectAs } from '../../../planner/bind/build-plan.ts';
import { bindQuery } from '../../../planner/bind/queries/query.ts';
import { rootScope } from '../../../planner/bind/scope.ts';
import { defaultValueOf } from '../../../planner/bind/statements/stored-values.ts';
import { isVolatile } from '../../../planner/logical/expr.ts';
import { parseSql } from '../../../planner/parse/parse.ts';
import { unwrap } from '../../../planner/parse/tree.ts';
import type { LoadHost } from '../../load-host.ts';
import { BufferSink } from '../statements/sinks.ts';
import type { StatementRun } from '../statements/statement-run.ts';

/** Holds a place among the running queries only while `work` lasts, since a load may wait long for its source. */
export type Admit = <T>(work: (run: StatementRun) => Promise<T>) => Promise<T>;

/** Computes the DEFAULT expressions of one load: a volatile one for each row, and any other once. */
export function defaultComputer(rules: TableRules, admit: Admit): LoadHost['computeDefault'] {
  const constants = new Map<string, Vector>();
  return async (column, rowCount) => {
    if (rowCount === 0) return nullVector(0, column.type);
    let constant = constants.get(column.name);
    if (!constant) {
      const { vector, varies } = await admit((run) => compute(run, rules, column, rowCount));
      if (varies) return vector;
      constant = vector;
      constants.set(column.name, constant);
    }
    return takeRows(constant, new Int32Array(rowCount));
  };
}

async function compute(
  run: StatementRun,
  rules: TableRules,
  { name, type }: NamedType,
  rowCount: number,
): Promise<{ vector: Vector; varies: boolean }> {
  const [{ tree, text }] = parseSql(`select 1 from generate_series(1, ${rowCount})`);
  const scope = rootScope(run.planner.newBinder(), text, false);
  const { expr } = defaultValueOf({ columns: [unknownColumn(name, type, 0)], rules }, 0, scope);
  const varies = isVolatile(expr);
  const rows = varies ? bindQuery(unwrap(tree, 'SelectStmt'), scope).plan : oneRow();
  const sink = new BufferSink();
  await run.execute(projectAs(scope.binder.context, rows, [{ name, expr }]), sink, {});
  return { vector: joinVectors(sink.batches.map((batch) => sliceVector(batch.columns[0], 0, batch.rowCount))), varies };
}

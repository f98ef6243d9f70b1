import type { Evaluator } from '../../planner/catalog.ts';
import { QuoinError } from '../../planner/errors.ts';
import type { Column, Expr } from '../../planner/logical/expr.ts';
import { cutIntoFragments } from '../../planner/physical/fragments.ts';
import type { Operator, Result } from '../../planner/physical/operators.ts';
import type { Value } from '../../planner/types/value.ts';
import { valueAt } from '../vectors/read.ts';
import type { RowBatch } from '../vectors/vector.ts';
import { QueryExecution } from './query-execution.ts';
import type { Resources } from './resources.ts';
import { startJob } from './start-job.ts';

/** More expressions than this in one kernel compile slowly. */
const FOLDS_PER_KERNEL = 256;

const AT_UM = { rows: 1, runsOn: 'UM' } as const;

/** Lets the planner fold constants and try predicates with the same kernels that queries use, on this thread. */
export function createEvaluator(resources: Resources): Evaluator {
  const fold = (constants: readonly Expr[]): (Value | QuoinError)[] => {
    if (constants.length <= FOLDS_PER_KERNEL) {
      const columns = constants.map(
        ({ type }, id): Column => ({ kind: 'column', id, name: 'constant', type, args: [] }),
      );
      const assignments = columns.map((column) => ({ column, expr: constants[column.id] }));
      const oneRow: Operator = { kind: 'values', id: 2, ...AT_UM, columns: [], tuples: [[]] };
      const batches = runHere({ kind: 'project', id: 1, ...AT_UM, input: oneRow, assignments }, columns, resources);
      if (!(batches instanceof QuoinError))
        return columns.map(({ type, id }) => valueAt(batches[0].columns[id], type, 0));
      if (constants.length === 1) return [batches];
    }
    const half = constants.length >> 1;
    return [...fold(constants.slice(0, half)), ...fold(constants.slice(half))];
  };
  return {
    fold,
    trySample: ({ table, columns }, predicates) => {
      const scan: Operator = { kind: 'scan', id: 2, ...AT_UM, table, columns, sample: true };
      const batches = runHere({ kind: 'filter', id: 1, ...AT_UM, input: scan, predicates }, [], resources);
      if (batches instanceof QuoinError) return undefined;
      return { matched: countRows(batches), sampled: countRows(resources.table(table.versionId).sample) };
    },
  };
}

/** Gives the rows, or the DATA error that they raise. */
function runHere(input: Operator, columns: readonly Column[], resources: Resources): RowBatch[] | QuoinError {
  const { heap, modules } = resources;
  const root: Result = { kind: 'result', id: 0, ...AT_UM, input, columns, needsOrder: [] };
  const plan = { ...cutIntoFragments(root, new Map()), root, joinMode: 'centralized', shares: 1 } as const;
  const jobs = new QueryExecution(plan, { ...resources, analyze: false }).jobs();
  const batches: RowBatch[] = [];
  try {
    for (let next = jobs.next([]); !next.done; ) {
      const { moduleId, versionId } = next.value;
      const table = versionId === undefined ? undefined : resources.table(versionId);
      const run = startJob(next.value, { heap, module: modules.moduleOf(moduleId), table });
      run.advance(() => false);
      for (const { batch } of run.takeResults()) batches.push(batch);
      next = jobs.next([run.output()]);
    }
    return batches;
  } catch (error) {
    if (error instanceof QuoinError && error.code === 'DATA') return error;
    throw error;
  }
}

function countRows(batches: readonly { readonly rowCount: number }[]): number {
  return batches.reduce((sum, { rowCount }) => sum + rowCount, 0);
}

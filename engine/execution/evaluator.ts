import { QuoinError } from '../../core/errors.ts';
import type { Value } from '../../core/types/value.ts';
import { valueAt } from '../../core/vectors/read.ts';
import type { RowBatch } from '../../core/vectors/vector.ts';
import type { Evaluator } from '../../planner/catalog.ts';
import type { Column, Expr } from '../../planner/logical/expr.ts';
import { columnsIn } from '../../planner/logical/expr.ts';
import { cutIntoFragments } from '../../planner/physical/fragments.ts';
import type { Operator, Result } from '../../planner/physical/operators.ts';
import type { GenericPlan } from '../../planner/plan-query.ts';
import { Placeholders } from '../../planner/prepare/placeholders.ts';
import type { PreparedQueries } from '../../planner/prepare/prepared-queries.ts';
import { exprsKey, isWorthKeeping } from '../../planner/prepare/shape-key.ts';
import { liveCountOf } from '../../storage/row-ids.ts';
import { FoldAllowance, isCheapToSample } from '../costs/planning-costs.ts';
import { CompiledCode } from '../kernels/compiled-code.ts';
import { QueryExecution } from './query-execution.ts';
import type { Resources } from './resources.ts';
import { runHere } from './start-job.ts';

/** More expressions than this in one kernel compile slowly. */
const FOLDS_PER_KERNEL = 256;

const TOO_COSTLY = 'A constant that is needed before the query runs is too costly to compute. Pass its value instead.';

const AT_UM = { rows: 1, runsOn: 'UM' } as const;

/**
 * Lets the planner fold constants and try predicates with the same kernels that queries use, on this thread. It does only
 * what is sure to be cheap: any other constant gives a LIMIT error, and any other predicate is not tried.
 */
export class KernelEvaluator {
  constructor(private readonly prepared: PreparedQueries<CompiledCode>) {}

  /** The evaluator of one statement. It uses whichever resources are at hand at the time. */
  using(resources: () => Resources): Evaluator {
    const allowance = new FoldAllowance();
    return {
      fold: (constants) => {
        const admitted = constants.map((constant) => allowance.admits(constant));
        const cheap = constants.filter((_, index) => admitted[index]);
        const values = cheap.length > 0 ? this.fold(cheap, resources()) : [];
        let next = 0;
        return admitted.map((isAdmitted) => (isAdmitted ? values[next++] : new QuoinError('LIMIT', TOO_COSTLY)));
      },
      trySample: (sampled, predicates) => {
        const { table } = sampled;
        const version = resources().table(table);
        if (!isCheapToSample(sampled, predicates, version)) return undefined;
        const read = columnsIn(predicates);
        const columns = sampled.columns.filter(({ column }) => read.has(column.id));
        const scan: Operator = { kind: 'scan', id: 2, ...AT_UM, table, columns, sample: true };
        const name = JSON.stringify([table.id, ...columns.map(({ column, index }) => [column.id, index, column.type])]);
        const batches = this.evaluate(name, predicates, resources(), (generic) =>
          planOf({ kind: 'filter', id: 1, ...AT_UM, input: scan, predicates: generic }, []),
        );
        if (batches instanceof QuoinError) return undefined;
        return {
          matched: countRows(batches),
          sampled: version.sample.reduce((sum, batch) => sum + liveCountOf(batch), 0),
        };
      },
    };
  }

  private fold(constants: readonly Expr[], resources: Resources): (Value | QuoinError)[] {
    if (constants.length <= FOLDS_PER_KERNEL) {
      const batches = this.evaluate('fold', constants, resources, foldingPlan);
      if (!(batches instanceof QuoinError)) {
        return constants.map(({ type }, index) => valueAt(batches[0].columns[index], type, 0));
      }
      if (constants.length === 1) return [batches];
    }
    const half = constants.length >> 1;
    return [...this.fold(constants.slice(0, half), resources), ...this.fold(constants.slice(half), resources)];
  }

  /** Gives the rows, or the DATA error that they raise. */
  private evaluate(
    name: string,
    exprs: readonly Expr[],
    resources: Resources,
    makePlan: (generic: readonly Expr[]) => GenericPlan,
  ): RowBatch[] | QuoinError {
    const { inExpr, values } = new Placeholders();
    const generic = exprs.map(inExpr);
    const key = `${name} ${exprsKey(generic)}`;
    const { plan, code } = isWorthKeeping(key, values)
      ? this.prepared.smallPlan(key, () => makePlan(generic))
      : { plan: makePlan(generic), code: new CompiledCode() };
    const jobs = new QueryExecution({ ...plan, values }, code, resources).jobs();
    const batches: RowBatch[] = [];
    try {
      for (let next = jobs.next([]); !next.done; ) {
        const run = runHere(next.value, resources);
        for (const { batch } of run.takeResults()) batches.push(batch);
        next = jobs.next([run.output()]);
      }
      return batches;
    } catch (error) {
      if (error instanceof QuoinError && error.code === 'DATA') return error;
      throw error;
    }
  }
}

function foldingPlan(constants: readonly Expr[]): GenericPlan {
  const columns = constants.map(({ type }, id): Column => ({ kind: 'column', id, name: 'constant', type, args: [] }));
  const assignments = columns.map((column) => ({ column, expr: constants[column.id] }));
  const oneRow: Operator = { kind: 'values', id: 2, ...AT_UM, columns: [], tuples: [[]] };
  return planOf({ kind: 'project', id: 1, ...AT_UM, input: oneRow, assignments }, columns);
}

function planOf(input: Operator, columns: readonly Column[]): GenericPlan {
  const root: Result = { kind: 'result', id: 0, ...AT_UM, input, columns, needsOrder: [] };
  return { ...cutIntoFragments(root, new Map()), root, outputs: [], joinMode: 'centralized', shares: 1 };
}

function countRows(batches: readonly { readonly rowCount: number }[]): number {
  return batches.reduce((sum, { rowCount }) => sum + rowCount, 0);
}

import { QuoinError, required } from '../../../core/errors.ts';
import type { Parameter } from '../../../core/types/parameter.ts';
import type { Value } from '../../../core/types/value.ts';
import { CompiledCode } from '../../../engine/kernels/compiled-code.ts';
import type { Binder } from '../../../planner/bind/binder.ts';
import { bindStatement, newBinder } from '../../../planner/bind/statement.ts';
import { PlanContext } from '../../../planner/context.ts';
import { interruptibly } from '../../../planner/interrupts.ts';
import type { Literal } from '../../../planner/logical/expr.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import type { ParsedStatement } from '../../../planner/parse/parse.ts';
import { parseSql } from '../../../planner/parse/parse.ts';
import { checkPlan } from '../../../planner/physical/check.ts';
import type { PhysicalOptions } from '../../../planner/physical/lower.ts';
import { planQuery } from '../../../planner/plan-query.ts';
import type { Planned, Preparable, PreparedStatement } from '../../../planner/prepare/prepared-queries.ts';
import type { RunInputs } from '../../../planner/prepare/run-value.ts';
import { isFaultOfValue } from '../../../planner/prepare/run-value.ts';
import { type Reuse, StatementInputs } from '../../../planner/prepare/statement-inputs.ts';
import type { Relatives } from '../../../planner/prepare/text-families.ts';
import type { BoundStatement } from '../../../planner/statement.ts';
import { outputColumnsOf } from '../../../planner/typing/result-types.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';

/** The tests set it, so that every plan that they run is verified. */
const CHECKS_PLANS = process.env.QUOIN_CHECK_PLANS === '1';

/** More or longer parameters than this are data to load, and cost more to check than to bind again. */
const MAX_KEPT_PARAMETER_BYTES = 32 * 1024;
const BYTES_PER_PARAMETER = 128;

/** Binds and plans one statement, or finds that it need not. */
export class StatementPlanner {
  readonly context: PlanContext;
  /** Found once, since other texts go on changing the family, and with it the numbers of the tokens. */
  private relatives: Relatives | undefined | null = null;

  constructor(
    private readonly services: Services,
    private readonly task: Task,
    private inputs: RunInputs,
  ) {
    this.context = this.newContext();
  }

  /** With the values of this run as plain literals. */
  bind(parsed: ParsedStatement): BoundStatement {
    return interruptibly(this.task, () => bindStatement(parsed, new StatementInputs(this.inputs), this.context));
  }

  newBinder(): Binder {
    return newBinder(this.newContext(), new StatementInputs(this.inputs));
  }

  /** EXPLAIN plans afresh, for these very constants. */
  plan(query: Query, options: PhysicalOptions, afresh: boolean): Planned<CompiledCode> {
    const { context } = this;
    return checked(
      interruptibly(this.task, () =>
        afresh
          ? { plan: planQuery(query, context, options), code: new CompiledCode(), tables: context.tables }
          : this.services.prepared.plan(query, this.inputs.catalog, context, options),
      ),
    );
  }

  /** For a text that is one query or one write of rows. It is parsed only if nothing prepared serves this run. */
  prepare(text: string, parse: () => ParsedStatement, options: PhysicalOptions): PreparedStatement<CompiledCode> {
    const { prepared, disabled } = this.services;
    const prepareAs = (reuse: Reuse): PreparedStatement<CompiledCode> => {
      const [inputs, context] = [new StatementInputs(this.inputs, reuse, disabled), this.newContext()];
      const bound = preparableIn(bindStatement(parse(), inputs, context));
      if (reuse !== 'once') return prepared.prepare(text, bound, inputs, context, options);
      const queries = bound.queries.map((query) => ({
        ...prepared.plan(query, inputs.catalog, context, options),
        columns: outputColumnsOf(query),
      }));
      return { queries, write: bound.write };
    };
    const statement = interruptibly(this.task, () => {
      if (sizeOfParameters(this.inputs.parameters) > MAX_KEPT_PARAMETER_BYTES) return prepareAs('once');
      const found = this.prepareInFamily(text, options) ?? prepared.find(text, this.inputs, options);
      if (found) return found;
      try {
        return prepareAs('varying');
      } catch (error) {
        // `select x + $1 … group by x + $2` binds only where the two are known to be equal.
        if (!(error instanceof QuoinError) || error.code !== 'SYNTAX' || this.inputs.parameters.length === 0)
          throw error;
        return prepareAs('pinned');
      }
    });
    statement.queries.forEach(checked);
    return statement;
  }

  /** Undefined if the text has no family, or does not bind as one of it. Binding it as written then finds any error. */
  private prepareInFamily(text: string, options: PhysicalOptions): PreparedStatement<CompiledCode> | undefined {
    const { prepared, disabled } = this.services;
    if (this.relatives === null)
      this.relatives = disabled.has('text-families') ? undefined : prepared.relativesOf(text);
    if (!this.relatives) return undefined;
    const { family, member } = this.relatives;
    this.inputs = { ...this.inputs, tokens: member.tokens };
    const found = prepared.find(member, this.inputs, options);
    family.noteRun(!found);
    if (found) return found;
    const [inputs, context] = [new StatementInputs(this.inputs, 'varying', disabled), this.newContext()];
    const [parsed] = parseSql(text);
    inputs.tieConstants(parsed.tree, member.places());
    try {
      return prepared.prepare(member, preparableIn(bindStatement(parsed, inputs, context)), inputs, context, options);
    } catch (error) {
      if (isFaultOfValue(error)) return undefined;
      throw error;
    }
  }

  /** What a literal of a prepared statement is in this run. */
  valueOf(constant: Literal): Value {
    return (constant.run?.in(this.inputs) ?? constant).value;
  }

  private newContext(): PlanContext {
    return new PlanContext(this.services.functions, this.inputs.evaluator, this.services.disabled);
  }
}

function checked(planned: Planned<CompiledCode>): Planned<CompiledCode> {
  if (CHECKS_PLANS) checkPlan(planned.plan);
  return planned;
}

export function preparableIn(bound: BoundStatement): Preparable {
  if (bound.kind === 'write') return { queries: bound.queries, write: bound.plan };
  return { queries: [required(bound.kind === 'query' ? bound.query : undefined, 'a query')] };
}

function sizeOfParameters(parameters: readonly Parameter[]): number {
  let bytes = BYTES_PER_PARAMETER * parameters.length;
  for (const parameter of parameters) {
    if (parameter.kind === 'array') bytes += sizeOfParameters(parameter.items);
    else bytes += 'text' in parameter ? parameter.text.length : 'bytes' in parameter ? parameter.bytes.length : 0;
  }
  return bytes;
}

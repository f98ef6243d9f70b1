import { QuoinError, required } from '../../../core/errors.ts';
import type { Explanation } from '../../../core/explanation.ts';
import { TEXT } from '../../../core/types/sql-type.ts';
import { vectorOf } from '../../../core/vectors/build.ts';
import { explainPlan } from '../../../planner/explain/explain.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import type { ParsedStatement } from '../../../planner/parse/parse.ts';
import { isRowWrite } from '../../../planner/parse/parse.ts';
import type { SqlText } from '../../protocol.ts';
import type { CallContext } from '../call-context.ts';
import type { Draft } from '../catalog/draft.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import { writeIn } from '../writes/commit.ts';
import { define } from '../writes/definitions.ts';
import { runWrite } from '../writes/row-writes.ts';
import { ProgressMeter } from './progress-meter.ts';
import { changesSession, SegmentTurns } from './segment-turns.ts';
import { isStatement, type Segment, segmentsOf } from './segments.ts';
import { DISCARD, type RowSink } from './sinks.ts';
import { StatementRun } from './statement-run.ts';
import { Stopwatch } from './stopwatch.ts';

type StartsOver = (error: unknown) => boolean;

/**
 * The statements of one SQL text. They run in order on one draft of the catalog, which commits whole or not at all,
 * unless a COMMIT or ROLLBACK cuts them into segments, each of which then does.
 */
export class Script {
  readonly writes: boolean;
  private readonly context: CallContext;
  private readonly services: Services;
  private readonly task: Task;
  private readonly sql: SqlText;
  /** Present if it is one query or one write of rows, and so can be prepared. */
  private readonly kind: 'query' | 'write' | undefined;
  /** There are none if it has a `kind`. */
  private readonly segments: readonly Segment[];
  private parsed: readonly ParsedStatement[] | undefined = undefined;
  private readonly parseMs: number;
  private readonly progress: ProgressMeter | undefined;

  constructor(context: CallContext, sql: SqlText) {
    const { services, session, task } = context;
    this.context = context;
    this.services = services;
    this.task = task;
    this.sql = sql;
    // A cluster's planner keeps stages, and no prepared queries.
    const isPrepared = !services.settings.nodeCount;
    this.kind = isPrepared ? (services.prepared.kindOf(sql.text) ?? preparableKindOf(this.statements)) : undefined;
    this.parseMs = performance.now() - task.startedAt;
    this.progress = sql.wantsProgress ? new ProgressMeter(task) : undefined;
    this.segments = this.kind ? [] : segmentsOf(this.statements, session.isTransaction);
    this.writes = this.kind
      ? this.kind === 'write'
      : this.segments.some((segment) => changesSession(segment, session.isTransaction));
    if (this.writes && services.settings.nodeCount) {
      throw new QuoinError(
        'READ_ONLY',
        "SQL cannot change a cluster's tables. Change their files, and load them again.",
      );
    }
    if (this.writes && sql.readOnly) {
      throw new QuoinError('READ_ONLY', 'This call is read-only, and its SQL would change the database.');
    }
  }

  private get statements(): readonly ParsedStatement[] {
    this.parsed ??= this.services.prepared.parse(this.sql.text);
    return this.parsed;
  }

  private admit<T>(draft: Draft, work: (run: StatementRun) => Promise<T> | T): Promise<T> {
    return StatementRun.admit(this.services, this.task, draft.snapshot, this.sql.parameters, work);
  }

  /**
   * Runs all segments but the last, and then `work`, as a read or in its turn as a write. `work` is to call `run`, and gets
   * a new draft for as long as it fails and `startsOver`.
   */
  within<T>(work: (draft: Draft) => Promise<T>, startsOver?: StartsOver): Promise<T> {
    if (!this.kind) return this.withinLastSegment(work, startsOver);
    return attempt(() => (this.writes ? writeIn(this.context, work) : this.context.session.read(work)), startsOver);
  }

  private async withinLastSegment<T>(work: (draft: Draft) => Promise<T>, startsOver?: StartsOver): Promise<T> {
    const turns = new SegmentTurns(this.context);
    try {
      for (const segment of this.segments.slice(0, -1)) {
        await turns.take(segment, false, (draft) => this.runSegment(segment, draft, DISCARD));
      }
      return await attempt(() => turns.take(this.lastSegment, true, work), startsOver);
    } finally {
      turns.release();
    }
  }

  private get lastSegment(): Segment {
    return required(this.segments.at(-1), 'a segment');
  }

  /**
   * The rows of the last statement, not counting those that control a transaction, go to `sink`. If that is a write, returns
   * how many rows it touched.
   */
  async run(draft: Draft, sink: RowSink): Promise<number | undefined> {
    const { text } = this.sql;
    const [parse, observers] = [(): ParsedStatement => this.statements[0], { progress: this.progress }];
    if (this.kind === 'write') {
      return this.admit(draft, (run) => runWrite({ run, draft }, run.prepareWrite(text, parse, observers), sink));
    }
    if (this.kind === 'query') {
      await this.admit(draft, (run) => run.executeText(text, parse, sink, observers));
      return undefined;
    }
    return this.runSegment(this.lastSegment, draft, sink);
  }

  private async runSegment({ steps }: Segment, draft: Draft, sink: RowSink): Promise<number | undefined> {
    const last = steps.findLast(isStatement);
    let affectedRows = last || this.statements.length === 0 ? undefined : 0;
    for (const step of steps) {
      if (!isStatement(step)) {
        draft[step.action](step.name);
        continue;
      }
      const target = step === last ? sink : DISCARD;
      affectedRows = await this.admit(draft, (run) => this.runOne(run, step, draft, target));
      if (target === DISCARD) await this.task.checkpoint();
    }
    return affectedRows;
  }

  explain(draft: Draft, analyze: boolean): Promise<Explanation> {
    if (this.statements.length !== 1) throw new QuoinError('INPUT', 'explain takes exactly one statement.');
    if ('TransactionStmt' in this.statements[0].tree)
      throw new QuoinError('UNSUPPORTED', 'Only a query can be explained.');
    return this.admit(draft, (run) => {
      const stopwatch = new Stopwatch(this.parseMs);
      const bound = run.bind(this.statements[0]);
      if (bound.kind !== 'query' && bound.kind !== 'explain') {
        throw new QuoinError('UNSUPPORTED', 'Only a query can be explained. Explain the SELECT that feeds this write.');
      }
      const runs = analyze || (bound.kind === 'explain' && bound.analyze);
      return this.explainQuery(run, bound.query, runs ? stopwatch : undefined);
    });
  }

  private async runOne(
    run: StatementRun,
    parsed: ParsedStatement,
    draft: Draft,
    sink: RowSink,
  ): Promise<number | undefined> {
    const bound = run.bind(parsed);
    if (bound.kind === 'query' && this.services.settings.nodeCount) {
      const { runOnNodes } = await import('../stages/distributed-run.ts');
      await runOnNodes(run, bound.query, sink, this.progress);
    } else if (bound.kind === 'query') {
      await run.execute(bound.query, sink, { progress: this.progress });
    } else if (bound.kind === 'explain') {
      const { text } = await this.explainQuery(
        run,
        bound.query,
        bound.analyze ? new Stopwatch(this.parseMs) : undefined,
      );
      const lines = text.split('\n');
      sink.open([{ name: 'QUERY PLAN', type: TEXT }]);
      await sink.write({ rowCount: lines.length, columns: [vectorOf(lines, TEXT)] });
    } else if (bound.kind === 'write') {
      const execute = (query: number, target: RowSink): Promise<unknown> =>
        run.execute(bound.queries[query], target, { progress: this.progress });
      return runWrite({ run, draft }, { plan: bound.plan, execute }, sink);
    } else {
      return define({ run, draft }, bound, { progress: this.progress });
    }
    return undefined;
  }

  private async explainQuery(run: StatementRun, query: Query, stopwatch: Stopwatch | undefined): Promise<Explanation> {
    if (this.services.settings.nodeCount) {
      const { explainOnNodes } = await import('../stages/distributed-run.ts');
      return explainOnNodes(run, query, stopwatch);
    }
    if (!stopwatch) return explainPlan(run.plan(query, true).plan);
    const ranges = await run.execute(query, DISCARD, { progress: this.progress, stopwatch });
    const explanation = explainPlan(ranges[0].plan, ranges[0].execution.profile);
    const note = ranges.length > 1 ? `\nSorted in ${ranges.length} ranges of its keys. This is the first.` : '';
    return { ...explanation, text: explanation.text + note, timings: stopwatch.timings, timeline: stopwatch.timeline };
  }
}

function attempt<T>(work: () => Promise<T>, startsOver?: StartsOver): Promise<T> {
  if (!startsOver) return work();
  return work().catch((error: unknown) => (startsOver(error) ? attempt(work, startsOver) : Promise.reject(error)));
}

function preparableKindOf(statements: readonly ParsedStatement[]): 'query' | 'write' | undefined {
  if (statements.length !== 1) return undefined;
  if (isRowWrite(statements[0])) return 'write';
  return !statements[0].writes && 'SelectStmt' in statements[0].tree ? 'query' : undefined;
}

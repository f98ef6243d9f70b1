import type { ColumnDefinition } from '../../../core/columns.ts';
import { QuoinError } from '../../../core/errors.ts';
import type { Explanation } from '../../../core/explanation.ts';
import { BIGINT, TEXT } from '../../../core/types/sql-type.ts';
import { vectorOf } from '../../../core/vectors/build.ts';
import { valueAt } from '../../../core/vectors/read.ts';
import type { RelationKey } from '../../../planner/catalog.ts';
import { explainPlan } from '../../../planner/explain/explain.ts';
import { plainColumnsOf } from '../../../planner/logical/plain-columns.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import type { ParsedStatement } from '../../../planner/parse/parse.ts';
import { tableIn } from '../../../planner/relations.ts';
import type { BoundStatement } from '../../../planner/statement.ts';
import { shareColumns } from '../../../storage/shared-columns.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { SqlText } from '../../protocol.ts';
import type { Draft, Session } from '../catalog/session.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import { ProgressMeter } from './progress-meter.ts';
import { BufferSink, DISCARD, type RowSink } from './sinks.ts';
import { StatementRun } from './statement-run.ts';
import { Stopwatch } from './stopwatch.ts';
import { storingCheckpoint, TableSink } from './table-sink.ts';

type Write = Exclude<BoundStatement, { kind: 'query' | 'explain' }>;

/** The statements of one SQL text. They run in order on one draft of the catalog, which commits whole or not at all. */
export class Script {
  readonly writes: boolean;
  private readonly services: Services;
  private readonly task: Task;
  private readonly sql: SqlText;
  /** It is one query, and so can be prepared. */
  private readonly isQuery: boolean;
  private parsed: readonly ParsedStatement[] | undefined;
  private readonly parseMs: number;
  private readonly progress: ProgressMeter | undefined;

  constructor(services: Services, task: Task, sql: SqlText) {
    this.services = services;
    this.task = task;
    this.sql = sql;
    this.isQuery = services.prepared.isQuery(sql.text) || isOneQuery(this.statements);
    this.parseMs = performance.now() - task.startedAt;
    this.progress = sql.wantsProgress ? new ProgressMeter(task) : undefined;
    this.writes = !this.isQuery && this.statements.some((statement) => statement.writes);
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

  /** Runs `work` as a read, or in its turn as a write. */
  within<T>(session: Session, work: (draft: Draft) => Promise<T>): Promise<T> {
    return this.writes ? session.write(this.task, work) : session.read(work);
  }

  /** The rows of the last statement go to `sink`. If that is a write, returns how many rows it touched. */
  async run(draft: Draft, sink: RowSink): Promise<number | undefined> {
    if (this.isQuery) {
      const parse = (): ParsedStatement => this.statements[0];
      await this.admit(draft, (run) => run.executeText(this.sql.text, parse, sink, { progress: this.progress }));
      return undefined;
    }
    let affectedRows: number | undefined;
    for (const parsed of this.statements) {
      const target = parsed === this.statements.at(-1) ? sink : DISCARD;
      affectedRows = await this.admit(draft, (run) => this.runOne(run, parsed, draft, target));
      if (target !== sink) await this.task.checkpoint();
    }
    return affectedRows;
  }

  explain(draft: Draft, analyze: boolean): Promise<Explanation> {
    if (this.statements.length !== 1) throw new QuoinError('INPUT', 'explain takes exactly one statement.');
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
    if (bound.kind === 'query') {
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
    } else {
      return this.write(run, bound, draft);
    }
    return undefined;
  }

  private async explainQuery(run: StatementRun, query: Query, stopwatch: Stopwatch | undefined): Promise<Explanation> {
    if (!stopwatch) return explainPlan(run.plan(query, true).plan);
    const ranges = await run.execute(query, DISCARD, { progress: this.progress, stopwatch });
    const explanation = explainPlan(ranges[0].plan, ranges[0].execution.profile);
    const note = ranges.length > 1 ? `\nSorted in ${ranges.length} ranges of its keys. This is the first.` : '';
    return { ...explanation, text: explanation.text + note, timings: stopwatch.timings, timeline: stopwatch.timeline };
  }

  /** Returns how many rows it touched. */
  private async write(run: StatementRun, statement: Write, draft: Draft): Promise<number> {
    const { versions } = this.services;
    if ('table' in statement) draft.snapshot.checkWritable(statement.table);
    switch (statement.kind) {
      case 'createTable': {
        const { query, columns } = statement;
        const plain = query && !this.services.disabled.has('shared-columns') && plainColumnsOf(query);
        const source = plain && !plain.table.key.isSystem && tableIn(draft.snapshot, plain.table.key);
        if (!source) return (await this.writeTable(run, draft, statement, query)).rowCount;
        const version = await shareColumns({
          source: versions.get(source.versionId),
          definitions: columns,
          places: plain.places,
          versionId: versions.newId(),
          budget: this.services.budget,
          checkpoint: storingCheckpoint(this.services, this.task),
        });
        draft.putTable(statement, version);
        return version.rowCount;
      }
      case 'insert': {
        const { table, query } = statement;
        return (await this.writeTable(run, draft, table, query, versions.get(table.versionId))).rowCount;
      }
      case 'rewriteTable': {
        const { table, query, affected } = statement;
        const affectedRows = affected && (await this.count(run, affected));
        if (affectedRows === 0) return 0;
        const written = await this.writeTable(run, draft, table, query);
        return affectedRows ?? table.rowCount - written.rowCount + written.markedRows;
      }
      case 'createView':
        draft.put(statement.view);
        return 0;
      case 'drop':
        draft.drop(statement.relations);
        return 0;
      case 'rename':
        draft.rename(statement.relation, statement.to);
        return 0;
      case 'renameColumn':
        draft.renameColumn(statement.relation, statement.index, statement.to);
        return 0;
      case 'nothing':
        return 0;
    }
  }

  private async writeTable(
    run: StatementRun,
    draft: Draft,
    table: RelationKey & { readonly columns: readonly ColumnDefinition[] },
    query: Query | undefined,
    base?: TableVersion,
  ): Promise<TableSink> {
    const sink = new TableSink(this.services, this.task, table.columns, base);
    try {
      if (query) await run.execute(query, sink, { progress: this.progress });
      draft.putTable(table, await sink.finish());
      return sink;
    } finally {
      sink.abort();
    }
  }

  private async count(run: StatementRun, query: Query): Promise<number> {
    const sink = new BufferSink();
    await run.execute(query, sink, { progress: this.progress });
    return Number(valueAt(sink.batches[0].columns[0], BIGINT, 0));
  }
}

function isOneQuery(statements: readonly ParsedStatement[]): boolean {
  return statements.length === 1 && !statements[0].writes && 'SelectStmt' in statements[0].tree;
}

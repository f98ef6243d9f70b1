import { QuoinError } from '../../../core/errors.ts';
import type { Explanation } from '../../../core/explanation.ts';
import { quoteName } from '../../../core/names.ts';
import { defaultRuleOf, type TableRules } from '../../../core/table-rules.ts';
import { typeName } from '../../../core/types/sql-type.ts';
import { parseSql } from '../../../planner/parse/parse.ts';
import { isTable, isView } from '../../../planner/relations.ts';
import type { LastRows, RelationInfo, SqlText } from '../../protocol.ts';
import type { CallContext } from '../call-context.ts';
import type { Snapshot } from '../catalog/snapshot.ts';
import { Script } from './script.ts';
import { ResultSink, StreamSink } from './sinks.ts';
import { StatementRun } from './statement-run.ts';

// The calls that run SQL, at the UM.

export async function query(context: CallContext, sql: SqlText, streams: boolean): Promise<LastRows> {
  const { services, task } = context;
  const script = new Script(context, sql);
  // A stream that writes is built whole instead, or its reader would hold up every other write.
  if (streams && !script.writes) {
    const sink = new StreamSink(services, task);
    const affectedRows = await script.within((draft) => script.run(draft, sink));
    return { columns: sink.columns, batches: [], affectedRows, hasWritten: false };
  }
  const sink = new ResultSink(services, task, !streams);
  try {
    const affectedRows = await script.within((draft) => script.run(draft, sink));
    return { ...sink.take(), affectedRows, hasWritten: script.writes };
  } finally {
    sink.releaseMemory();
  }
}

export function explain(context: CallContext, sql: SqlText, analyze: boolean): Promise<Explanation> {
  const script = new Script(context, sql);
  return context.session.read((draft) => script.explain(draft, analyze));
}

export function schema(context: CallContext, withViews: boolean): Promise<RelationInfo[]> {
  return context.session.read(async ({ snapshot }) => {
    const relations = snapshot.relations.filter(isTable).map(
      ({ name, columns, rowCount, rules }): RelationInfo => ({
        name,
        kind: 'table',
        columns: columns.map(({ name, type, notNull }) => ({
          name,
          type: typeName(type),
          notNull,
          ...fillerOf(rules, name),
        })),
        rowCount,
      }),
    );
    for (const { name } of withViews ? snapshot.relations.filter(isView) : []) {
      relations.push({ name, kind: 'view', columns: await columnsOfView(context, snapshot, name) });
    }
    return relations;
  });
}

function fillerOf(rules: TableRules, column: string): Pick<RelationInfo['columns'][number], 'filledBy'> {
  const rule = defaultRuleOf(rules, column);
  if (!rule) return {};
  return { filledBy: 'expression' in rule ? 'default' : rule.identity ? 'identity' : 'serial' };
}

/** A view that no longer binds, because a table has changed, has no columns. */
function columnsOfView(
  { services, task }: CallContext,
  snapshot: Snapshot,
  view: string,
): Promise<RelationInfo['columns']> {
  const [parsed] = parseSql(`select * from ${quoteName(view)}`);
  return StatementRun.admit(services, task, snapshot, [], (run) => {
    try {
      const bound = run.bind(parsed);
      const outputs = bound.kind === 'query' ? bound.query.outputs : [];
      return outputs.map(({ name, column }) => ({ name, type: typeName(column.type), notNull: false }));
    } catch (error) {
      if (error instanceof QuoinError && error.code !== 'INTERNAL') return [];
      throw error;
    }
  });
}

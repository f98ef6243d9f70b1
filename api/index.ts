// Everything that the package exports.

export { type ErrorCode, QuoinError } from '../core/errors.ts';
export type { Explanation, FragmentSummary, PlanNode, StageSummary, TimelineSpan } from '../core/explanation.ts';
export type { LoadProgress } from '../workers/load-host.ts';
export type { JoinMode, LoadResult, QueryProgress, RelationInfo, Stats } from '../workers/protocol.ts';
export { Database, type TableInfo, type Transaction } from './database.ts';
export type { QueryEndEvent, QueryStartEvent } from './diagnostics.ts';
export type { FunctionDefinition } from './function-definition.ts';
export type { LoadOptions, LoadSource } from './load/open-source.ts';
export type { DatabaseOptions, ExplainOptions, QueryOptions, TransactionOptions } from './options.ts';
export { type ProfileOptions, renderProfile } from './profile/render.ts';
export { type ColumnInfo, Result, type RowOptions } from './result.ts';
export type { SaveOptions } from './save/options.ts';
export type { SaveTarget } from './save/save-call.ts';
export { type SqlFragment, sql } from './sql.ts';

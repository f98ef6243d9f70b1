// The data and queries are those of the TPC-H benchmark, which the Transaction Processing Performance Council owns.
// Timings taken with them are derived from TPC-H, and are not comparable to audited results.

export type { TpchProgress } from './generator/generate.ts';
export type { TpchTable } from './generator/tables.ts';
export { loadTpch, type TpchOptions, writeTpch } from './load.ts';
export { TPCH_QUERIES, type TpchQueryOptions, tpchQuery } from './queries/query.ts';

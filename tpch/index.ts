export { TPCH_QUERIES, type TpchQueryOptions, tpchQuery } from './queries/query.ts';

import type { Scalar } from '../engines.ts';
import { arraysWorkload } from './arrays.ts';
import { eventsWorkload } from './events.ts';
import { everydayWorkload } from './everyday.ts';
import { groupingsWorkload } from './groupings.ts';
import { jsonWorkload } from './json.ts';
import { numbersWorkload } from './numbers.ts';
import { operatorsWorkload } from './operators.ts';
import { scrambledWorkload, tpchWorkload } from './tpch.ts';
import { webLogWorkload } from './web-log.ts';

export interface BenchQuery {
  readonly name: string;
  /** Each seed gives other parameters, so that no engine can profit from having seen the text before. */
  sql(seed: number): string;
  /** Where DuckDB has other functions for the same question. */
  duckdbSql?(seed: number): string;
  parameters?(seed: number): Scalar[];
  /** How far apart the engines' numbers may be, as a share of them, where they compute in different types. */
  readonly tolerance?: number;
  /** Its LIMIT may keep any of some rows, so its answer is checked by another run that orders them all. */
  readonly cutsTies?: boolean;
}

/** Writes a table to the cache, given a DuckDB query for its rows. */
export type SaveTable = (table: string, query: string) => Promise<void>;

export interface Workload {
  /** Names the data in the cache, so it must change whenever the data does. */
  readonly dataKey: string;
  readonly queries: readonly BenchQuery[];
  /** The types that Quoin is told of, by the names of columns. */
  readonly columnTypes?: Readonly<Record<string, string>>;
  /** What DuckDB must run before it generates the tables. */
  readonly preamble?: string;
  generate(save: SaveTable): Promise<void>;
}

const WORKLOADS = {
  tpch: tpchWorkload,
  scrambled: scrambledWorkload,
  operators: operatorsWorkload,
  events: eventsWorkload,
  numbers: numbersWorkload,
  weblog: webLogWorkload,
  groupings: groupingsWorkload,
  everyday: everydayWorkload,
  json: jsonWorkload,
  arrays: arraysWorkload,
};

/** Plain data, so that another process can make the same workload. */
export interface WorkloadChoice {
  readonly name: keyof typeof WORKLOADS;
  readonly scale: number;
  /** Query numbers or the beginnings of names. Without it, all queries run. */
  readonly only?: readonly string[];
}

export function workloadOf({ name, scale, only }: WorkloadChoice): Workload {
  const workload = WORKLOADS[name](scale);
  if (!only) return workload;
  const matching = (wanted: string): BenchQuery[] => {
    const number = /^q?(\d+)$/i.exec(wanted)?.[1];
    const found = workload.queries.filter((query) =>
      number ? query.name === `Q${number}` : query.name.startsWith(wanted),
    );
    if (found.length > 0) return found;
    throw new Error(
      `No query matches ${wanted}. There are: ${workload.queries.map((query) => query.name).join(', ')}.`,
    );
  };
  return { ...workload, queries: [...new Set(only.flatMap(matching))] };
}

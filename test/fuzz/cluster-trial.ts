import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hooksOf } from '../../dist/api/hooks.js';
import type { Cluster } from '../../dist/cluster/cluster.js';
import type { ClusterLoadOptions } from '../../dist/cluster/load-options.js';
import type { Postgres } from '../support/postgres.ts';
import type { Answer } from './answers.ts';
import type { GeneratedQuery } from './queries.ts';
import { Random } from './random.ts';
import type { Settings } from './rounds.ts';
import { type Sql, statementsOf } from './sql-tree.ts';
import { COLUMNS, SQL_TYPES, type Table } from './tables.ts';
import { answerFrom, type Outcome, Trial } from './trial.ts';

const SCHEMA = Object.fromEntries(COLUMNS.map(({ name, type }) => [name, SQL_TYPES[type]]));

/** Puts the queries to a cluster, whose tables are spread, partitioned or replicated at random. */
export class ClusterTrial extends Trial {
  private readonly folder = mkdtempSync(join(tmpdir(), 'quoin-fuzz-'));
  private layouts: Record<string, ClusterLoadOptions> = {};

  constructor(
    postgres: Postgres,
    private readonly cluster: Cluster,
  ) {
    super(postgres);
  }

  override async close(): Promise<void> {
    await Promise.all([super.close(), this.cluster.close()]);
    rmSync(this.folder, { recursive: true });
  }

  override async prepare(settings: Settings, tables: readonly Table[]): Promise<void> {
    const random = new Random(JSON.stringify(tables));
    const exchange =
      settings.tuning.exchange ??
      random.pick([undefined, undefined, 'gather', 'broadcast', 'shuffle', 'shuffle'] as const);
    const tuning = { ...settings.tuning, exchange };
    const anyColumn = (): string => random.pick(COLUMNS).name;
    const layoutOf = (): ClusterLoadOptions =>
      random.pick([
        { replicated: true },
        { replicated: false },
        { replicated: false },
        { partitionBy: random.pick(['id', 'k', 'n']) },
        { partitionBy: random.several(1, 2, anyColumn) },
      ]);
    this.layouts = Object.fromEntries(tables.map(({ name }) => [name, layoutOf()]));
    await hooksOf(this.cluster).retune(settings.joinMode, tuning);
    await super.prepare({ ...settings, workers: 0, tuning }, tables);
  }

  override async run(query: GeneratedQuery): Promise<Outcome> {
    if (statementsOf(query.sql).length > 1) return { kind: 'skipped', detail: '(not asked) a cluster only reads' };
    return super.run(query);
  }

  override async shrink(query: GeneratedQuery, fault: Outcome): Promise<string> {
    return `-- ${JSON.stringify(this.layouts)}\n${await super.shrink(query, fault)}`;
  }

  /** CSV keeps each NUMERIC's own scale. */
  protected override async load(tables: readonly Table[]): Promise<void> {
    await super.load(tables);
    for (const { name } of tables) {
      const path = join(this.folder, `${name}.csv`);
      await (await this.database()).save(path, `select * from ${name}`);
      await this.cluster.load(name, path, { schema: SCHEMA, csv: { header: true }, ...this.layouts[name] });
    }
  }

  protected override async ask([statement]: readonly Sql[]): Promise<Answer[]> {
    return [await answerFrom(this.cluster, statement)];
  }
}

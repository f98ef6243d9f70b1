import { afterAll, beforeAll, expect, test } from 'vitest';
import { SIZE_THRESHOLDS } from '../../planner/physical/fast-paths.ts';
import { ClusterTrial } from '../fuzz/cluster-trial.ts';
import { Random } from '../fuzz/random.ts';
import { randomCases } from '../fuzz/rounds.ts';
import { randomTables } from '../fuzz/tables.ts';
import { inProcessCluster } from '../support/clusters.ts';
import { Postgres } from '../support/postgres.ts';

const QUERIES = 25;

let postgres: Postgres;
let trial: ClusterTrial;

beforeAll(async () => {
  postgres = await Postgres.open();
  trial = new ClusterTrial(postgres, inProcessCluster({ workers: 0 }).cluster);
});

afterAll(() => Promise.all([trial.close(), postgres.close()]));

test.each(['gather', 'broadcast', 'shuffle'] as const)(
  'random queries on three nodes agree with PostgreSQL, with each %s that can be',
  async (exchange) => {
    const tuning = { exchange, disabled: [SIZE_THRESHOLDS] };
    await trial.prepare({ workers: 0, joinMode: 'auto', tuning }, randomTables(new Random(exchange)));
    const queries = randomCases(exchange);
    let agreed = 0;
    for (let at = 0; at < QUERIES; at++) {
      const query = queries.next().value;
      const outcome = await trial.run(query);
      if (outcome.kind === 'agreed') agreed++;
      else if (outcome.kind !== 'skipped') expect.fail(await trial.shrink(query, outcome));
    }
    expect(agreed).toBeGreaterThan(QUERIES * 0.7);
  },
);

import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { toParameter } from '../../api/parameters.ts';
import { PipelineBuilder } from '../../engine/kernels/pipeline-builder.ts';
import { PlanContext } from '../../planner/context.ts';
import { loadParser } from '../../planner/parse/parse.ts';
import { PreparedQueries } from '../../planner/prepare/prepared-queries.ts';
import { CancelFlags } from '../../workers/cancel-flags.ts';
import { SHARED_SESSION } from '../../workers/protocol.ts';
import { Session } from '../../workers/um/catalog/session.ts';
import { Snapshot } from '../../workers/um/catalog/snapshot.ts';
import { Services } from '../../workers/um/services.ts';
import { query } from '../../workers/um/statements/sql-calls.ts';
import { Task } from '../../workers/um/task.ts';

await loadParser();

/** Runs calls as the UM does, but on this thread, where their steps can be watched. */
function openHere(): (text: string, parameters?: readonly unknown[]) => Promise<unknown> {
  const flags = new CancelFlags();
  const services = new Services({ workers: 0, maxQueued: 1, joinMode: 'auto', tuning: {} }, flags);
  const session = Session.open(services.versions, new Snapshot(services.versions));
  return (text, parameters = []) => {
    flags.reset(0);
    const sql = { text, parameters: parameters.map(toParameter), readOnly: false, wantsProgress: false };
    return query({ services, session, task: new Task(0, SHARED_SESSION, flags) }, sql, false);
  };
}

/** Which of the steps that a prepared query saves were taken during `work`. */
async function stepsDuring(work: () => Promise<unknown>): Promise<string[]> {
  const spies = {
    parse: vi.spyOn(PreparedQueries.prototype, 'parse'),
    bind: vi.spyOn(PlanContext.prototype, 'scanned'),
    compile: vi.spyOn(PipelineBuilder.prototype, 'readFrom'),
  };
  for (const spy of Object.values(spies)) spy.mockClear();
  await work();
  return Object.entries(spies).flatMap(([step, spy]) => (spy.mock.calls.length > 0 ? [step] : []));
}

const eventsBetween = (first: number, last: number): string => `
  insert into events
  select i, i % 10, timestamp '2025-01-01' + i * interval '1 minute', 'page ' || i / 4, i * 0.25
  from generate_series(${first}, ${last}) as rows (i)`;

let run: ReturnType<typeof openHere>;
beforeEach(async () => {
  run = openHere();
  await run(`
    create table events (id int, tenant int, happened timestamp, page text, amount decimal(12, 2));
    ${eventsBetween(1, 2500)};
    create table tenants as select i as id, 'tenant ' || i as name from generate_series(0, 9) as rows (i)`);
});
afterEach(() => vi.restoreAllMocks());

describe('a repeated text with new parameters is not parsed, bound or compiled again, even after an append', () => {
  it.each<[string, string, (n: number) => unknown[]]>([
    ['a filter', 'select count(*), sum(amount) from events where tenant = $1 and id > $2', (n) => [n, 100 + n]],
    [
      'times',
      "select date_trunc('hour', happened), count(*) from events where happened >= $1 group by 1",
      (n) => [new Date(Date.UTC(2025, 0, 1, n))],
    ],
    [
      'text',
      'select page, count(*) from events where page <> $1 group by 1 order by 2, 1 limit 5',
      (n) => [`page ${n}`],
    ],
    [
      'a join',
      'select name, sum(amount) from events join tenants t on tenant = t.id where amount > $1 group by 1',
      (n) => [n + 0.5],
    ],
    ['a folded expression', 'select count(*) from events where id between $1 and $1 + 100', (n) => [300 + n]],
    ['the clock', "select count(*) from events where happened < now() - interval '1 hour' and id > $1", (n) => [n]],
  ])('with %s', async (_, text, parametersOf) => {
    expect(await stepsDuring(() => run(text, parametersOf(1)))).toEqual(['parse', 'bind', 'compile']);
    expect(await stepsDuring(() => run(text, parametersOf(2)))).toEqual([]);
    await run(eventsBetween(2501, 2520));
    expect(await stepsDuring(() => run(text, parametersOf(3)))).toEqual([]);
  });
});

it('a first NULL costs new code, but no parsing or binding', async () => {
  const text = 'select sum(amount + $1) from events';
  await run(text, [1]);
  await run('insert into events (id) values (2501)');
  expect(await stepsDuring(() => run(text, [2]))).toEqual(['compile']);
});

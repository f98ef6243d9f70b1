import { CancelFlags } from '../cancel-flags.ts';
import { type Settings, SHARED_SESSION } from '../protocol.ts';
import { Session } from './catalog/session.ts';
import { Snapshot } from './catalog/snapshot.ts';
import { Services } from './services.ts';
import { Script } from './statements/script.ts';
import { DISCARD } from './statements/sinks.ts';
import { Task } from './task.ts';

/** After so much loading, a rehearsal adds little to the time that starting up takes. */
const WORTH_LOAD_MS = 2000;
const ROUNDS = 3;

const SETTINGS: Settings = { workers: 0, maxQueued: 1, joinMode: 'auto', tuning: {} };
const SLOT = 0;

const TABLES = `
  create table visits as
  select n as id, n / 3 as trip, n * 7919 % 2000 as person, n * 31 % 50 * 1000003 as place, n % 97 * 0.25 as paid,
    date '2020-01-01' + n * 13 % 900 as day, 'kind ' || n % 7 as kind
  from generate_series(1, 40000) as numbers(n);
  create table people as
  select n as id, 'person ' || n * 7919 as name, n % 20 as town from generate_series(0, 1999) as numbers(n);
  create table towns as select n as id, 'town ' || n as name from generate_series(0, 19) as numbers(n);`;

/** The commonest kinds of query, with a number to vary their constants. */
const QUERIES: readonly ((n: number) => string)[] = [
  (n) => `select kind, count(*), sum(paid * (1 + ${n})), avg(paid) from visits
    where day >= date '2020-02-0${n}' and day < date '2020-02-0${n}' + interval '${n}' year group by kind order by kind`,
  (
    n,
  ) => `select towns.name, extract(year from day) as year, sum(case when kind like '%${n}' then paid else 0 end) as total
    from visits, people, towns where person = people.id and town = towns.id and towns.name in ('town ${n}', 'town 9')
    group by 1, 2 order by total desc limit 10`,
  (n) => `select name from people where name like '%12${n}%' and town between ${n} and 15
    and exists (select 1 from visits where person = people.id and paid > ${n})
    and id not in (select id from towns where id < ${n}) order by name`,
  (n) => `select sum(paid) / 2 from visits as outside join people on people.id = person
    where town = ${n} and paid < (select avg(paid) from visits where person = outside.person and place = outside.place)`,
  (n) => `with trips as (select trip, count(distinct place) as places, max(paid) as most from visits group by trip)
    select places, count(name) from trips left join people on trip = id and substring(name, 8, 1) <> '${n}'
    where most > (select max(most) - ${n} from trips) or places = ${n} group by places having count(*) > 1`,
];

/**
 * V8 compiles the parser, the planner and the code generators only as they are used, on the cores that the query needs.
 * So once a database has been loading for a while, and until its first query comes, made-up queries are run in a tiny
 * private database. Nothing is kept but V8's own code.
 */
export class Rehearsal {
  private readonly flags = new CancelFlags();
  private loadMs = 0;
  private hasBegun = false;

  /** Counts a load's time, and begins in the midst of it if that comes to enough. */
  async during<T>(load: Promise<T>): Promise<T> {
    const start = performance.now();
    const due = this.hasBegun ? undefined : setTimeout(() => this.begin(), Math.max(0, WORTH_LOAD_MS - this.loadMs));
    try {
      return await load;
    } finally {
      clearTimeout(due);
      this.loadMs += performance.now() - start;
    }
  }

  stop(): void {
    this.flags.cancel(SLOT);
  }

  async run(): Promise<void> {
    const task = new Task(SLOT, SHARED_SESSION, this.flags);
    task.throwIfCancelled();
    const services = new Services(SETTINGS, this.flags);
    const { versions, heaps } = services;
    try {
      await new Session(versions, new Snapshot(versions)).read(async (draft) => {
        for (const text of texts()) {
          const sql = { text, parameters: [], readOnly: false, wantsProgress: false };
          await new Script(services, task, sql).run(draft, DISCARD);
          await task.checkpoint();
        }
      });
    } finally {
      heaps.freeIdle();
    }
  }

  private begin(): void {
    if (this.hasBegun) return;
    this.hasBegun = true;
    // It ends by being stopped, or for want of address space, and either way nobody is worse off.
    this.run().catch(() => {});
  }
}

function* texts(): Iterable<string> {
  for (let round = 1; round <= ROUNDS; round++) {
    // New tables need new plans, and other constants then reuse those.
    yield TABLES;
    for (const query of QUERIES) yield* [query(round), query(round + 1)];
    yield 'drop table visits, people, towns';
  }
}

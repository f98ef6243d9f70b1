import {
  type DatabaseIntrospector,
  type Dialect,
  type DialectAdapter,
  type Driver,
  type Kysely,
  PostgresQueryCompiler,
  type QueryCompiler,
} from 'kysely';
import { QuoinError } from '../core/errors.ts';
import { Database } from './database.ts';
import { QuoinAdapter } from './kysely/adapter.ts';
import { QuoinDriver } from './kysely/driver.ts';
import { QuoinIntrospector } from './kysely/introspector.ts';
import { BOOLEAN_RULE, checkOptions, QUERY_RULES, type Rules } from './options.ts';

/**
 * Options that a {@link QuoinDialect} applies to every query.
 *
 * @example
 * new QuoinDialect(db, { readOnly: true, timeoutMs: 2000 });
 */
export interface QuoinDialectOptions {
  /** As in `result.rows({ exact })`. */
  readonly exact?: boolean;
  readonly readOnly?: boolean;
  readonly timeoutMs?: number;
}

const DIALECT_RULES: Rules<QuoinDialectOptions> = {
  exact: BOOLEAN_RULE,
  readOnly: QUERY_RULES.readOnly,
  timeoutMs: QUERY_RULES.timeoutMs,
};

/**
 * Lets Kysely run its queries on a Quoin database, scope or transaction. Kysely's `destroy` leaves the database open.
 *
 * @example
 * const kysely = new Kysely<Tables>({ dialect: new QuoinDialect(db) });
 * const open = await kysely.selectFrom('orders').selectAll().where('status', '=', 'open').execute();
 */
export class QuoinDialect implements Dialect {
  readonly #db: Database;
  readonly #options: QuoinDialectOptions;

  constructor(db: Database, options?: QuoinDialectOptions) {
    if (!(db instanceof Database))
      throw new QuoinError('INPUT', 'QuoinDialect takes the result of await Database.open().');
    this.#db = db;
    this.#options = checkOptions(options, DIALECT_RULES);
  }

  createDriver(): Driver {
    return new QuoinDriver(this.#db, this.#options);
  }

  createQueryCompiler(): QueryCompiler {
    return new PostgresQueryCompiler();
  }

  createAdapter(): DialectAdapter {
    return new QuoinAdapter(this.#db);
  }

  createIntrospector(kysely: Kysely<unknown>): DatabaseIntrospector {
    return new QuoinIntrospector(kysely);
  }
}

import {
  createTableRelationsHelpers,
  DefaultLogger,
  type DrizzleConfig,
  type ExtractTablesWithRelations,
  extractTablesRelationalConfig,
  type RelationalSchemaConfig,
} from 'drizzle-orm';
import { type MigrationConfig, readMigrationFiles } from 'drizzle-orm/migrator';
import { PgDatabase, type PgSession } from 'drizzle-orm/pg-core';
import { QuoinError } from '../core/errors.ts';
import { Database } from './database.ts';
import { QuoinDrizzleDialect } from './drizzle/dialect.ts';
import { type QuoinQueryResultKind, QuoinSession } from './drizzle/session.ts';
import { checkOptions, QUERY_RULES, type QueryOptions } from './options.ts';

export type { QuoinQueryResult } from './drizzle/session.ts';

/**
 * Drizzle's own options, and two of Quoin's that apply to every query.
 *
 * @example
 * drizzle(db, { schema, casing: 'snake_case', timeoutMs: 2000 });
 */
export interface QuoinDrizzleConfig<Tables extends Record<string, unknown>>
  extends DrizzleConfig<Tables>,
    Pick<QueryOptions, 'readOnly' | 'timeoutMs'> {}

/**
 * A Drizzle PostgreSQL database. `$client` is the Quoin database under it.
 *
 * @example
 * const orm: QuoinDatabase<typeof schema> = drizzle(db, { schema });
 */
export type QuoinDatabase<Tables extends Record<string, unknown> = Record<string, never>> = PgDatabase<
  QuoinQueryResultKind,
  Tables
> & { readonly $client: Database };

/**
 * Lets Drizzle run its queries on a Quoin database, scope or transaction.
 *
 * @example
 * const orm = drizzle(db, { schema });
 * const users = await orm.query.users.findMany({ with: { orders: true } });
 */
export function drizzle<Tables extends Record<string, unknown> = Record<string, never>>(
  db: Database,
  config: QuoinDrizzleConfig<Tables> = {},
): QuoinDatabase<Tables> {
  if (!(db instanceof Database)) throw new QuoinError('INPUT', 'drizzle takes the result of await Database.open().');
  const { casing, cache, readOnly, timeoutMs } = config;
  const dialect = new QuoinDrizzleDialect({ casing });
  const schema = config.schema && relationsOf(config.schema);
  const logger = config.logger === true ? new DefaultLogger() : config.logger || undefined;
  const options = checkOptions({ readOnly, timeoutMs }, QUERY_RULES);
  const session = new QuoinSession(db, { dialect, schema, logger, cache, options });
  const orm = new PgDatabase<QuoinQueryResultKind, Tables>(dialect, session, schema);
  if (cache) orm.$cache = { invalidate: (changed) => cache.onMutate(changed) };
  return Object.assign(orm, { $client: db });
}

function relationsOf<Tables extends Record<string, unknown>>(
  fullSchema: Tables,
): RelationalSchemaConfig<ExtractTablesWithRelations<Tables>> {
  const { tables, tableNamesMap } = extractTablesRelationalConfig<ExtractTablesWithRelations<Tables>>(
    fullSchema,
    createTableRelationsHelpers,
  );
  return { fullSchema, schema: tables, tableNamesMap };
}

/**
 * Runs the migrations in a folder of drizzle-kit's that have not run yet, all in one transaction.
 *
 * @example
 * await migrate(orm, { migrationsFolder: './drizzle' });
 */
export async function migrate<Tables extends Record<string, unknown>>(
  orm: QuoinDatabase<Tables>,
  config: MigrationConfig,
): Promise<void> {
  await new QuoinDrizzleDialect().migrate(readMigrationFiles(config), orm._.session as PgSession, config);
}

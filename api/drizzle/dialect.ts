import { sql } from 'drizzle-orm';
import type { MigrationConfig, MigrationMeta } from 'drizzle-orm/migrator';
import { PgDialect, type PgSession } from 'drizzle-orm/pg-core';
import type { QuoinQueryResult } from './session.ts';

/** Drizzle keeps its list of migrations in a schema of its own. Quoin has one schema, so there it is an ordinary table. */
export class QuoinDrizzleDialect extends PgDialect {
  override async migrate(
    migrations: MigrationMeta[],
    session: PgSession,
    config: string | MigrationConfig,
  ): Promise<void> {
    const table = sql.identifier((typeof config === 'object' && config.migrationsTable) || '__drizzle_migrations');
    // The list is read after the transaction's first write, so that of two migrators the second sees the first's work.
    await session.transaction(async (tx) => {
      await tx.execute(
        sql`create table if not exists ${table} (id serial primary key, hash text not null, created_at bigint)`,
      );
      const listed = await tx.execute(sql`select max(created_at) as latest from ${table}`);
      const [{ latest }] = (listed as QuoinQueryResult<{ latest: number | null }>).rows;
      for (const { sql: statements, hash, folderMillis } of migrations) {
        if (latest !== null && folderMillis <= latest) continue;
        for (const statement of statements) await tx.execute(sql.raw(statement));
        await tx.execute(sql`insert into ${table} (hash, created_at) values (${hash}, ${folderMillis})`);
      }
    });
  }
}

import type { DatabaseIntrospector, DatabaseMetadataOptions, Kysely, SchemaMetadata, TableMetadata } from 'kysely';
import type { QuoinConnection } from './driver.ts';

/** Kysely's names for them, which each of its versions exports from another place. */
const MIGRATION_TABLES: readonly string[] = ['kysely_migration', 'kysely_migration_lock'];

export class QuoinIntrospector implements DatabaseIntrospector {
  constructor(private readonly kysely: Kysely<unknown>) {}

  async getSchemas(): Promise<SchemaMetadata[]> {
    return [];
  }

  async getTables(options?: DatabaseMetadataOptions): Promise<TableMetadata[]> {
    const hidden = options?.withInternalKyselyTables ? [] : MIGRATION_TABLES;
    // Through the connection, so that a transaction sees its own tables.
    const relations = await this.kysely
      .getExecutor()
      .provideConnection((connection) => (connection as QuoinConnection).target.schema());
    return relations
      .filter(({ name }) => !hidden.includes(name))
      .map(({ name, kind, columns }) => ({
        name,
        isView: kind === 'view',
        isForeign: false,
        columns: columns.map(({ name, type, notNull, filledBy }) => ({
          name,
          dataType: type,
          isNullable: !notNull,
          isAutoIncrementing: filledBy === 'serial' || filledBy === 'identity',
          hasDefaultValue: filledBy === 'serial' || filledBy === 'default',
        })),
      }));
  }

  /** Kysely 0.28 asks for this too. */
  async getMetadata(options?: DatabaseMetadataOptions): Promise<{ tables: TableMetadata[] }> {
    return { tables: await this.getTables(options) };
  }
}

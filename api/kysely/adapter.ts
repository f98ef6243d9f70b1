import { DialectAdapterBase } from 'kysely';
import type { Database } from '../database.ts';

/** Each database's migrators, of which the first has the lock. No other process can have the database open. */
const migrators = new WeakMap<Database, (() => void)[]>();

export class QuoinAdapter extends DialectAdapterBase {
  constructor(private readonly db: Database) {
    super();
  }

  override get supportsReturning(): boolean {
    return true;
  }

  override get supportsTransactionalDdl(): boolean {
    return true;
  }

  /** Transactions take turns anyway, but a migrator may have been told to use none. */
  override acquireMigrationLock(): Promise<void> {
    const line = migrators.get(this.db) ?? [];
    migrators.set(this.db, line);
    return new Promise((proceed) => {
      if (line.push(proceed) === 1) proceed();
    });
  }

  override async releaseMigrationLock(): Promise<void> {
    const line = migrators.get(this.db);
    line?.shift();
    line?.[0]?.();
  }
}

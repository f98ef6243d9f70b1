import { required } from '../../../core/errors.ts';
import { vectorOf } from '../../../core/vectors/build.ts';
import type { Binder } from '../../../planner/bind/binder.ts';
import { systemRows } from '../../../planner/bind/queries/information-schema.ts';
import type { TableKey } from '../../../planner/catalog.ts';
import { tableIn } from '../../../planner/relations.ts';
import type { ScannedTable } from '../../../planner/scanned-table.ts';
import { tableIdOf } from '../../../planner/scanned-table.ts';
import { GivenRows } from '../../../storage/given-rows.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { Snapshot } from '../catalog/snapshot.ts';
import type { Services } from '../services.ts';

/** Finds the rows of the tables that one statement scans, and holds those that exist for it alone. */
export class StatementTables {
  private readonly found = new Map<string, TableVersion>();
  private readonly own: TableVersion[] = [];

  constructor(
    private readonly services: Services,
    private readonly catalog: Snapshot,
  ) {
    catalog.retain();
  }

  readonly rowsOf = ({ id, key }: Pick<ScannedTable, 'id' | 'key'>): TableVersion => {
    let version = this.found.get(id);
    if (!version) {
      version = this.services.versions.get(required(tableIn(this.catalog, key), `the table ${id}`).versionId);
      this.found.set(id, version);
    }
    return version;
  };

  /** Takes over a version, as the rows of a table that is not stored. */
  give(table: TableKey, version: TableVersion): void {
    this.services.versions.adopt(version);
    this.own.push(version);
    this.found.set(tableIdOf(table), version);
  }

  /** Must come before `rowsOf` a system table. */
  list({ id, key, columns }: ScannedTable, binder: Binder): void {
    if (this.found.has(id)) return;
    const { budget, versions } = this.services;
    const rows = systemRows(key.name, binder);
    const vectors = columns.map(({ type }, index) =>
      vectorOf(
        rows.map((row) => row[index]),
        type,
      ),
    );
    const given = new GivenRows(columns, budget);
    try {
      given.add({ rowCount: rows.length, columns: vectors });
      this.give(key, given.finish(versions.newId()));
    } finally {
      given.abort();
    }
  }

  release(): void {
    for (const { versionId } of this.own) this.services.versions.release(versionId);
    this.catalog.release();
  }
}

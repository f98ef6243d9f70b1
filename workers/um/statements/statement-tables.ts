import { required } from '../../../core/errors.ts';
import { vectorOf } from '../../../core/vectors/build.ts';
import type { Binder } from '../../../planner/bind/binder.ts';
import { systemRows } from '../../../planner/bind/queries/information-schema.ts';
import type { Catalog } from '../../../planner/catalog.ts';
import { tableIn } from '../../../planner/relations.ts';
import type { ScannedTable } from '../../../planner/scanned-table.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { TableWriter } from '../../../storage/table-writer.ts';
import type { Services } from '../services.ts';

/** Finds the rows of the tables that one statement scans. Those of `information_schema` are listed for it alone. */
export class StatementTables {
  private readonly found = new Map<string, TableVersion>();
  private readonly listed: TableVersion[] = [];

  constructor(
    private readonly services: Services,
    private readonly catalog: Catalog,
  ) {}

  readonly rowsOf = ({ id, key }: ScannedTable): TableVersion => {
    let version = this.found.get(id);
    if (!version) {
      version = this.services.versions.get(required(tableIn(this.catalog, key), `the table ${id}`).versionId);
      this.found.set(id, version);
    }
    return version;
  };

  /** Must come before `rowsOf` a system table. */
  async list({ id, key, columns }: ScannedTable, binder: Binder): Promise<void> {
    if (this.found.has(id)) return;
    const { budget, versions } = this.services;
    const rows = systemRows(key.name, binder);
    const writer = new TableWriter({ columns, budget });
    try {
      const vectors = columns.map(({ type }, index) =>
        vectorOf(
          rows.map((row) => row[index]),
          type,
        ),
      );
      await writer.append({ rowCount: rows.length, columns: vectors });
      const version = await writer.finish(versions.newId());
      versions.adopt(version);
      this.listed.push(version);
      this.found.set(id, version);
    } finally {
      writer.abort();
    }
  }

  release(): void {
    for (const { versionId } of this.listed) this.services.versions.release(versionId);
  }
}

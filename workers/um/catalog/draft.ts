import { QuoinError } from '../../../core/errors.ts';
import type { TableRules } from '../../../core/table-rules.ts';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import type { RelationFacts, RelationKey, StoredTable } from '../../../planner/catalog.ts';
import { isView } from '../../../planner/relations.ts';
import { sameDefinition } from '../../../planner/scanned-table.ts';
import { bytesOfRows, takeColumns } from '../../../storage/read-rows.ts';
import type { Removal } from '../../../storage/removal.ts';
import { idsOfLastRows } from '../../../storage/row-ids.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { withRenamedColumn } from './renamed-rules.ts';
import type { Snapshot } from './snapshot.ts';
import { factsOf } from './snapshot.ts';
import type { VersionStore } from './version-store.ts';

/** What one write did to a table's rows, in terms that do not depend on how they are stored. */
export interface RowChange {
  readonly table: string;
  /** Rising. For each removed row, how many of the table's rows came before it. */
  readonly removed: readonly number[];
  /** The rows appended after that, in layouts that need nothing of their table. */
  readonly added: RowBatch;
}

/** Past any of these, telling a commit's changes costs more than storing its new batches as they are. */
const MAX_TOLD = { changes: 1000, rows: 50_000, bytes: 8 * 2 ** 20 } as const;

interface State {
  readonly snapshot: Snapshot;
  /**
   * All that it has changed in lasting relations, in order. Undefined if that is more than a few rows, or a
   * definition, or if nobody asks.
   */
  readonly changes: readonly RowChange[] | undefined;
  /** A deferred foreign key has been broken, and must be checked before the commit. */
  readonly owesChecks: boolean;
}

interface Savepoint extends State {
  readonly name: string;
}

/** One call's view of the catalog. Its own changes show at once, and others see them all together or never. */
export class Draft {
  private constructor(
    private readonly store: VersionStore,
    private state: State,
    private savepoints: readonly Savepoint[],
  ) {
    for (const { snapshot } of [state, ...savepoints]) snapshot.retain();
  }

  /** One with nothing to commit. Unless it `tellsChanges`, its `changes` are never known. */
  static of(store: VersionStore, snapshot: Snapshot, tellsChanges: boolean): Draft {
    return new Draft(store, { snapshot, changes: tellsChanges ? [] : undefined, owesChecks: false }, []);
  }

  get snapshot(): Snapshot {
    return this.state.snapshot;
  }

  get changes(): readonly RowChange[] | undefined {
    return this.state.changes;
  }

  get owesChecks(): boolean {
    return this.state.owesChecks;
  }

  fork(): Draft {
    return new Draft(this.store, this.state, this.savepoints);
  }

  release(): void {
    for (const { snapshot } of [this.state, ...this.savepoints]) snapshot.release();
  }

  /** Takes on what another has come to, but keeps its own savepoints. */
  takeOver({ state }: Draft): void {
    this.become(state);
  }

  put(relation: RelationFacts): void {
    this.redefine(this.snapshot.with(relation), [relation]);
  }

  /** Takes over a newly written version, as a new table or in place of one. */
  putTable(key: RelationKey, version: TableVersion, rules: TableRules): void {
    this.store.adopt(version);
    this.put(factsOf(key, version, rules));
    this.store.release(version.versionId);
  }

  /** Gives a table a version that the store holds: its last without `removal`, and with `addedRows` at its end. */
  changeRows(table: StoredTable, version: TableVersion, removal: Removal | undefined, addedRows: number): void {
    const facts = factsOf(table, version, table.rules);
    const isUntold = table.temporary || (addedRows === 0 && !removal?.count);
    let { changes } = this;
    if (!sameDefinition(table, facts) && !table.temporary) changes = undefined;
    else if (changes && !isUntold) changes = withChange(changes, table.name, version, removal, addedRows);
    this.advance(this.snapshot.with(facts), { changes });
  }

  drop(relations: readonly RelationFacts[]): void {
    this.redefine(this.snapshot.without(relations), relations);
  }

  rename(relation: RelationFacts, to: string): void {
    this.redefine(this.snapshot.withRenamed(relation, to), [relation]);
  }

  renameColumn(relation: RelationFacts, index: number, to: string): void {
    this.snapshot.checkWritable(relation);
    if (isView(relation)) {
      const renamed = { ...relation, columnNames: relation.columnNames.with(index, to) };
      this.redefine(this.snapshot.withRenamedColumn(relation, index, renamed), [relation]);
      return;
    }
    const old = this.store.get(relation.versionId);
    const columns = old.columns.with(index, { ...old.columns[index], name: to });
    const version = { ...old, versionId: this.store.newId(), columns };
    this.store.adopt(version);
    const rules = withRenamedColumn(relation.rules, old.columns[index].name, to);
    this.redefine(this.snapshot.withRenamedColumn(relation, index, factsOf(relation, version, rules)), [relation]);
    this.store.release(version.versionId);
  }

  deferChecks(): void {
    this.state = { ...this.state, owesChecks: true };
  }

  addSavepoint(name: string): void {
    this.savepoints = [...this.savepoints, { ...this.state, name }];
    this.snapshot.retain();
  }

  /** Undoes all since the savepoint, which stays. */
  rollBackTo(name: string): void {
    const place = this.placeOfSavepoint(name);
    this.become(this.savepoints[place]);
    this.keepSavepoints(place + 1);
  }

  releaseSavepoint(name: string): void {
    this.keepSavepoints(this.placeOfSavepoint(name));
  }

  private placeOfSavepoint(name: string): number {
    const place = this.savepoints.findLastIndex((savepoint) => savepoint.name === name);
    if (place < 0) throw new QuoinError('invalid_savepoint_specification', `There is no savepoint "${name}".`);
    return place;
  }

  private keepSavepoints(count: number): void {
    for (const { snapshot } of this.savepoints.slice(count)) snapshot.release();
    this.savepoints = this.savepoints.slice(0, count);
  }

  private become({ snapshot, changes, owesChecks }: State): void {
    this.advance(snapshot.retain(), { changes, owesChecks });
  }

  private redefine(next: Snapshot, changed: readonly RelationKey[]): void {
    this.advance(next, changed.every(({ temporary }) => temporary) ? {} : { changes: undefined });
  }

  private advance(snapshot: Snapshot, others: Partial<State>): void {
    this.snapshot.release();
    this.state = { ...this.state, ...others, snapshot };
  }
}

function withChange(
  changes: readonly RowChange[],
  table: string,
  version: TableVersion,
  removal: Removal | undefined,
  addedRows: number,
): RowChange[] | undefined {
  let rows = addedRows + (removal?.count ?? 0);
  let bytes = 0;
  for (const { removed, added } of changes) {
    rows += removed.length + added.rowCount;
    for (const { values } of added.columns) bytes += values.length;
  }
  if (changes.length >= MAX_TOLD.changes || rows > MAX_TOLD.rows) return undefined;
  const rowIds = idsOfLastRows(version, addedRows);
  for (const column of version.columns.keys()) bytes += bytesOfRows(version, rowIds, column);
  if (bytes > MAX_TOLD.bytes) return undefined;
  const columns = takeColumns(version, rowIds, [...version.columns.keys()]);
  return [...changes, { table, removed: removal?.ordinals() ?? [], added: { rowCount: addedRows, columns } }];
}

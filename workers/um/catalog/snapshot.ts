import type { ColumnFacts } from '../../../core/columns.ts';
import { QuoinError } from '../../../core/errors.ts';
import { foldCase } from '../../../core/names.ts';
import type { TableRules } from '../../../core/table-rules.ts';
import { plainColumnsOfKey } from '../../../core/table-rules.ts';
import type { Catalog, RelationFacts, RelationKey, StoredTable, ViewFacts } from '../../../planner/catalog.ts';
import { columnNamesOf, isView, referencesTo, sameKey } from '../../../planner/relations.ts';
import { followColumn, followRelation, returnHome } from '../../../planner/view-sources.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { withRenamedParent, withRenamedParentColumn } from './renamed-rules.ts';
import type { VersionStore } from './version-store.ts';

export function isTable(relation: RelationFacts): relation is StoredTable {
  return !isView(relation);
}

/** The planner sees counts of the live rows alone, and trusts the keys. */
export function factsOf({ name, temporary }: RelationKey, version: TableVersion, rules: TableRules): StoredTable {
  const { versionId, rowCount, deadRows } = version;
  const keyColumns = rules.keys.map(plainColumnsOfKey).flatMap((names) => (names?.length === 1 ? names : []));
  const describe = <Facts extends ColumnFacts>(column: Facts, isKey: boolean): Facts => {
    if (deadRows === 0 && (!isKey || column.unique)) return column;
    const nullCount = Math.ceil((column.nullCount * rowCount) / Math.max(1, rowCount + deadRows));
    return { ...column, nullCount, unique: isKey || column.unique };
  };
  const columns = version.columns.map((column) => describe(column, keyColumns.includes(column.name)));
  const shreds = version.shreds?.map((shred) => describe(shred, false));
  return { name, temporary, versionId, rowCount, columns, shreds, rules };
}

/**
 * An immutable catalog, which keeps its tables alive until its last holder releases it. It is born with one holder, as
 * is each snapshot that its methods derive.
 */
export class Snapshot implements Catalog {
  readonly tables: readonly StoredTable[];
  readonly views: readonly ViewFacts[];
  readonly inherited: ReadonlySet<RelationFacts>;
  private readonly store: VersionStore;
  private readonly own: readonly RelationFacts[];
  /** In a scope, what the database held when the scope began. */
  private readonly shared: readonly RelationFacts[];
  private holders = 1;

  constructor(store: VersionStore, own: readonly RelationFacts[] = [], shared: readonly RelationFacts[] = []) {
    this.store = store;
    this.own = own;
    this.shared = shared;
    const lastingNames = foldedNames(own.filter(({ temporary }) => !temporary));
    const ownNames = foldedNames(own);
    this.inherited = new Set(
      shared.filter(({ name, temporary }) => !(temporary ? ownNames : lastingNames).has(foldCase(name))),
    );
    const listed = [...this.inherited, ...own];
    this.tables = listed.filter(isTable);
    this.views = listed.filter(isView);
    for (const versionId of this.versionIds()) store.retain(versionId);
  }

  /** What names without a schema can mean: all but the lasting relations that temporary ones hide. */
  get relations(): RelationFacts[] {
    const listed = [...this.tables, ...this.views];
    const hidden = foldedNames(listed.filter(({ temporary }) => temporary));
    return listed.filter(({ name, temporary }) => temporary || !hidden.has(foldCase(name)));
  }

  retain(): this {
    this.holders++;
    return this;
  }

  release(): void {
    if (--this.holders === 0) for (const versionId of this.versionIds()) this.store.release(versionId);
  }

  /** The first snapshot of a scope that begins now. */
  forScope(): Snapshot {
    return new Snapshot(this.store, [], [...this.tables, ...this.views]);
  }

  /** With the relation in place of any that has its key. */
  with(added: RelationFacts): Snapshot {
    this.checkHidesNoParent(added);
    const own = this.mapOwnViews((view) => returnHome(view, added));
    const place = own.findIndex((relation) => sameKey(relation, added));
    own[place < 0 ? own.length : place] = added;
    return this.withOwn(own);
  }

  without(removed: readonly RelationFacts[]): Snapshot {
    for (const relation of removed) this.checkWritable(relation);
    return this.withOwn(this.own.filter((relation) => !removed.includes(relation)));
  }

  withoutTemporaries(): Snapshot {
    const lasting = this.own.filter(({ temporary }) => !temporary);
    return lasting.length === this.own.length ? this.retain() : this.withOwn(lasting);
  }

  withRenamed(relation: RelationFacts, to: string): Snapshot {
    this.checkWritable(relation);
    const renamed = { ...relation, name: to };
    this.checkHidesNoParent(renamed);
    const own = this.mapOwnViews((view) => returnHome(followRelation(this, view, relation, to), renamed));
    const followed = own.with(this.own.indexOf(relation), renamed);
    return this.withOwn(mapRules(followed, (rules) => withRenamedParent(rules, relation, to)));
  }

  /** `renamed` is the relation with its column's new name. */
  withRenamedColumn(relation: RelationFacts, index: number, renamed: RelationFacts): Snapshot {
    const [from, to] = [relation, renamed].map((facts) => columnNamesOf(facts)[index]);
    const own = this.mapOwnViews((view) => followColumn(this, view, relation, index, to));
    const followed = own.with(this.own.indexOf(relation), renamed);
    return this.withOwn(mapRules(followed, (rules) => withRenamedParentColumn(rules, relation, from, to)));
  }

  checkWritable(relation: RelationFacts): void {
    if (!this.inherited.has(relation)) return;
    throw new QuoinError(
      'READ_ONLY',
      `A scope cannot change the shared ${JSON.stringify(relation.name)}. Change it through the database, or make a private copy.`,
    );
  }

  /** A foreign key finds its parent by name, and would take the scope's new relation for it. */
  private checkHidesNoParent({ name, temporary }: RelationKey): void {
    for (const parent of this.inherited) {
      if (foldCase(parent.name) !== foldCase(name) || (temporary && !parent.temporary)) continue;
      const [reference] = referencesTo(this, parent);
      if (!reference) continue;
      throw new QuoinError(
        'dependent_objects_still_exist',
        `A scope cannot hide the shared ${JSON.stringify(parent.name)} while its foreign key "${reference.rule.name}" refers to it. Use another name.`,
      );
    }
  }

  private mapOwnViews(map: (view: ViewFacts) => ViewFacts): RelationFacts[] {
    return this.own.map((relation) => (isView(relation) ? map(relation) : relation));
  }

  private withOwn(own: readonly RelationFacts[]): Snapshot {
    return new Snapshot(this.store, own, this.shared);
  }

  private versionIds(): number[] {
    return [...this.shared, ...this.own].filter(isTable).map((table) => table.versionId);
  }
}

function mapRules(relations: readonly RelationFacts[], map: (rules: TableRules) => TableRules): RelationFacts[] {
  return relations.map((relation) => {
    if (isView(relation)) return relation;
    const rules = map(relation.rules);
    return rules === relation.rules ? relation : { ...relation, rules };
  });
}

function foldedNames(relations: readonly RelationFacts[]): Set<string> {
  return new Set(relations.map(({ name }) => foldCase(name)));
}

import type { ColumnFacts } from '../../../core/columns.ts';
import { QuoinError } from '../../../core/errors.ts';
import type { TableRules } from '../../../core/table-rules.ts';
import { plainColumnsOfKey } from '../../../core/table-rules.ts';
import type { Catalog, RelationFacts, RelationKey, StoredTable, ViewFacts } from '../../../planner/catalog.ts';
import { RelationIndex } from '../../../planner/relation-index.ts';
import {
  columnNamesOf,
  isInherited,
  isView,
  referencesTo,
  relationAt,
  relationsOf,
} from '../../../planner/relations.ts';
import { followColumn, followRelation, returnHome } from '../../../planner/view-sources.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { withRenamedParent, withRenamedParentColumn } from './renamed-rules.ts';
import type { VersionStore } from './version-store.ts';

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
  private holders = 1;

  constructor(
    private readonly store: VersionStore,
    readonly own: RelationIndex = RelationIndex.EMPTY,
    readonly shared?: RelationIndex,
  ) {
    store.retainAll(own.tree);
    store.retainAll(shared?.tree);
  }

  /** What names without a schema can mean: all but the lasting relations that temporary ones hide. */
  get relations(): RelationFacts[] {
    return relationsOf(this).filter(({ name, temporary }) => temporary || !relationAt(this, { name, temporary: true }));
  }

  retain(): this {
    this.holders++;
    return this;
  }

  release(): void {
    if (--this.holders > 0) return;
    this.store.releaseAll(this.own.tree);
    this.store.releaseAll(this.shared?.tree);
  }

  /** The first snapshot of a scope that begins now. */
  forScope(): Snapshot {
    return new Snapshot(this.store, RelationIndex.EMPTY, this.shared ? RelationIndex.of(relationsOf(this)) : this.own);
  }

  /** With the relation in place of any that has its key. */
  with(added: RelationFacts): Snapshot {
    this.checkHidesNoParent(added);
    const views = this.own.mentioning('former source', added).filter(isView);
    return this.withOwn(views.reduce((own, view) => own.with(returnHome(view, added)), this.own).with(added));
  }

  without(removed: readonly RelationFacts[]): Snapshot {
    for (const relation of removed) this.checkWritable(relation);
    const present = removed.filter((relation) => this.own.at(relation) === relation);
    return this.withOwn(present.reduce((own, relation) => own.without(relation), this.own));
  }

  withoutTemporaries(): Snapshot {
    const { temporaries } = this.own;
    return temporaries.length === 0 ? this.retain() : this.without(temporaries);
  }

  withRenamed(relation: RelationFacts, to: string): Snapshot {
    this.checkWritable(relation);
    const renamed = { ...relation, name: to };
    this.checkHidesNoParent(renamed);
    const own = this.mapOwnViews((view) => returnHome(followRelation(this, view, relation, to), renamed));
    const followed = own.with(this.own.all.indexOf(relation), renamed);
    return this.withOwn(RelationIndex.of(mapRules(followed, (rules) => withRenamedParent(rules, relation, to))));
  }

  /** `renamed` is the relation with its column's new name. */
  withRenamedColumn(relation: RelationFacts, index: number, renamed: RelationFacts): Snapshot {
    const [from, to] = [relation, renamed].map((facts) => columnNamesOf(facts)[index]);
    const own = this.mapOwnViews((view) => followColumn(this, view, relation, index, to));
    const followed = own.with(this.own.all.indexOf(relation), renamed);
    return this.withOwn(
      RelationIndex.of(mapRules(followed, (rules) => withRenamedParentColumn(rules, relation, from, to))),
    );
  }

  checkWritable(relation: RelationFacts): void {
    if (!isInherited(this, relation)) return;
    throw new QuoinError(
      'READ_ONLY',
      `A scope cannot change the shared ${JSON.stringify(relation.name)}. Change it through the database, or make a private copy.`,
    );
  }

  /** A foreign key finds its parent by name, and would take the scope's new relation for it. */
  private checkHidesNoParent({ name, temporary }: RelationKey): void {
    for (const key of temporary ? [{ name, temporary }] : [{ name }, { name, temporary: true }]) {
      const parent = relationAt(this, key);
      if (!parent || !isInherited(this, parent)) continue;
      const [reference] = referencesTo(this, parent);
      if (!reference) continue;
      throw new QuoinError(
        'dependent_objects_still_exist',
        `A scope cannot hide the shared ${JSON.stringify(parent.name)} while its foreign key "${reference.rule.name}" refers to it. Use another name.`,
      );
    }
  }

  private mapOwnViews(map: (view: ViewFacts) => ViewFacts): RelationFacts[] {
    return this.own.all.map((relation) => (isView(relation) ? map(relation) : relation));
  }

  private withOwn(own: RelationIndex): Snapshot {
    return new Snapshot(this.store, own, this.shared);
  }
}

function mapRules(relations: readonly RelationFacts[], map: (rules: TableRules) => TableRules): RelationFacts[] {
  return relations.map((relation) => {
    if (isView(relation)) return relation;
    const rules = map(relation.rules);
    return rules === relation.rules ? relation : { ...relation, rules };
  });
}

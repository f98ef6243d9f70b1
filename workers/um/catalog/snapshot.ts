import { QuoinError } from '../../../core/errors.ts';
import type { Catalog, TableFacts, ViewFacts } from '../../../planner/catalog.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { VersionStore } from './version-store.ts';

export type Relation = TableFacts | ViewFacts;

export function isTable(relation: Relation): relation is TableFacts {
  return 'versionId' in relation;
}

export function factsOf(name: string, { versionId, rowCount, columns }: TableVersion): TableFacts {
  return { name, versionId, rowCount, columns };
}

/** An immutable catalog, which keeps its tables alive until its last holder releases it. It is born with one holder. */
export class Snapshot implements Catalog {
  readonly tables: readonly TableFacts[];
  readonly views: readonly ViewFacts[];
  readonly inherited: ReadonlySet<string>;
  private readonly store: VersionStore;
  private readonly own: readonly Relation[];
  /** In a scope, what the database held when the scope began. */
  private readonly shared: readonly Relation[];
  private holders = 1;

  constructor(store: VersionStore, own: readonly Relation[] = [], shared: readonly Relation[] = []) {
    this.store = store;
    this.own = own;
    this.shared = shared;
    const hidden = new Set(own.map(({ name }) => name.toLowerCase()));
    const inherited = shared.filter(({ name }) => !hidden.has(name.toLowerCase()));
    const visible = [...inherited, ...own];
    this.tables = visible.filter(isTable);
    this.views = visible.filter((relation): relation is ViewFacts => !isTable(relation));
    this.inherited = new Set(inherited.map(({ name }) => name));
    for (const versionId of this.versionIds()) store.retain(versionId);
  }

  get relations(): Relation[] {
    return [...this.tables, ...this.views];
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
    return new Snapshot(this.store, [], this.relations);
  }

  /** A new snapshot without the `removed` names, and with `added` in place of anything that has its name. */
  changed(removed: readonly string[], added?: Relation): Snapshot {
    for (const name of removed) this.checkWritable(name);
    const own = this.own.filter(({ name }) => !removed.includes(name));
    if (added) {
      const place = own.findIndex(({ name }) => name === added.name);
      own[place < 0 ? own.length : place] = added;
    }
    return new Snapshot(this.store, own, this.shared);
  }

  checkWritable(name: string): void {
    if (!this.inherited.has(name)) return;
    throw new QuoinError(
      'READ_ONLY',
      `A scope cannot change the shared ${JSON.stringify(name)}. Change it through the database, or make a private copy.`,
    );
  }

  private versionIds(): number[] {
    return [...this.shared, ...this.own].filter(isTable).map((table) => table.versionId);
  }
}

import { required } from '../../../core/errors.ts';
import type { MemoryBudget } from '../../../core/memory-budget.ts';
import type { NameTree } from '../../../core/name-tree.ts';
import type { KeyRule } from '../../../core/table-rules.ts';
import type { ListedRelation } from '../../../planner/relation-index.ts';
import { isTable } from '../../../planner/relations.ts';
import type { KeyIndex } from '../../../storage/keys/key-index.ts';
import { buffersOfIndex } from '../../../storage/keys/key-index.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { Reclaimer } from '../memory/reclaimer.ts';

/** PPs know versions by their ids, whichever store they are from. */
let versionCount = 0;

interface Entry {
  readonly version: TableVersion;
  /** Of the keys that have one so far. It is built when it is first needed, or between other work. */
  readonly indexes: Map<KeyRule, KeyIndex>;
  holders: number;
}

/** Counts the readers of each table version and the users of each buffer, and frees what has none left. */
export class VersionStore {
  private readonly budget: MemoryBudget;
  private readonly reclaimer: Reclaimer;
  private readonly versions = new Map<number, Entry>();
  private readonly bufferUsers = new Map<ArrayBufferLike, number>();
  private readonly nodeHolders = new Map<NameTree<ListedRelation>, number>();
  /** The bytes of all live slabs and key indexes. */
  bytes = 0;

  constructor(budget: MemoryBudget, reclaimer: Reclaimer) {
    this.budget = budget;
    this.reclaimer = reclaimer;
  }

  newId(): number {
    return ++versionCount;
  }

  /** Takes over a finished version and the bytes reserved for it. The caller is its first holder. */
  adopt(version: TableVersion): void {
    this.versions.set(version.versionId, { version, indexes: new Map(), holders: 1 });
    this.use(version.slabs);
  }

  indexesOf(versionId: number): ReadonlyMap<KeyRule, KeyIndex> {
    return this.entry(versionId).indexes;
  }

  /** Counts against the budget whatever the index does not share with another. */
  attachIndex(versionId: number, key: KeyRule, index: KeyIndex): void {
    const { indexes } = this.entry(versionId);
    if (indexes.has(key)) return;
    const buffers = buffersOfIndex(index);
    this.budget.reserve(
      'tables',
      buffers.reduce((sum, buffer) => sum + (this.bufferUsers.has(buffer) ? 0 : buffer.byteLength), 0),
    );
    this.use(buffers);
    indexes.set(key, index);
  }

  get(versionId: number): TableVersion {
    return this.entry(versionId).version;
  }

  retain(versionId: number): void {
    this.entry(versionId).holders++;
  }

  release(versionId: number): void {
    const entry = this.entry(versionId);
    if (--entry.holders > 0) return;
    this.versions.delete(versionId);
    let freed = this.stopUsing(entry.version.slabs);
    for (const index of entry.indexes.values()) freed += this.stopUsing(buffersOfIndex(index));
    this.bytes -= freed;
    this.budget.release('tables', freed);
    this.reclaimer.retire('table', versionId, freed);
  }

  /** Holds a catalog's tables. Catalogs share most of their trees, and a node holds what is below it only once. */
  retainAll(tree: NameTree<ListedRelation>): void {
    if (!tree) return;
    const holders = this.nodeHolders.get(tree) ?? 0;
    this.nodeHolders.set(tree, holders + 1);
    if (holders > 0) return;
    if (isTable(tree.value.relation)) this.retain(tree.value.relation.versionId);
    for (const side of tree.sides) this.retainAll(side);
  }

  releaseAll(tree: NameTree<ListedRelation>): void {
    if (!tree) return;
    const holders = required(this.nodeHolders.get(tree), 'a held catalog') - 1;
    this.nodeHolders.set(tree, holders);
    if (holders > 0) return;
    this.nodeHolders.delete(tree);
    if (isTable(tree.value.relation)) this.release(tree.value.relation.versionId);
    for (const side of tree.sides) this.releaseAll(side);
  }

  private use(buffers: readonly ArrayBufferLike[]): void {
    for (const buffer of buffers) {
      const users = this.bufferUsers.get(buffer) ?? 0;
      if (users === 0) this.bytes += buffer.byteLength;
      this.bufferUsers.set(buffer, users + 1);
    }
  }

  /** Returns the bytes that nobody uses any longer. */
  private stopUsing(buffers: readonly ArrayBufferLike[]): number {
    let freed = 0;
    for (const buffer of buffers) {
      const users = required(this.bufferUsers.get(buffer), 'a live buffer') - 1;
      if (users > 0) {
        this.bufferUsers.set(buffer, users);
      } else {
        this.bufferUsers.delete(buffer);
        freed += buffer.byteLength;
      }
    }
    return freed;
  }

  private entry(versionId: number): Entry {
    return required(this.versions.get(versionId), 'a live table version');
  }
}

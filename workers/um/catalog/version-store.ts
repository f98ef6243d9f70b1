import { required } from '../../../core/errors.ts';
import type { MemoryBudget } from '../../../core/memory-budget.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { Reclaimer } from '../memory/reclaimer.ts';

/** Counts the readers of each table version and the versions in each slab, and frees what has none left. */
export class VersionStore {
  private readonly budget: MemoryBudget;
  private readonly reclaimer: Reclaimer;
  private readonly versions = new Map<number, { readonly version: TableVersion; holders: number }>();
  private readonly slabUsers = new Map<SharedArrayBuffer, number>();
  private versionCount = 0;
  /** The bytes of all live slabs. */
  bytes = 0;

  constructor(budget: MemoryBudget, reclaimer: Reclaimer) {
    this.budget = budget;
    this.reclaimer = reclaimer;
  }

  newId(): number {
    return ++this.versionCount;
  }

  /** Takes over a finished version and the bytes reserved for it. The caller is its first holder. */
  adopt(version: TableVersion): void {
    this.versions.set(version.versionId, { version, holders: 1 });
    for (const slab of version.slabs) {
      const users = this.slabUsers.get(slab) ?? 0;
      if (users === 0) this.bytes += slab.byteLength;
      this.slabUsers.set(slab, users + 1);
    }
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
    let freed = 0;
    for (const slab of entry.version.slabs) {
      const users = required(this.slabUsers.get(slab), 'a live slab') - 1;
      if (users > 0) {
        this.slabUsers.set(slab, users);
      } else {
        this.slabUsers.delete(slab);
        freed += slab.byteLength;
      }
    }
    this.bytes -= freed;
    this.budget.release('tables', freed);
    this.reclaimer.retire('table', versionId, freed);
  }

  private entry(versionId: number): { readonly version: TableVersion; holders: number } {
    return required(this.versions.get(versionId), 'a live table version');
  }
}

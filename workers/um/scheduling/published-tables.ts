import type { TableVersion } from '../../../storage/table-version.ts';
import type { ToPp } from '../../pp/protocol.ts';
import { changeFrom } from '../../pp/table-changes.ts';

const MAX_RETIRED = 32;

/**
 * The table versions that one PP has. Sending a large one whole takes milliseconds, so the PP holds on to a retired
 * version until its successor has been told as a change to it, or until garbage is next collected.
 */
export class PublishedTables {
  private readonly versions = new Map<number, TableVersion>();
  private readonly retired = new Set<number>();

  constructor(private readonly send: (message: ToPp) => void) {}

  publish(version: TableVersion): void {
    if (this.versions.has(version.versionId)) return;
    const base = [...this.versions.values()].findLast(
      ({ batches }) => batches[0]?.chunks === version.batches[0]?.chunks,
    );
    this.send({ kind: 'table', change: changeFrom(base, version) });
    this.versions.set(version.versionId, version);
    if (base && this.retired.has(base.versionId)) this.forget(base.versionId);
  }

  retire(versionId: number): void {
    const version = this.versions.get(versionId);
    if (!version) return;
    this.retired.add(versionId);
    const [oldest] = this.retired;
    if (version.batches.length === 1) this.forget(versionId);
    else if (this.retired.size > MAX_RETIRED) this.forget(oldest);
  }

  forgetRetired(): void {
    for (const versionId of this.retired) this.forget(versionId);
  }

  private forget(versionId: number): void {
    this.versions.delete(versionId);
    this.retired.delete(versionId);
    this.send({ kind: 'forget', what: 'table', id: versionId });
  }
}

// Between tables in memory, which hold buffers, and tables in a manifest, which name blocks.

import { columnsAndShredsOf } from '../../core/shreds.ts';
import type { TableRules } from '../../core/table-rules.ts';
import { spanBytes, VACANT } from '../slabs.ts';
import { newBatchId, type StoredBatch, type StoredDictionary, type TableVersion } from '../table-version.ts';
import type { LastingView } from './definition-forms.ts';
import type { ListedBatch, ListedTable } from './table-forms.ts';

export interface LastingTable {
  readonly name: string;
  readonly rules: TableRules;
  readonly version: Omit<TableVersion, 'versionId'>;
}

/** All that a stored database keeps. */
export interface Contents {
  readonly tables: readonly LastingTable[];
  readonly views: readonly LastingView[];
}

/** What a block is in memory: a slab, or a bitmap of live rows. Tables may share either. */
export type Memory = SharedArrayBuffer | Uint8Array;

/** The memory that some tables use. With a dictionary's slab goes the largest dictionary that they have in it. */
export function memoryOf(tables: readonly LastingTable[]): Map<Memory, StoredDictionary | undefined> {
  const used = new Map<Memory, StoredDictionary | undefined>();
  for (const { version } of tables) {
    for (const slab of version.slabs) if (slab !== VACANT && !used.has(slab)) used.set(slab, undefined);
    for (const { live } of [...version.batches, ...version.sample]) if (live) used.set(live.bits, undefined);
    for (const { encoding } of columnsAndShredsOf(version)) {
      if (encoding.layout !== 'dictionary') continue;
      const slab = version.slabs[encoding.dictionary.values.slab];
      if (encoding.dictionary.size > (used.get(slab)?.size ?? 0)) used.set(slab, encoding.dictionary);
    }
  }
  return used;
}

/** A dictionary is copied, since later writes add entries to its slab, and those may never be committed. */
export function bytesToStore(memory: Memory, dictionary: StoredDictionary | undefined): Uint8Array {
  if (memory instanceof Uint8Array) return memory;
  if (!dictionary) return new Uint8Array(memory);
  const copy = new Uint8Array(dictionary.values.offset + dictionary.values.length);
  for (const span of [dictionary.offsets, dictionary.values]) {
    copy.set(spanBytes([memory], { ...span, slab: 0 }), span.offset);
  }
  return copy;
}

export function listTable({ name, rules, version }: LastingTable, blockOf: (memory: Memory) => number): ListedTable {
  const listBatch = ({ rowCount, chunks, live }: StoredBatch): ListedBatch => ({
    rowCount,
    chunks,
    live: live && { block: blockOf(live.bits), count: live.count },
  });
  return {
    ...version,
    name,
    rules,
    slabs: version.slabs.map((slab) => (slab === VACANT ? undefined : blockOf(slab))),
    batches: version.batches.map(listBatch),
    sample: version.sample === version.batches ? undefined : version.sample.map(listBatch),
  };
}

/** The inverse of `listTable`. `memories` has what each of the manifest's blocks was read into. */
export function restoreTable({ name, rules, ...listed }: ListedTable, memories: readonly Memory[]): LastingTable {
  const restoreBatch = ({ rowCount, chunks, live }: ListedBatch): StoredBatch => ({
    id: newBatchId(),
    rowCount,
    chunks,
    ...(live && { live: { bits: memories[live.block] as Uint8Array, count: live.count } }),
  });
  const slabs = listed.slabs.map((block) => (block === undefined ? VACANT : (memories[block] as SharedArrayBuffer)));
  const batches = listed.batches.map(restoreBatch);
  return { name, rules, version: { ...listed, slabs, batches, sample: listed.sample?.map(restoreBatch) ?? batches } };
}

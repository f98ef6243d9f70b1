// TPC-H on a local cluster, which loads only files.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { RecordBatch } from 'apache-arrow';
import { Database } from '../api/index.ts';
import type { Cluster } from '../cluster/index.ts';
import { TPCH_TABLES, TpchGenerator } from '../tpch/generator/generate.ts';
import type { TpchOptions, TpchTable } from '../tpch/index.ts';

/** No more than this is in memory at once, so the data may be larger than any one process can hold. */
const BATCHES_IN_A_FILE = 32;

/** The two largest tables are partitioned alike, so that their join moves no rows. */
const PARTITION_KEYS: Partial<Record<TpchTable, string>> = { lineitem: 'l_orderkey', orders: 'o_orderkey' };

/** Generates the tables as Parquet in `folder`, which must last as long as the cluster, and loads them. */
export async function loadTpchOnCluster(cluster: Cluster, folder: string, options: TpchOptions): Promise<void> {
  const { scale = 1, signal, onProgress } = options;
  const generator = new TpchGenerator(scale, onProgress);
  const writer = await Database.open();
  try {
    for (const table of TPCH_TABLES) {
      await mkdir(join(folder, table));
      let number = 0;
      for await (const batches of inGroups(generator.batches(table))) {
        await writer.load('part', batches, { signal });
        const path = join(folder, table, `${String(number++).padStart(6, '0')}.parquet`);
        await writer.save(path, 'select * from part', [], { signal });
      }
      await cluster.load(table, join(folder, table), { partitionBy: PARTITION_KEYS[table], signal });
    }
  } finally {
    await writer.close();
  }
}

async function* inGroups(batches: AsyncIterable<RecordBatch>): AsyncGenerator<RecordBatch[]> {
  const group: RecordBatch[] = [];
  for await (const batch of batches) if (group.push(batch) === BATCHES_IN_A_FILE) yield group.splice(0);
  if (group.length > 0) yield group;
}

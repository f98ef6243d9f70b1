import { rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Duck, quoteText } from '../test/support/duckdb.ts';
import { CACHE, type TableFile } from './data.ts';
import type { Engine } from './engines.ts';

const require = createRequire(import.meta.url);
const DIST = '@duckdb/duckdb-wasm/dist';

/** The little that is used of duckdb-wasm. It is 150 MB, so it is not a dependency, and its types are not at hand. */
interface Connection {
  query(sql: string): { schema: { fields: { name: string }[] }; toArray(): { toArray(): unknown[] }[] };
  close(): void;
}

async function connect(): Promise<Connection> {
  let mainModule: string;
  try {
    mainModule = require.resolve(`${DIST}/duckdb-eh.wasm`);
  } catch (cause) {
    throw new Error('--wasm needs duckdb-wasm: npm install --no-save @duckdb/duckdb-wasm', { cause });
  }
  const wasm = require(`${DIST}/duckdb-node-blocking.cjs`);
  const bundles = { mvp: { mainModule }, eh: { mainModule } };
  const database = await wasm.createDuckDB(bundles, new wasm.VoidLogger(), wasm.NODE_RUNTIME);
  await database.instantiate();
  database.open({ query: { castBigIntToDouble: true, castDecimalToDouble: true } });
  return database.connect();
}

/** duckdb-wasm on its one thread. It would have to download its Parquet reader, so its tables arrive as CSV. */
export async function openDuckdbWasm(files: readonly TableFile[]): Promise<Engine> {
  const connection = await connect();
  connection.query('set autoinstall_known_extensions = false; set autoload_known_extensions = false');
  const native = await Duck.open();
  for (const { table, path, columns } of files) {
    const select = `select ${columns.join()} from ${quoteText(path)}`;
    const csv = join(CACHE, `${table}-${process.pid}.csv`);
    const types = (await native.arrays(`describe ${select}`)).map(([name, type]) => `${name}: '${type}'`);
    await native.run(`copy (${select}) to ${quoteText(csv)} (header false)`);
    connection.query(
      `create table ${table} as from read_csv(${quoteText(csv)}, auto_detect = false, columns = {${types.join()}})`,
    );
    await rm(csv);
  }
  native.close();
  return {
    async run(sql) {
      const table = connection.query(sql);
      const rows = table.toArray().map((row) => row.toArray());
      return () => ({ columns: table.schema.fields.map((field) => field.name), rows });
    },
    close: () => connection.close(),
  };
}

// What the examples in the docs take for granted: files, tables, and the variables of the program around them.

import { writeFileSync } from 'node:fs';
import { Database, QuoinError, sql } from '../../dist/api/index.js';

const ORDERS = `
  select * from (values
    (1, 1, 'open', 'north', 1234.50, date '2024-03-01'),
    (2, 2, 'held', 'south', 20.00, date '2023-12-31')
  ) as orders(id, "userId", status, region, total, placed)`;

/** Writes the files into the current folder. */
export async function writeFiles(): Promise<void> {
  writeFileSync('sales.csv', 'region,amount\nnorth,10.50\nsouth,200.00\nnorth,20.25\n');
  const db = await Database.open({ workers: 0 });
  await db.save('orders.parquet', ORDERS);
  await db.close();
}

/** The names that an example may use without declaring them. A page that names TPC-H's columns gets its tables too. */
export async function openGlobals(code: string) {
  const db = await Database.open({ workers: 0 });
  await db.query(`create table orders as ${ORDERS}`);
  await db.load('users', [{ id: 1, signupCountry: 'NZ' }]);
  if (/\b(c|l|n|o|p|ps|r|s)_(\w+key|name|quantity)\b/.test(code)) {
    await (await import('../../dist/tpch/index.js')).loadTpch(db, { scale: 0.001 });
  }
  return {
    Database,
    QuoinError,
    sql,
    db,
    since: new Date('2024-01-01'),
    minimum: 100,
    regions: ['north', 'south'],
    sortBy: 'total',
    request: { body: { items: [{ id: 1 }] } },
    response: { json: JSON.stringify },
    send: JSON.stringify,
  };
}

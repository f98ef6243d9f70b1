// Opens the database that its argument names, prints what it holds, and writes to it until it is killed.

import { writeSync } from 'node:fs';
import { Database } from '../../dist/api/index.js';
import { CLIENTS, findingsIn, type Report, writeOf } from './kill-workload.ts';

const report = (message: Report): void => void writeSync(1, `${JSON.stringify(message)}\n`);

report({ kind: 'opening' });
const db = await Database.open({ path: process.argv[2], workers: 0 });
report({ kind: 'opened' });
const findings = await findingsIn(db);
report({ kind: 'found', findings });
await Promise.all(
  CLIENTS.map(async (client) => {
    for (let number = findings[client].last + 1; ; number++) {
      await db.query(writeOf(client, number));
      report({ kind: 'resolved', client, number });
      if (number % 31 === 0) await db.checkpoint();
    }
  }),
);

/** `npm run fuzz:paths`: compares Quoin with PostgreSQL on random SQL/JSON paths, in rows and in the states of errors. */

import { parseArgs } from 'node:util';
import { Database } from '../../../dist/api/index.js';
import { Postgres } from '../../support/postgres.ts';
import { Random } from '../random.ts';
import { outcomesOf, randomPathQuery } from './queries.ts';

const { values: options } = parseArgs({
  options: { seed: { type: 'string', default: '1' }, queries: { type: 'string', default: '2000' } },
});

const [db, postgres] = await Promise.all([Database.open({ workers: 1 }), Postgres.open()]);
const counts = { agreed: 0, failedAlike: 0, differed: 0 };
for (let number = 0; number < Number(options.queries); number++) {
  const query = randomPathQuery(new Random(`paths ${options.seed} ${number}`));
  const [actual, expected] = await outcomesOf(db, postgres, query);
  counts[actual !== expected ? 'differed' : actual.startsWith('error') ? 'failedAlike' : 'agreed']++;
  if (actual !== expected) console.log(`${query};\n-- Quoin:      ${actual}\n-- PostgreSQL: ${expected}\n`);
}
console.log(`-- ${JSON.stringify(counts)}`);
await Promise.all([db.close(), postgres.close()]);
process.exitCode = counts.differed > 0 ? 1 : 0;

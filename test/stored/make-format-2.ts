// Made the folder `format-2`: `npm run build && npx tsx test/stored/make-format-2.ts`.
// Once a release has written this format, the folder must stay as it is. What is new gets a folder of its own.

import { existsSync, writeFileSync } from 'node:fs';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';
import { Postgres } from '../support/postgres.ts';
import type { Answer } from './format-1-sql.ts';
import { ANSWERS, CHECKPOINTED, FOLDER, LOGGED, QUESTIONS } from './format-2-sql.ts';

if (existsSync(FOLDER)) throw new Error(`${FOLDER} exists.`);

const db = await Database.open({ path: FOLDER, workers: 0 });
for (const sql of CHECKPOINTED) await db.query(sql);
await db.checkpoint();
for (const sql of LOGGED) await db.query(sql);
// A close would empty the log. Opening the folder again cuts the zeros off its end.
await hooksOf(db).killCoordinator();
await hooksOf(await Database.open({ path: FOLDER, workers: 0 })).killCoordinator();

const postgres = await Postgres.open();
await postgres.run("set intervalstyle = 'postgres'");
for (const sql of [...CHECKPOINTED, ...LOGGED]) await postgres.run(sql);
const answers: { sql: string; answer: Answer }[] = [];
for (const sql of QUESTIONS) {
  const answer = await postgres.arrays(sql).catch(({ code, constraint }) => ({ sqlState: code, constraint }));
  answers.push({ sql, answer });
}
writeFileSync(ANSWERS, JSON.stringify(answers));
await postgres.close();

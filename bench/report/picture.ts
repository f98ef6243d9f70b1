// npm run bench:picture
// Takes the docs' screenshot of a warm run of TPC-H Q2. It needs `chromium` on the PATH.

import { fileURLToPath } from 'node:url';
import { renderProfile } from '../../dist/api/index.js';
import { tpchQuery } from '../../dist/tpch/index.js';
import { openInChromium } from '../../test/support/chromium.ts';
import { tableFilesOf } from '../data.ts';
import { loadQuoin } from '../engines.ts';
import { typicalRun } from '../suites/breakdown.ts';

const sql = tpchQuery(2);
const db = await loadQuoin(await tableFilesOf({ name: 'tpch', scale: 1, only: ['2'] }), 2);
const run = await typicalRun(db, { name: 'Q2', sql: () => sql }, { warmUps: 20, rounds: 11, firstSeed: 0 });
await db.close();

const page = await renderProfile(run, { sql, title: 'TPC-H Q2 at scale 1: Minimum cost supplier' });
const path = fileURLToPath(new URL('../../docs/profile-q2.png', import.meta.url));
openInChromium(page, '--hide-scrollbars', '--window-size=1500,1470', `--screenshot=${path}`);

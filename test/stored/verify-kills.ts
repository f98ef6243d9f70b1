// `npm run verify:kills -- [KILLS] [SEED]`

import { Random } from '../fuzz/random.ts';
import { killWriters } from './kills.ts';

const [count = '500', seed = '1'] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(count)) throw new Error(`The number of kills must be a positive whole number, not ${count}.`);
const { kills, whileOpening, resolvedWrites } = await killWriters(Number(count), new Random(seed));
console.log(`${kills} kills, ${whileOpening} of them during open: none of ${resolvedWrites} resolved writes was lost.`);

import { afterAll, beforeAll, expect, it } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Random } from '../fuzz/random.ts';

// A constant pattern is searched for by generated code, and one from a column by re2js, which is the reference here.

const PATTERNS = Number(process.env.QUOIN_PATTERNS ?? 60);
const CLASSES = String.raw`a a b b A 1 é 😀 . . \w \W \s \d \n [ab] [^a] [^é] ()`.split(' ');
const ASSERTIONS = String.raw`^ $ \y \Y \A \Z`.split(' ');
const QUANTIFIERS = ['', '', '', '', '*', '*', '+', '+', '?', '{2}', '{0,2}', '*?', '+?', '??'];

function randomPattern(random: Random, depth = 2): string {
  const term = () => {
    if (random.chance(0.12)) return random.pick(ASSERTIONS);
    const isGroup = depth > 0 && random.chance(0.4);
    const atom = isGroup
      ? `${random.pick(['(', '(', '(?:'])}${randomPattern(random, depth - 1)})`
      : random.pick(CLASSES);
    return atom + random.pick(QUANTIFIERS);
  };
  return random.several(1, random.pick([1, 1, 2]), () => random.several(1, 3, term).join('')).join('|');
}

const callsOf = (pattern: string, flags: string) => [
  String.raw`regexp_replace(text, ${pattern}, '<\1|\&|\3\\>', '${flags}')`,
  String.raw`regexp_replace(text, ${pattern}, '\2é', 'g${flags}')`,
  `regexp_substr(text, ${pattern}, 1, 1, '${flags}', 1)`,
  `regexp_count(text, ${pattern}, 1, '${flags}')`,
  `array_to_string(regexp_match(text, ${pattern}, '${flags}'), ',', 'null')`,
];

let db: Database;
beforeAll(async () => {
  db = await Database.open({ workers: 0 });
  const random = new Random('texts');
  const texts = [[...'aaabbA1 \n'], [...'aab é×😀日']].flatMap((alphabet) =>
    random.several(40, 40, () => random.several(0, 12, () => random.pick(alphabet)).join('')),
  );
  await db.query(`create table texts as select * from (values (null), ${texts.map((text) => `('${text}')`)}) v(text)`);
});
afterAll(() => db.close());

it('finds the matches and groups that re2js does', { timeout: PATTERNS * 1000 }, async () => {
  const random = new Random('patterns');
  for (let count = 0; count < PATTERNS; count++) {
    const [pattern, flags] = [randomPattern(random), random.pick(['', '', 'i', 'n', 'p', 'w'])];
    const rowsOf = async (operand: string) =>
      (await db.query(`select text, ${callsOf(operand, flags)} from texts order by text`)).arrays();
    expect(await rowsOf(`'${pattern}'`), `${pattern} with '${flags}'`).toEqual(
      await rowsOf(`'${pattern}' || left(text, 0)`),
    );
  }
});

it.each([60_000, 70_000])('ends on %i bytes that would make plain backtracking explode', async (length) => {
  const result = await db.query(`select substring(repeat('a', ${length}) from '^(a|aa)+(a*)*b')`);
  expect(result.arrays()).toEqual([[null]]);
});

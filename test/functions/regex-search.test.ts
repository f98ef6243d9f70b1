import { afterAll, beforeAll, expect, it } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Random } from '../fuzz/random.ts';
import { Postgres } from '../support/postgres.ts';

// A constant pattern is searched for by generated code, and one from a column by JavaScript. PostgreSQL judges both.

const PATTERNS = Number(process.env.QUOIN_PATTERNS ?? 40);
const CLASSES = String.raw`a a b b A 1 é Я 😀 . . \w \W \s \d \n [ab] [^a] [^é] ()`.split(' ');
const ASSERTIONS = String.raw`^ $ \y \Y \m \M \A \Z`.split(' ');
const QUANTIFIERS = [
  '',
  '',
  '',
  '',
  '*',
  '*',
  '+',
  '+',
  '?',
  '{2}',
  '{0,2}',
  '{1,1}?',
  '{1,3}',
  '{0}',
  '{0,3}?',
  '*?',
  '+?',
  '??',
];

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
  `regexp_like(text, ${pattern}, '${flags}')`,
  `regexp_replace(text, ${pattern}, '_', 'g${flags}')`,
  `regexp_instr(text, ${pattern}, 2, 2, 1, '${flags}', 1)`,
  `array_to_string(regexp_split_to_array(text, ${pattern}, '${flags}'), ',')`,
  `regexp_count(text, ${pattern}, 1, '${flags}')`,
  `array_to_string(regexp_match(text, ${pattern}, '${flags}'), ',', 'null')`,
];

let db: Database;
let postgres: Postgres;
beforeAll(async () => {
  [db, postgres] = await Promise.all([Database.open({ workers: 0 }), Postgres.open()]);
  const random = new Random('texts');
  const textsOf = (alphabet: string, count: number, longest: number) =>
    random.several(count, count, () => random.several(0, longest, () => random.pick([...alphabet])).join(''));
  const texts = [...textsOf('aaabbA1 \n', 25, 10), ...textsOf('aab éя×😀日', 25, 10), ...textsOf('aaaaaabé', 8, 120)];
  const create = `create table texts as select * from (values (null), ${texts.map((text) => `('${text}')`)}) v(text)`;
  await Promise.all([db.query(create), postgres.run(create)]);
});
afterAll(() => Promise.all([db.close(), postgres.close()]));

async function agree(pattern: string, callsOn: (operand: string) => string[]) {
  const queryOf = (operand: string) => `select text, ${callsOn(operand)} from texts order by text`;
  const expected = await postgres.arrays(queryOf(`'${pattern}'`));
  for (const operand of [`'${pattern}'`, `('${pattern}' || left(text, 0))`])
    expect((await db.query(queryOf(operand))).arrays(), queryOf(operand)).toEqual(expected);
}

it('finds the matches and groups that PostgreSQL does', { timeout: PATTERNS * 1000 }, async () => {
  const random = new Random(process.env.QUOIN_SEED ?? 'patterns');
  for (let count = 0; count < PATTERNS; count++) {
    const flags = random.pick(['', '', 'i', 'n', 'p', 'w']);
    await agree(randomPattern(random) + random.pick(['', '', '', '.*', '(.*)$', '.*?']), (pattern) =>
      callsOf(pattern, flags),
    );
  }
});

it.each([String.raw`\s+`, String.raw`\W`, '[^a]+', '(?i)[Ā-Я]', '(?i)[A-É]+', '(a|b)*a(a|b){12}'])(
  'replaces all of %s',
  (source) => agree(source, (pattern) => [...callsOf(pattern, ''), `regexp_replace(text, ${pattern}, '', 'g')`]),
);

it.each(['aab', '(a)(ab)+', 'a(aé)a.*b', 'aab|é', '(aab)?é', '(?i)aaA', '😀', String.raw`aa\y a`, 'aab$'])(
  'loses no match of %s by first looking for its plain text',
  (source) => agree(source, (pattern) => callsOf(pattern, '')),
);

it.each(['a*#"%#"b*', '%#"a+#"%', '_#"(a|ab)%#"(b|é)', '%a#"%'])('takes the substring similar to %s', (source) =>
  agree(source, (pattern) => [`substring(text similar ${pattern} escape '#')`]),
);

it('refuses the patterns that PostgreSQL does, and reads the others alike', async () => {
  const random = new Random(process.env.QUOIN_SEED ?? 'syntax');
  const tokens = String.raw`a a b - - [ [ ] ] [^ ( ) (?: (?#x) (?x) | * + ? { } , {1 2 ^ $ # \ \w \D \y \x61 \141 \cJ \q [:alpha:] [.a.] [=a=] [[:<:]]`;
  const outcomeOf = (answer: Promise<unknown>) =>
    answer.catch((error) => (error.code === 'UNSUPPORTED' ? undefined : 'error'));
  for (let count = 0; count < 3 * PATTERNS; count++) {
    const pattern = random.several(1, 6, () => random.pick([' ', ...tokens.split(' ')])).join('');
    const query = `select regexp_replace('ab-a ]{1,2}#[^', '${pattern}', '<\\&>', 'g')`;
    const actual = await outcomeOf(db.query(query).then((result) => result.arrays()));
    if (actual) expect(actual, pattern).toEqual(await outcomeOf(postgres.arrays(query)));
  }
});

it('matches LIKE patterns with long runs of _ as PostgreSQL does', async () => {
  const random = new Random('gaps');
  const piece = () => random.pick(['%', '%', 'a', 'b', 'é', '_', '_'.repeat(16), '_'.repeat(21)]);
  for (let count = 0; count < PATTERNS / 2; count++) {
    const source = `%${random.several(1, 6, piece).join('')}`;
    await agree(source, (pattern) => [`text like ${pattern}`, `text like ${pattern} escape '#'`]);
  }
});

// Each would take minutes if the time were quadratic. The host is given a pattern by way of a column.
it.each([
  ['substring(text from $p) is null', '^(a|aa)+(é*)*b'],
  ['regexp_count(text, $p) = 300000', 'a|a.*b'],
  ['regexp_count(text, $p) = 0', '(aéaé)*b'],
  ["regexp_replace(text, $p, '<\\1>', 'g') = repeat('<a>é', 300000)", '(a)(.*b)?'],
  ['cardinality(regexp_split_to_array(text, $p)) = 300001', 'é|é.*b'],
  ["substring(text from $p) = 'é'", '(a|é|a.*b)*'],
  ['text not like $p', `%a${'_'.repeat(200_001)}b%`],
  ["text not like $p escape '#'", `%${'_'.repeat(200_000)}b`],
])('takes linear time over %s', async (condition, pattern) => {
  const conditions = ['$1::text', '($1 || left(text, 0))'].map((operand) => condition.replace('$p', () => operand));
  const query = `select ${conditions} from (select repeat('aé', n) as text from generate_series(300000, 300000) n) t`;
  expect((await db.query(query, [pattern])).arrays()).toEqual([[true, true]]);
});

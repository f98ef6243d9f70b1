/** A query whose best join order a rule of thumb gets wrong. */
export interface OrderCase {
  readonly name: string;
  /** Statements that make the tables. */
  readonly setup: string;
  /** The query, written in the cheaper order, with each small side on the right. */
  readonly cheaper: string;
  /** The same query, written in the order that the rule of thumb gives. */
  readonly tempting: string;
  /** The tables of the cheaper plan's first join. Of two that are alike, either may be its small side. */
  readonly firstJoin: RegExp;
}

function table(name: string, rows: number, columns: string): string {
  return `drop table if exists ${name};
    create table ${name} as select ${columns} from generate_series(0::bigint, ${rows - 1}) as series(i);`;
}

/** A key with `values` values in no useful order. Keys with different `salt`s are independent enough. */
function scattered(values: number, salt: number): string {
  return `i * ${[1_000_003, 7_368_787, 15_485_863, 32_452_843][salt]} % 2147483647 % ${values}`;
}

function sumOver(columns: string, joins: readonly string[]): string {
  return `select count(*), sum(${columns}) from facts ${joins.join(' ')}`;
}

/** The cases, with `rows` in the large table. With two million, the small sides of (b) take 1 MB and 2 MB. */
export function orderCases(rows: number): OrderCase[] {
  const unit = rows / 32;
  const keeping = 'join keeps on facts.a = keeps.k';
  const dropping = 'join drops on facts.b = drops.k';
  const littles = ['b', 'c', 'd'].map((key) => `join little_${key} on facts.${key} = little_${key}.k`);
  const littleSum = 'large.v + little_b.v + little_c.v + little_d.v';
  const large = 'join large on facts.a = large.k and large.v < 5';
  return [
    {
      name: '(a) a many-to-many side that drops 90% goes before a many-to-one side of the same size',
      setup:
        table('facts', rows, `${scattered(unit, 0)} as a, ${scattered(unit * 5, 1)} as b`) +
        table('keeps', unit, 'i as k, i % 100 as v') +
        table('drops', unit, 'i / 2 * 10 as k, i % 100 as v'),
      cheaper: sumOver('keeps.v + drops.v', [dropping, keeping]),
      tempting: sumOver('keeps.v + drops.v', [keeping, dropping]),
      firstJoin: /^facts drops$/,
    },
    {
      name: '(b) a side that drops 90% goes before one of half its size that drops nothing',
      setup:
        table('facts', rows, `${scattered(unit, 0)} as a, ${scattered(unit * 20, 1)} as b`) +
        table('keeps', unit, 'i as k, i % 100 as v') +
        table('drops', unit * 2, 'i * 10 as k, i % 100 as v'),
      cheaper: sumOver('keeps.v + drops.v', [dropping, keeping]),
      tempting: sumOver('keeps.v + drops.v', [keeping, dropping]),
      firstJoin: /^facts drops$/,
    },
    {
      name: '(c) a large, selective side goes before several little ones',
      setup:
        table('facts', rows, [unit * 8, 100, 200, 300].map((n, at) => `${scattered(n, at)} as ${'abcd'[at]}`).join()) +
        table('large', unit * 8, `i as k, ${scattered(100, 1)} as v`) +
        ['b', 'c', 'd'].map((key, at) => table(`little_${key}`, 100 * (at + 1), 'i as k, i % 7 as v')).join(''),
      cheaper: sumOver(littleSum, [large, ...littles]),
      tempting: sumOver(littleSum, [...littles, large]),
      firstJoin: /^facts large$/,
    },
    smallestFirstStep(rows),
  ];
}

/** Buyers and sellers of one region make fewer pairs than either has facts, but those pairs are dear to hash. */
function smallestFirstStep(rows: number): OrderCase {
  const people = Math.round(Math.sqrt(rows * 2));
  const conditions = 'facts.b = sellers.k and buyers.region = sellers.region';
  return {
    name: '(d) the smallest first join is passed over when it leads to a worse whole',
    setup:
      table('facts', rows, `${scattered(people * 4, 0)} as a, ${scattered(people * 4, 1)} as b`) +
      table('buyers', people, 'i * 4 as k, i % 10 as region') +
      table('sellers', people, 'i * 4 as k, i % 10 as region'),
    cheaper: sumOver('buyers.region', ['join buyers on facts.a = buyers.k', `join sellers on ${conditions}`]),
    tempting: sumOver('buyers.region', [
      'join (buyers join sellers on buyers.region = sellers.region) on facts.a = buyers.k and facts.b = sellers.k',
    ]),
    firstJoin: /^facts (buyers|sellers)$/,
  };
}

// What analysts bring from DuckDB and PostgreSQL's grammar lacks. The syntax error shows how to write it.

interface Habit {
  /** Matches the text around the place of the error, which is marked by a NUL. */
  readonly pattern: RegExp;
  readonly advice: string;
}

const HABITS: readonly Habit[] = [
  {
    pattern: /\0qualify\b|\bqualify[\s(]+(?:\w+\s*)?\0/i,
    advice:
      'There is no QUALIFY. Filter a subquery: ' +
      'select * from (select *, row_number() over (partition by k order by x desc) as place from t) where place = 1',
  },
  {
    pattern: /\btry_cast\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\0as\b/i,
    advice: "There is no try_cast. Test the text first: case when pg_input_is_valid(s, 'integer') then s::integer end",
  },
  {
    pattern: /\bgroup\s+by\s+all\s*\0/i,
    advice: 'There is no GROUP BY ALL. List the keys, by name or by position: select k, s, sum(x) from t group by 1, 2',
  },
  {
    pattern: /(?:\bselect|\bdistinct|[,.])\s*\*\s*(?:\0exclude\b|exclude\s*\0)/i,
    advice: 'There is no EXCLUDE after a star. List the columns to keep: select k, x from t',
  },
  {
    pattern: /\0pivot\b|\bpivot\s*(?:\(\s*)?(?:\w+\s*)?\0/i,
    advice:
      'There is no PIVOT. Filter an aggregate for each column: ' +
      "select k, sum(x) filter (where s = 'a') as a, sum(x) filter (where s = 'b') as b from t group by k",
  },
  {
    pattern: /\0unpivot\b|\bunpivot\s*(?:\(\s*)?(?:\w+\s*)?\0/i,
    advice:
      'There is no UNPIVOT. Join each row to a list of its columns: ' +
      "select name, value from t, lateral (values ('k', k), ('x', x)) as v (name, value)",
  },
];

const NEAR = 300;

/** For a syntax error at an index of the text. */
export function adviceAt(text: string, index: number): string | undefined {
  if (text[index] === '?' || text[index - 1] === '?') return 'Write parameters as $1, $2 and so on.';
  const marked = `${text.slice(Math.max(index - NEAR, 0), index)}\0${text.slice(index, index + NEAR)}`;
  return HABITS.find(({ pattern }) => pattern.test(marked))?.advice;
}

import { QuoinError } from '../core/errors.ts';

/** Text that becomes SQL, or a value that becomes a parameter. */
type Piece = string | { readonly value: unknown };

/**
 * SQL text with its parameters, made by {@link sql}. It can be run, or placed inside another fragment.
 *
 * @example
 * const recent = sql`placed >= ${since}`;
 * await db.query(sql`select count(*) from orders where ${recent}`);
 */
export class SqlFragment {
  /** The SQL, with `$1`, `$2`… in the places of the values. */
  readonly text: string;
  readonly values: readonly unknown[];
  readonly #pieces: readonly Piece[];

  /** Each part is either SQL text or, boxed, a value or a fragment. */
  constructor(parts: readonly Piece[]) {
    const pieces: Piece[] = [];
    for (const part of parts) {
      if (typeof part === 'string' || !(part.value instanceof SqlFragment)) pieces.push(part);
      else for (const piece of part.value.#pieces) pieces.push(piece);
    }
    const values: unknown[] = [];
    let text = '';
    let previous = '';
    for (const [index, piece] of pieces.entries()) {
      const next = typeof piece === 'string' ? piece : `$${values.push(piece.value)}`;
      // A placeholder would become part of a word straight before it, and a digit straight after it part of its number.
      const runsTogether =
        typeof piece === 'string'
          ? typeof pieces[index - 1] === 'object' && /^\d/.test(piece)
          : /\w/.test(previous.slice(-1));
      text += runsTogether ? ` ${next}` : next;
      previous = next;
    }
    this.text = text;
    this.values = values;
    this.#pieces = pieces;
  }
}

/**
 * A template tag whose values become parameters, never SQL text. Fragments nest.
 *
 * @example
 * await db.query(sql`select * from orders where total > ${minimum} and status = any(${['open', 'held']})`);
 */
export function sql(strings: TemplateStringsArray, ...values: unknown[]): SqlFragment {
  if (!Array.isArray(strings) || !Array.isArray(strings.raw)) {
    throw new QuoinError('INPUT', 'sql is a template tag: write sql`select …`, without parentheses.');
  }
  const parts: Piece[] = [];
  for (let index = 0; index < strings.length; index++) {
    if (index > 0) parts.push({ value: values[index - 1] });
    // An escape that JS does not know, such as \1 in a pattern, leaves only the raw text.
    const text = strings[index] ?? strings.raw[index];
    if (text !== '') parts.push(text);
  }
  return new SqlFragment(parts);
}

/**
 * Quotes the name of a table or column. A quoted name must match in case.
 *
 * @example
 * await db.query(sql`select * from orders order by ${sql.identifier(request.query.sortBy)}`);
 */
sql.identifier = (name: string): SqlFragment => {
  if (typeof name !== 'string' || name === '' || name.includes('\0')) {
    throw new QuoinError('INPUT', 'sql.identifier takes a name: a string that is not empty and has no NUL character.');
  }
  return new SqlFragment([`"${name.replaceAll('"', '""')}"`]);
};

/**
 * Makes a list of values or fragments, with commas or another fragment between them.
 *
 * @example
 * await db.query(sql`select * from orders where id in (${sql.join(ids)})`);
 * await db.query(sql`select * from orders where ${sql.join(conditions, sql` and `)}`);
 */
sql.join = (values: readonly unknown[], separator: SqlFragment = sql`, `): SqlFragment => {
  if (!Array.isArray(values)) throw new QuoinError('INPUT', 'sql.join takes an array.');
  if (values.length === 0) {
    throw new QuoinError('INPUT', 'sql.join needs at least one value. For a list that may be empty, use = any(array).');
  }
  if (!(separator instanceof SqlFragment)) {
    throw new QuoinError('INPUT', 'The separator of sql.join must be a fragment, such as sql` and `.');
  }
  return new SqlFragment(
    Array.from(values, (value) => [{ value: separator }, { value }])
      .flat()
      .slice(1),
  );
};

/** Turns `count` rows of JS columns into rows, and puts them in `rows` from `start` on. */
export type RowBuilder = (
  columns: readonly ArrayLike<unknown>[],
  count: number,
  rows: unknown[],
  start: number,
) => void;

/** Generating a builder pays from about this many rows. */
const WORTH_GENERATING_ROWS = 10;
const MAX_CACHED_BUILDERS = 200;

/** By the source of the row's literal. */
const generated = new Map<string, RowBuilder>();

export function objectBuilder(names: readonly string[], rowCount: number): RowBuilder {
  // JSON text is a JS string literal, so a name cannot become code. Only a computed `__proto__` is an ordinary key.
  const keyOf = (name: string): string => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name));
  const literal = (): string => `{${names.map((name, index) => `${keyOf(name)}: c${index}[row]`).join()}}`;
  return (
    generate(names.length, rowCount, literal) ??
    ((columns, count, rows, start) => {
      for (let row = 0; row < count; row++) {
        rows[start + row] = Object.fromEntries(names.map((name, index) => [name, columns[index][row]]));
      }
    })
  );
}

export function arrayBuilder(width: number, rowCount: number): RowBuilder {
  const literal = (): string => `[${Array.from({ length: width }, (_, index) => `c${index}[row]`).join()}]`;
  return (
    generate(width, rowCount, literal) ??
    ((columns, count, rows, start) => {
      for (let row = 0; row < count; row++) rows[start + row] = columns.map((column) => column[row]);
    })
  );
}

/** A loop around one literal, so that V8 allocates each row whole, in its final shape. */
function generate(width: number, rowCount: number, literalOf: () => string): RowBuilder | undefined {
  if (rowCount < WORTH_GENERATING_ROWS) return undefined;
  const literal = literalOf();
  const cached = generated.get(literal);
  if (cached) return cached;
  const locals = Array.from({ length: width }, (_, index) => `const c${index} = columns[${index}];`).join('');
  const body = `${locals} for (let row = 0; row < count; row++) rows[start + row] = ${literal};`;
  try {
    const builder = new Function('columns', 'count', 'rows', 'start', body) as RowBuilder;
    if (generated.size >= MAX_CACHED_BUILDERS) generated.clear();
    generated.set(literal, builder);
    return builder;
  } catch (error) {
    // The host runs with --disallow-code-generation-from-strings.
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}

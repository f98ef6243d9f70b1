import { type ErrorCode, QuoinError } from '../core/errors.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import { forEachNull } from '../core/vectors/bitmap.ts';
import { allValid, setNull } from '../core/vectors/build.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import { type Survey, surveyForHandover } from '../core/vectors/survey.ts';
import type { Vector } from '../core/vectors/vector.ts';

// Rows as a format hands them to a load, before they are fitted to a table.

/** A vector in the type that its source gives it. Its buffers end at its last row. */
export interface TypedVector {
  readonly type: SqlType;
  readonly vector: Vector;
  /** The type was chosen by looking at the values. */
  readonly isInferred?: boolean;
  /** The rows of a JSONB vector that were JS strings, which are JSON text to a column declared as JSON. */
  readonly stringRows?: readonly number[];
  /** Set when the values have no SQL type and come as TEXT or JSONB: the error to raise unless the user names a type. */
  readonly needsType?: { readonly code: ErrorCode; readonly reason: string };
}

export interface SourceColumn extends TypedVector {
  readonly name: string;
  /** It was declared NOT NULL in the table that Quoin saved. Other writers mark any column that happens to have no NULL. */
  readonly notNull?: boolean;
  /** Like a validity bitmap: clear for the NULLs that stand for records which leave the column out. */
  readonly given?: Uint8Array;
  /** Of `vector` as it is here. */
  readonly survey?: Survey;
}

/** Rows on their way into a table. The batches of one load may differ in their columns and types. */
export interface SourceBatch {
  readonly rowCount: number;
  readonly columns: readonly SourceColumn[];
  /** What was guessed, cut or skipped. */
  readonly notes: readonly string[];
}

export interface NamedType {
  readonly name: string;
  readonly type: SqlType;
}

export const LOAD_LIMITS = {
  /** Of one value, and of one CSV or JSON record. */
  fieldBytes: 64 * 2 ** 20,
  nesting: 1000,
} as const;

/** Has the thread that read some columns do its part of storing them. The results are copies. */
export function withSurveys(columns: readonly SourceColumn[]): SourceColumn[] {
  const surveyed = surveyForHandover(columns.map(({ vector }) => vector));
  return columns.map((column, index) => ({ ...column, ...surveyed[index] }));
}

/** The `given` of a source's column. `isLeftOut` is asked only about NULLs. */
export function givenRowsOf(vector: Vector, isLeftOut: (row: number) => boolean): Uint8Array | undefined {
  const rowCount = rowCountOf(vector);
  let given: Uint8Array | undefined;
  forEachNull(vector.validity, rowCount, (row) => {
    if (!isLeftOut(row)) return;
    given ??= allValid(rowCount);
    setNull(given, row);
  });
  return given;
}

export function inputError(message: string, cause?: unknown): QuoinError {
  return new QuoinError('INPUT', message, cause === undefined ? undefined : { cause });
}

export function reasonOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/\.$/, '');
}

/** Says where a failure happened. One that is not ours, or is about a value, becomes the input's fault. */
export function locatedError(place: string, error: unknown): QuoinError {
  const code = error instanceof QuoinError && error.code !== 'DATA' ? error.code : 'INPUT';
  return new QuoinError(code, `${place}: ${reasonOf(error)}.`, { cause: error });
}

/** Names each blank column by its place, and numbers repeated names. */
export function distinctNames(names: readonly string[], notes: Set<string>): string[] {
  const taken = new Set(names);
  const used = new Set<string>();
  return names.map((name, index) => {
    let chosen = name;
    if (name === '' || used.has(name)) {
      const stem = name || `column${index + 1}`;
      chosen = stem;
      for (let copy = 2; taken.has(chosen); copy++) chosen = `${stem}_${copy}`;
      notes.add(`Column ${index + 1} ${name ? `repeats the name "${name}"` : 'has no name'}, so it is "${chosen}".`);
    }
    taken.add(chosen);
    used.add(chosen);
    return chosen;
  });
}

/** For formats that find a column by its name. */
export function checkDistinctNames(columns: readonly NamedType[]): void {
  const seen = new Set<string>();
  for (const { name } of columns) {
    if (seen.has(name))
      throw new QuoinError('duplicate_column', `Two columns are named "${name}". Give one an alias with AS.`);
    seen.add(name);
  }
}

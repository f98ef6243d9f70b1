import { QuoinError } from '../../core/errors.ts';
import { JSONB, type SqlType, sameType, TEXT, typeName } from '../../core/types/sql-type.ts';
import type { Range } from '../../core/types/value.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { convertVector } from '../../formats/convert.ts';
import { inputError, reasonOf, type SourceColumn } from '../../formats/source-batch.ts';
import { fitTexts } from '../../formats/text-fit.ts';
import { commonType, staysItselfInJson, widenedType } from '../../formats/widen.ts';

/* Decides the type that a table's column has once it takes a batch of a source's column. */

/** A column of the table being loaded. */
export interface Destination {
  readonly name: string;
  readonly type: SqlType;
  /**
   * `declared`: `schema` or the table appended to has fixed it. `inferred`: an earlier load chose it by its values.
   * `open`: the source decides.
   */
  readonly typing: 'declared' | 'inferred' | 'open';
  /** Bounds the values so far, where that is known. */
  readonly range?: Range;
}

/** The batch's values in the column's type from now on. */
export interface Fit {
  readonly type: SqlType;
  readonly vector: Vector;
  readonly note?: string;
}

const ADVICE = 'Give it a type in `schema`, such as TEXT.';

/** `placeOf` names a row of the batch in an error. */
export function fitColumn(destination: Destination, column: SourceColumn, placeOf: (row: number) => string): Fit {
  const { typing } = destination;
  const conversion = {
    placeOf: (row: number): string => `${placeOf(row)}, column "${column.name}"`,
    isInferred: typing !== 'declared',
  };
  const fitTo = (type: SqlType): Fit => ({
    type,
    vector: fitTexts(convertVector(column, type, conversion), type, conversion.placeOf),
  });
  if (typing === 'declared') return fitTo(destination.type);
  if (typing === 'inferred') return fitInferred(destination, column, fitTo);

  const { needsType } = column;
  if (needsType && !(column.type.kind === 'jsonb' && destination.type.kind === 'jsonb')) {
    throw new QuoinError(needsType.code, `Column "${column.name}" ${needsType.reason}. ${ADVICE}`);
  }
  const common = commonType(destination.type, column.type);
  if (common) return fitTo(common);
  const types = [destination.type, column.type];
  const [before, now] = types.map(typeName);
  if (column.isInferred || !types.some(({ kind }) => kind === 'text')) {
    throw inputError(
      `${placeOf(0)} and on: column "${column.name}" has ${now}, but earlier rows have ${before}. ${ADVICE}`,
    );
  }
  return {
    ...fitTo(TEXT),
    note: `Column "${column.name}" is TEXT, because the source has it as ${before} and as ${now}.`,
  };
}

function fitInferred({ name, type, range }: Destination, column: SourceColumn, fitTo: (type: SqlType) => Fit): Fit {
  const widenTo = (wider: SqlType): Fit => ({
    ...fitTo(wider),
    note: `Column "${name}" was widened from ${typeName(type)} to ${typeName(wider)}.`,
  });
  if (column.type.kind === 'jsonb' && !column.needsType && staysItselfInJson(type)) return widenTo(JSONB);
  try {
    try {
      return fitTo(type);
    } catch (error) {
      const wider = widenedType(type, range, column);
      if (!wider || sameType(wider, type)) throw error;
      return widenTo(wider);
    }
  } catch (error) {
    if (!(error instanceof QuoinError) || error.code !== 'INPUT') throw error;
    const advice = 'Its type was inferred by an earlier load. To choose another, load the table anew with `schema`.';
    throw inputError(`${reasonOf(error)}. ${advice}`, error);
  }
}

/** Converts a column's earlier rows to the type that it has been widened to. It throws if one of them would change. */
export function widenRows(name: string, from: SqlType, to: SqlType, rows: Vector): Vector {
  const placeOf = (): string =>
    `Column "${name}" needs to be ${typeName(to)} for its new rows, but an earlier one is in the way`;
  return convertVector({ type: from, vector: rows }, to, { placeOf, isInferred: true });
}

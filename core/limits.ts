import { errorOf, type Fault } from './errors.ts';
import { GENERAL_STATES } from './sql-states.ts';

/** The sizes past which a statement is refused with a LIMIT error. */
export const LIMITS = {
  sqlBytes: 16 * 1024 * 1024,
  parameters: 65_535,
  /** In all the lists of one text together, such as IN and VALUES, or in one array parameter. */
  listItems: 3_000_000,
  arrayItems: 50_000_000,
  /** Of the strings in one array together. */
  arrayBytes: 1_000_000_000,
  /** Of a number, or of an interval that names its fields. The planner must read these itself. */
  scalarCharacters: 16_384,
  /** Of a table or a select list. */
  columns: 4096,
  expressionDepth: 1200,
  /** Of subqueries, WITH queries and views inside each other. */
  queryDepth: 200,
  /** In one FROM clause. */
  joinedTables: 256,
  groupingSets: 4096,
  /** Values in a series whose step has a time zone, or mixes months with days. */
  calendarSteps: 1_000_000,
  /** Expressions that writing out repeated operands may add to those that the text spells out. */
  expansion: 100_000,
} as const;

/** `what` is a plural, such as `columns in a table`. */
export function limitFault(limit: number, what: string): Fault {
  return {
    code: 'LIMIT',
    sqlState: GENERAL_STATES.LIMIT,
    message: `Too many ${what}: the limit is ${limit.toLocaleString('en-US')}.`,
  };
}

/** Refuses a count that is past its limit. */
export function checkLimit(count: number, limit: number, what: string): void {
  if (count > limit) throw errorOf(limitFault(limit, what));
}

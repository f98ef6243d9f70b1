import { CONDITIONS, type Condition, GENERAL_STATES, isCondition } from './sql-states.ts';

/** What kind of failure a {@link QuoinError} reports. */
export type ErrorCode = keyof typeof GENERAL_STATES;

/** What an error may tell besides its kind and message. */
export interface ErrorDetails extends ErrorOptions {
  readonly sqlState?: string;
  readonly position?: number;
  readonly constraint?: string;
}

/**
 * Every failure that Quoin reports. Branch on `code`, or on the finer `sqlState`; the message is for people.
 *
 * @example
 * try {
 *   await db.query('select 1 / 0');
 * } catch (error) {
 *   if (error instanceof QuoinError && error.sqlState === '22012') console.log(error.message);
 * }
 */
export class QuoinError extends Error {
  override readonly name: string = 'QuoinError';
  readonly code: ErrorCode;
  /** PostgreSQL's five characters for the fault, such as `'42703'` for an unknown column. */
  readonly sqlState: string;
  /** Where the fault lies in the SQL text, if it has a place. Counts characters (code points) from 1. */
  declare readonly position?: number;
  /** The name of the constraint that a write violated. */
  declare readonly constraint?: string;

  /** `kind` is a code, or one of PostgreSQL's names for a fault, such as `'undefined_column'`, which implies a code. */
  constructor(kind: ErrorCode | Condition, message: string, details: ErrorDetails = {}) {
    const { cause, sqlState, position, constraint } = details;
    super(message, cause === undefined ? undefined : { cause });
    const [code, usualState] = isCondition(kind) ? CONDITIONS[kind] : [kind, GENERAL_STATES[kind]];
    this.code = code;
    this.sqlState = sqlState ?? usualState;
    if (position !== undefined) this.position = position;
    if (constraint !== undefined) this.constraint = constraint;
  }
}

/** The same fault in other words, or with more details. */
export function restate(error: QuoinError, message: string, details: ErrorDetails = {}): QuoinError {
  const { code, sqlState, position, constraint, cause } = error;
  return new QuoinError(code, message, { sqlState, position, constraint, cause, ...details });
}

/** An error as plain data, which a plan or a kernel holds until a row meets it. */
export interface Fault {
  /** DATA if it is absent. */
  readonly code?: ErrorCode;
  readonly sqlState: string;
  readonly message: string;
}

export function fault(condition: Condition, message: string): Fault {
  return { sqlState: CONDITIONS[condition][1], message };
}

export function errorOf({ code = 'DATA', sqlState, message }: Fault): QuoinError {
  return new QuoinError(code, message, { sqlState });
}

export function faultOf({ code, sqlState, message }: QuoinError): Fault {
  return { code, sqlState, message };
}

/** A broken invariant: always a bug in Quoin. */
export function internalError(what: string): QuoinError {
  return new QuoinError('INTERNAL', `Internal error: ${what}. This is a bug in Quoin; please report it.`);
}

/** Unwraps a value that an invariant guarantees. */
export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw internalError(`${what} is missing`);
  return value;
}

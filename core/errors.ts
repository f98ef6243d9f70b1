/** What kind of failure a {@link QuoinError} reports. */
export type ErrorCode =
  | 'SYNTAX'
  | 'NAME'
  | 'TYPE'
  | 'UNSUPPORTED'
  | 'DATA'
  | 'INPUT'
  | 'LIMIT'
  | 'OUT_OF_MEMORY'
  | 'CANCELLED'
  | 'TIMEOUT'
  | 'BUSY'
  | 'READ_ONLY'
  | 'WORKER_LOST'
  | 'CLOSED'
  | 'INTERNAL';

/**
 * Every failure that Quoin reports. Branch on `code`; the message is for people.
 *
 * @example
 * try {
 *   await db.query('select 1 / 0');
 * } catch (error) {
 *   if (error instanceof QuoinError && error.code === 'DATA') console.log(error.message);
 * }
 */
export class QuoinError extends Error {
  override readonly name: string = 'QuoinError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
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

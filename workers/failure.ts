import { type ErrorCode, internalError, QuoinError } from '../core/errors.ts';

/** An error as data, since a thrown one loses its class and code between threads. */
export interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
  readonly sqlState?: string;
  readonly position?: number;
  readonly constraint?: string;
  /** Where a bug was hit, for the report. */
  readonly stack?: string;
}

/** Gives a code to whatever was thrown. */
export function toQuoinError(error: unknown): QuoinError {
  if (error instanceof QuoinError) return error;
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof RangeError && /call stack/i.test(message)) {
    return new QuoinError('LIMIT', 'The statement is nested too deeply. Split it into smaller ones.');
  }
  if (error instanceof RangeError && /allocat/i.test(message)) {
    return new QuoinError(
      'OUT_OF_MEMORY',
      `The system refused memory (${message}). Lower memoryLimit, or lift any cap on address space (ulimit -v).`,
    );
  }
  if (/^(?:Invalid string length|Cannot create a string longer)/.test(message)) {
    return new QuoinError('LIMIT', 'A text is longer than a JavaScript string can be. Work on smaller parts of it.');
  }
  const bug = internalError(message);
  if (error instanceof Error) bug.stack = error.stack;
  return bug;
}

export function toFailure(error: unknown): Failure {
  const { code, message, sqlState, position, constraint, stack } = toQuoinError(error);
  return { code, message, sqlState, position, constraint, stack: code === 'INTERNAL' ? stack : undefined };
}

export function fromFailure({ code, message, stack, ...details }: Failure): QuoinError {
  const cause = stack === undefined ? undefined : Object.assign(new Error(message), { stack });
  return new QuoinError(code, message, { ...details, cause });
}

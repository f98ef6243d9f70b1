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
  /** What a function of the user's own threw. */
  readonly thrown?: Thrown;
}

type Thrown = { readonly error: Pick<Error, 'name' | 'message' | 'stack'> } | { readonly value: unknown };

/** An error that carries to the caller what the user's own code threw. */
export class UserCodeError extends QuoinError {}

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
  const thrown = error instanceof UserCodeError ? thrownAsData(error.cause) : undefined;
  return { code, message, sqlState, position, constraint, stack: code === 'INTERNAL' ? stack : undefined, thrown };
}

const LONGEST_THROWN_TEXT = 10_000;

/** An error keeps those of its own fields that are plain values, such as its `code`. */
function thrownAsData(thrown: unknown): Thrown {
  const plain = (value: unknown): unknown => {
    if (typeof value === 'string') return value.slice(0, LONGEST_THROWN_TEXT);
    return typeof value === 'number' || typeof value === 'boolean' ? value : undefined;
  };
  if (!(thrown instanceof Error)) return { value: plain(thrown) };
  const { name, message, stack } = thrown;
  const fields = Object.entries({ ...thrown, name, message, stack }).map(([key, value]) => [key, plain(value)]);
  return { error: Object.fromEntries(fields.filter(([, value]) => value !== undefined)) };
}

export function fromFailure({ code, message, stack, thrown, ...details }: Failure): QuoinError {
  if (thrown) {
    const cause = 'error' in thrown ? Object.assign(new Error(), thrown.error) : thrown.value;
    return new UserCodeError(code, message, { ...details, cause });
  }
  const cause = stack === undefined ? undefined : Object.assign(new Error(message), { stack });
  return new QuoinError(code, message, { ...details, cause });
}

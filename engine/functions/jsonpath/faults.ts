import { QuoinError, restate } from '../../../core/errors.ts';
import type { Condition } from '../../../core/sql-states.ts';

/**
 * A fault that lies in the data, such as a missing key. A filter takes it for unknown, and `silent` ignores it. It is no
 * Error, since gathering a stack for each row would take most of the time. A QuoinError is never ignored.
 */
export class PathFault {
  constructor(
    readonly condition: Condition | QuoinError,
    readonly message: string,
  ) {}

  toError(): QuoinError {
    const { condition } = this;
    const message = `In a JSON path, ${this.message}`;
    return condition instanceof QuoinError ? restate(condition, message) : new QuoinError(condition, message);
  }
}

/** Runs code that paths share with SQL, whose DATA errors are faults here. They keep their state unless one is given. */
export function softly<T>(compute: () => T, condition?: Condition): T {
  try {
    return compute();
  } catch (error) {
    if (!(error instanceof QuoinError) || error.code !== 'DATA') throw error;
    throw new PathFault(
      condition ?? error,
      error.message.replace(/^[A-Z](?=[a-z ])/, (first) => first.toLowerCase()),
    );
  }
}

/** Gives the fault that ends the work, if one does. */
export function faultIn(work: () => unknown): PathFault | undefined {
  try {
    work();
  } catch (error) {
    if (error instanceof PathFault) return error;
    throw error;
  }
}

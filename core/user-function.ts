import type { SqlType } from './types/sql-type.ts';

/** A function of the user's own as `db.defineFunction` was given it. */
export interface FunctionRequest {
  readonly name: string;
  /** The module's absolute path. */
  readonly path: string;
  readonly exportName: string;
  /** SQL's names for the types. */
  readonly args: readonly string[];
  readonly returns: string;
  readonly nulls: boolean;
  readonly volatile: boolean;
}

/** All that a thread needs in order to import and call one definition of such a function. */
export interface UserFunction extends Pick<FunctionRequest, 'name' | 'path' | 'exportName'> {
  /** No other definition has it, so no plan or code that was made for an earlier one can serve this. */
  readonly id: string;
  /** Of the module's file as it was defined, so that threads that import it at different times run the same code. */
  readonly digest: string;
  readonly args: readonly SqlType[];
  readonly returns: SqlType;
}

import type { ColumnFacts } from '../core/columns.ts';
import type { QuoinError } from '../core/errors.ts';
import type { ShredFacts } from '../core/shreds.ts';
import type { TableRules } from '../core/table-rules.ts';
import type { SqlType, TypeKind } from '../core/types/sql-type.ts';
import type { Value } from '../core/types/value.ts';
import type { UserFunction } from '../core/user-function.ts';
import type { Expr } from './logical/expr.ts';
import type { Scan } from './logical/plan.ts';
import type { RelationIndex } from './relation-index.ts';
import type { RelationName } from './relations.ts';

// All that the planner knows of the world: tables, views and functions, as plain facts.

/** What tells a table or a view from all others. A temporary one may have the name of a lasting one. */
export interface RelationKey {
  readonly name: string;
  readonly temporary?: boolean;
}

export interface TableKey extends RelationKey {
  /** It is in `information_schema`. */
  readonly isSystem?: boolean;
  /** It is in `pg_given`: rows that a write hands from one of its queries to another. */
  readonly isGiven?: boolean;
}

/** Where a scan's rows come from, as of one snapshot: a stored table, one of `information_schema`, or given rows. */
export interface TableSource extends TableKey {
  readonly rowCount: number;
  readonly columns: readonly ColumnFacts[];
  readonly shreds?: readonly ShredFacts[];
  readonly rules?: TableRules;
  /** Of a cluster's table. Its facts are then those of all its rows, and the version at hand is only a sample. */
  readonly sharding?: Sharding;
}

/** How a cluster's nodes hold a table. */
export interface Sharding {
  /** Names this loading of the table on every node. */
  readonly id: number;
  readonly isReplicated: boolean;
  /** The places of the columns by whose hash its rows were dealt out. */
  readonly partitionBy?: readonly number[];
}

export interface StoredTable extends TableSource {
  /** Identifies the immutable version that holds its rows. */
  readonly versionId: number;
  /** The same object for as long as no rule changes. */
  readonly rules: TableRules;
}

/** A view is plain data: its text, which is bound each time it runs, and what the names in that text mean. */
export interface ViewFacts extends RelationKey {
  readonly sql: string;
  readonly columnNames: readonly string[];
  /** The temporary ones come first, since a name without a schema prefers them. */
  readonly sources: readonly ViewSource[];
}

/** A table or view that a view's text names. */
export interface ViewSource {
  /** Its name and all its columns when the view was created. The text sees these and no others. */
  readonly writtenName: string;
  readonly writtenColumns: readonly string[];
  /** Where the view looks first. Whatever has this name shows through. */
  readonly home: SourcePlace;
  /** Where a rename has taken the relation, for as long as its old name stays free. */
  readonly moved?: SourcePlace;
}

export interface SourcePlace extends Required<RelationKey> {
  /** What each of the source's written columns is called there. */
  readonly columns: readonly string[];
}

export type RelationFacts = StoredTable | ViewFacts;

/** One snapshot of the database's names. */
export interface Catalog {
  readonly own: RelationIndex;
  /** In a scope, what the database held when the scope began. A new table or view may take the name of one, and hides it. */
  readonly shared?: RelationIndex;
  /** `pg_given.rows`, which only SQL that Quoin writes for itself has. */
  readonly given?: TableSource;
  /** Hears what each name that is looked up turns out to mean. */
  readonly onLookUp?: (name: RelationName, found: RelationFacts | undefined) => void;
}

/** What a plan records of a scalar function. */
export interface FunctionTraits {
  /** Names one overload, such as `+(date,integer)`. */
  readonly id: string;
  /** The SQL name or operator. */
  readonly name: string;
  /** NULL in any argument gives NULL. */
  readonly strict: boolean;
  /** May give NULL although no argument is NULL. */
  readonly makesNulls: boolean;
  /** May give a different result on each call, so it is never folded, moved or repeated. */
  readonly volatile: boolean;
  /** May raise an error for some arguments. */
  readonly canFail: boolean;
  /** Present for a function of the user's own, of whose cost nothing is known. */
  readonly user?: UserFunction;
}

/**
 * An argument is cast to its parameter's kind, and `any` takes it as it is. All of a call's `array` and `item` arguments
 * are cast to one type of item.
 */
export type ParameterKind = TypeKind | 'any' | 'item' | `${TypeKind}[]`;

/** How to call one overload. */
export interface Signature {
  readonly parameters: readonly ParameterKind[];
  /** The last parameter may repeat. */
  readonly variadic?: boolean;
  /** Sees the arguments after their casts. May throw a QuoinError to refuse them. */
  readonly returns: (args: readonly Expr[]) => SqlType;
}

export interface ScalarSignature extends Signature {
  readonly traits: FunctionTraits;
}

/** The engine defines each function once, and describes it to the planner here. Names are in lower case. */
export interface FunctionCatalog {
  /** Functions and operators by name; unary minus is `-` with one parameter, and LIKE is `like`. */
  readonly scalars: ReadonlyMap<string, readonly ScalarSignature[]>;
  /** Functions that only the binder calls. */
  readonly internals: ReadonlyMap<string, readonly ScalarSignature[]>;
  /** `count(*)` is `count` with no parameters. */
  readonly aggregates: ReadonlyMap<string, readonly Signature[]>;
  /** Functions that exist only with OVER. Any aggregate may take OVER too. */
  readonly windows: ReadonlyMap<string, readonly Signature[]>;
}

/** Runs expressions on the engine's kernels, so that the planner needs no interpreter. */
export interface Evaluator {
  /** The values of expressions without columns. One that fails gives its error. Batch them: a call compiles a kernel. */
  fold(constants: readonly Expr[]): (Value | QuoinError)[];
  /** How many rows of the table's sample satisfy all the predicates. Undefined if one raises an error. */
  trySample(scan: Scan, predicates: readonly Expr[]): { matched: number; sampled: number } | undefined;
}

/** In a scan, the place of the hidden column that tells where a row is stored. */
export const ROW_ID = -1;

import type { Node, WithClause } from 'libpg-query';
import { QuoinError, required } from '../../core/errors.ts';

// Reading PostgreSQL's parse tree, and refusing the parts of it that Quoin lacks.

type KeysOfEach<T> = T extends unknown ? keyof T : never;

/** The parser wraps each node in an object whose only key names its kind. */
export type NodeKind = KeysOfEach<Node>;
export type NodeBody<Kind extends NodeKind> = Extract<Node, Record<Kind, unknown>>[Kind];

export function kindOf(node: Node): NodeKind {
  return Object.keys(node)[0] as NodeKind;
}

/** The node's body, if it is of that kind. */
export function nodeAs<Kind extends NodeKind>(node: Node | undefined, kind: Kind): NodeBody<Kind> | undefined {
  return (node as Partial<Record<Kind, NodeBody<Kind>>> | undefined)?.[kind];
}

/** The body of a node that Quoin supports in only one kind. */
export function unwrap<Kind extends NodeKind>(node: Node | undefined, kind: Kind): NodeBody<Kind> {
  const body = nodeAs(node, kind);
  if (body === undefined) throw unsupportedNode(required(node, kind));
  return body;
}

export function stringsOf(nodes: readonly Node[] = []): string[] {
  return nodes.map((node) => unwrap(node, 'String').sval ?? '');
}

/** The node and every object inside it, in no particular order. A constant's value is left unread, since reading may pin it. */
export function partsOf(node: object): Readonly<Record<string, unknown>>[] {
  const parts = [node as Record<string, unknown>];
  const constants: Record<string, unknown>[] = [];
  for (const part of parts) {
    for (const value of Object.values(part)) {
      if (typeof value === 'object' && value !== null)
        (part.A_Const ? constants : parts).push(value as Record<string, unknown>);
    }
  }
  return parts.concat(constants);
}

export function nodesIn<Kind extends NodeKind>(node: object, kind: Kind): NodeBody<Kind>[] {
  return partsOf(node).flatMap((part) => (kind in part ? [part[kind] as NodeBody<Kind>] : []));
}

/** Where the node's text begins, which for an operator is its left operand. It walks the whole node. */
export function startOf(node: object | undefined): number | undefined {
  let start: number | undefined;
  for (const { location } of partsOf(node ?? {})) {
    if (typeof location === 'number' && location >= 0) start = Math.min(start ?? location, location);
  }
  return start;
}

/** Where the parser places the node, in UTF-8 bytes, if it does. */
export function locationOf(node: Node): number | undefined {
  return (Object.values(node)[0] as { location?: number } | undefined)?.location;
}

export function unsupported(what: string, advice?: string): QuoinError {
  return new QuoinError('UNSUPPORTED', `${what} is not supported.${advice ? ` ${advice}` : ''}`);
}

/** What users call the parser's fields and nodes. The rest are named by splitting the parser's own word. */
const SQL_NAMES: Readonly<Record<string, string>> = {
  AlterSeqStmt: 'ALTER SEQUENCE (use ALTER TABLE … ALTER COLUMN … RESTART)',
  ConstraintsSetStmt: 'SET CONSTRAINTS (declare the foreign key INITIALLY DEFERRED)',
  CreateSeqStmt: 'CREATE SEQUENCE (use a serial or identity column)',
  NamedArgExpr: 'A named argument for this function',
  VacuumStmt: 'VACUUM or ANALYZE (tables need neither)',
  SetToDefault: 'DEFAULT in this place',
  VariableSetStmt: 'SET',
  VariableShowStmt: 'SHOW',
  bsval: 'A bit string',
  catalogname: 'A database name',
  collClause: 'COLLATE on a column',
  func_variadic: 'VARIADIC',
  indirection: 'A subscript or field selection',
  inhRelations: 'INHERITS',
  intoClause: 'SELECT INTO in this place',
  lockingClause: 'FOR UPDATE or FOR SHARE on a set operation or VALUES',
  options: 'WITH (options)',
  partbound: 'PARTITION OF',
  partspec: 'PARTITION BY on a table',
  repeatable: 'TABLESAMPLE … REPEATABLE',
};

function sqlNameOf(word: string): string {
  if (Object.hasOwn(SQL_NAMES, word)) return SQL_NAMES[word];
  return word
    .replace(/_?(Stmt|Clause|clause|Expr)$/, '')
    .replace(/([a-z])_?([A-Z])|_/g, '$1 $2')
    .toUpperCase();
}

export function unsupportedNode(node: Node): QuoinError {
  return unsupported(sqlNameOf(kindOf(node)));
}

/**
 * Refuses whatever a reader left of a node. Every reader names the fields that it understands and passes the rest
 * here, and the compiler rejects a field that is named but unused, so no clause can be dropped in silence:
 *
 *     const { arg, typeName, ...rest } = cast;
 *     refuseRest(rest);
 */
export function refuseRest(rest: object): void {
  for (const field in rest) {
    if (!POSITION_FIELDS.has(field)) throw unsupported(sqlNameOf(field));
  }
}

const POSITION_FIELDS: ReadonlySet<string> = new Set([
  'location',
  'arg_location',
  'list_start',
  'list_end',
  'rexpr_list_start',
  'rexpr_list_end',
]);

/** Refuses an option that the parser always reports, unless it has the value that stands for its absence. */
export function refuseUnless<T>(value: T | undefined, absent: T, what: string): void {
  if (value !== undefined && value !== absent) throw unsupported(what);
}

const syntaxKeys = new WeakMap<Node, string>();

/** Text that is equal for two nodes that are written alike, wherever they stand. */
export function syntaxKey(node: Node): string {
  let key = syntaxKeys.get(node);
  if (key === undefined) {
    key = JSON.stringify(node, (field, value: unknown) => (POSITION_FIELDS.has(field) ? undefined : value));
    syntaxKeys.set(node, key);
  }
  return key;
}

/** The body of an INSERT, UPDATE, DELETE or MERGE. */
export function rowWriteOf(node: Node | undefined): { readonly withClause?: WithClause } | undefined {
  return (
    nodeAs(node, 'InsertStmt') ?? nodeAs(node, 'UpdateStmt') ?? nodeAs(node, 'DeleteStmt') ?? nodeAs(node, 'MergeStmt')
  );
}

export function holdsWrite(clause: WithClause | undefined): boolean {
  return clause?.ctes?.some((query) => rowWriteOf(unwrap(query, 'CommonTableExpr').ctequery)) ?? false;
}

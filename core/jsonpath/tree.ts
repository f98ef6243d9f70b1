// A parsed SQL/JSON path. An expression gives a sequence of items, and a predicate is true, false or unknown.

export const PATH_LIMITS = {
  /** Of a path as written, and of its canonical text, in which a number such as `1e9999` is spelled out. */
  characters: 1024 * 1024,
  /** Of operators, filters and subscripts inside each other. Each step of a chain counts as one more. */
  depth: 500,
} as const;

export interface JsonPath {
  /** Otherwise it is lax: arrays are unwrapped where they are not expected, and what is missing is no error. */
  readonly isStrict: boolean;
  readonly body: PathNode;
}

export type Arithmetic = '+' | '-' | '*' | '/' | '%';
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=';

export type Expression =
  /** A scalar, as JSONB's canonical text. */
  | { readonly kind: 'literal'; readonly json: string }
  | { readonly kind: '$' | '@' | 'last' }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'sign'; readonly operator: '+' | '-'; readonly operand: PathNode }
  | { readonly kind: 'arithmetic'; readonly operator: Arithmetic; readonly left: PathNode; readonly right: PathNode }
  /** The head is never a chain. */
  | { readonly kind: 'chain'; readonly head: PathNode; readonly steps: readonly Step[] };

export type Predicate =
  | { readonly kind: 'logic'; readonly operator: '&&' | '||'; readonly left: Predicate; readonly right: Predicate }
  | {
      readonly kind: 'compare';
      readonly operator: Comparison | 'starts with';
      readonly left: PathNode;
      readonly right: PathNode;
    }
  | { readonly kind: 'not'; readonly operand: Predicate }
  | { readonly kind: 'is unknown'; readonly operand: Predicate }
  | { readonly kind: 'exists'; readonly operand: PathNode }
  | LikeRegex;

export interface LikeRegex {
  readonly kind: 'like_regex';
  readonly operand: PathNode;
  readonly pattern: string;
  /** Some of `ismxq`, in that order. */
  readonly flags: string;
}

export type PathNode = Expression | Predicate;

export const PLAIN_METHODS = [
  'type',
  'size',
  'keyvalue',
  'abs',
  'floor',
  'ceiling',
  'double',
  'number',
  'integer',
  'bigint',
  'boolean',
  'string',
  'date',
] as const;
export const TIME_METHODS = ['time', 'time_tz', 'timestamp', 'timestamp_tz'] as const;
export type MethodName = (typeof PLAIN_METHODS)[number] | (typeof TIME_METHODS)[number] | 'decimal' | 'datetime';

export interface Method {
  readonly kind: 'method';
  readonly name: MethodName;
  /** As JSON: whole numbers, or the template of `datetime`. */
  readonly args: readonly string[];
}

export interface Subscript {
  readonly from: PathNode;
  readonly to?: PathNode;
}

export type Step =
  /** The key as a JSON string. */
  | { readonly kind: 'member'; readonly key: string }
  | { readonly kind: '.*' | '[*]' }
  | { readonly kind: 'subscripts'; readonly subscripts: readonly Subscript[] }
  /** Levels below the item, which is level 0. `last` is Infinity. */
  | { readonly kind: '.**'; readonly from: number; readonly to: number }
  | { readonly kind: 'filter'; readonly predicate: Predicate }
  | Method;

const PREDICATE_KINDS: ReadonlySet<string> = new Set(['logic', 'compare', 'not', 'is unknown', 'exists', 'like_regex']);

export function isPredicate(node: PathNode): node is Predicate {
  return PREDICATE_KINDS.has(node.kind);
}

/** How tightly each binary operator binds. A sign binds tighter than all. */
export const PRECEDENCE: ReadonlyMap<string, number> = new Map(
  [['||'], ['&&'], ['==', '!=', '<', '<=', '>', '>=', 'starts with'], ['+', '-'], ['*', '/', '%']].flatMap(
    (operators, precedence) => operators.map((operator) => [operator, precedence] as const),
  ),
);
export const SIGN_PRECEDENCE = 5;

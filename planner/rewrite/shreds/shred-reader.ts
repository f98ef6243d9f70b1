// The expressions that shreds can stand in for. `core/shreds.ts` says what a shred holds.

import { tapeOfText } from '../../../core/json/convert.ts';
import { NODE } from '../../../core/json/tape.ts';
import { membersIn, nodeAt, type TapeNode, textIn } from '../../../core/json/walk.ts';
import { isRest, samePlace } from '../../../core/shreds.ts';
import { readExactNumber } from '../../../core/types/decimal.ts';
import { BOOLEAN, isInteger, NUMERIC, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import { fitsType } from '../../../core/types/value.ts';
import { bufferOf } from '../../../core/vectors/read.ts';
import { callInternal } from '../../bind/call.ts';
import type { PlanContext } from '../../context.ts';
import { caseOf, coalesce } from '../../logical/construct.ts';
import {
  allOf,
  anyOf,
  type Column,
  type ColumnId,
  compare,
  type Expr,
  isNull,
  literal,
  mapArgs,
  not,
} from '../../logical/expr.ts';
import type { Scan } from '../../logical/plan.ts';
import type { ScannedTable } from '../../scanned-table.ts';
import { castTo, isNumber } from '../../typing/coercion.ts';
import { keysOfStep, type StepResult } from './path-steps.ts';

interface Shred {
  readonly typed: Column;
  readonly rest?: Column;
}

/** A JSONB column of one scan, and the shreds of it that the query has come to read. */
export class ScannedDocument {
  readonly read: Scan['columns'][number][] = [];

  constructor(
    private readonly table: ScannedTable,
    private readonly source: number,
    private readonly context: PlanContext,
  ) {}

  get hasShreds(): boolean {
    return this.table.shreds().some(({ source }) => source === this.source);
  }

  shredAt(path: readonly string[]): Shred | undefined {
    const [typed, rest] = [false, true].map((wantsRest) => this.columnOf(path, wantsRest));
    return typed && { typed, rest };
  }

  private columnOf(path: readonly string[], wantsRest: boolean): Column | undefined {
    const { table, source, read } = this;
    const shreds = table.shreds();
    const place = shreds.findIndex((shred) => isRest(shred) === wantsRest && samePlace(shred, { source, path }));
    if (place < 0) return undefined;
    const index = table.columns.length + place;
    const known = read.find((scanned) => scanned.index === index);
    if (known) return known.column;
    const name = [table.columns[source].name, ...path].join('.') + (wantsRest ? ' rest' : '');
    const column = this.context.newColumn(name, shreds[place].type);
    read.push({ column, index });
    return column;
  }
}

interface Place {
  readonly document: ScannedDocument;
  readonly path: readonly string[];
}

/** A longer literal is not worth taking apart, nor is a longer number one that a shred has. */
const [LONGEST_PATTERN, LONGEST_NUMBER] = [1024, 30];

export class ShredReader {
  constructor(
    private readonly documents: ReadonlyMap<ColumnId, ScannedDocument>,
    private readonly context: PlanContext,
  ) {}

  inValue(expr: Expr): Expr {
    return this.replacementOf(expr) ?? mapArgs(expr, (arg) => this.inValue(arg));
  }

  /** For an expression of which it only matters whether it is true. */
  inCondition(expr: Expr): Expr {
    if (expr.kind === 'and' || expr.kind === 'or') return mapArgs(expr, (arg) => this.inCondition(arg));
    if (expr.kind !== 'call' || (expr.fn.name !== '@>' && expr.fn.name !== '<@')) return expr;
    const [whole, part] = expr.fn.name === '@>' ? expr.args : expr.args.toReversed();
    const place = part.kind === 'literal' && this.placeOf(whole, 'document');
    if (!place || typeof part.value !== 'string' || part.value.length > LONGEST_PATTERN) return expr;
    const tape = bufferOf(tapeOfText(part.value));
    const tests: Expr[] = [];
    const root = nodeAt(tape, 0);
    const areEnough = root.kind === NODE.object && addTests(tests, place, tape, root);
    return allOf(areEnough ? tests : [...tests, expr]);
  }

  private replacementOf(expr: Expr): Expr | undefined {
    const [operand] = expr.args;
    if (expr.kind === 'isNull') {
      const shred = this.shredOf(operand, 'text');
      return shred && allOf([shred.typed, shred.rest ?? []].flat().map(isNull));
    }
    if (expr.kind === 'cast') {
      const isOfText = operand.type.kind === 'text';
      const shred = this.shredOf(operand, isOfText ? 'text' : 'document');
      if (!shred || !castsAlike(shred.typed.type, expr.type, isOfText)) return undefined;
      return either(shred, castTo(shred.typed, expr.type), (rest) => ({
        ...expr,
        args: [isOfText ? this.textOf(rest) : rest],
      }));
    }
    const shred = this.shredOf(expr, 'text');
    return shred && either(shred, spelled(shred.typed), (rest) => this.textOf(rest));
  }

  private textOf(document: Expr): Expr {
    return callInternal(this.context, 'jsonb_as_text', [document]);
  }

  private shredOf(expr: Expr, result: StepResult): Shred | undefined {
    const place = this.placeOf(expr, result);
    return place?.document.shredAt(place.path);
  }

  /** Reading a key pins it if it is a parameter, so that comes after finding a document that has shreds. */
  private placeOf(expr: Expr, result: StepResult): Place | undefined {
    if (expr.kind === 'column') {
      const document = result === 'document' ? this.documents.get(expr.id) : undefined;
      return document?.hasShreds ? { document, path: [] } : undefined;
    }
    const keysOf = keysOfStep(expr, result);
    const outer = keysOf && this.placeOf(expr.args[0], 'document');
    const keys = outer && keysOf();
    return keys && { ...outer, path: [...outer.path, ...keys] };
  }
}

function either({ rest }: Shred, ofTyped: Expr, ofRest: (rest: Column) => Expr): Expr {
  return rest ? coalesce(ofTyped, ofRest(rest)) : ofTyped;
}

function spelled(typed: Column): Expr {
  if (typed.type.kind !== 'boolean') return castTo(typed, TEXT);
  return caseOf(TEXT, [typed, literal('true', TEXT), not(typed), literal('false', TEXT), literal(null, TEXT)]);
}

/** Whether a cast of a shred's value gives what that of its JSON does. A text with a fraction is no integer. */
function castsAlike(shred: SqlType, to: SqlType, isOfText: boolean): boolean {
  if (shred.kind === 'boolean') return to.kind === 'boolean';
  return isNumber(shred) && isNumber(to) && !(isOfText && shred.kind === 'numeric' && isInteger(to));
}

/** Adds tests that a document passes if it contains the object, and tells whether it does so only then. */
function addTests(tests: Expr[], { document, path }: Place, tape: Buffer, object: TapeNode): boolean {
  let areEnough = object.end > object.start;
  for (const [key, value] of membersIn(tape, object)) {
    const inner = { document, path: [...path, textIn(tape, key)] };
    if (value.kind === NODE.object) {
      areEnough = addTests(tests, inner, tape, value) && areEnough;
      continue;
    }
    const shred = document.shredAt(inner.path);
    const wanted = shred && literalOf(tape, value, shred.typed.type);
    // An equal number may be spelled in a way that only the rest holds.
    const rest = value.kind === NODE.number ? shred?.rest : undefined;
    if (wanted) tests.push(anyOf([compare('=', shred.typed, wanted), ...(rest ? [not(isNull(rest))] : [])]));
    areEnough &&= wanted !== undefined && !rest;
  }
  return areEnough;
}

function literalOf(tape: Buffer, node: TapeNode, type: SqlType): Expr | undefined {
  if (node.kind === NODE.string) return type.kind === 'text' ? literal(textIn(tape, node), TEXT) : undefined;
  if (node.kind === NODE.true || node.kind === NODE.false) {
    return type.kind === 'boolean' ? literal(node.kind === NODE.true, BOOLEAN) : undefined;
  }
  const isShortNumber = node.kind === NODE.number && node.end - node.start <= LONGEST_NUMBER;
  const number = isShortNumber ? readExactNumber(textIn(tape, node)) : undefined;
  if (number && type.kind === 'numeric') return literal(number, NUMERIC);
  return number?.scale === 0 && isInteger(type) && fitsType(number.unscaled, type)
    ? literal(number.unscaled, type)
    : undefined;
}

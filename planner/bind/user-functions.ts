// Checks the name and the types of a function of the user's own, and adds it to the functions that SQL can call.

import { QuoinError, restate } from '../../core/errors.ts';
import { foldCase } from '../../core/names.ts';
import { arrayOf, NUMERIC, type SqlType, TEXT } from '../../core/types/sql-type.ts';
import { withoutResolution } from '../../core/types/time-resolution.ts';
import type { FunctionRequest, UserFunction } from '../../core/user-function.ts';
import type { FunctionCatalog, ScalarSignature } from '../catalog.ts';
import { type ParsedStatement, parseSql } from '../parse/parse.ts';
import { nodesIn } from '../parse/tree.ts';
import { readTypeName, resolveType } from '../parse/type-name.ts';
import { unknownFunction } from './call.ts';

/** Much is bound before any catalog is asked, such as COALESCE and `now`, so only binding a call tells that a name is free. */
export function checkNameIsFree(
  { name, args }: FunctionRequest,
  builtIn: FunctionCatalog,
  bind: (call: ParsedStatement) => unknown,
): void {
  const folded = foldCase(name);
  const isUnknown = (count: number): boolean => {
    try {
      bind(parseSql(`select ${name}(${new Array(count).fill('null')})`)[0]);
      return false;
    } catch (error) {
      if (!(error instanceof QuoinError)) throw error;
      return error.message.startsWith(unknownFunction(builtIn, folded).message);
    }
  };
  if (!builtIn.scalars.has(folded) && !builtIn.internals.has(folded) && [0, 1, args.length].every(isUnknown)) return;
  throw new QuoinError('INPUT', `Cannot define ${name}: SQL already uses that name. Choose another.`);
}

/** As in PostgreSQL, a length or a precision of time means nothing here. An argument takes any NUMERIC. */
export function typesOfFunction({ name, args, returns }: FunctionRequest): Pick<UserFunction, 'args' | 'returns'> {
  const read = (written: string, isArgument: boolean): SqlType => {
    try {
      return withoutModifiers(typeNamed(written), isArgument);
    } catch (error) {
      if (!(error instanceof QuoinError)) throw error;
      const reason =
        error.code === 'SYNTAX' ? `${JSON.stringify(written)} is not a type.` : error.message.split('\n')[0];
      throw restate(error, `Cannot define ${name}. ${reason}`, { position: undefined });
    }
  };
  return { args: args.map((written) => read(written, true)), returns: read(returns, false) };
}

function withoutModifiers(type: SqlType, isArgument: boolean): SqlType {
  if (type.kind === 'array') return arrayOf(withoutModifiers(type.item, isArgument));
  if (type.kind === 'decimal') return isArgument ? NUMERIC : type;
  return type.kind === 'text' ? TEXT : withoutResolution(type);
}

function typeNamed(written: string): SqlType {
  const statements = parseSql(`select cast(null as ${written}\n)`);
  const casts = nodesIn(statements[0].tree, 'TypeCast');
  const isOneType =
    statements.length === 1 && casts.length === 1 && nodesIn(statements[0].tree, 'ResTarget').length === 1;
  if (!isOneType) throw new QuoinError('SYNTAX', 'Expected one type.');
  return resolveType(readTypeName(casts[0].typeName));
}

/** It replaces any function whose name differs only in case. SQL may write the name without quotes, or exactly. */
export function withUserFunction(
  functions: FunctionCatalog,
  user: UserFunction,
  { nulls, volatile }: FunctionRequest,
): FunctionCatalog {
  const { id, name, args, returns } = user;
  const signature: ScalarSignature = {
    traits: { id, name, strict: !nulls, makesNulls: true, volatile, canFail: true, user },
    parameters: args.map(({ kind }) => (kind === 'array' ? 'any' : kind)),
    returns: () => returns,
  };
  const scalars = new Map([...functions.scalars].filter(([known]) => foldCase(known) !== foldCase(name)));
  return { ...functions, scalars: scalars.set(name, [signature]).set(foldCase(name), [signature]) };
}

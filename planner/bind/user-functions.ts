// Checks the name and the types of a function of the user's own, and adds it to the functions that SQL can call.

import { QuoinError, restate } from '../../core/errors.ts';
import { foldCase } from '../../core/names.ts';
import { NUMERIC, type SqlType } from '../../core/types/sql-type.ts';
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
  try {
    bind(parseSql(`select ${name}(${args.map(() => 'null')})`)[0]);
  } catch (error) {
    if (!(error instanceof QuoinError)) throw error;
    const isTaken = builtIn.scalars.has(folded) || builtIn.internals.has(folded);
    if (!isTaken && error.message.startsWith(unknownFunction(builtIn, folded).message)) return;
  }
  throw new QuoinError('INPUT', `Cannot define ${name}: SQL already uses that name. Choose another.`);
}

/** As in PostgreSQL, a length or a precision of time means nothing here. An argument takes any NUMERIC. */
export function typesOfFunction({ name, args, returns }: FunctionRequest): Pick<UserFunction, 'args' | 'returns'> {
  const read = (written: string): SqlType => {
    try {
      const type = typeNamed(written);
      return type.kind === 'text' || 'resolution' in type ? { kind: type.kind as 'text' } : type;
    } catch (error) {
      if (!(error instanceof QuoinError)) throw error;
      const reason =
        error.code === 'SYNTAX' ? `${JSON.stringify(written)} is not a type.` : error.message.split('\n')[0];
      throw restate(error, `Cannot define ${name}. ${reason}`, { position: undefined });
    }
  };
  return { args: args.map(read).map((type) => (type.kind === 'decimal' ? NUMERIC : type)), returns: read(returns) };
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
    parameters: args.map(({ kind }) => kind),
    returns: () => returns,
  };
  const scalars = new Map([...functions.scalars].filter(([known]) => foldCase(known) !== foldCase(name)));
  return { ...functions, scalars: scalars.set(name, [signature]).set(foldCase(name), [signature]) };
}

import type { SqlType } from '../../../core/types/sql-type.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { i32 } from '../../../wasm/scalars.ts';
import type { Argument, Emitter } from '../../functions/definition.ts';
import { callHost } from '../../runtime/host-services.ts';
import { formOf, inForm, mapParts } from '../../values/datum.ts';
import { loadField, RowLayout, storeField } from '../../values/row-layout.ts';
import { anyNull, type Cell, widestShape } from '../../values/shape.ts';
import type { Kernel } from '../kernel.ts';
import { JOB_ARENA } from '../run.ts';
import { CellVariable } from './cell-variable.ts';
import { evaluate } from './evaluate.ts';
import type { Row } from './row.ts';

/** Computes a function call or a cast by its one definition, and sees to NULLs for it. */
export function emitCall(row: Row, expr: Expr): Cell {
  const { f, k, columns } = row;
  const { shape, code } = columns.factsOf(expr);
  if (!code) return new CellVariable(f, shape);
  const fn = expr.kind === 'call' ? expr.fn : undefined;
  if (fn?.user) k.program.imports.add(fn.user);
  const strict = fn?.strict ?? true;
  const cells = expr.args.map((arg) => evaluate(row, arg));
  const args = cells.map(({ datum, isNull }, index): Argument => {
    const domain = columns.domainOf(expr.args[index]);
    return Object.assign(domain, { datum: inForm(formOf(domain), datum), isNull: strict ? undefined : isNull });
  });
  const emitter: Emitter = {
    f,
    failIf: (condition, fault) => k.failIf(condition, fault),
    allocate: (length) => k.allocate(length),
    constantBytes: (bytes) => k.constantBytes(bytes),
    constantNumber: (value) => k.i32(value),
    threadBytes: (size) => k.addressOf(k.program.zeroedBuffer(size)),
    takeThreadBytes: (size) => {
      const address = k.take(k.program.keptBytes(JOB_ARENA), size);
      f.fillMemory(address, i32(0), size);
      return address;
    },
    once: (key, generate) => row.once(key, generate),
    callHost: (operands) => {
      const { datum, isNull } = emitHostCall(k, fn?.id, operands, expr.type);
      return { ...datum, isNull };
    },
  };
  const compute = (): Cell => {
    if (code.kind === 'hosted') return emitHostCall(k, fn?.id, args, expr.type);
    const datum = code.emit(emitter, args);
    return { datum: mapParts(datum, (part) => f.let(part)), isNull: datum.isNull && f.let(datum.isNull) };
  };
  const nullArgument = strict ? anyNull(cells) : undefined;
  if (nullArgument && (code.kind === 'hosted' || code.needsLiveArguments)) {
    const result = new CellVariable(f, shape);
    row.if(nullArgument.isZero(), () => result.set(compute()));
    return result;
  }
  const { datum, isNull } = compute();
  const resultIsNull = shape.nullable ? anyNull([{ isNull }, { isNull: nullArgument }]) : undefined;
  return { datum: inForm(formOf(shape), datum), isNull: resultIsNull && f.let(resultIsNull) };
}

/** Leaves the arguments in the frame, calls out to JavaScript, and reads the result from there. */
function emitHostCall(k: Kernel, functionId: string | undefined, args: readonly Argument[], type: SqlType): Cell {
  const { f, program } = k;
  const layout = new RowLayout();
  const fields = args.map((arg) => layout.add(widestShape(arg.type)));
  const result = layout.add(widestShape(type));
  const slot = program.slot(layout.size);
  const address = f.let(k.addressOf(slot));
  for (const [index, arg] of args.entries()) storeField(f, fields[index], address, arg);
  const formats = fields.map(({ format }) => format);
  const id = program.hostCallId({
    functionId,
    slot,
    args: formats,
    result: result.format,
    scratchRegion: k.scratch().id,
    isOptional: k.isAttempting,
  });
  const [errorId] = f.call(callHost, i32(id));
  f.if(errorId, () => k.fail(errorId));
  return loadField(f, result, address);
}

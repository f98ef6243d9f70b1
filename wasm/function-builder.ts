import { ByteWriter } from './bytes.ts';
import type { Width } from './memory.ts';
import { I32_CONST, I64_CONST, LOCAL_GET, type Operand, type WasmType, writeMemoryOffset } from './operand.ts';
import type { Routine } from './routine.ts';
import { F32, F64, I32, I64, i32 } from './scalars.ts';
import { V128 } from './simd.ts';

/** A local that may be assigned. */
export type Variable<T extends Operand> = T & { readonly assignable: true };

/** Where a jump lands: after a block, or at the top of a loop. */
export interface Label {
  readonly depth: number;
}

/** A function's encoded body. Its calls are left blank, so that it can be linked into any module. */
export interface FunctionBody {
  readonly bytes: Uint8Array;
  readonly calls: readonly { readonly position: number; readonly callee: Routine }[];
}

const [BLOCK, LOOP, IF, ELSE, END, BR, BR_IF, RETURN] = [0x02, 0x03, 0x04, 0x05, 0x0b, 0x0c, 0x0d, 0x0f];
const [UNREACHABLE, CALL, CALL_INDIRECT, DROP, LOCAL_SET, NO_RESULT] = [0x00, 0x10, 0x11, 0x1a, 0x21, 0x40];

/** A call's bytes, and where they leave two for its callee's index, which is also that of its type, and for its place in the table. */
export const PLAIN_CALL = { blank: Uint8Array.of(CALL, 0, 0), index: 1 } as const;
export const LINKED_CALL = {
  blank: Uint8Array.of(I32_CONST, 0, 0, CALL_INDIRECT, 0, 0, 0),
  place: 1,
  index: 4,
} as const;
const STORE = new Map<WasmType, number>([
  [I32, 0x36],
  [I64, 0x37],
  [F32, 0x38],
  [F64, 0x39],
  [V128, 0xfd0b],
]);
const STORE_FROM_I32: Readonly<Record<Width, number>> = { 1: 0x3a, 2: 0x3b, 4: 0x36, 8: UNREACHABLE };
const STORE_FROM_I64: Readonly<Record<Width, number>> = { 1: 0x3c, 2: 0x3d, 4: 0x3e, 8: 0x37 };

/** Writes one function, statement by statement. */
export class FunctionBuilder {
  private readonly localTypes: WasmType[];
  private readonly parameterCount: number;
  private readonly prologue = new ByteWriter(128);
  private readonly body = new ByteWriter();
  private readonly calls: { position: number; callee: Routine }[] = [];
  private code = this.body;
  private depth = 0;

  constructor(parameters: readonly WasmType[]) {
    this.localTypes = [...parameters];
    this.parameterCount = parameters.length;
  }

  /** Of the statements so far. */
  get codeBytes(): number {
    return this.body.length;
  }

  parameters(): Operand[] {
    return this.localTypes.slice(0, this.parameterCount).map((type, index) => localOf(type, index));
  }

  /** Evaluates now, once. */
  let<T extends Operand>(value: T): T {
    return value.opcode === I32_CONST || value.opcode === I64_CONST ? value : this.variable(value);
  }

  /** Evaluates once, at the top of the function. The value may read only parameters, memory and other such values. */
  hoist<T extends Operand>(value: T): Variable<T> {
    const { code } = this;
    this.code = this.prologue;
    const local = this.variable(value);
    this.code = code;
    return local;
  }

  variable<T extends Operand>(initial: T): Variable<T> {
    const local = this.newLocal(initial.wasmType);
    this.set(local, initial);
    return local;
  }

  set<T extends Operand>(variable: Variable<T>, value: NoInfer<T>): void {
    value.writeTo(this.code);
    this.popInto(variable);
  }

  increment(variable: Variable<I32>, step: I32 | number = 1): void {
    this.set(variable, variable.add(step));
  }

  /** Evaluates for the side effect alone. */
  discard(value: Operand): void {
    value.writeTo(this.code);
    this.code.byte(DROP);
  }

  store(address: I32, value: Operand, offset = 0): void {
    this.writeStore(STORE.get(value.wasmType) ?? UNREACHABLE, address, value, offset);
  }

  /** Stores the low `width` bytes of an integer. */
  storeNarrow(width: Width, address: I32, value: I32 | I64, offset = 0): void {
    this.writeStore((value instanceof I32 ? STORE_FROM_I32 : STORE_FROM_I64)[width], address, value, offset);
  }

  /** Copies bytes by a call into the runtime: slow for a few, fast for many. The ranges may overlap. */
  copyMemory(target: I32, source: I32, length: I32): void {
    for (const operand of [target, source, length]) operand.writeTo(this.code);
    this.code.bytes(Uint8Array.of(0xfc, 10, 0, 0));
  }

  fillMemory(target: I32, byte: I32, length: I32): void {
    for (const operand of [target, byte, length]) operand.writeTo(this.code);
    this.code.bytes(Uint8Array.of(0xfc, 11, 0));
  }

  if(condition: I32, then: () => void, otherwise?: () => void): void {
    condition.writeTo(this.code);
    this.nest(IF, () => {
      then();
      if (!otherwise) return;
      this.code.byte(ELSE);
      otherwise();
    });
  }

  /** A jump to `exit` leaves the block. */
  block(body: (exit: Label) => void): void {
    this.nest(BLOCK, body);
  }

  /** Runs the body once; a jump to `again` runs it again. */
  loop(body: (again: Label) => void): void {
    this.nest(LOOP, body);
  }

  jump(label: Label): void {
    this.code.byte(BR);
    this.code.unsigned(this.depth - label.depth);
  }

  jumpIf(condition: I32, label: Label): void {
    condition.writeTo(this.code);
    this.code.byte(BR_IF);
    this.code.unsigned(this.depth - label.depth);
  }

  /** The condition is evaluated afresh before each round. */
  while(condition: I32, body: (exit: Label) => void): void {
    this.block((exit) => {
      this.jumpIf(condition.isZero(), exit);
      this.loop((again) => {
        body(exit);
        this.jumpIf(condition, again);
      });
    });
  }

  /** Counts from `from` while below `to`, unsigned. */
  forRange(from: I32 | number, to: I32 | number, body: (index: I32, exit: Label) => void, step = 1): void {
    const index = this.variable(i32(from));
    this.while(index.ltU(this.let(i32(to))), (exit) => {
      body(index, exit);
      this.increment(index, step);
    });
  }

  call<Parameters extends readonly Operand[], Results extends readonly Operand[]>(
    callee: Routine<Parameters, Results>,
    ...args: NoInfer<Parameters>
  ): Results {
    for (const arg of args) arg.writeTo(this.code);
    this.calls.push({ position: this.code.length, callee });
    this.code.bytes(callee.link ? LINKED_CALL.blank : PLAIN_CALL.blank);
    const results: readonly Variable<Operand>[] = callee.results.map((type) => this.newLocal(type));
    for (const result of results.toReversed()) this.popInto(result);
    return results as readonly Operand[] as Results;
  }

  return(...results: readonly Operand[]): void {
    for (const result of results) result.writeTo(this.code);
    this.code.byte(RETURN);
  }

  /** Marks a place that control never reaches. */
  unreachable(): void {
    this.code.byte(UNREACHABLE);
  }

  finish(): FunctionBody {
    const out = new ByteWriter(2 * this.localTypes.length + this.prologue.length + this.body.length + 8);
    out.list(this.localTypes.slice(this.parameterCount), (type) => {
      out.byte(1);
      out.byte(type.typeCode);
    });
    out.bytes(this.prologue.view());
    const start = out.length;
    out.bytes(this.body.view());
    out.byte(END);
    return {
      bytes: out.view(),
      calls: this.calls.map(({ position, callee }) => ({ position: start + position, callee })),
    };
  }

  private newLocal<T extends Operand>(type: WasmType<T>): Variable<T> {
    return localOf(type, this.localTypes.push(type) - 1) as Variable<T>;
  }

  private popInto(variable: Operand): void {
    this.code.byte(LOCAL_SET);
    this.code.unsigned(Number(variable.immediate));
  }

  private writeStore(opcode: number, address: I32, value: Operand, offset: number): void {
    address.writeTo(this.code);
    value.writeTo(this.code);
    this.code.opcode(opcode);
    writeMemoryOffset(this.code, offset);
  }

  private nest(opcode: number, body: (label: Label) => void): void {
    this.code.byte(opcode);
    this.code.byte(NO_RESULT);
    body({ depth: ++this.depth });
    this.depth--;
    this.code.byte(END);
  }
}

function localOf<T extends Operand>(type: WasmType<T>, index: number): T {
  return new type(LOCAL_GET, undefined, undefined, index);
}

import type { ByteWriter } from './bytes.ts';

export const LOCAL_GET = 0x20;
export const SELECT = 0x1b;
export const I32_CONST = 0x41;
export const I64_CONST = 0x42;
export const F64_CONST = 0x44;

/** What follows an opcode: a local's index, a constant, a memory offset, or raw bytes. */
export type Immediate = number | bigint | Uint8Array;

/**
 * An expression of one WebAssembly type. It is a tree that is evaluated each time it is used, so bind anything
 * that is used twice, or that reads memory or a variable about to change, with `FunctionBuilder.let`.
 */
export abstract class Operand {
  readonly opcode: number;
  private readonly first: Operand | undefined;
  private readonly second: Operand | undefined;
  private readonly third: Operand | undefined;
  readonly immediate: Immediate | undefined;

  constructor(opcode: number, first?: Operand, second?: Operand, immediate?: Immediate, third?: Operand) {
    this.opcode = opcode;
    this.first = first;
    this.second = second;
    this.third = third;
    this.immediate = immediate;
  }

  get wasmType(): WasmType<this> {
    return this.constructor as WasmType<this>;
  }

  writeTo(code: ByteWriter): void {
    this.first?.writeTo(code);
    this.second?.writeTo(code);
    this.third?.writeTo(code);
    code.opcode(this.opcode);
    const { immediate } = this;
    if (immediate === undefined) return;
    if (typeof immediate === 'bigint') code.signedBig(immediate);
    else if (typeof immediate !== 'number') code.bytes(immediate);
    else if (this.opcode === LOCAL_GET) code.unsigned(immediate);
    else if (this.opcode === I32_CONST || this.opcode === I64_CONST) code.signed(immediate);
    else writeMemoryOffset(code, immediate);
  }
}

/** The class of an operand, which also stands for its type in signatures. */
export interface WasmType<T extends Operand = Operand> {
  new (opcode: number, first?: Operand, second?: Operand, immediate?: Immediate, third?: Operand): T;
  readonly typeCode: number;
}

/** Plain loads and stores promise no alignment, which costs nothing on today's processors. */
export function writeMemoryOffset(code: ByteWriter, offset: number): void {
  code.byte(0);
  code.unsigned(offset);
}

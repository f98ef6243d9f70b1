import type { Fault } from '../../core/errors.ts';
import { bytesOf } from '../../core/vectors/read.ts';
import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type F64, type I32, type I64, i32 } from '../../wasm/scalars.ts';
import type { V128 } from '../../wasm/simd.ts';
import type { Arena } from '../runtime/arena.ts';
import { raise, refill } from '../runtime/host-services.ts';
import { CURSOR } from '../runtime/work.ts';
import { copyBytes } from '../values/byte-strings.ts';
import { bytesDatum, type Datum } from '../values/datum.ts';
import type { Program, Region } from './program.ts';
import { type Input, resolve } from './run.ts';

/** One function of a program, as it is being generated: its constants, its memory and its errors. */
export class Kernel {
  /** The scan buffers that the code so far reads. */
  readonly scanBuffers = new Set<number>();
  /** Whether the code being generated lies within `attempt`. */
  isAttempting = false;
  private readonly constants = new Map<unknown, I32 | I64>();
  private readonly vectors = new Map<Uint8Array, V128>();
  private usesScratch = false;
  private onFailure: ((errorId: I32) => void) | undefined = undefined;
  private readonly hoisted = new Map<number, Variable<I32>>();

  constructor(
    readonly program: Program,
    readonly f: FunctionBuilder,
    readonly frame: I32,
  ) {}

  addressOf(slot: number): I32 {
    return this.frame.add(slot);
  }

  /** What a 32-bit slot holds when the kernel starts. */
  initial(slot: number): Variable<I32> {
    const value = this.hoisted.get(slot) ?? this.f.hoist(load.i32(this.addressOf(slot)));
    this.hoisted.set(slot, value);
    return value;
  }

  /** Asking twice for the same function's value costs one register. */
  i32(value: Input<number>): I32 {
    return this.constant(value, () => this.initial(this.program.slot(4, value)));
  }

  i64(value: Input<bigint>): I64 {
    return this.constant(value, () => this.f.hoist(load.i64(this.addressOf(this.program.slot(8, value)))));
  }

  f64(value: Input<number>): F64 {
    const slot = this.program.slot(8, (run) => bytesOf(Float64Array.of(resolve(value, run))));
    return this.f.hoist(load.f64(this.addressOf(slot)));
  }

  v128(bytes: Uint8Array): V128 {
    const value = this.vectors.get(bytes) ?? this.f.hoist(load.v128(this.addressOf(this.program.slot(16, bytes))));
    this.vectors.set(bytes, value);
    return value;
  }

  constantBytes(bytes: Input<Uint8Array>): I32 {
    return this.i32((run) => run.jobArena.copyOf(resolve(bytes, run)));
  }

  failIf(condition: I32, fault: Fault): void {
    this.f.if(condition, () => this.fail(i32(this.program.errorId(fault))));
  }

  /** Control does not come back. */
  fail(errorId: I32): void {
    if (this.onFailure) {
      this.onFailure(errorId);
    } else {
      this.f.call(raise, errorId);
      this.f.unreachable();
    }
  }

  /** Runs the body. If it fails, the error's id is put in `errorId` and the rest of it is skipped. */
  deferFailure(errorId: Variable<I32>, body: () => void): void {
    const outer = this.onFailure;
    this.f.block((exit) => {
      this.onFailure = (id) => {
        this.f.set(errorId, id);
        this.f.jump(exit);
      };
      body();
    });
    this.onFailure = outer;
  }

  /** Runs a body whose result may never be wanted. If it fails, or is too large to compute, the rest is skipped. */
  attempt(body: () => void): void {
    const outer = this.isAttempting;
    this.isAttempting = true;
    this.deferFailure(this.f.variable(i32(0)), body);
    this.isAttempting = outer;
  }

  refill(region: Region, bytes: I32, cursor: I32 = this.addressOf(region.slot)): void {
    this.f.call(refill, i32(region.id), cursor, bytes);
  }

  /** Takes bytes from a region, or from one partition of it. */
  take(region: Region, bytes: I32, partition?: I32): I32 {
    const { f } = this;
    const first = this.addressOf(region.slot);
    const cursor = f.let(partition ? first.add(partition.mul(CURSOR.bytes)) : first);
    const address = f.variable(load.i32(cursor, CURSOR.top));
    f.if(bytes.geU(load.i32(cursor, CURSOR.end).sub(address)), () => {
      this.refill(region, bytes, cursor);
      f.set(address, load.i32(cursor, CURSOR.top));
    });
    f.store(cursor, address.add(bytes), CURSOR.top);
    return address;
  }

  /** The address of a region's one block, which is made and set up by the first call that gets here. */
  block(region: Region, bytes: I32, setUp: (address: I32) => void): I32 {
    const address = this.f.variable(load.i32(this.addressOf(region.slot), CURSOR.top));
    this.f.if(address.isZero(), () => {
      this.refill(region, bytes);
      this.f.set(address, load.i32(this.addressOf(region.slot), CURSOR.top));
      setUp(address);
    });
    return address;
  }

  /** Room that lasts until `endRow`. */
  allocate(length: I32): I32 {
    return this.take(this.scratch(), this.f.let(length));
  }

  scratch(): Region {
    this.usesScratch = true;
    return this.program.scratch;
  }

  endRow(): void {
    if (!this.usesScratch) return;
    const cursor = this.addressOf(this.program.scratch.slot);
    this.f.store(cursor, load.i32(cursor, CURSOR.start), CURSOR.top);
  }

  /** Copies a string into an arena, since the next vector overwrites the scan buffers. Other values pass as they are. */
  keep(arena: Input<Arena>, datum: Datum): Datum {
    return datum.form === 'bytes' ? this.copyInto(this.program.keptBytes(arena), datum) : datum;
  }

  copyInto(region: Region, { address, length }: { address: I32; length: I32 }, partition?: I32): Datum {
    const copy = this.take(region, length, partition);
    copyBytes(this.f, copy, address, length);
    return bytesDatum(copy, length);
  }

  private constant<T extends I32 | I64>(value: Input<number | bigint>, read: () => T): T {
    if (typeof value !== 'function') return read();
    if (!this.constants.has(value)) this.constants.set(value, read());
    return this.constants.get(value) as T;
  }
}

import type { Fault } from '../../core/errors.ts';
import type { UserFunction } from '../../core/user-function.ts';
import { encodeModule } from '../../wasm/module.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import type { Arena } from '../runtime/arena.ts';
import { CURSOR, DIRECTORY, type FrameSpec, type HostCallSpec, type RegionSpec } from '../runtime/work.ts';
import { Kernel } from './kernel.ts';
import { type Input, JOB_ARENA, type Run, resolve } from './run.ts';

type Declared<Spec> = Spec extends { readonly arenaId: number }
  ? Omit<Spec, 'slot' | 'arenaId'> & { readonly arena: Input<Arena> }
  : Omit<Spec, 'slot'>;

export interface Region {
  readonly id: number;
  readonly slot: number;
}

/** A 32-bit number, a 64-bit bigint, or bytes. */
type SlotValue = number | bigint | Uint8Array;

/** Buffers are padded for overruns, and by an odd number of cache lines so that they do not share cache sets. */
const BUFFER_PADDING = 192;

/**
 * The kernels of one job, and the frame that they work in. Whatever depends on a constant or an address goes into the
 * frame and not the code, so the module's bytes are a complete cache key, which queries of one shape share.
 */
export class Program {
  /** The milliseconds that a unit of its work took when it last ran. */
  pace: number | undefined = undefined;
  /** The functions of the user's own that its kernels call. */
  readonly imports: Set<UserFunction> = new Set();
  private kernels: Routine[] = [];
  private encoded: string | undefined = undefined;
  private readonly constants: { readonly slot: number; readonly value: Input<SlotValue> }[] = [];
  private readonly zeroed: [number, number][] = [];
  private readonly regions: Input<RegionSpec>[] = [];
  private readonly sharedRegions = new Map<unknown, Region>();
  private readonly errors: Fault[] = [];
  private readonly hostCalls: HostCallSpec[] = [];
  private slotBytes = 0;
  private bufferBytes = 0;

  /** Generates a kernel that takes the frame and `parameters` integers, and returns its name. */
  kernel(label: string, parameters: number, generate: (k: Kernel, ...args: I32[]) => I32 | undefined): string {
    const name = `${label}_${this.kernels.length}`;
    const types = new Array<typeof I32>(parameters + 1).fill(I32);
    const kernel = routine<I32[], [I32]>(name, types, [I32], (f, frame, ...args) =>
      f.return(generate(new Kernel(this, f, frame), ...args) ?? i32(0)),
    );
    this.kernels.push(kernel);
    kernel.body?.();
    return name;
  }

  /** A few bytes that start as zeros, or as the value given. */
  slot(size: number, value?: Input<SlotValue>): number {
    this.slotBytes += (size + 7) & ~7;
    if (value !== undefined) this.constants.push({ slot: -this.slotBytes, value });
    return -this.slotBytes;
  }

  buffer(size: number): number {
    const offset = this.bufferBytes;
    this.bufferBytes += ((size + 63) & ~63) + BUFFER_PADDING;
    return offset;
  }

  zeroedBuffer(size: number): number {
    const offset = this.buffer(size);
    this.zeroed.push([offset, size]);
    return offset;
  }

  region(declared: Declared<RegionSpec>): Region {
    const cursors = 'partitions' in declared ? declared.partitions : 1;
    const slot = this.slot(declared.kind === 'directory' ? DIRECTORY.bytes : cursors * CURSOR.bytes);
    return { id: this.regions.push(specOf(declared, slot)) - 1, slot };
  }

  keptBytes(arena: Input<Arena>): Region {
    return this.sharedRegion(arena, { kind: 'kept', arena, partitions: 1 });
  }

  get scratch(): Region {
    return this.sharedRegion('scratch', { kind: 'scratch' });
  }

  errorId(fault: Fault): number {
    return this.errors.findIndex(({ message }) => message === fault.message) + 1 || this.errors.push(fault);
  }

  hostCallId(call: HostCallSpec): number {
    return this.hostCalls.push(call) - 1;
  }

  /** The module's bytes, as Latin-1 text, which a Map can look up. No kernel may be added afterwards. */
  get binary(): string {
    if (this.encoded === undefined) {
      const bytes = encodeModule(this.kernels);
      this.encoded = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
      this.kernels = [];
    }
    return this.encoded;
  }

  /** Writes the slots' first contents for one job. */
  frameFor(run: Run): FrameSpec {
    const { zeroed, errors, hostCalls, bufferBytes } = this;
    const { heap } = run;
    const arena = JOB_ARENA(run);
    const slotBytes = (this.slotBytes + 63) & ~63;
    const image = arena.allocateZeroed(slotBytes);
    for (const constant of this.constants) {
      const address = image + slotBytes + constant.slot;
      const value = resolve(constant.value, run);
      if (typeof value === 'number') heap.words[address / 4] = value;
      else if (typeof value === 'bigint') heap.view.setBigInt64(address, value, true);
      else heap.write(address, value);
    }
    const regions = this.regions.map((region) => resolve(region, run));
    return { image, slotBytes, bufferBytes, zeroed, arenaId: arena.id, regions, errors, hostCalls };
  }

  private sharedRegion(key: unknown, declared: Declared<RegionSpec>): Region {
    const region = this.sharedRegions.get(key) ?? this.region(declared);
    this.sharedRegions.set(key, region);
    return region;
  }
}

function specOf(declared: Declared<RegionSpec>, slot: number): Input<RegionSpec> {
  if (!('arena' in declared)) return { ...declared, slot };
  const { arena, ...rest } = declared;
  // V8 copies an object far faster than it adds a field to the copy.
  const spec = { ...rest, slot, arenaId: 0 };
  return (run) => ({ ...spec, arenaId: resolve(arena, run).id });
}

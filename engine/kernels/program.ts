import { QuoinError } from '../../planner/errors.ts';
import { CURSOR, type FrameSpec, type HostCallSpec, type RegionSpec } from '../execution/work.ts';
import { Arena } from '../runtime/arena.ts';
import type { Heap } from '../runtime/heap.ts';
import type { ModuleCache } from '../runtime/module-cache.ts';
import { encodeModule } from '../wasm/module.ts';
import { type Routine, routine } from '../wasm/routine.ts';
import { I32, i32 } from '../wasm/scalars.ts';
import { Kernel } from './kernel.ts';

type WithoutSlot<Spec> = Spec extends unknown ? Omit<Spec, 'slot'> : never;

export interface Region {
  readonly id: number;
  readonly slot: number;
}

/** Buffers are padded for overruns, and by an odd number of cache lines so that they do not share cache sets. */
const BUFFER_PADDING = 192;

/**
 * The kernels of one job, and the frame that they work in. Whatever depends on a literal or an address goes into the
 * frame and not the code, so the module's bytes are a complete cache key, which queries of one shape share.
 */
export class Program {
  /** Ends with the job. */
  readonly arena: Arena;
  private readonly kernels: Routine[] = [];
  private readonly constants: { readonly slot: number; readonly bytes: Uint8Array | number | bigint }[] = [];
  private readonly zeroed: [number, number][] = [];
  private readonly regions: RegionSpec[] = [];
  private readonly sharedRegions = new Map<string, Region>();
  private readonly errors: string[] = [];
  private readonly hostCalls: HostCallSpec[] = [];
  private slotBytes = 0;
  private bufferBytes = 0;

  constructor(heap: Heap) {
    this.arena = new Arena(heap);
  }

  /** Generates a kernel that takes the frame and `parameters` integers, and returns its name. */
  kernel(label: string, parameters: number, generate: (k: Kernel, ...args: I32[]) => I32 | undefined): string {
    const name = `${label}_${this.kernels.length}`;
    const types = Array.from({ length: parameters + 1 }, () => I32);
    const kernel = routine<I32[], [I32]>(name, types, [I32], (f, frame, ...args) =>
      f.return(generate(new Kernel(this, f, frame), ...args) ?? i32(0)),
    );
    this.kernels.push(kernel);
    kernel.body?.();
    return name;
  }

  /** A few bytes that start as zeros, or as a 32-bit number, a 64-bit bigint or the bytes given. */
  slot(size: number, initial?: Uint8Array | number | bigint): number {
    this.slotBytes += (size + 7) & ~7;
    if (initial !== undefined) this.constants.push({ slot: -this.slotBytes, bytes: initial });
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

  region(spec: WithoutSlot<RegionSpec>): Region {
    const slot = this.slot(CURSOR.bytes * (spec.kind === 'entries' ? spec.partitions : 1));
    return { id: this.regions.push({ ...spec, slot }) - 1, slot };
  }

  keptBytes(arena: Arena): Region {
    return this.sharedRegion(`kept ${arena.id}`, { kind: 'kept', arenaId: arena.id });
  }

  get scratch(): Region {
    return this.sharedRegion('scratch', { kind: 'scratch' });
  }

  errorId(message: string): number {
    return this.errors.indexOf(message) + 1 || this.errors.push(message);
  }

  hostCallId(call: HostCallSpec): number {
    return this.hostCalls.push(call) - 1;
  }

  finish(modules: ModuleCache): { moduleId: number; frame: FrameSpec } {
    const { arena, zeroed, regions, errors, hostCalls, bufferBytes } = this;
    const slotBytes = (this.slotBytes + 63) & ~63;
    const image = arena.allocateZeroed(slotBytes);
    for (const { slot, bytes } of this.constants) {
      const address = image + slotBytes + slot;
      if (typeof bytes === 'number') arena.heap.view.setUint32(address, bytes, true);
      else if (typeof bytes === 'bigint') arena.heap.view.setBigInt64(address, bytes, true);
      else arena.heap.write(address, bytes);
    }
    const frame = { image, slotBytes, bufferBytes, zeroed, arenaId: arena.id, regions, errors, hostCalls };
    return { moduleId: compile(modules, this.kernels), frame };
  }

  private sharedRegion(key: string, spec: WithoutSlot<RegionSpec>): Region {
    const region = this.sharedRegions.get(key) ?? this.region(spec);
    this.sharedRegions.set(key, region);
    return region;
  }
}

function compile(modules: ModuleCache, kernels: readonly Routine[]): number {
  try {
    return modules.idOf(encodeModule(kernels));
  } catch (cause) {
    if (!(cause instanceof WebAssembly.CompileError) || !/too large|maximum function size/.test(cause.message)) {
      throw cause;
    }
    throw new QuoinError(
      'LIMIT',
      'The expressions of one step of this query are too large to compile. Split the query.',
    );
  }
}

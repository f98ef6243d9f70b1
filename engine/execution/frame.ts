import { performance } from 'node:perf_hooks';
import { type ErrorCode, errorOf, QuoinError, required } from '../../core/errors.ts';
import type { Value } from '../../core/types/value.ts';
import { checkInterrupt } from '../../planner/interrupts.ts';
import type { Linker } from '../../wasm/linker.ts';
import { castImplementation } from '../functions/casts.ts';
import { IMPORTED_FUNCTIONS } from '../functions/imported.ts';
import { MATH_IMPORTS } from '../functions/math-imports.ts';
import { scalarFunctionById } from '../functions/scalars.ts';
import { Arena } from '../runtime/arena.ts';
import type { Heap } from '../runtime/heap.ts';
import { type HostServices, linkerFor } from '../runtime/host-services.ts';
import { createRegion, type RegionSupply } from '../runtime/regions.ts';
import { CURSOR, type FrameSpec, type HostCallSpec, type WrittenSegment } from '../runtime/work.ts';
import { compareInHeap } from '../values/collated.ts';
import { readValue, writeValue } from '../values/host-value.ts';
import type { FieldFormat } from '../values/row-layout.ts';
import { HostCallGuard } from './host-call-guard.ts';

export type KernelFunction = (frame: number, ...args: number[]) => number;

/** Stands for the error that a host function last threw. */
const HOST_ERROR = -1;
/** Besides faults in the data, these come of one call's arguments. */
const REFUSALS: ReadonlySet<ErrorCode> = new Set(['INPUT', 'LIMIT', 'OUT_OF_MEMORY', 'UNSUPPORTED']);

/** The frame whose kernels this thread is running. Instances outlive jobs, so their imports find it here. */
let running: Frame | undefined;

const SERVICES: HostServices = {
  checkInterrupt,
  refill: (region, cursor, bytes) => running?.refill(region, cursor >>> 0, bytes >>> 0),
  raise: (errorId) => running?.raise(errorId),
  callHost: (id) => running?.callHost(id),
  compareByLocale: (a, aEnd, b, bEnd) => {
    checkInterrupt();
    return running && compareInHeap(running.heap.bytes, a >>> 0, aEnd >>> 0, b >>> 0, bEnd >>> 0);
  },
};

const linkers = new WeakMap<Heap, Linker>();

function instantiate(module: WebAssembly.Module, heap: Heap): WebAssembly.Exports {
  const linker = linkers.get(heap) ?? linkerFor(heap.memory, SERVICES, MATH_IMPORTS);
  linkers.set(heap, linker);
  return linker.exportsOf(module);
}

/** One thread's memory for one job, and the services that its kernels call on. */
export class Frame {
  readonly address: number;
  readonly arena: Arena;
  busyMs = 0;
  private readonly exports: WebAssembly.Exports;
  private readonly regions: readonly RegionSupply[];
  private readonly hostCalls: (() => void)[] = [];
  private hostError: QuoinError | undefined = undefined;

  constructor(
    readonly heap: Heap,
    module: WebAssembly.Module,
    private readonly spec: FrameSpec,
  ) {
    const { image, slotBytes, bufferBytes } = spec;
    this.exports = instantiate(module, heap);
    this.arena = new Arena(heap, spec.arenaId);
    this.address = this.arena.allocate(slotBytes + bufferBytes) + slotBytes;
    heap.bytes.copyWithin(this.address - slotBytes, image, image + slotBytes);
    for (const [offset, length] of spec.zeroed) heap.zero(this.address + offset, length);
    this.regions = Array.from(spec.regions, (region) => createRegion(region, this.address, this.arena));
  }

  kernel(name: string): KernelFunction {
    return this.exports[name] as KernelFunction;
  }

  /** Kernels may be called only from within `body`. */
  run<T>(body: () => T): T {
    const start = performance.now();
    running = this;
    try {
      return body();
    } finally {
      running = undefined;
      this.busyMs += performance.now() - start;
    }
  }

  slot(offset: number): number {
    return this.heap.words[(this.address + offset) / 4];
  }

  setSlot(offset: number, value: number): void {
    this.heap.words[(this.address + offset) / 4] = value;
  }

  endMorsel(morsel: number): void {
    for (const region of this.regions) region.close?.(morsel);
  }

  segments(): (readonly WrittenSegment[])[] {
    return this.regions.map((_, region) => this.segmentsOf(region));
  }

  /** All that has been written there so far. */
  segmentsOf(region: number): readonly WrittenSegment[] {
    return this.regions[region].close?.() ?? [];
  }

  refill(region: number, cursor: number, bytes: number): void {
    this.regions[region].refill(cursor, bytes);
  }

  raise(errorId: number): never {
    throw errorId === HOST_ERROR ? this.hostError : errorOf(this.spec.errors[errorId - 1]);
  }

  callHost(id: number): number {
    const call = this.spec.hostCalls[id];
    this.hostCalls[id] ??= this.prepareHostCall(call);
    try {
      this.hostCalls[id]();
      return 0;
    } catch (error) {
      if (!(error instanceof QuoinError)) throw error;
      if (error.code !== 'DATA' && !(call.isOptional && REFUSALS.has(error.code))) throw error;
      this.hostError = error;
      return HOST_ERROR;
    }
  }

  private prepareHostCall(call: HostCallSpec): () => void {
    const { heap } = this;
    const row = this.address + call.slot;
    const types = call.args.map(({ type }) => type);
    const host = call.functionId
      ? (IMPORTED_FUNCTIONS.get(call.functionId) ?? scalarFunctionById(call.functionId).host)
      : castImplementation(types[0], call.result.type).host;
    const compute = required(host, 'a host function');
    const read = (format: FieldFormat): Value => readValue(heap, format, row);
    const allocate = (bytes: number): number => this.takeScratch(call, bytes);
    const guard = new HostCallGuard(heap, call, row);
    return () => {
      checkInterrupt();
      guard.checkArguments();
      const result = compute(call.args.map(read), types, call.result.type);
      guard.checkResult(result);
      writeValue(heap, call.result, row, result, allocate);
    };
  }

  private takeScratch({ scratchRegion }: HostCallSpec, bytes: number): number {
    const { slot } = this.spec.regions[scratchRegion];
    if (bytes >= this.slot(slot + CURSOR.end) - this.slot(slot + CURSOR.top)) {
      this.refill(scratchRegion, this.address + slot, bytes);
    }
    const address = this.slot(slot + CURSOR.top);
    this.setSlot(slot + CURSOR.top, address + bytes);
    return address;
  }
}

import type { Expr } from '../../../planner/logical/expr.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import type { Operand } from '../../../wasm/operand.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import type { Cell } from '../../values/shape.ts';
import type { Kernel } from '../kernel.ts';
import type { Columns } from './columns.ts';

/**
 * What passes between stages for each row: its place in the source's vector, the entry that it matched in each hash
 * map, and its number in each series. Values are read through these only where they are needed.
 */
export interface Lane {
  readonly width: 2 | 4 | 8;
}

/** A row's place as a base plus a constant, in an unrolled loop. Loads take a constant offset for free. */
export interface Unrolled {
  readonly place: I32;
  readonly distance: number;
}

/** The row that the code being generated works on. It remembers what is already in locals. */
export class Row {
  readonly f: FunctionBuilder;
  /** Set while the value for a memo is being computed. */
  insideMemo = false;
  private readonly known = new Map<unknown, unknown>();
  private readonly order: unknown[] = [];

  constructor(
    readonly k: Kernel,
    readonly columns: Columns,
    /** Generates an expression's own operation. Call `evaluate`, which reuses what is already computed. */
    readonly compute: (row: Row, expr: Expr) => Cell,
    private readonly readLane: (lane: Lane) => Operand,
    readonly unrolled?: Unrolled,
  ) {
    this.f = k.f;
  }

  /** An I64 for a lane of width 8, and otherwise an I32. */
  lane<T extends Operand = I32>(lane: Lane): T {
    return this.once(lane, () => this.f.let(this.readLane(lane)) as T);
  }

  /** Generates something the first time that its key is asked for. */
  once<T>(key: unknown, generate: () => T): T {
    if (this.known.has(key)) return this.known.get(key) as T;
    const value = generate();
    this.known.set(key, value);
    this.order.push(key);
    return value;
  }

  /** For code that may not run: what it computes is forgotten afterwards. */
  maybe(body: () => void): void {
    const mark = this.order.length;
    body();
    while (this.order.length > mark) this.known.delete(this.order.pop());
  }

  if(condition: I32, then: () => void): void {
    this.f.if(condition, () => this.maybe(then));
  }
}

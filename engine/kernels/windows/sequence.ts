import { Decisions } from '../../../core/variants.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import type { SortKey } from '../../../planner/logical/plan.ts';
import { load } from '../../../wasm/memory.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import { loadField } from '../../values/row-layout.ts';
import type { Shape } from '../../values/shape.ts';
import { Columns } from '../expressions/columns.ts';
import { newRow } from '../expressions/compute.ts';
import type { Lane, Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import type { Run } from '../run.ts';
import { countRows } from '../segments.ts';
import { ITEM_BYTES, ITEM_ENTRY, SortKeys } from '../sorting/sort-keys.ts';
import type { SortedRows } from '../sorting/sorted-rows.ts';
import type { Rows } from '../stores/row-buffer.ts';
import { MarkedRuns, oneRun, type Runs } from './runs.ts';

const ENTRY_LANE: Lane = { width: 4 };
const MOST_POSITIONS = 2 ** 31 - 1;

/** A window's sorted rows, by position. Positions and their differences fit a signed 32-bit integer. */
export class Sequence {
  readonly count: number;
  /** No partition has more rows, in this pass or another: whoever reads the calls keeps the shapes of the first. */
  readonly rowsBound: number;
  partitions: Runs;
  /** Found only if some call asks for them. */
  peers: Runs;
  private readonly columns: Columns;
  private readonly rows: Rows;

  constructor(
    private readonly sorted: SortedRows,
    run: Run,
    readonly orderBy: readonly SortKey[],
    isOneOfSeveral: boolean,
  ) {
    const { columns, fields } = sorted;
    this.columns = new Columns(new Decisions(run), false);
    this.rows = sorted.contents(run);
    this.count = countRows(this.rows.segments);
    this.rowsBound = isOneOfSeveral ? MOST_POSITIONS : this.count;
    this.partitions = oneRun(this.count);
    this.peers = this.partitions;
    for (const [index, column] of columns.entries()) {
      const field = fields[index];
      this.columns.provide(column, {
        shape: field.shape,
        read: (row) => loadField(row.f, field, row.lane(ENTRY_LANE)),
      });
    }
  }

  shapeOf(expr: Expr): Shape {
    return this.columns.shapeOf(expr);
  }

  /** A row over which expressions can be evaluated. */
  rowAt(k: Kernel, position: I32): Row {
    return newRow(k, this.columns, () => load.i32(this.itemAt(k, position), ITEM_ENTRY));
  }

  positionOf(k: Kernel, item: I32): I32 {
    return k.f.let(item.sub(k.i32(this.rows.items)).divU(ITEM_BYTES));
  }

  /** The runs of rows that are equal on the first few keys. The items' prefixes settle that where they can. */
  runsOf(keyCount: number): MarkedRuns {
    const keys = new SortKeys(this.sorted.keys.keys.slice(0, keyCount));
    return new MarkedRuns(this.rows.arena, this.count, (k, position, other) =>
      keys.differ(k.f, k.f.let(this.itemAt(k, position)), k.f.let(this.itemAt(k, other))),
    );
  }

  private itemAt(k: Kernel, position: I32): I32 {
    return k.i32(this.rows.items).add(position.mul(ITEM_BYTES));
  }
}

/** The positions from `start` up to `end`, which is not among them. */
export interface PositionRange {
  readonly start: I32;
  readonly end: I32;
}

/** Where the current row stands. Each fact is computed when it is first asked for. */
export class Place {
  readonly k: Kernel;

  constructor(
    readonly sequence: Sequence,
    /** Remembers what is computed. */
    private readonly memory: Row,
    readonly position: I32,
  ) {
    this.k = memory.k;
  }

  get row(): Row {
    return this.sequence.rowAt(this.k, this.position);
  }

  get partition(): PositionRange {
    return this.spanIn(this.sequence.partitions);
  }

  get peers(): PositionRange {
    return this.spanIn(this.sequence.peers);
  }

  private spanIn(runs: Runs): PositionRange {
    const { k } = this;
    return this.memory.once(runs, () => {
      const number = runs.numberAt(k, this.position);
      return { start: runs.startOf(k, number), end: runs.startOf(k, number.add(1)) };
    });
  }
}

import { required } from '../../../core/errors.ts';
import { BIGINT } from '../../../core/types/sql-type.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import type { JoinRange } from '../../../planner/physical/operators.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { orderedWord } from '../../values/compare.ts';
import { INT64, intDatum } from '../../values/datum.ts';
import type { RowLayout } from '../../values/row-layout.ts';
import { evaluate } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import { Program } from '../program.ts';
import type { Late, Run } from '../run.ts';
import { cutSegments } from '../segments.ts';
import { ItemSort } from '../sorting/item-sort.ts';
import { ITEM_BYTES, ITEM_ENTRY, SortKeys } from '../sorting/sort-keys.ts';
import { type JoinContents, type JoinEntries, type JoinIndex, NEXT_OFFSET } from './join-index.ts';
import type { Tasks } from './store.ts';

const ITEMS_PER_TASK = 16_384;

/**
 * For a join on inequalities alone. Each entry is an interval, or a point, and all are in one chain from the greatest
 * start down. A row searches for the first that starts early enough, and walks on until the *reach*, the greatest end
 * in the rest of the chain, falls short. Starts and ends are only 64-bit approximations: the residual has the last word.
 */
export class RangeIndex implements JoinIndex {
  readonly chainsHaveOneKey = true;
  private readonly startOffset: number;
  /** Holds the entry's own end until the chain is linked. */
  private readonly reachOffset: number;
  private readonly order: SortKeys;
  private readonly items: Late<number> = (run) => this.entries.contents(run).heads.address;
  private readonly count: Late<number> = (run) => this.entries.contents(run).count;
  private code: { readonly sort: ItemSort; readonly program: Program; readonly link: string } | undefined;

  constructor(
    private readonly entries: JoinEntries,
    private readonly range: JoinRange,
    layout: RowLayout,
  ) {
    const field = layout.add({ type: BIGINT, range: INT64, nullable: false });
    const column = { kind: 'column', id: -1, name: 'start', type: BIGINT, args: [] } as const;
    this.order = new SortKeys([{ column, field, descending: false, nullsFirst: false }]);
    this.startOffset = field.format.offset;
    this.reachOffset = layout.reserve(8);
  }

  /** Without a start, the entries are sorted by their ends. */
  writeLimits(row: Row, entry: I32): void {
    const { start, end } = this.range;
    const endWord = end && limitOf(row, end.small, 'upper');
    row.f.store(entry, start ? limitOf(row, start.small, 'lower') : required(endWord, 'a limit'), this.startOffset);
    if (endWord) row.f.store(entry, endWord, this.reachOffset);
  }

  *build(contents: JoinContents, run: Run): Iterable<Tasks> {
    const { arena, count, segments } = contents;
    this.code ??= this.generate();
    const { sort, program, link } = this.code;
    const address = arena.allocate(count * ITEM_BYTES);
    contents.heads = { address, bytes: count * ITEM_BYTES };
    yield* sort.jobs(segments, address, run);
    const pieces = cutSegments([{ address, count }], ITEM_BYTES, ITEMS_PER_TASK);
    const tasks = pieces.map((piece) => [piece.address, piece.address + piece.count * ITEM_BYTES]);
    yield { label: 'index', program, phases: [{ kernel: link, tasks }], rows: count, alone: true };
  }

  /** A binary search, whose only branch is that of its loop. */
  headOf(row: Row): I32 {
    const { f, k } = row;
    const { start } = this.range;
    if (!start) return load.i32(k.i32(this.items).add(k.i32(this.count).sub(1).mul(ITEM_BYTES)), ITEM_ENTRY);
    const latest = { datum: intDatum(limitOf(row, start.large, 'upper')) };
    const prefix = f.let(this.order.prefixOf(k, () => latest).head);
    const item = f.variable(k.i32(this.items));
    const left = f.variable(k.i32(this.count));
    f.while(left.gtU(1), () => {
      const half = f.let(left.shrU(1));
      const middle = f.let(item.add(half.mul(ITEM_BYTES)));
      f.set(item, load.i64(middle).leU(prefix).select<I32>(middle, item));
      f.set(left, left.sub(half));
    });
    return load.i64(item).leU(prefix).select(load.i32(item, ITEM_ENTRY), i32(0));
  }

  nextAfter(row: Row, entry: I32): I32 {
    const { end } = this.range;
    const next = row.f.let(load.i32(entry, NEXT_OFFSET));
    if (!end) return next;
    return load
      .i64(next, this.reachOffset)
      .ge(limitOf(row, end.large, 'lower'))
      .select(next, i32(0));
  }

  mayContain(): I32 {
    return i32(1);
  }

  private generate(): { sort: ItemSort; program: Program; link: string } {
    const program = new Program();
    const link = program.kernel('link', 2, (k, first, end) => {
      const { f } = k;
      const previous = f.variable(
        first.eq(k.i32(this.items)).select(i32(0), load.i32(first.sub(ITEM_BYTES), ITEM_ENTRY)),
      );
      const reach = f.variable(previous.select(load.i64(previous, this.reachOffset), i64(INT64.min)));
      const linkOne = (item: I32): void => {
        const entry = f.let(load.i32(item, ITEM_ENTRY));
        const own = f.let(load.i64(entry, this.reachOffset));
        f.set(reach, own.gt(reach).select<I64>(own, reach));
        f.store(entry, reach, this.reachOffset);
        f.store(entry, previous, NEXT_OFFSET);
        f.set(previous, entry);
      };
      f.forRange(first, end, linkOne, ITEM_BYTES);
      return undefined;
    });
    return { sort: new ItemSort(this.order, this.entries.entryBytes), program, link };
  }
}

/** NULL admits as little as a limit can. One that fails admits everything, and so leaves the error to the residual. */
function limitOf(row: Row, expr: Expr, limit: 'lower' | 'upper'): I64 {
  const { f, k, columns } = row;
  const [widest, narrowest] = limit === 'lower' ? [INT64.min, INT64.max] : [INT64.max, INT64.min];
  const word = f.variable(i64(widest));
  const compute = (): void => {
    const { datum, isNull } = evaluate(row, expr);
    const own = orderedWord(f, expr.type, datum);
    f.set(word, isNull?.select(i64(narrowest), own) ?? own);
  };
  if (columns.factsOf(expr).mayFail) row.maybe(() => k.deferFailure(f.variable(i32(0)), compute));
  else compute();
  return word;
}

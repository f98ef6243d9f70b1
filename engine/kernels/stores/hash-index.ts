import type { Expr } from '../../../planner/logical/expr.ts';
import { hashOf, highHalf, type Key } from '../../values/compare.ts';
import { unlessNull } from '../../values/shape.ts';
import { atomic, load } from '../../wasm/memory.ts';
import { type I32, type I64, i32 } from '../../wasm/scalars.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import { Program } from '../program.ts';
import type { Late } from '../run.ts';
import {
  type Block,
  clearKernel,
  clearTasks,
  entryKernel,
  entryTasks,
  evaluateKeys,
  type JoinContents,
  type JoinEntries,
  type JoinIndex,
  NEXT_OFFSET,
} from './join-index.ts';
import type { Tasks } from './store.ts';

type Table = 'heads' | 'filter';

/** For any keys: chains by hash, and a Bloom filter that sets three bits of one word for each key. */
export class HashIndex implements JoinIndex {
  readonly chainsHaveOneKey: boolean;
  private readonly tables = { heads: this.locate('heads'), filter: this.locate('filter') };
  private code: { readonly program: Program; readonly clear: string; readonly link: string } | undefined;

  constructor(private readonly entries: JoinEntries) {
    this.chainsHaveOneKey = entries.join.keys.length === 0;
  }

  *build(contents: JoinContents): Iterable<Tasks> {
    const { arena, count } = contents;
    if (count === 0) return;
    const allocate = (words: number): Block => {
      const bytes = 4 * 2 ** Math.ceil(Math.log2(Math.max(this.chainsHaveOneKey ? 1 : words, 1024)));
      return { address: arena.allocate(bytes), bytes };
    };
    contents.heads = allocate(1.5 * count);
    contents.filter = allocate(count / 2);
    this.code ??= this.generate();
    const phases = [
      { kernel: this.code.clear, tasks: clearTasks([contents.heads, contents.filter]) },
      { kernel: this.code.link, tasks: entryTasks(this.entries, contents) },
    ];
    yield { label: 'index', program: this.code.program, phases, rows: count };
  }

  headOf(row: Row, exprs: readonly Expr[]): I32 {
    const { k } = row;
    const keys = evaluateKeys(row, exprs);
    const head = load.i32(this.wordFor(k, 'heads', hashOf(k.f, keys)));
    return this.entries.hasUnmatchableKey(keys)?.select(i32(0), head) ?? head;
  }

  mayContain(row: Row, exprs: readonly Expr[]): I32 {
    const { k } = row;
    const keys = evaluateKeys(row, exprs);
    const hash = hashOf(k.f, keys);
    const bits = k.f.let(bloomBits(k, hash));
    const word = load.i32(this.wordFor(k, 'filter', hash));
    return unlessNull(this.entries.hasUnmatchableKey(keys), word.and(bits).eq(bits));
  }

  addressFor(row: Row, table: Table, keys: readonly Expr[]): I32 {
    return this.wordFor(row.k, table, hashOf(row.f, evaluateKeys(row, keys)));
  }

  private generate(): NonNullable<HashIndex['code']> {
    const program = new Program();
    const wordIn = (table: Table) => (k: Kernel, keys: readonly Key[]) => this.wordFor(k, table, hashOf(k.f, keys));
    const link = entryKernel(program, 'link', this.entries, [wordIn('heads'), wordIn('filter')], (k, keys, entry) => {
      const hash = hashOf(k.f, keys);
      k.f.store(entry, atomic.exchange(this.wordFor(k, 'heads', hash), entry), NEXT_OFFSET);
      k.f.discard(atomic.or(this.wordFor(k, 'filter', hash), bloomBits(k, hash)));
    });
    return { program, clear: clearKernel(program), link };
  }

  /** Each table has a power of two of 32-bit words. */
  private wordFor(k: Kernel, table: Table, hash: I64): I32 {
    const { address, mask } = this.tables[table];
    return k.i32(address).add(highHalf(hash).and(k.i32(mask)));
  }

  private locate(table: Table): { address: Late<number>; mask: Late<number> } {
    const { contents } = this.entries;
    return { address: (run) => contents(run)[table].address, mask: (run) => contents(run)[table].bytes - 4 };
  }
}

function bloomBits({ f }: Kernel, hash: I64): I32 {
  const low = f.let(hash.toI32());
  return [17, 22, 27].map((shift) => i32(1).shl(low.shrU(shift))).reduce((a, b) => a.or(b));
}

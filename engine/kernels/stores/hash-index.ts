import type { Expr } from '../../../planner/logical/expr.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32 } from '../../../wasm/scalars.ts';
import { hashOf, highHalf, type Key } from '../../values/compare.ts';
import { unlessNull } from '../../values/shape.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import { CACHED_BYTES } from '../prefetch.ts';
import { Program } from '../program.ts';
import type { Late } from '../run.ts';
import {
  clearKernel,
  clearTasks,
  entryKernel,
  entryTasks,
  evaluateKeys,
  type HeapRange,
  type IndexWriter,
  type JoinContents,
  type JoinEntries,
  type JoinIndex,
  writerFor,
} from './join-index.ts';
import type { Tasks } from './store.ts';

type Table = 'heads' | 'filter';
type Code = { readonly program: Program } & Readonly<Record<'clear' | 'link', string>>;

/** A small table can afford so many heads for each entry, and its chains are then seldom longer than one. */
const SPARSE_HEADS = 8;

/** For any keys: chains by hash, and a Bloom filter that sets three bits of one word for each key. */
export class HashIndex implements JoinIndex {
  readonly chainsHaveOneKey: boolean;
  private readonly tables = { heads: this.locate('heads'), filter: this.locate('filter') };
  private readonly code = new Map<IndexWriter, Code>();

  constructor(private readonly entries: JoinEntries) {
    this.chainsHaveOneKey = entries.join.keys.length === 0;
  }

  *build(contents: JoinContents): Iterable<Tasks> {
    const { arena, count } = contents;
    if (count === 0) return;
    const allocate = (words: number): HeapRange => {
      const bytes = 4 * 2 ** Math.ceil(Math.log2(Math.max(this.chainsHaveOneKey ? 1 : words, 1024)));
      return { address: arena.allocate(bytes), bytes };
    };
    contents.heads = allocate(Math.max(1.5 * count, Math.min(SPARSE_HEADS * count, CACHED_BYTES / 8)));
    contents.filter = allocate(count / 2);
    const writer = writerFor(this.entries, contents);
    const code = this.code.get(writer) ?? this.generate(writer);
    this.code.set(writer, code);
    const phases = [
      { kernel: code.clear, tasks: clearTasks([contents.heads, contents.filter]) },
      { kernel: code.link, tasks: entryTasks(this.entries, contents) },
    ];
    yield { label: 'index', program: code.program, phases, rows: count, alone: !writer.isShared };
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

  private generate(writer: IndexWriter): Code {
    const program = new Program();
    const wordIn = (table: Table) => (k: Kernel, keys: readonly Key[]) => this.wordFor(k, table, hashOf(k.f, keys));
    const changed = [wordIn('heads'), wordIn('filter')];
    const link = entryKernel(program, 'link', this.entries, writer, changed, (k, keys, entry) => {
      const { f } = k;
      const hash = hashOf(f, keys);
      writer.push(f, f.let(this.wordFor(k, 'heads', hash)), entry);
      writer.setBits(f, f.let(this.wordFor(k, 'filter', hash)), bloomBits(k, hash));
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

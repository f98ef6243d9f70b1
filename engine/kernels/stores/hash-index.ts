import type { Expr } from '../../../planner/logical/expr.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32 } from '../../../wasm/scalars.ts';
import { hashOfWord, highHalf, type Key, wordOfKeys } from '../../values/compare.ts';
import { unlessNull } from '../../values/shape.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import { CACHED_BYTES } from '../prefetch.ts';
import { Program } from '../program.ts';
import type { Late } from '../run.ts';
import { BloomFilter } from './bloom-filter.ts';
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

/** For any keys: chains by hash, and a Bloom filter. */
export class HashIndex implements JoinIndex {
  readonly chainsHaveOneKey: boolean;
  readonly bloomFilter: BloomFilter = new BloomFilter((run) => this.entries.contents(run).filter);
  private readonly heads: Late<number> = (run) => this.entries.contents(run).heads.address;
  /** There is a power of two of heads. */
  private readonly mask: Late<number> = (run) => this.entries.contents(run).heads.bytes - 4;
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
    const head = load.i32(this.wordFor(k, 'heads', keys));
    return this.entries.hasUnmatchableKey(keys)?.select(i32(0), head) ?? head;
  }

  mayContain(row: Row, exprs: readonly Expr[]): I32 {
    const { k } = row;
    const keys = evaluateKeys(row, exprs);
    const key = wordOfKeys(k.f, keys);
    const bits = k.f.let(this.bloomFilter.bitsOf(k, key));
    const word = load.i32(this.bloomFilter.addressOf(k, key));
    return unlessNull(this.entries.hasUnmatchableKey(keys), word.and(bits).eq(bits));
  }

  addressFor(row: Row, table: Table, keys: readonly Expr[]): I32 {
    return this.wordFor(row.k, table, evaluateKeys(row, keys));
  }

  private generate(writer: IndexWriter): Code {
    const program = new Program();
    const wordIn = (table: Table) => (k: Kernel, keys: readonly Key[]) => this.wordFor(k, table, keys);
    const changed = [wordIn('heads'), wordIn('filter')];
    const link = entryKernel(program, 'link', this.entries, writer, changed, (k, keys, entry) => {
      const { f } = k;
      const key = wordOfKeys(f, keys);
      writer.push(f, f.let(this.headFor(k, key)), entry);
      writer.setBits(f, f.let(this.bloomFilter.addressOf(k, key)), this.bloomFilter.bitsOf(k, key));
    });
    return { program, clear: clearKernel(program), link };
  }

  private wordFor(k: Kernel, table: Table, keys: readonly Key[]): I32 {
    const key = wordOfKeys(k.f, keys);
    return table === 'heads' ? this.headFor(k, key) : this.bloomFilter.addressOf(k, key);
  }

  private headFor(k: Kernel, key: I64): I32 {
    return k.i32(this.heads).add(highHalf(hashOfWord(k.f, key)).and(k.i32(this.mask)));
  }
}

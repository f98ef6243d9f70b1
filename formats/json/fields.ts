import { codeOf, JsonCursor } from '../../core/json/cursor.ts';
import { forEachWord, hashOfString, itemAt } from '../../core/vectors/routine-parts.ts';
import type { Workbench } from '../../core/vectors/workbench.ts';
import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { ABSENT } from '../text/cells.ts';
import { endOfNested } from './nested.ts';

/*
 * Lists the fields of JSON records: each one's key, row and place in the text. Only when the whole block has been
 * listed are its columns and its number of rows known, and then the fields are dealt out to the columns.
 */

/** What has been seen under a key, as bits. */
export const SEEN = { string: 1, escape: 2, number: 4, boolean: 8, nested: 16 } as const;

/** The offsets in the entry for one spelling of a key, quotes included. `next` is the key that last came after it. */
const KEY = { start: 0, length: 4, next: 8, seen: 12, bounds: 16, bytes: 20 } as const;
const FIELD = { key: 0, row: 4, start: 8, end: 12, bytes: 16 } as const;
/** The offsets of what a listing leaves for its caller. */
const RESULT = { stop: 0, rowCount: 4, keysEnd: 8, fieldsEnd: 12, bytes: 16 } as const;
const OUTCOME = { listed: 0, badRecord: 1, tooManyKeys: 2 } as const;
const SHORTEST_FIELD = '"":0,'.length;
const FIRST_KEY_CAPACITY = 256;

/** What comes between records. */
export const SEPARATION = { space: 0, comma: 1, commaAfterFirst: 2 } as const;

/** A hash table of keys. It has two slots for each entry that there is room for, and 0 in those that are empty. */
interface KeyTable {
  readonly slots: I32;
  readonly capacity: I32;
  readonly entries: I32;
  readonly end: Variable<I32>;
}

function jumpUnlessSpelled(f: FunctionBuilder, key: I32, start: I32, differs: Label): void {
  const spelling = f.let(load.i32(key, KEY.start));
  forEachWord(f, f.let(load.i32(key, KEY.length)), (at, mask) =>
    f.jumpIf(
      load
        .i64(start.add(at))
        .xor(load.i64(spelling.add(at)))
        .and(mask)
        .ne(0),
      differs,
    ),
  );
}

function findOrAddKey(f: FunctionBuilder, table: KeyTable, start: I32, length: I32): I32 {
  const place = f.variable(hashOfString(f, start, length).shrU(32).toI32());
  const slot = itemAt(table.slots, place.and(table.capacity.shl(1).sub(1)), 4);
  const key = f.variable(load.i32(slot));
  f.block((found) => {
    f.while(key, () => {
      f.block((differs) => {
        jumpUnlessSpelled(f, key, start, differs);
        f.jump(found);
      });
      f.increment(place);
      f.set(key, load.i32(slot));
    });
    f.set(key, table.end);
    f.if(key.eq(table.entries.add(table.capacity.mul(KEY.bytes))), () => f.return(i32(OUTCOME.tooManyKeys)));
    f.increment(table.end, KEY.bytes);
    f.store(slot, key);
    f.store(key, start, KEY.start);
    f.store(key, length, KEY.length);
  });
  return key;
}

/** Generates the reading of one record. It jumps to `bad` at anything that JSON does not allow. */
class RecordReader {
  constructor(
    private readonly f: FunctionBuilder,
    private readonly cursor: JsonCursor,
    private readonly keys: KeyTable,
    private readonly bad: Label,
  ) {}

  /** `visit` gets each field's key and the start of its value, which is 0 for a null. The cursor is at its end. */
  forEachField(visit: (key: I32, start: I32) => void): void {
    const { f, cursor } = this;
    // The first entry stands for the start of a record.
    const key = f.variable(this.keys.entries);
    this.expect('{');
    f.if(cursor.skipSpace().ne(codeOf('}')), () =>
      f.loop((again) => {
        f.set(key, this.keyAfter(key));
        this.expect(':');
        visit(key, this.value(key));
        cursor.jumpPastComma(again);
      }),
    );
    this.expect('}');
  }

  /** Records mostly have their keys in the same order, so the table is searched only when that guess fails. */
  private keyAfter(previous: I32): I32 {
    const { f, cursor } = this;
    f.jumpIf(cursor.skipSpace().ne(codeOf('"')), this.bad);
    const start = f.let(cursor.at);
    const key = f.variable(load.i32(previous, KEY.next));
    f.block((found) => {
      f.block((differs) => {
        f.jumpIf(key.isZero(), differs);
        jumpUnlessSpelled(f, key, start, differs);
        cursor.advance(load.i32(key, KEY.length));
        f.jump(found);
      });
      this.skipString();
      f.set(key, findOrAddKey(f, this.keys, start, f.let(cursor.at.sub(start))));
      f.store(previous, key, KEY.next);
    });
    return key;
  }

  private value(key: I32): I32 {
    const { f, cursor, bad } = this;
    const first = cursor.skipSpace();
    const start = f.variable<I32>(cursor.at);
    const see = (bits: number): void => f.store(key, load.i32(key, KEY.seen).or(bits), KEY.seen);
    f.block((done) => {
      const saw = (bits: number): void => {
        see(bits);
        f.jump(done);
      };
      f.if(first.eq(codeOf('"')), () => {
        this.skipString(() => see(SEEN.escape));
        saw(SEEN.string);
      });
      f.block((notNumber) => {
        this.skipNumber(notNumber);
        saw(SEEN.number);
      });
      f.set(cursor.at, start);
      f.if(first.or(0x20).eq(codeOf('{')), () => {
        f.set(cursor.at, f.call(endOfNested, start, cursor.end)[0]);
        f.jumpIf(cursor.at.isZero(), bad);
        saw(SEEN.nested);
      });
      cursor.ifWord('null', () => {
        f.set(start, i32(0));
        f.jump(done);
      });
      for (const word of ['true', 'false']) cursor.ifWord(word, () => saw(SEEN.boolean));
      cursor.ifNotFinite(() => saw(SEEN.number));
      f.jump(bad);
    });
    return start;
  }

  /** An escape is checked when the string is decoded. */
  private skipString(onEscape?: () => void): void {
    const { f, cursor } = this;
    cursor.advance();
    f.loop((again) => {
      cursor.skipPlainText();
      f.if(cursor.sees('\\'), () => {
        onEscape?.();
        cursor.advance(2);
        f.jump(again);
      });
    });
    f.jumpIf(cursor.sees('"').isZero(), this.bad);
    cursor.advance();
  }

  private skipNumber(malformed: Label): void {
    const { f, cursor } = this;
    cursor.skipMantissa(malformed);
    f.if(cursor.seesExponent(), () => {
      cursor.skipExponentSign();
      cursor.skipDigits(malformed);
    });
  }

  private expect(mark: string): void {
    this.f.jumpIf(this.cursor.skipSpace().ne(codeOf(mark)), this.bad);
    this.cursor.advance();
  }
}

/** Goes on to the end of the text, to a bad record, or to what follows an array's last element. */
const LIST_FIELDS = routine(
  'listJsonFields',
  [I32, I32, I32, I32, I32, I32, I32, I32],
  [I32],
  (f, text, length, separation, slots, entries, capacity, fields, result) => {
    const cursor = new JsonCursor(f, text, f.let(text.add(length)));
    const keys = { slots, capacity, entries, end: f.variable(entries.add(KEY.bytes)) };
    const [row, field] = [f.variable(i32(0)), f.variable(fields)];
    const noteStop = (): I32 => {
      const next = cursor.skipSpace();
      f.store(result, cursor.at.sub(text), RESULT.stop);
      return next;
    };
    f.block((listed) => {
      f.block((bad) =>
        f.loop((again) => {
          const next = noteStop();
          f.jumpIf(cursor.at.geU(cursor.end).or(separation.ne(SEPARATION.space).and(next.eq(codeOf(']')))), listed);
          f.if(separation.eq(SEPARATION.comma).or(separation.eq(SEPARATION.commaAfterFirst).and(row.ne(0))), () => {
            f.jumpIf(next.ne(codeOf(',')), listed);
            cursor.advance();
            noteStop();
          });
          new RecordReader(f, cursor, keys, bad).forEachField((key, start) => {
            f.store(field, key, FIELD.key);
            f.store(field, row, FIELD.row);
            f.store(field, start.select(start.sub(text), i32(ABSENT)), FIELD.start);
            f.store(field, cursor.at.sub(text), FIELD.end);
            f.increment(field, FIELD.bytes);
          });
          f.increment(row);
          f.jump(again);
        }),
      );
      f.return(i32(OUTCOME.badRecord));
    });
    f.store(result, row, RESULT.rowCount);
    f.store(result, keys.end, RESULT.keysEnd);
    f.store(result, field, RESULT.fieldsEnd);
    f.return(i32(OUTCOME.listed));
  },
);

const DEAL_FIELDS = routine('dealJsonFields', [I32, I32], [], (f, fields, end) => {
  const deal = (field: I32): void => {
    const bounds = load.i32(load.i32(field, FIELD.key), KEY.bounds);
    f.store(itemAt(bounds, load.i32(field, FIELD.row), 8), load.i64(field, FIELD.start));
  };
  f.forRange(fields, end, deal, FIELD.bytes);
});

/** One spelling of a key: where it first is in the text, with its quotes. */
export interface Key {
  readonly start: number;
  readonly end: number;
  readonly seen: number;
}

export interface FieldList {
  readonly rowCount: number;
  readonly keys: readonly Key[];
  /** Where the records end, and any white space after them. */
  readonly end: number;
  /** Writes each field's bounds among those of its key, which are on the workbench. Of two in a row the last stays. */
  deal(boundsByKey: readonly Int32Array[]): void;
}

/** Lists the fields of a text on the workbench, or gives the position of the first record that is not valid. */
export function listFields(bench: Workbench, text: Uint8Array, separation: number): FieldList | number {
  const fields = bench.take(FIELD.bytes * Math.ceil(text.length / SHORTEST_FIELD));
  const result = bench.take(RESULT.bytes);
  const wordAt = (address: number): number => bench.bytes(address, 4).readInt32LE();
  const zeroed = (length: number): number => bench.bytes(bench.take(length), length).fill(0).byteOffset;
  for (let capacity = FIRST_KEY_CAPACITY; ; capacity *= 8) {
    const [slots, entries] = [zeroed(2 * 4 * capacity), zeroed(KEY.bytes * capacity)];
    const table = [slots, entries, capacity] as const;
    const outcome = bench.run(LIST_FIELDS, text.byteOffset, text.length, separation, ...table, fields, result);
    if (outcome === OUTCOME.tooManyKeys) continue;
    if (outcome === OUTCOME.badRecord) return wordAt(result + RESULT.stop);
    const entryOf = (index: number): number => entries + KEY.bytes * (index + 1);
    const keyCount = (wordAt(result + RESULT.keysEnd) - entryOf(0)) / KEY.bytes;
    return {
      rowCount: wordAt(result + RESULT.rowCount),
      end: wordAt(result + RESULT.stop),
      keys: Array.from({ length: keyCount }, (_, index): Key => {
        const start = wordAt(entryOf(index) + KEY.start) - text.byteOffset;
        return { start, end: start + wordAt(entryOf(index) + KEY.length), seen: wordAt(entryOf(index) + KEY.seen) };
      }),
      deal(boundsByKey) {
        for (const [index, bounds] of boundsByKey.entries()) {
          bench.bytes(entryOf(index) + KEY.bounds, 4).writeInt32LE(bounds.byteOffset);
        }
        bench.run(DEAL_FIELDS, fields, wordAt(result + RESULT.fieldsEnd));
      },
    };
  }
}

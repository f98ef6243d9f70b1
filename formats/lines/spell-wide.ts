import { MAX_DECIMAL_DIGITS } from '../../core/types/sql-type.ts';
import { writeNumber } from '../../core/types/value-writers.ts';
import { LOOSE_BYTES } from '../../core/vectors/vector.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import { cellAt, deferCell, setCell } from './cells.ts';

/* The text of numbers that have 128 bits of digits. */

const [ZERO, POINT, MINUS] = Buffer.from('0.-');

/** Writes backward from `end`, and gives the address of the first byte. */
const writeWideNumber = routine('writeWideNumber', [I32, I32, I32], [I32], (f, end, digits, scale) => {
  const [low, high] = [f.variable(load.i64(digits)), f.variable(load.i64(digits, 8))];
  const isNegative = f.let(high.lt(0));
  f.if(isNegative, () => {
    f.set(high, high.xor(-1).add(low.isZero().toI64U()));
    f.set(low, i64(0).sub(low));
  });
  const [cursor, decimalsLeft] = [f.variable(end), f.variable(scale)];
  const prepend = (byte: I32): void => {
    f.increment(cursor, -1);
    f.storeNarrow(1, cursor, byte);
  };
  // Long division by ten takes off the last digit, until the rest fits a signed 64-bit integer.
  f.while(high.ne(0).or(low.lt(0)), () => {
    const broughtDown = (above: I64, half: I64): I64 => f.let(above.remU(10).shl(32).or(half));
    const upper = broughtDown(high, low.shrU(32));
    const lower = broughtDown(upper, low.and(0xffff_ffffn));
    f.set(high, high.divU(10));
    f.set(low, upper.divU(10).shl(32).or(lower.divU(10)));
    prepend(lower.remU(10).toI32().add(ZERO));
    f.increment(decimalsLeft, -1);
    f.if(decimalsLeft.isZero(), () => prepend(i32(POINT)));
  });
  f.set(cursor, f.call(writeNumber, cursor, low, decimalsLeft.max(0))[0]);
  f.if(isNegative, () => prepend(i32(MINUS)));
  f.return(cursor);
});

const wideSpeller = (rowBytes: number, scaleAt: (address: I32, scaleOfType: I32) => I32) =>
  routine('spellWide', [I32, I32, I32, I32, I32, I32], [], (f, cells, count, values, slots, slotBytes, scaleOfType) =>
    f.forRange(0, count, (row) => {
      const [cell, address] = [f.let(cellAt(cells, row)), f.let(values.add(row.mul(rowBytes)))];
      const [end, scale] = [f.let(slots.add(row.add(1).mul(slotBytes))), f.let(scaleAt(address, scaleOfType))];
      f.if(
        scale.leU(MAX_DECIMAL_DIGITS),
        () => setCell(f, cell, f.call(writeWideNumber, end, address, scale)[0], end),
        () => deferCell(f, cell),
      );
    }),
  );

export const SPELL_WIDE_DECIMALS = wideSpeller(16, (_, scale) => scale);
export const SPELL_NUMERICS = wideSpeller(LOOSE_BYTES, (address) => load.i32(address, 16));

import { type CsvOptions, type DateOrder, dateOrderOf } from '../csv/options.ts';
import type { DateStyle } from './dates.ts';
import { NUMBER_STYLES, type NumberStyle } from './numbers.ts';

/** The spellings that a source may use, before its values narrow them down. */
export interface Conventions {
  readonly numberStyles: readonly NumberStyle[];
  readonly dateOrders: readonly (DateOrder | undefined)[];
  readonly dateStyle: DateStyle;
  /**
   * Cells are as people write them. Blanks around a number, date or boolean do not count, a blank cell or `NA` among
   * them is NULL, and a number may have a currency sign.
   */
  readonly trims: boolean;
  /** Numbers with a fraction are DECIMAL rather than DOUBLE. */
  readonly prefersDecimals: boolean;
  /** Nothing but its spelling says that a cell is a number, so `007` and `48210e3` are not. */
  readonly hasCodes: boolean;
}

export function csvConventions({ decimal, thousands, dateFormat, strict }: CsvOptions): Conventions {
  return {
    numberStyles: NUMBER_STYLES.filter(
      (style) => style.decimal === (decimal ?? style.decimal) && style.thousands === (thousands ?? style.thousands),
    ),
    dateOrders: dateFormat === undefined ? ['dmy', 'mdy'] : [dateOrderOf(dateFormat)],
    dateStyle: { isLocal: true, isCompact: /^(?:[dmy]{8}|(?:%[dmy]){3})(?![dmy])/i.test(dateFormat ?? '') },
    trims: !strict,
    prefersDecimals: true,
    hasCodes: true,
  };
}

export function jsonConventions({ dateFormat }: CsvOptions): Conventions {
  return {
    ...csvConventions({ decimal: '.', thousands: '', dateFormat, strict: true }),
    ...(dateFormat === undefined && { dateOrders: [undefined], dateStyle: { isLocal: false } }),
    prefersDecimals: false,
    hasCodes: false,
  };
}

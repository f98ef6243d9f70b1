/* Numbers as spreadsheets and accountants dress them: `$1,200.50`, `1.200,50 €`, `(3.25)`, `3.25-` and `−3`. */

export interface Amount {
  /** The number with a plain minus, and nothing else around it. */
  readonly digits: Buffer;
  readonly currency?: string;
}

const CURRENCY = String.raw`(?:[A-Z]{1,2}(?=\$))?\p{Sc}`;
const AMOUNT = new RegExp(
  String.raw`^([-−(]?)(?:(${CURRENCY})\s*)?([-−(]?)([\d.,][\d.,'’\s]*?)(-?)(?:\s*(${CURRENCY}))?(\)?)$`,
  'u',
);
/** Where these are money, the decimal mark is a point. */
const POINT_CURRENCIES = /^[$£¥₹]$/;

/** Undefined unless the text is a number in some such dress. */
export function readAmount(text: string): Amount | undefined {
  const match = AMOUNT.exec(text);
  if (!match) return undefined;
  const [, outer, before, inner, number, trailing, after, closing] = match;
  const sign = outer + inner + trailing;
  const currency = before ?? after;
  if (sign.length > 1 || (before && after) || (sign === '(') !== (closing === ')')) return undefined;
  // `(1)` and `(1,2)` are as likely a footnote and a pair, and `1990-` an open range.
  if ((sign === '(' || trailing) && !currency && !/\.\d|,\d{3}\b/.test(number)) return undefined;
  return { digits: Buffer.from(sign ? `-${number}` : number), currency };
}

export function impliesDecimalPoint(currency: string | undefined): boolean {
  return POINT_CURRENCIES.test(currency ?? '');
}

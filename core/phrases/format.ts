/*
 * Long text is stored as phrases. A chunk has a table of up to 4,096 phrases of sixteen bytes, and its text is a list of
 * 16-bit tokens: the place of a phrase, and how much of its beginning to take. So expanding is one vector load and store
 * for each token, with no branch. Tokens know nothing of rows, but one starts each page, where reading can begin.
 */

export const PHRASE_BYTES = 16;
export const MAX_PHRASES = 4096;
/** A token is its phrase's offset in the table, plus the length less one. */
export const LENGTH_BITS = PHRASE_BYTES - 1;
export const PAGE_SHIFT = 7;
export const TEXT_PAGE_BYTES = 2 ** PAGE_SHIFT;

export interface Compression {
  /** Before it was compressed. */
  readonly textBytes: number;
  readonly phraseCount: number;
}

/** The phrases; then where each page's tokens start, and the last one's end, in 32 bits; then the tokens. */
export interface CompressedText extends Compression {
  readonly bytes: Uint8Array;
}

/** How many pages the text before a place touches. */
export function pagesBefore(place: number): number {
  return Math.ceil(place / TEXT_PAGE_BYTES);
}

/** Where the list of pages and the tokens lie in a compressed text's bytes. */
export function layoutOfParts({ textBytes, phraseCount }: Compression): { pages: number; tokens: number } {
  const pages = phraseCount * PHRASE_BYTES;
  return { pages, tokens: pages + 4 * (pagesBefore(textBytes) + 1) };
}

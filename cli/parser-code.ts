import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';

/** The default of Node 20, and that of later versions, in bytes of code run before a function is optimized. */
const USUAL_TIERING_BUDGETS = [1_800_000, 13_000_000];
const LARGEST_TIERING_BUDGET = 2 ** 31 - 1;

const held: WebAssembly.Module[] = [];

/**
 * The first statement makes V8 optimize the SQL parser's two largest functions. That takes a core for most of a second,
 * and the process cannot exit until it is done. V8 shares one compiled module among all threads that load the same
 * bytes, so loading them here first, with a vast budget, keeps the UM's parser on its baseline code.
 */
export function keepParserUnoptimized(): void {
  const usualFlags = cachedDataVersionTag();
  const bytes = readFileSync(createRequire(import.meta.url).resolve('libpg-query/wasm/libpg-query.wasm'));
  setFlagsFromString(`--wasm-tiering-budget=${LARGEST_TIERING_BUDGET}`);
  held.push(new WebAssembly.Module(bytes));
  // Kernels must still be optimized, and threads start slowly while any flag differs from its default.
  for (const budget of USUAL_TIERING_BUDGETS) {
    setFlagsFromString(`--wasm-tiering-budget=${budget}`);
    if (cachedDataVersionTag() === usualFlags) return;
  }
}

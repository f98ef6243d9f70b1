import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';

/** Node 20's default, in bytes of code run before a function is optimized. Other versions have their own. */
const USUAL_TIERING_BUDGET = 1_800_000;
const LARGEST_TIERING_BUDGET = 2 ** 31 - 1;

const held: WebAssembly.Module[] = [];

/**
 * The first statement makes V8 optimize the SQL parser's two largest functions. That takes a core for most of a second,
 * and the process cannot exit until it is done. V8 shares one compiled module among all threads that load the same
 * bytes, so loading them here first, with a vast budget, keeps the UM's parser on its baseline code.
 */
export function keepParserUnoptimized(): void {
  if (!process.versions.node.startsWith('20.')) return;
  const bytes = readFileSync(createRequire(import.meta.url).resolve('libpg-query/wasm/libpg-query.wasm'));
  setFlagsFromString(`--wasm-tiering-budget=${LARGEST_TIERING_BUDGET}`);
  held.push(new WebAssembly.Module(bytes));
  // Kernels must still be optimized, and threads start slowly while any flag differs from its default.
  setFlagsFromString(`--wasm-tiering-budget=${USUAL_TIERING_BUDGET}`);
}

import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import type { I32 } from '../../wasm/scalars.ts';
import { checkInterrupt } from './host-services.ts';

// Lets a cancel end a kernel in the middle of a long loop.

/** One in 1,024 of the addresses of 16-byte items has none of these bits. */
const CHECKED_BITS = 0x3ff0;

/** For a loop over sort items that cannot pause: now and then, by the item's address, it lets a cancel end the kernel. */
export function allowInterruptAt(f: FunctionBuilder, item: I32): void {
  f.if(item.and(CHECKED_BITS).isZero(), () => f.call(checkInterrupt));
}

const LONG_TEXT_BYTES = 1024;

/** For costly work on each byte of a text, since a whole vector of long ones would hold up a cancel. */
export function allowInterruptIfLong(f: FunctionBuilder, length: I32): void {
  f.if(length.gtU(LONG_TEXT_BYTES), () => f.call(checkInterrupt));
}

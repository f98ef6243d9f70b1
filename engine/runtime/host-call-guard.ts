import { QuoinError } from '../../core/errors.ts';
import { checkJsHeap, NEGLIGIBLE_JS_BYTES } from '../../core/js-heap.ts';
import { megabytes } from '../../core/memory-budget.ts';
import type { Value } from '../../core/types/value.ts';
import type { HostCallSpec } from '../execution/work.ts';
import type { Heap } from './heap.ts';

/** A function may cut its arguments into a string and an array entry for every byte or two. */
const USUAL_EXPANSION = 48;
/** These hold only a few copies of their arguments. */
const LEAN_EXPANSION = 8;
const LEAN_FUNCTIONS: ReadonlySet<string> = new Set(
  'upper lower sha224 sha256 sha384 sha512 convert_to convert_from get_byte ascii like ilike concat concat_ws'.split(
    ' ',
  ),
);
/** A string has up to two bytes a character, and its UTF-8 up to three. */
const BYTES_PER_CHARACTER = { inJs: 2, encoded: 3 } as const;

/**
 * Stands between a kernel and a function in JavaScript, whose values lie outside the query's heap. It refuses those
 * that could outgrow the thread's JS heap or the memory limit, before they are built.
 */
export class HostCallGuard {
  private readonly name: string;
  private readonly expansion: number;
  /** Where the length of each string argument lies. */
  private readonly lengths: readonly number[];

  /** The call's arguments lie in the `row`. */
  constructor(
    private readonly heap: Heap,
    { functionId, args }: HostCallSpec,
    row: number,
  ) {
    this.name = functionId?.slice(0, functionId.indexOf('(')) ?? 'a cast';
    this.expansion = LEAN_FUNCTIONS.has(this.name) ? LEAN_EXPANSION : USUAL_EXPANSION;
    this.lengths = args.filter(({ form }) => form === 'bytes').map(({ offset }) => row + offset + 4);
  }

  checkArguments(): void {
    let bytes = 0;
    for (const address of this.lengths) bytes += this.heap.view.getUint32(address, true);
    const needed = bytes * this.expansion;
    if (needed >= NEGLIGIBLE_JS_BYTES) this.check(needed, needed, `Computing ${this.name} on ${megabytes(bytes)}`);
  }

  /** A string that was made by joining others takes its room only when it is first read, which is still to come. */
  checkResult(result: Value): void {
    if (typeof result !== 'string' || result.length < NEGLIGIBLE_JS_BYTES) return;
    const { inJs, encoded } = BYTES_PER_CHARACTER;
    this.check(inJs * result.length, encoded * result.length, `The result of ${this.name}`);
  }

  private check(jsBytes: number, allBytes: number, what: string): void {
    checkJsHeap(jsBytes, what);
    const { budget } = this.heap;
    if (allBytes <= budget.available) return;
    // A query that is out of memory is tried again with more, which helps only if other queries hold what it lacks.
    const couldFit = allBytes <= budget.limit - budget.used('tables');
    throw new QuoinError(
      couldFit ? 'OUT_OF_MEMORY' : 'LIMIT',
      `${what} may need ${megabytes(allBytes)}, and ${megabytes(budget.available)} of the ${megabytes(budget.limit)} ` +
        'allowed are left. Work on smaller parts, or raise memoryLimit.',
    );
  }
}

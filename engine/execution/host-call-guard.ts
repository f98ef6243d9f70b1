import { QuoinError } from '../../core/errors.ts';
import { checkJsHeap, NEGLIGIBLE_JS_BYTES } from '../../core/js-heap.ts';
import { textLengthOfTape } from '../../core/json/convert.ts';
import { MOST_TEXT_PER_BYTE, SHORT_TAPE } from '../../core/json/write.ts';
import { megabytes } from '../../core/memory-budget.ts';
import type { Value } from '../../core/types/value.ts';
import type { Heap } from '../runtime/heap.ts';
import type { HostCallSpec } from '../runtime/work.ts';
import type { FieldFormat } from '../values/row-layout.ts';

const namesIn = (...lists: string[]): ReadonlySet<string> => new Set(lists.flatMap((list) => list.split(' ')));

/** A function may cut its arguments into a string and an array entry for every byte or two. */
const USUAL_EXPANSION = 48;
/** These hold only a few copies of their arguments. */
const LEAN_EXPANSION = 8;
const LEAN_FUNCTIONS = namesIn(
  'upper lower ascii like ilike concat concat_ws',
  'sha224 sha256 sha384 sha512 convert_to convert_from get_byte jsonb_build_array jsonb_build_object',
);
/** A string has up to two bytes a character, and its UTF-8 up to three. */
const BYTES_PER_CHARACTER = { inJs: 2, encoded: 3 } as const;

/**
 * Stands between a kernel and a function in JavaScript, whose values lie outside the query's heap. It refuses those
 * that could outgrow the thread's JS heap or the memory limit, before they are built.
 */
export class HostCallGuard {
  private readonly name: string;
  private readonly strings: readonly FieldFormat[];

  /** The call's arguments lie in the `row`. */
  constructor(
    private readonly heap: Heap,
    { functionId, args }: HostCallSpec,
    private readonly row: number,
  ) {
    this.name = functionId?.slice(0, functionId.indexOf('(')) ?? 'a cast';
    this.strings = args.filter(({ form }) => form === 'bytes');
  }

  checkArguments(): void {
    let bytes = 0;
    for (const field of this.strings) bytes += this.lengthOf(field);
    if (bytes * USUAL_EXPANSION < NEGLIGIBLE_JS_BYTES) return;
    const needed = this.strings.reduce((sum, field) => sum + this.neededFor(field), 0);
    this.check(needed, needed, `Computing ${this.name} on ${megabytes(bytes)}`);
  }

  /** A string that was made by joining others takes its room only when it is first read, which is still to come. */
  checkResult(result: Value): void {
    if (typeof result !== 'string' || result.length < NEGLIGIBLE_JS_BYTES) return;
    const { inJs, encoded } = BYTES_PER_CHARACTER;
    this.check(inJs * result.length, encoded * result.length, `The result of ${this.name}`);
  }

  private bytesOf({ offset }: FieldFormat): Uint8Array {
    const [start, length] = [0, 4].map((word) => this.heap.view.getUint32(this.row + offset + word, true));
    return this.heap.bytes.subarray(start, start + length);
  }

  /** Of the value in JavaScript, where a document is text. A short one's is only bounded. */
  private lengthOf(field: FieldFormat): number {
    const length = this.heap.view.getUint32(this.row + field.offset + 4, true);
    if (field.type.kind !== 'jsonb') return length;
    return length <= SHORT_TAPE ? MOST_TEXT_PER_BYTE * length : textLengthOfTape(this.bytesOf(field));
  }

  private neededFor(field: FieldFormat): number {
    return (LEAN_FUNCTIONS.has(this.name) ? LEAN_EXPANSION : USUAL_EXPANSION) * this.lengthOf(field);
  }

  private check(jsBytes: number, allBytes: number, what: string): void {
    checkJsHeap(jsBytes, what);
    const { budget } = this.heap;
    if (allBytes <= budget.available) return;
    // A query that is out of memory is tried again with more, which helps only if queries hold what it lacks.
    const couldFit = allBytes <= budget.limit - budget.used('tables');
    throw new QuoinError(
      couldFit ? 'OUT_OF_MEMORY' : 'LIMIT',
      `${what} may need ${megabytes(allBytes)}, and ${megabytes(budget.available)} of the ${megabytes(budget.limit)} ` +
        'allowed are left. Work on smaller parts, or raise memoryLimit.',
    );
  }
}

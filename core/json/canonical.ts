import type { FunctionBuilder, Label } from '../../wasm/function-builder.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { codeOf, JsonCursor } from './cursor.ts';
import { compareKeys } from './directory.ts';
import { ESCAPE_LETTERS, ESCAPED, translated } from './strings.ts';
import { JSON_LIMITS } from './tape.ts';

/*
 * Text that Quoin or PostgreSQL wrote is canonical already, and needs no tape. This check writes nothing, and gives up
 * at the first byte that would change, which in other text is usually at the first colon. It also gives up on what is
 * rare, such as a key with an escape.
 */

class Checker extends JsonCursor {
  private readonly depth: I32;
  private readonly giveUp: Label;

  constructor(f: FunctionBuilder, start: I32, end: I32, depth: I32, giveUp: Label) {
    super(f, start, end);
    this.depth = depth;
    this.giveUp = giveUp;
  }

  value(): void {
    const { f, at, end, giveUp } = this;
    const first = f.let(this.peek());
    f.block((done) => {
      const when = (mark: string, skip: () => void): void =>
        f.if(first.eq(codeOf(mark)), () => {
          skip();
          f.jump(done);
        });
      const descend = (container: Skipper): void => {
        f.set(at, f.call(container, at, end, this.depth.add(1))[0]);
        f.jumpIf(at.isZero(), giveUp);
      };
      when('"', () => this.string());
      when('{', () => descend(skipObject));
      when('[', () => descend(skipArray));
      for (const word of ['null', 'true', 'false']) when(word[0], () => this.expect(word));
      const start = f.let(at);
      const isNegativeZero = this.skipMantissa(giveUp);
      f.jumpIf(isNegativeZero.or(at.sub(start).gtU(JSON_LIMITS.fractionDigits)), giveUp);
    });
  }

  container(closer: string, item: () => void): void {
    const { f } = this;
    f.jumpIf(this.depth.gtU(JSON_LIMITS.depth), this.giveUp);
    this.advance();
    f.if(this.sees(closer).isZero(), () =>
      f.loop((again) => {
        item();
        this.ifWord(', ', () => f.jump(again));
      }),
    );
    this.expect(closer);
  }

  object(): void {
    const { f, at } = this;
    const [previous, previousLength] = [f.variable(at), f.variable(i32(-1))];
    this.container('}', () => {
      this.expect('"');
      const key = f.let(at);
      this.skipPlainText();
      const length = f.let(at.sub(key));
      this.expect('": ');
      f.jumpIf(compareKeys(f, previous, previousLength, key, length).ge(0), this.giveUp);
      f.set(previous, key);
      f.set(previousLength, length);
      this.value();
    });
  }

  private string(): void {
    const { f } = this;
    f.loop((again) => {
      this.advance();
      this.skipPlainText();
      this.ifWord('\\', () => {
        f.jumpIf(translated(f.let(this.peek()), ESCAPE_LETTERS, ESCAPED).isZero(), this.giveUp);
        f.jump(again);
      });
    });
    this.expect('"');
  }

  private expect(word: string): void {
    const { f } = this;
    f.block((found) => {
      this.ifWord(word, () => f.jump(found));
      f.jump(this.giveUp);
    });
  }
}

/** `(start, end, depth)`: returns the end of a canonical value, or 0. */
type Skipper = Routine<[I32, I32, I32], [I32]>;

function skipper(name: string, skip: (checker: Checker) => void): Skipper {
  return routine(name, [I32, I32, I32], [I32], (f, start, end, depth) => {
    f.block((giveUp) => {
      const checker = new Checker(f, start, end, depth, giveUp);
      skip(checker);
      f.return(checker.at);
    });
    f.return(i32(0));
  });
}

const skipArray = skipper('skipCanonicalArray', (checker) => checker.container(']', () => checker.value()));
const skipObject = skipper('skipCanonicalObject', (checker) => checker.object());
const skipValue = skipper('skipCanonicalValue', (checker) => checker.value());

/** True only if the text is valid JSONB, and is just what `writeJson` would write for it. */
export function isCanonical(f: FunctionBuilder, text: I32, end: I32): I32 {
  const [stop] = f.call(skipValue, text, end, i32(0));
  return stop.eq(end).and(stop.ne(0)).and(end.sub(text).leU(JSON_LIMITS.bytes));
}

import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { copyString } from '../vectors/routine-parts.ts';
import { codeOf, JsonCursor } from './cursor.ts';
import { writeDirectory } from './directory.ts';
import { FAULT, failIf, isFault } from './faults.ts';
import { parseScaledNumber } from './numbers.ts';
import { decodeString } from './strings.ts';
import { bodyOf, closeNode, HEADER_BYTES, JSON_LIMITS, NODE } from './tape.ts';

/** The 32-bit words that a parse shares with its caller, by their offsets. */
export const PARSE_STATE = {
  /** The parse adds to this the bytes that numbers may grow by when they are written. */
  growth: 0,
  /** If this is not 0, Python's bare `NaN` and `Infinity` are read, as the strings that `to_jsonb` makes of them. */
  allowsNotFinite: 4,
  bytes: 8,
} as const;

/**
 * Enough room for the tape of a text. The densest is `{"":…}`, whose five bytes make sixteen; brackets that are never
 * closed make more, but there are only so many.
 */
export function tapeRoom(length: I32): I32 {
  return length
    .mul(3)
    .add(length.shrU(2))
    .add(JSON_LIMITS.depth + 64);
}

/** Generates a recursive descent that writes a node for each value. Only arrays and objects cost a call. */
class Parser extends JsonCursor {
  readonly out: Variable<I32>;
  private readonly depth: I32;
  private readonly state: I32;

  constructor(f: FunctionBuilder, start: I32, end: I32, node: I32, depth: I32, state: I32) {
    super(f, start, end);
    this.out = f.variable(node);
    this.depth = depth;
    this.state = state;
  }

  expect(condition: I32): void {
    failIf(this.f, condition.isZero(), this.at, FAULT.syntax);
  }

  value(): void {
    const { f, at, end, out, state } = this;
    const first = this.skipSpace();
    f.block((done) => {
      const when = (condition: I32, parse: () => void): void =>
        f.if(condition, () => {
          parse();
          f.jump(done);
        });
      const descend = (container: ContainerParser): void =>
        this.resume(f.call(container, at, end, out, this.depth.add(1), state));
      when(first.eq(codeOf('"')), () => this.string());
      when(first.eq(codeOf('{')), () => descend(parseObject));
      when(first.eq(codeOf('[')), () => descend(parseArray));
      const start = f.let(at);
      f.block((malformed) => {
        this.number(malformed);
        f.jump(done);
      });
      this.word(start, done);
    });
  }

  /** Parses an array's or object's items, from its opening bracket on. `finish` follows the last, if there is one. */
  container(kind: number, closer: string, item: () => void, finish?: (node: I32) => void): void {
    const { f, at, out } = this;
    failIf(f, this.depth.gtU(JSON_LIMITS.depth), at, FAULT.depth);
    const node = this.openNode();
    this.advance();
    f.if(this.skipSpace().ne(codeOf(closer)), () => {
      f.loop((again) => {
        item();
        this.expect(this.jumpPastComma(again).eq(codeOf(closer)));
      });
      failIf(f, out.sub(node).gtU(JSON_LIMITS.bytes), at, FAULT.size);
      finish?.(node);
    });
    closeNode(f, node, kind, out);
    f.return(at.add(1), out);
  }

  member(): void {
    this.expect(this.skipSpace().eq(codeOf('"')));
    this.string();
    this.expect(this.skipSpace().eq(codeOf(':')));
    this.advance();
    this.value();
  }

  private string(): void {
    const { f, at, end, out } = this;
    const node = this.openNode();
    this.advance();
    this.skipPlainText(out);
    f.if(
      this.sees('"'),
      () => {
        this.advance();
        closeNode(f, node, NODE.plainString, out);
      },
      () => {
        this.resume(f.call(decodeString, at, end, out, i32(0)));
        closeNode(f, node, NODE.string, out);
      },
    );
  }

  private number(malformed: Label): void {
    const { f, at, end, out } = this;
    const start = f.let(at);
    const isNegativeZero = this.skipMantissa(malformed);
    const mayBeOutOfRange = at.sub(start).gtU(JSON_LIMITS.fractionDigits);
    f.if(
      this.seesExponent().or(isNegativeZero).or(mayBeOutOfRange),
      () => this.resume(f.call(parseScaledNumber, start, at, end, out, this.state.add(PARSE_STATE.growth))),
      () => this.copyNode(NODE.number, start),
    );
  }

  /** Parses what turned out to be no number. If it is no word either, the fault is where the number went wrong. */
  private word(start: I32, done: Label): void {
    const { f, at, out, state } = this;
    const furthest = f.let(at);
    f.set(at, start);
    for (const word of ['null', 'true', 'false'] as const) {
      this.ifWord(word, () => {
        closeNode(f, this.openNode(), NODE[word], out);
        f.jump(done);
      });
    }
    f.if(load.i32(state, PARSE_STATE.allowsNotFinite), () =>
      this.ifNotFinite(() => {
        this.copyNode(NODE.plainString, start);
        f.store(state, load.i32(state, PARSE_STATE.growth).add('""'.length), PARSE_STATE.growth);
        f.jump(done);
      }),
    );
    f.return(furthest, i32(FAULT.syntax));
  }

  private openNode(): I32 {
    const node = this.f.let(this.out);
    this.f.increment(this.out, HEADER_BYTES);
    return node;
  }

  /** Writes a node whose body is the text just passed. */
  private copyNode(kind: number, start: I32): void {
    const { f, out } = this;
    const [node, length] = [this.openNode(), f.let(this.at.sub(start))];
    copyString(f, bodyOf(node), start, length);
    f.increment(out, length);
    closeNode(f, node, kind, out);
  }

  /** Goes on from where another routine stopped, or passes on its fault. */
  private resume([read, written]: readonly [I32, I32]): void {
    const { f } = this;
    f.if(isFault(written), () => f.return(read, written));
    f.set(this.at, read);
    f.set(this.out, written);
  }
}

/** `(start, end, node, depth, state)` */
type ContainerParser = Routine<[I32, I32, I32, I32, I32], [I32, I32]>;

function containerParser(name: string, generate: (parser: Parser) => void): ContainerParser {
  return routine(name, [I32, I32, I32, I32, I32], [I32, I32], (f, ...args) => generate(new Parser(f, ...args)));
}

const parseArray = containerParser('parseJsonArray', (parser) =>
  parser.container(NODE.array, ']', () => parser.value()),
);

const parseObject = containerParser('parseJsonObject', (parser) => {
  const { f, at, out } = parser;
  const finish = (node: I32): void => {
    f.set(out, f.call(writeDirectory, node, out)[0]);
    failIf(f, out.sub(node).gtU(JSON_LIMITS.bytes), at, FAULT.size);
  };
  parser.container(NODE.object, '}', () => parser.member(), finish);
});

/**
 * Checks a whole text, which must be UTF-8, and writes its tape into `tapeRoom` bytes. It returns where it stopped in
 * the text, and the end of the tape or a fault.
 */
export const parseJson = routine('parseJson', [I32, I32, I32, I32], [I32, I32], (f, text, end, tape, state) => {
  const parser = new Parser(f, text, end, tape, i32(0), state);
  failIf(f, end.sub(text).gtU(JSON_LIMITS.bytes), text, FAULT.size);
  parser.value();
  parser.skipSpace();
  parser.expect(parser.at.eq(end));
  f.return(end, parser.out);
});

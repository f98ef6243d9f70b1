import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { codeOf, JsonCursor, plainRunIn } from './cursor.ts';
import { FAULT, failIf, isFault } from './faults.ts';
import { GROWTH, parseScaledNumber } from './numbers.ts';
import { closeObject } from './objects.ts';
import { decodeString } from './strings.ts';
import { closeNode, JSON_LIMITS, NODE, OPEN_BYTES, openNode, writeNode } from './tape.ts';

/** The 32-bit words that a parse shares with its caller, by their offsets. */
export const PARSE_STATE = {
  /** The parse adds to this the bytes that exponents stand for. If it ends above `allowedGrowth`, the tape is wrong. */
  growth: GROWTH.added,
  allowedGrowth: GROWTH.allowed,
  /** If this is not 0, Python's bare `NaN` and `Infinity` are read, as the strings that `to_jsonb` makes of them. */
  allowsNotFinite: GROWTH.bytes,
  /** The levels that are allowed beyond the limit. */
  extraDepth: GROWTH.bytes + 4,
  bytes: GROWTH.bytes + 8,
} as const;

/**
 * Enough room to make the tape of a text whose numbers grow by `growth`. A tape is at most 1.6 times as long as its
 * text, and an object that is being sorted has a second copy and an entry for each member. Brackets that are never
 * closed make more, but there are only so many.
 */
export function tapeRoom(length: number, growth: number): number {
  return ROOM_PER_BYTE * Math.min(length, JSON_LIMITS.bytes) + 2 * growth + LEAST_ROOM;
}

const ROOM_PER_BYTE = 4;
const LEAST_ROOM = OPEN_BYTES * JSON_LIMITS.depth + 64;

/** The same in generated code. */
export function tapeRoomOf(length: I32, growth: I32 | number): I32 {
  return length.minU(JSON_LIMITS.bytes).mul(ROOM_PER_BYTE).add(i32(growth).shl(1)).add(LEAST_ROOM);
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

  /** Parses an array's or object's items, from its opening bracket on. `close` gives the end of the finished node. */
  container(closer: string, item: () => void, close: (node: I32) => I32): void {
    const { f, at, out } = this;
    failIf(f, this.depth.gt(JSON_LIMITS.depth), at, FAULT.depth);
    const node = openNode(f, out);
    this.advance();
    f.if(this.skipSpace().ne(codeOf(closer)), () => {
      f.loop((again) => {
        item();
        this.expect(this.jumpPastComma(again).eq(codeOf(closer)));
      });
      failIf(f, out.sub(node).gtU(JSON_LIMITS.bytes), at, FAULT.size);
    });
    f.return(at.add(1), close(node));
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
    const start = f.let(at.add(1));
    const bytes = f.let(load.v128(start));
    const run = f.let(plainRunIn(bytes));
    f.set(at, start.add(run));
    f.if(
      this.sees('"'),
      () => {
        f.storeNarrow(1, out, run.or(NODE.string));
        f.store(out, bytes, 1);
        f.increment(out, run.add(1));
        this.advance();
      },
      () => this.resume(f.call(parseLongString, start, end, out)),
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
        f.storeNarrow(1, out, i32(NODE[word]));
        f.increment(out);
        f.jump(done);
      });
    }
    f.if(load.i32(state, PARSE_STATE.allowsNotFinite), () =>
      this.ifNotFinite(() => {
        this.copyNode(NODE.string, start);
        f.jump(done);
      }),
    );
    f.return(furthest, i32(FAULT.syntax));
  }

  /** Writes a node whose body is the text just passed. */
  private copyNode(kind: number, start: I32): void {
    writeNode(this.f, this.out, kind, start, this.f.let(this.at.sub(start)));
  }

  /** Goes on from where another routine stopped, or passes on its fault. */
  private resume([read, written]: readonly [I32, I32]): void {
    const { f } = this;
    f.if(isFault(written), () => f.return(read, written));
    f.set(this.at, read);
    f.set(this.out, written);
  }
}

/** `(start, end, node)`, from after the opening quote. It also takes the strings that have escapes. */
const parseLongString = routine('parseLongJsonString', [I32, I32, I32], [I32, I32], (f, start, end, node) => {
  const [cursor, out] = [new JsonCursor(f, start, end), f.variable(node)];
  cursor.skipPlainText();
  f.if(cursor.sees('"'), () => {
    writeNode(f, out, NODE.string, start, f.let(cursor.at.sub(start)));
    f.return(cursor.at.add(1), out);
  });
  const [read, written] = f.call(decodeString, start, end, node.add(OPEN_BYTES), i32(0));
  f.if(isFault(written), () => f.return(read, written));
  f.return(read, f.call(closeNode, node, i32(NODE.string), written)[0]);
});

/** `(start, end, node, depth, state)` */
type ContainerParser = Routine<[I32, I32, I32, I32, I32], [I32, I32]>;

function containerParser(name: string, generate: (parser: Parser) => void): ContainerParser {
  return routine(name, [I32, I32, I32, I32, I32], [I32, I32], (f, ...args) => generate(new Parser(f, ...args)));
}

const parseArray = containerParser('parseJsonArray', (parser) =>
  parser.container(
    ']',
    () => parser.value(),
    (node) => parser.f.call(closeNode, node, i32(NODE.array), parser.out)[0],
  ),
);

const parseObject = containerParser('parseJsonObject', (parser) =>
  parser.container(
    '}',
    () => parser.member(),
    (node) => parser.f.call(closeObject, node, parser.out)[0],
  ),
);

/**
 * Checks a whole text, which must be UTF-8, and writes its tape into `tapeRoom` bytes. It returns where it stopped in
 * the text, and the end of the tape or a fault.
 */
export const parseJson = routine('parseJson', [I32, I32, I32, I32], [I32, I32], (f, text, end, tape, state) => {
  const parser = new Parser(f, text, end, tape, f.let(load.i32(state, PARSE_STATE.extraDepth).mul(-1)), state);
  failIf(f, end.sub(text).gtU(JSON_LIMITS.bytes), text, FAULT.size);
  parser.value();
  parser.skipSpace();
  parser.expect(parser.at.eq(end));
  f.return(end, parser.out);
});

import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { plainRunIn, wordOf } from './cursor.ts';
import { escapeString } from './strings.ts';
import {
  type Body,
  bodyOf,
  forEachMember,
  forEachNode,
  isContainer,
  isKind,
  kindOf,
  NODE,
  writeBytes,
} from './tape.ts';

const SEPARATOR = ', ';

/** A `false` and its separator. A control character takes six. */
export const MOST_TEXT_PER_BYTE = 7;
/** Up to this length, a tape's text is not worth measuring. */
export const SHORT_TAPE = 4096;

/** Enough room for the text of a node that takes `length` bytes. Writing may touch sixteen more. */
export function textRoom(f: FunctionBuilder, node: I32, length: I32): I32 {
  const room = f.variable(length.mul(MOST_TEXT_PER_BYTE));
  f.if(length.gtU(SHORT_TAPE), () => f.set(room, f.call(measureText, node)[0]));
  return room;
}

/** A little more than the length of a node's text and of the separator after it. */
export const measureText: Routine<[I32], [I32]> = routine('measureJsonText', [I32], [I32], (f, node) => {
  const body = bodyOf(f, node);
  const length = f.variable(i32('""'.length + SEPARATOR.length));
  f.if(isContainer(node), () => {
    forEachNode(f, body, (item) => f.increment(length, f.call(measureText, item)[0]));
    f.return(length);
  });
  f.if(kindOf(node).ltU(NODE.number), () => f.return(i32(MOST_TEXT_PER_BYTE)));
  f.if(isKind(node, 'number'), () => f.return(body.size.add(SEPARATOR.length)));
  const at = f.variable(body.start);
  f.while(at.ltU(body.end), () => {
    const run = f.let(plainRunIn(f.let(load.v128(at))));
    f.increment(at, run);
    f.if(run.ltU(16).and(at.ltU(body.end)), () => {
      f.increment(length, load.u8(at).ltU(0x20).select(i32('u001f'.length), i32(1)));
      f.increment(at);
    });
  });
  f.return(length.add(body.size));
});

/** Generates the writing of nodes as PostgreSQL prints JSONB. */
class Writer {
  readonly out: Variable<I32>;
  private readonly f: FunctionBuilder;

  constructor(f: FunctionBuilder, target: I32) {
    this.f = f;
    this.out = f.variable(target);
  }

  text(text: string): void {
    for (let at = 0; at < text.length; at += 4) this.f.store(this.out, i32(wordOf(text.slice(at, at + 4))), at);
    this.f.increment(this.out, text.length);
  }

  string({ start, size, end }: Body): void {
    const { f, out } = this;
    this.text('"');
    const bytes = f.let(load.v128(start));
    f.if(
      plainRunIn(bytes).geU(size),
      () => {
        f.store(out, bytes);
        f.increment(out, size);
      },
      () => f.set(out, f.call(escapeString, start, end, out)[0]),
    );
    this.text('"');
  }

  value(node: I32, body: Body): void {
    const { f, out } = this;
    const kind = f.let(kindOf(node));
    const by = (writer: BodyWriter) => (): void => f.set(out, f.call(writer, body.start, body.size, out)[0]);
    f.block((done) => {
      const when = (wanted: number, write: () => void): void =>
        f.if(kind.eq(wanted), () => {
          write();
          f.jump(done);
        });
      when(NODE.string, () => this.string(body));
      when(NODE.number, () => writeBytes(f, out, body.start, body.size));
      when(NODE.object, by(writeObject));
      when(NODE.array, by(writeArray));
      for (const word of ['null', 'true', 'false'] as const) when(NODE[word], () => this.text(word));
    });
  }
}

/** `(start, size, target)`: returns the end of what it wrote. */
type BodyWriter = Routine<[I32, I32, I32], [I32]>;

/** `items` writes a separator after each item, of which the last is taken back. */
function containerWriter(
  name: string,
  brackets: string,
  items: (f: FunctionBuilder, writer: Writer, body: Body) => void,
): BodyWriter {
  return routine(name, [I32, I32, I32], [I32], (f, start, size, target) => {
    const writer = new Writer(f, target);
    writer.text(brackets[0]);
    f.if(size, () => {
      items(f, writer, { start, size, end: start.add(size) });
      f.increment(writer.out, -SEPARATOR.length);
    });
    writer.text(brackets[1]);
    f.return(writer.out);
  });
}

const writeArray = containerWriter('writeJsonArray', '[]', (f, writer, array) =>
  forEachNode(f, array, (element, body) => {
    writer.value(element, body);
    writer.text(SEPARATOR);
  }),
);

const writeObject = containerWriter('writeJsonObject', '{}', (f, writer, object) =>
  forEachMember(f, object, ({ key, value, body }) => {
    writer.string(key);
    writer.text(': ');
    writer.value(value, body);
    writer.text(SEPARATOR);
  }),
);

/** `(node, target)`: writes a tape's canonical text, and returns the end of that. */
export const writeJson = routine('writeJson', [I32, I32], [I32], (f, node, target) => {
  const writer = new Writer(f, target);
  writer.value(node, bodyOf(f, node));
  f.return(writer.out);
});

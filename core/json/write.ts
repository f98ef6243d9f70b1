import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { copyString } from '../vectors/routine-parts.ts';
import { wordOf } from './cursor.ts';
import { forEachKey } from './directory.ts';
import { writeScaledNumber } from './numbers.ts';
import { escapeString } from './strings.ts';
import { bodyOf, endOf, kindOf, NODE, sizeOf } from './tape.ts';

const SEPARATOR = ', ';

/**
 * Enough room for the canonical form of a text whose numbers grow by `growth`. Besides that, only a space after each
 * comma and colon is added. Writing may touch sixteen bytes more.
 */
export function textRoom(length: I32, growth: I32 | number): I32 {
  return length.add(length.shrU(1)).add(growth);
}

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

  string(node: I32): void {
    const { f, out } = this;
    this.text('"');
    f.if(
      kindOf(node).eq(NODE.plainString),
      () => this.body(node),
      () => f.set(out, f.call(escapeString, bodyOf(node), endOf(node), out)[0]),
    );
    this.text('"');
  }

  value(node: I32): void {
    const { f, out } = this;
    const kind = f.let(kindOf(node));
    const by = (writer: NodeWriter) => (): void => f.set(out, f.call(writer, node, out)[0]);
    f.block((done) => {
      const when = (condition: I32, write: () => void): void =>
        f.if(condition, () => {
          write();
          f.jump(done);
        });
      when(kind.eq(NODE.plainString).or(kind.eq(NODE.string)), () => this.string(node));
      when(kind.eq(NODE.number), () => this.body(node));
      when(kind.eq(NODE.object), by(writeObject));
      when(kind.eq(NODE.array), by(writeArray));
      when(kind.eq(NODE.scaledNumber), by(writeScaledNumber));
      for (const word of ['null', 'true', 'false'] as const) when(kind.eq(NODE[word]), () => this.text(word));
    });
  }

  /** `items` writes a separator after each item, of which the last is taken back. */
  container(node: I32, brackets: string, items: () => void): void {
    const { f, out } = this;
    this.text(brackets[0]);
    f.if(sizeOf(node), () => {
      items();
      f.increment(out, -SEPARATOR.length);
    });
    this.text(brackets[1]);
    f.return(out);
  }

  private body(node: I32): void {
    const size = this.f.let(sizeOf(node));
    copyString(this.f, this.out, bodyOf(node), size);
    this.f.increment(this.out, size);
  }
}

/** `(node, target)`: returns the end of what it wrote. */
type NodeWriter = Routine<[I32, I32], [I32]>;

const writeArray: NodeWriter = routine('writeJsonArray', [I32, I32], [I32], (f, array, target) => {
  const writer = new Writer(f, target);
  writer.container(array, '[]', () => {
    const element = f.variable(bodyOf(array));
    f.while(element.ltU(f.let(endOf(array))), () => {
      writer.value(element);
      writer.text(SEPARATOR);
      f.set(element, endOf(element));
    });
  });
});

const writeObject: NodeWriter = routine('writeJsonObject', [I32, I32], [I32], (f, object, target) => {
  const writer = new Writer(f, target);
  writer.container(object, '{}', () =>
    forEachKey(f, object, (key) => {
      writer.string(key);
      writer.text(': ');
      writer.value(f.let(endOf(key)));
      writer.text(SEPARATOR);
    }),
  );
});

/** Writes a tape's canonical text. */
export const writeJson: NodeWriter = routine('writeJson', [I32, I32], [I32], (f, node, target) => {
  const writer = new Writer(f, target);
  writer.value(node);
  f.return(writer.out);
});

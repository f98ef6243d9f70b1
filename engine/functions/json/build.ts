import { wordOf } from '../../../core/json/cursor.ts';
import { closeObject, sortingRoom } from '../../../core/json/objects.ts';
import { bodyOf, closeNode, kindOf, LONGEST_HEADER, NODE, openNode, writeNode } from '../../../core/json/tape.ts';
import { isExactOrNumeric, isTimestamp } from '../../../core/types/sql-type.ts';
import { LONGEST_NUMBER, writeNumber } from '../../../core/types/value-writers.ts';
import type { Label, Variable } from '../../../wasm/function-builder.ts';
import { type I32, i32, i64 } from '../../../wasm/scalars.ts';
import { i8x16 } from '../../../wasm/simd.ts';
import { asForm, bytesDatum, type Datum, type Domain, formOf, inForm } from '../../values/datum.ts';
import { guarded, HOSTED, orHost } from '../define.ts';
import type { Argument, Emitter, Implementation } from '../definition.ts';
import { append, type Bytes, between, firstBits, forEachBlock } from '../text/utf8.ts';
import { plainMomentsOf, textWriter } from '../text/write.ts';
import { checkNestable, checkSize } from './nodes.ts';

// Builds documents from SQL values in generated code. What is rare, or an error, is left to a function's host.

/** A node that is not yet written. */
interface Part {
  readonly kind: I32;
  readonly body: Bytes;
}

type PartMaker = (emitter: Emitter, datum: Datum, giveUp: Label) => Part;

const NO_BODY = bytesDatum(i32(0), i32(0));
const NULL_PART: Part = { kind: i32(NODE.null), body: NO_BODY };

const ofDocument: PartMaker = ({ f }, datum) => {
  const { address } = asForm('bytes', datum);
  const { start, size } = bodyOf(f, address);
  return { kind: kindOf(address), body: bytesDatum(start, size) };
};

/** TEXT may hold a NUL, and JSONB may not. */
const ofText: PartMaker = ({ f }, datum, giveUp) => {
  const body = asForm('bytes', datum);
  forEachBlock(f, body, (bytes, offset) => {
    const zeros = i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(i32(0))));
    f.jumpIf(zeros.and(firstBits(body.length.sub(offset))), giveUp);
  });
  return { kind: i32(NODE.string), body };
};

const ofBoolean: PartMaker = (_, datum) => ({
  kind: asForm('bool', datum).bit.select(i32(NODE.true), i32(NODE.false)),
  body: NO_BODY,
});

/** While its digits fit 64 bits. */
const ofLooseNumeric: PartMaker = ({ f, allocate }, datum, giveUp) => {
  const { low, high, scale } = asForm('loose', inForm('loose', datum));
  f.jumpIf(high.ne(low.shr(63)).or(scale.gtU(38)), giveUp);
  const end = f.let(allocate(i32(LONGEST_NUMBER)).add(LONGEST_NUMBER));
  return { kind: i32(NODE.number), body: between(f.call(writeNumber, end, low, scale)[0], end) };
};

/** In ISO 8601, while its year has four digits. */
function ofMoment({ type }: Domain): PartMaker | undefined {
  const range = plainMomentsOf(type);
  const write = range && textWriter({ type, range });
  if (!write) return undefined;
  return (emitter, datum, giveUp) => {
    const { f } = emitter;
    const { value } = asForm('int', datum);
    f.jumpIf(value.lt(range.min).or(value.gt(range.max)), giveUp);
    const text = write(emitter, datum);
    if (isTimestamp(type)) f.storeNarrow(1, text.address, i32(wordOf('T')), 'YYYY-MM-DD'.length);
    if (type.kind !== 'timestamptz') return { kind: i32(NODE.string), body: text };
    const start = f.let(emitter.allocate(text.length.add(':00'.length)));
    const end = f.variable(start);
    append(f, end, text);
    f.store(end, i32(wordOf(':00')));
    return { kind: i32(NODE.string), body: between(start, end.add(':00'.length)) };
  };
}

function partMakerOf(domain: Domain): PartMaker | undefined {
  const { type } = domain;
  if (type.kind === 'null') return () => NULL_PART;
  if (type.kind === 'jsonb') return ofDocument;
  if (type.kind === 'text') return ofText;
  if (type.kind === 'boolean') return ofBoolean;
  if (!isExactOrNumeric(type)) return ofMoment(domain);
  if (formOf(domain) === 'loose') return ofLooseNumeric;
  const write = textWriter(domain);
  return write && ((emitter, datum) => ({ kind: i32(NODE.number), body: write(emitter, datum) }));
}

/** NULL becomes JSON's null. */
function partOf(emitter: Emitter, { datum, isNull }: Argument, make: PartMaker, giveUp: Label): Part {
  const { f } = emitter;
  const [kind, address, length] = [NODE.null, 0, 0].map((initial) => f.variable(i32(initial)));
  f.if(isNull?.isZero() ?? i32(1), () => {
    const part = make(emitter, datum, giveUp);
    f.set(kind, part.kind);
    f.set(address, part.body.address);
    f.set(length, part.body.length);
  });
  return { kind, body: bytesDatum(address, length) };
}

type Assembler = (emitter: Emitter, parts: readonly Part[], args: readonly Argument[], giveUp: Label) => Bytes;

function inlineIfAllAre(assemble: Assembler): Implementation['specialize'] {
  return (domains) => {
    const makers = domains.flatMap((domain) => partMakerOf(domain) ?? []);
    if (makers.length < domains.length) return HOSTED;
    return guarded((emitter, args) =>
      orHost(emitter, args, 'bytes', (giveUp) => {
        const parts = args.map((arg, index) => partOf(emitter, arg, makers[index], giveUp));
        return assemble(emitter, parts, args, giveUp);
      }),
    );
  };
}

/** No less than the parts take as nodes. */
function sizeOf(emitter: Emitter, parts: readonly Part[]): I32 {
  const total = parts.reduce(
    (sum, { body }) => sum.add(body.length.toI64U()),
    i64(LONGEST_HEADER * (parts.length + 1)),
  );
  checkSize(emitter, total);
  return emitter.f.let(total.toI32());
}

/** Writes the parts into an open node, and gives that and its end. */
function opened(emitter: Emitter, parts: readonly Part[], args: readonly Argument[], room: I32): [I32, Variable<I32>] {
  const { f } = emitter;
  const out = f.variable(emitter.allocate(room));
  const node = openNode(f, out);
  for (const [index, { kind, body }] of parts.entries()) {
    const start = f.let(out);
    writeNode(f, out, kind, body.address, body.length);
    if (args[index].type.kind === 'jsonb') checkNestable(emitter, between(start, out));
  }
  return [node, out];
}

export const TO_DOCUMENT = inlineIfAllAre((emitter, [part]) => {
  const { f } = emitter;
  const node = f.let(emitter.allocate(sizeOf(emitter, [part])));
  const out = f.variable(node);
  writeNode(f, out, part.kind, part.body.address, part.body.length);
  return between(node, out);
});

export const BUILD_ARRAY = inlineIfAllAre((emitter, parts, args) => {
  const [node, end] = opened(emitter, parts, args, sizeOf(emitter, parts));
  return between(node, emitter.f.call(closeNode, node, i32(NODE.array), end)[0]);
});

const buildObject = inlineIfAllAre((emitter, parts, args, giveUp) => {
  const { f } = emitter;
  const members = parts.map((part, index) => {
    if (index % 2 === 1) return part;
    f.jumpIf(part.kind.eq(NODE.null), giveUp);
    return { ...part, kind: i32(NODE.string) };
  });
  const size = sizeOf(emitter, members);
  const [node, end] = opened(emitter, members, args, size.add(sortingRoom(size, i32(members.length / 2))));
  return between(node, f.call(closeObject, node, end)[0]);
});

export const BUILD_OBJECT: Implementation['specialize'] = (domains, result) => {
  const hasPlainKeys = domains.every(
    ({ type }, index) => index % 2 === 1 || type.kind === 'text' || isExactOrNumeric(type),
  );
  return hasPlainKeys && domains.length % 2 === 0 ? buildObject(domains, result) : HOSTED;
};

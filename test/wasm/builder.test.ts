import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import wabt from 'wabt';
import { atomic, load, loadSigned, loadUnsigned } from '../../wasm/memory.ts';
import { encodeModule } from '../../wasm/module.ts';
import { importedRoutine, routine } from '../../wasm/routine.ts';
import { F64, f64, I32, I64, i32, i64 } from '../../wasm/scalars.ts';
import { f64x2, i8x16, i16x8, i32x4, i64x2, narrowTo8, narrowTo16, shiftBytesRight } from '../../wasm/simd.ts';

const tools = await wabt();

function instantiate(exported, imports = {}) {
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const module = new WebAssembly.Module(encodeModule([exported]));
  const { exports } = new WebAssembly.Instance(module, { env: { memory, ...imports } });
  return { run: exports[exported.name], bytes: new Uint8Array(memory.buffer) };
}

/** The last instruction of an expression, as wabt reads it from a module that V8 accepts. */
function instructionOf(build) {
  const probe = routine('probe', [I32, I64, F64], [], (f, a, b, c) => f.discard(build({ I32: a, I64: b, F64: c })));
  instantiate(probe);
  const text = tools.readWasm(Uint8Array.from(encodeModule([probe])), { threads: true }).toText({});
  return /(\S+)[^\n]*\n\s*drop/.exec(text)[1];
}

const signed = (...names) => Object.fromEntries(names.map((name) => [name, `${name}_s`]));
const unsigned = (...names) => Object.fromEntries(names.map((name) => [`${name}U`, `${name}_u`]));
const plain = (...names) => Object.fromEntries(names.map((name) => [name, name]));
const ORDERED = ['lt', 'gt', 'le', 'ge', 'div', 'rem', 'shr'];
const ON_INTEGERS = {
  ...plain('eq', 'ne', 'add', 'sub', 'mul', 'and', 'or', 'xor', 'shl', 'rotl'),
  ...signed(...ORDERED),
  ...unsigned(...ORDERED),
  isZero: 'eqz',
  leadingZeros: 'clz',
  trailingZeros: 'ctz',
};
const ON_FLOATS = {
  ...plain('eq', 'ne', 'lt', 'gt', 'le', 'ge', 'add', 'sub', 'mul', 'div'),
  ...plain('abs', 'neg', 'ceil', 'floor', 'trunc', 'nearest', 'sqrt'),
  copySign: 'copysign',
};

describe('opcodes', () => {
  it.each([
    ['I32', { ...ON_INTEGERS, countOnes: 'popcnt' }],
    ['I64', ON_INTEGERS],
    ['F64', ON_FLOATS],
  ])('of %s are the ones that their methods name', (type, methods) => {
    for (const [method, name] of Object.entries(methods)) {
      expect(instructionOf((x) => x[type][method](x[type]))).toBe(`${type.toLowerCase()}.${name}`);
    }
  });

  it.each([
    ['i64.extend_i32_s', (x) => x.I32.toI64()],
    ['i64.extend_i32_u', (x) => x.I32.toI64U()],
    ['i32.wrap_i64', (x) => x.I64.toI32()],
    ['f64.convert_i64_s', (x) => x.I64.toF64()],
    ['f64.convert_i64_u', (x) => x.I64.toF64U()],
    ['f64.reinterpret_i64', (x) => x.I64.bitsAsF64()],
    ['i64.trunc_sat_f64_s', (x) => x.F64.toI64()],
    ['f32.demote_f64', (x) => x.F64.toF32()],
    ['f64.promote_f32', (x) => load.f32(x.I32).toF64()],
    ['i64.reinterpret_f64', (x) => x.F64.bits()],
    ['i32.load8_u', (x) => load.u8(x.I32)],
    ['i32.load16_u', (x) => loadUnsigned(2, x.I32)],
    ['i64.load8_s', (x) => loadSigned(1, x.I32)],
    ['i64.load16_s', (x) => loadSigned(2, x.I32)],
    ['i64.load32_s', (x) => loadSigned(4, x.I32, 1000)],
    ['i32.atomic.rmw.or', (x) => atomic.or(x.I32, x.I32)],
    ['i32.atomic.rmw.xchg', (x) => atomic.exchange(x.I32, x.I32)],
    ['v128.and', (x) => load.v128(x.I32).and(load.v128(x.I32))],
    ['v128.or', (x) => load.v128(x.I32).or(load.v128(x.I32))],
    ['i8x16.swizzle', (x) => load.v128(x.I32).swizzle(load.v128(x.I32))],
    ['i8x16.narrow_i16x8_s', (x) => narrowTo8(load.v128(x.I32), load.v128(x.I32))],
    ['i16x8.narrow_i32x4_s', (x) => narrowTo16(load.v128(x.I32), load.v128(x.I32))],
    ['i8x16.shr_u', (x) => shiftBytesRight(load.v128(x.I32), x.I32)],
  ])('include %s', (name, build) => {
    expect(instructionOf(build)).toBe(name);
  });

  it.each([
    ['i8x16', i8x16, 'I32'],
    ['i16x8', i16x8, 'I32'],
    ['i32x4', i32x4, 'I32'],
    ['i64x2', i64x2, 'I64'],
    ['f64x2', f64x2, 'F64'],
  ])('of %s work on those lanes', (shape, lanes, scalar) => {
    const vector = (x) => lanes.splat(x[scalar]);
    const binary = (method) => instructionOf((x) => lanes[method](vector(x), vector(x)));
    const gt = scalar === 'F64' ? 'gt' : 'gt_s';
    expect([instructionOf(vector), ...['eq', 'gt', 'add'].map(binary)]).toEqual(
      ['splat', 'eq', gt, 'add'].map((name) => `${shape}.${name}`),
    );
    expect(instructionOf((x) => lanes.bitmask(vector(x)))).toBe(`${shape.replace('f', 'i')}.bitmask`);
  });
});

describe('emitted code', () => {
  it('keeps every constant exactly', () => {
    const constants = fc.tuple(fc.integer(), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.maxSafeInteger(), fc.double());
    const roundTrips = ([a, b, c, d]) => {
      const give = routine('give', [], [I32, I64, I64, F64], (f) => f.return(i32(a), i64(b), i64(c), f64(d)));
      expect(instantiate(give).run()).toEqual([a, b, BigInt(c), d]);
    };
    fc.assert(fc.property(constants, roundTrips), { seed: 1, numRuns: 100 });
  });

  it('jumps out of nested loops and branches', () => {
    const firstFactor = routine('firstFactor', [I32], [I32], (f, number) => {
      const found = f.variable(i32(0));
      f.block((done) =>
        f.forRange(2, number, (a) =>
          f.forRange(a, number, (b, nextFactor) =>
            f.if(
              a.mul(b).eq(number),
              () => {
                f.set(found, a);
                f.jump(done);
              },
              () => f.jumpIf(a.mul(b).gt(number), nextFactor),
            ),
          ),
        ),
      );
      f.return(found);
    });
    expect([0, 13, 91, 121].map(instantiate(firstFactor).run)).toEqual([0, 0, 7, 11]);
  });

  it('evaluates a hoisted value before the code that precedes it', () => {
    const swap = routine('swap', [I32], [I32], (f, value) => {
      f.store(i32(0), value);
      f.return(f.hoist(load.i32(i32(0))));
    });
    expect([5, 6, 7].map(instantiate(swap).run)).toEqual([0, 5, 6]);
  });

  it('links imports, several results and more routines than one byte counts', () => {
    const twice = importedRoutine('twice', [I32], [I32]);
    let chain = routine('first', [I32], [I32, I32], (f, x) => f.return(f.call(twice, x)[0], x));
    for (let index = 0; index < 200; index++) {
      const callee = chain;
      chain = routine(`step${index}`, [I32], [I32, I32], (f, x) => f.return(...f.call(callee, x.add(1))));
    }
    expect(instantiate(chain, { twice: (x) => 2 * x }).run(1)).toEqual([402, 201]);
  });

  it('stores, copies and fills memory', () => {
    const write = routine('write', [], [], (f) => {
      f.fillMemory(i32(0), i32(9), i32(12));
      f.storeNarrow(1, i32(0), i32(0x101));
      f.storeNarrow(2, i32(0), i64(0x40302), 2);
      f.copyMemory(i32(6), i32(0), i32(4));
    });
    const { run, bytes } = instantiate(write);
    run();
    expect([...bytes.subarray(0, 13)]).toEqual([1, 9, 2, 3, 9, 9, 1, 9, 2, 3, 9, 9, 0]);
  });
});

import { expect, it } from 'vitest';
import { encodeForwarders, Linker } from '../../wasm/linker.ts';
import { encodeModule } from '../../wasm/module.ts';
import { hostRoutine, routine, shared } from '../../wasm/routine.ts';
import { I32 } from '../../wasm/scalars.ts';

const negate = hostRoutine('negate', [I32], [I32]);
const forwarders = new WebAssembly.Module(encodeForwarders([negate]));

function newLinker(host) {
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  return new Linker({ memory, negate: host }, forwarders);
}

const times = (factor) => shared(routine('times', [I32], [I32], (f, x) => f.return(f.call(negate, x)[0].mul(factor))));

function moduleCalling(...called) {
  const chain = routine('chain', [I32], [I32], (f, x) => f.return(called.reduce((y, next) => f.call(next, y)[0], x)));
  return new WebAssembly.Module(encodeModule([chain]));
}

it('reaches the host from a module and from the routines that it shares', () => {
  const { chain } = newLinker((x) => -x).exportsOf(moduleCalling(times(3), negate));
  expect(chain(5)).toBe(15);
});

it('keeps shared routines of one name apart', () => {
  const linker = newLinker((x) => -x);
  expect(linker.exportsOf(moduleCalling(times(3))).chain(5)).toBe(-15);
  expect(linker.exportsOf(moduleCalling(times(7))).chain(5)).toBe(-35);
  expect(linker.exportsOf(moduleCalling(times(3), times(7))).chain(5)).toBe(105);
});

it("gives a shared routine each linker's own host", () => {
  const module = moduleCalling(times(3));
  expect([(x) => -x, (x) => x + 1].map((host) => newLinker(host).exportsOf(module).chain(5))).toEqual([-15, 18]);
});

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MemoryBudget } from '../../core/memory-budget.ts';
import { FUNCTIONS } from '../../engine/execution/function-catalog.ts';
import { CompiledCode } from '../../engine/kernels/compiled-code.ts';
import { ModuleCache } from '../../engine/runtime/module-cache.ts';
import type { FunctionCatalog } from '../../planner/catalog.ts';
import { PreparedQueries } from '../../planner/prepare/prepared-queries.ts';
import type { CancelFlags } from '../cancel-flags.ts';
import type { JoinMode, Settings, Tuning } from '../protocol.ts';
import { VersionStore } from './catalog/version-store.ts';
import { grantedCores, grantedMemory } from './container.ts';
import { HeapPool } from './memory/heap-pool.ts';
import { Reclaimer } from './memory/reclaimer.ts';
import { Admission } from './scheduling/admission.ts';
import { PpTeam } from './scheduling/pp-team.ts';
import { UmRunner } from './scheduling/runner.ts';

const DEFAULT_SHARE_OF_MEMORY = 0.8;
/** About what a small module holds outside the JS heap. Left to itself, V8 keeps some 20,000 dead ones. */
const MODULE_BYTES = 16 * 1024;

/** What all the calls to one database share at the UM. */
export class Services {
  settings: Settings;
  disabled: ReadonlySet<string>;
  readonly budget: MemoryBudget;
  readonly modules: ModuleCache;
  prepared = newPreparedQueries();
  /** The built-in ones and the user's own. */
  functions: FunctionCatalog = FUNCTIONS;
  readonly umRunner: UmRunner;
  readonly team: PpTeam;
  readonly reclaimer: Reclaimer;
  readonly heaps: HeapPool;
  readonly versions: VersionStore;
  readonly admission: Admission;

  /** With a `host`, these are the services of a private database that runs on the host's threads. */
  constructor(settings: Settings, flags: CancelFlags, host?: Services) {
    this.modules =
      host?.modules ??
      new ModuleCache({ onCompile: writeIfAsked, onForget: () => this.reclaimer.noteGarbage('module', MODULE_BYTES) });
    this.settings = settings;
    this.disabled = new Set(settings.tuning.disabled);
    this.budget = MemoryBudget.withLimit(settings.memoryLimit ?? Math.floor(grantedMemory() * DEFAULT_SHARE_OF_MEMORY));
    this.umRunner = new UmRunner(flags);
    this.team = host?.team ?? new PpTeam(settings.workers ?? grantedCores(), flags, this.budget);
    this.reclaimer = new Reclaimer(this.team, this.budget);
    this.heaps = new HeapPool(this.budget, this.reclaimer);
    this.versions = new VersionStore(this.budget, this.reclaimer);
    this.admission =
      host?.admission ?? new Admission(settings.maxQueued, () => this.queryBytes > this.roomForQueries / 2);
  }

  retune(joinMode: JoinMode, tuning: Tuning): void {
    this.settings = { ...this.settings, joinMode, tuning };
    this.disabled = new Set(tuning.disabled);
    this.prepared = newPreparedQueries();
  }

  /** What was prepared has been bound to the earlier functions. */
  useFunctions(functions: FunctionCatalog): void {
    this.functions = functions;
    this.prepared = newPreparedQueries();
  }

  /** The most threads that work on one job. */
  get threads(): number {
    return Math.max(1, this.team.size);
  }

  /** The bytes held by running queries. */
  get queryBytes(): number {
    return this.budget.used('queries') - this.heaps.idleBytes;
  }

  /** Sets the budget right while no call is under way. A PP that dies may take reservations with it. */
  settleAccounts(): void {
    const strayTableBytes = this.budget.used('tables') - this.versions.bytes;
    const strayQueryBytes = this.queryBytes;
    if (strayTableBytes !== 0) this.budget.release('tables', strayTableBytes);
    if (strayQueryBytes !== 0) this.budget.release('queries', strayQueryBytes);
  }

  private get roomForQueries(): number {
    return this.budget.limit - this.budget.used('tables');
  }
}

function newPreparedQueries(): PreparedQueries<CompiledCode> {
  return new PreparedQueries(() => new CompiledCode());
}

/** For a developer who wants to read the generated code. */
function writeIfAsked(moduleId: number, bytes: Uint8Array): void {
  const directory = process.env.QUOIN_WASM_DIR;
  if (!directory) return;
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, `${moduleId}.wasm`), bytes);
}

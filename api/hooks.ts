import { required } from '../core/errors.ts';
import type { JoinMode, RulesInfo, Tuning } from '../workers/protocol.ts';
import type { SessionLink } from './session-link.ts';

/** What only Quoin's own shell, tests and benchmarks may do to a database. The package does not export it. */
export interface Hooks {
  /** Declares the caller the database's only user, whose temporary tables then last from call to call. */
  claimSession(): Promise<void>;
  rulesOf(relation: string): Promise<RulesInfo>;
  setMemoryLimit(bytes: number): Promise<void>;
  /** Changes an idle database's settings. Its threads stay, and so does the code that V8 has optimized in them. */
  retune(joinMode: JoinMode, tuning: Tuning): Promise<void>;
  /** Kills one PP, counted from 0, and resolves when it is dead. */
  killWorker(index: number): Promise<void>;
  killCoordinator(): Promise<void>;
}

const links = new WeakMap<object, SessionLink>();

export function registerHooks(database: object, link: SessionLink): void {
  links.set(database, link);
}

export function hooksOf(database: object): Hooks {
  const link = required(links.get(database), 'the link of a database');
  return {
    claimSession: () => link.ask({ kind: 'claimSession' }),
    rulesOf: (relation) => link.ask({ kind: 'rules', relation }),
    setMemoryLimit: (bytes) => link.ask({ kind: 'setMemoryLimit', bytes }),
    retune: (joinMode, tuning) => link.ask({ kind: 'retune', joinMode, tuning }),
    killWorker: (index) => link.ask({ kind: 'killWorker', index }),
    killCoordinator: () => link.client.kill(),
  };
}

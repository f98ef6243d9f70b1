import { type ErrorCode, QuoinError } from '../../core/errors.ts';
import type { Parameter } from '../../core/types/parameter.ts';
import type { Decisions } from '../../core/variants.ts';
import type { Catalog, Evaluator } from '../catalog.ts';

/** All that may differ between two runs of one SQL text, other than the rows of its tables. */
export interface RunInputs {
  readonly catalog: Catalog;
  readonly parameters: readonly Parameter[];
  /** The literals of the text that are known to vary, as they are written. */
  readonly tokens?: readonly string[];
  /** When the transaction began, or else the call, for `now()` and its kin. */
  readonly startMillis: number;
  /** When the call began. */
  readonly callMillis: number;
  readonly evaluator: Evaluator;
  /** The run values that have been computed from these inputs. */
  readonly computed: Map<object, unknown>;
}

/** Errors that some values raise and others do not. */
const FAULTS_OF_A_VALUE: ReadonlySet<ErrorCode> = new Set(['DATA', 'TYPE', 'SYNTAX', 'NAME', 'UNSUPPORTED', 'LIMIT']);

export function isFaultOfValue(error: unknown): boolean {
  return error instanceof QuoinError && FAULTS_OF_A_VALUE.has(error.code);
}

/**
 * Something that follows from a run's inputs, such as a parameter read as a date, and is computed anew for each run.
 * Planning may carry it along, or `decide` on it, which makes the answer an assumption of the prepared query.
 */
export class RunValue<T> {
  /** What it is in the run that is being prepared. Only estimates may look. */
  readonly example: T;

  /** Two with one `key` are equal in every run. */
  constructor(
    private readonly decisions: Decisions<RunInputs>,
    readonly key: string,
    private readonly compute: (inputs: RunInputs) => T,
  ) {
    this.example = decisions.example((inputs) => this.in(inputs));
  }

  in(inputs: RunInputs): T {
    const { computed } = inputs;
    if (!computed.has(this)) computed.set(this, this.compute(inputs));
    return computed.get(this) as T;
  }

  /** `step` names the change, which must depend on nothing that the name does not tell. */
  map<U>(step: string, change: (value: T) => U): RunValue<U> {
    return new RunValue(this.decisions, `${step}(${this.key})`, (inputs) => change(this.in(inputs)));
  }

  /** Another value of the same runs. */
  sibling<U>(key: string, compute: (inputs: RunInputs) => U): RunValue<U> {
    return new RunValue(this.decisions, key, compute);
  }

  /** A run in which the value cannot be computed breaks the assumption, and then meets its error while being bound. */
  decide<Answer>(ask: (value: T) => Answer): Answer {
    const answer = ask(this.example);
    this.decisions.decide((inputs) => {
      try {
        return ask(this.in(inputs)) === answer;
      } catch (error) {
        if (isFaultOfValue(error)) return false;
        throw error;
      }
    });
    return answer;
  }
}

import type { A_Const, Node } from 'libpg-query';
import { type Parameter, parameterKey, type ScalarParameter } from '../../core/types/parameter.ts';
import { Decisions } from '../../core/variants.ts';
import type { Catalog, RelationFacts } from '../catalog.ts';
import type { Expr, Literal } from '../logical/expr.ts';
import { nodesIn } from '../parse/tree.ts';
import { isInherited, isView, lookUpRelation, type RelationName } from '../relations.ts';
import { isChecked, sameDefinition, tableIdOf } from '../scanned-table.ts';
import { numberLiteral, untyped } from '../typing/untyped.ts';
import { runLiteral } from './run-literals.ts';
import { type RunInputs, RunValue } from './run-value.ts';

/**
 * How binding treats parameters and the clock:
 *
 * - `varying`: as run literals, so that the result serves other values.
 * - `pinned`: as plain literals, and the result serves runs with the same values.
 * - `once`: as plain literals, and nothing is recorded.
 */
export type Reuse = 'varying' | 'pinned' | 'once';

/** The binder reads a run's inputs only through this. It records each answer, for `holdIn` to check against a later run. */
export class StatementInputs {
  readonly catalog: Catalog;
  readonly parameterCount: number;
  private readonly decisions: Decisions<RunInputs>;
  private readonly checksParameters: boolean;
  private readonly varyingConstants = new Map<A_Const, number>();

  constructor(
    inputs: RunInputs,
    private readonly reuse: Reuse = 'once',
    disabled: ReadonlySet<string> = new Set(),
  ) {
    this.decisions = new Decisions(inputs);
    this.parameterCount = inputs.parameters.length;
    this.checksParameters = reuse !== 'once' && isChecked('parameters', disabled);
    const { own, shared, given } = inputs.catalog;
    const onLookUp = (name: RelationName, found: RelationFacts | undefined): void => {
      const wasInherited = found && isInherited(this.catalog, found);
      this.decisions.decide(({ catalog }) => {
        const later = lookUpRelation(catalog, name);
        if (!found || !later) return found === later;
        if (isView(found) || isView(later)) return found === later && isInherited(catalog, later) === wasInherited;
        return tableIdOf(found) === tableIdOf(later) && sameDefinition(found, later);
      });
    };
    if (given) this.decisions.decide(({ catalog }) => catalog.given?.name);
    this.catalog = reuse !== 'once' && isChecked('names', disabled) ? { own, shared, given, onLookUp } : inputs.catalog;
  }

  /** Pins the clock. */
  readonly readClock = (): number => this.decisions.decide(({ startMillis }) => startMillis);

  /** When the transaction or the call began, as a parameter would give it. */
  start(clock: 'startMillis' | 'callMillis'): Expr {
    const at = (epochMillis: number): Literal => untyped({ kind: 'date', epochMillis });
    if (this.reuse !== 'varying') return at(this.decisions.decide((inputs) => inputs[clock]));
    return runLiteral(new RunValue(this.decisions, clock, (inputs) => at(inputs[clock])));
  }

  /** The items of `$number`, pinned, if it is an array. */
  arrayParameter(number: number): readonly ScalarParameter[] | undefined {
    if (this.decisions.decide(({ parameters }) => parameters[number - 1]?.kind) !== 'array') return undefined;
    const parameter = this.pinnedParameter(number);
    return parameter.kind === 'array' ? parameter.items : undefined;
  }

  parameter(number: number, location: number | undefined): Expr {
    if (this.reuse !== 'varying') return untyped(this.pinnedParameter(number), location, this.readClock);
    const read = (inputs: RunInputs): Literal =>
      untyped(inputs.parameters[number - 1], location, clockAt(inputs.startMillis));
    const decisions = this.checksParameters
      ? this.decisions
      : new Decisions(this.decisions.example((inputs) => inputs));
    return runLiteral(new RunValue(decisions, `$${number}`, read));
  }

  /**
   * Ties a new parse tree's constants to the run's `tokens`. Whatever reads one from the tree, as `ORDER BY 1` does,
   * pins its token. So does the parser having made anything else of it, such as a negative number.
   */
  tieConstants(tree: Node, places: ReadonlyMap<number, number>): void {
    const pinToken = (number: number): unknown => this.decisions.decide(({ tokens }) => tokens?.[number]);
    const untied = new Map(places);
    for (const constant of nodesIn(tree, 'A_Const')) {
      const number = places.get(constant.location ?? -1);
      if (number === undefined) continue;
      untied.delete(constant.location ?? -1);
      this.varyingConstants.set(constant, number);
      for (const field of ['ival', 'fval', 'sval'] as const) {
        const value = constant[field];
        const get = (): unknown => pinToken(number) && value;
        if (value) Object.defineProperty(constant, field, { get });
      }
    }
    untied.forEach(pinToken);
  }

  /** The constant as a run literal, if it is tied to a token. */
  varyingConstant(constant: A_Const): Expr | undefined {
    const number = this.varyingConstants.get(constant);
    if (number === undefined) return undefined;
    const { location } = constant;
    const read = ({ tokens = [], startMillis }: RunInputs): Literal => {
      const token = tokens[number];
      if (token[0] !== "'") return numberLiteral(token);
      return untyped(
        { kind: 'string', text: token.slice(1, -1).replaceAll("''", "'") },
        location,
        clockAt(startMillis),
      );
    };
    return runLiteral(new RunValue(this.decisions, `?${number}`, read));
  }

  /** Lets go of the run's inputs. */
  close(): void {
    this.decisions.close();
    this.varyingConstants.clear();
  }

  holdIn(inputs: RunInputs): boolean {
    return inputs.parameters.length === this.parameterCount && this.decisions.holdIn(inputs);
  }

  private pinnedParameter(number: number): Parameter {
    if (this.checksParameters) this.decisions.decide(({ parameters }) => parameterKey(parameters[number - 1]));
    return this.decisions.example(({ parameters }) => parameters[number - 1]);
  }
}

const clockAt = (startMillis: number) => (): number => startMillis;

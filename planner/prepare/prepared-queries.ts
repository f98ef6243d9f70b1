import { LRUCache } from 'lru-cache';
import type { Value } from '../../core/types/value.ts';
import type { Catalog, Evaluator } from '../catalog.ts';
import type { PlanContext } from '../context.ts';
import { Estimator } from '../estimate/estimator.ts';
import type { Trial } from '../estimate/sampler.ts';
import { mapChanged } from '../logical/expr.ts';
import type { Query } from '../logical/plan.ts';
import { normalize } from '../optimize.ts';
import { type ParsedStatement, parseSql } from '../parse/parse.ts';
import type { PhysicalOptions } from '../physical/lower.ts';
import { type GenericPlan, planNormalized, type QueryPlan } from '../plan-query.ts';
import { tableIn } from '../relations.ts';
import type { ScannedTable } from '../scanned-table.ts';
import { type OutputColumn, outputColumnsOf } from '../typing/result-types.ts';
import { Placeholders, withExamples } from './placeholders.ts';
import type { RunInputs } from './run-value.ts';
import { isWorthKeeping, shapeKey } from './shape-key.ts';
import type { StatementInputs } from './statement-inputs.ts';

/** A plan with the values of one run, and the code that has been compiled for it so far. */
export interface Planned<Code> {
  readonly plan: QueryPlan;
  readonly code: Code;
  /** What it scans. */
  readonly tables: readonly ScannedTable[];
}

export interface PreparedRun<Code> extends Planned<Code> {
  readonly columns: readonly OutputColumn[];
}

/** A plan that serves all queries of one shape, for as long as what it assumes of its tables holds. */
interface PreparedPlan<Code> {
  readonly plan: GenericPlan;
  readonly code: Code;
  readonly tables: readonly ScannedTable[];
  /** The samples that its estimates rest on. */
  readonly trials: readonly Trial[];
}

/** What a text was bound and normalized to: a shape, and how to get the values of its placeholders. */
interface Binding {
  readonly inputs: StatementInputs;
  readonly tables: readonly ScannedTable[];
  readonly shape: string;
  readonly placeholders: Placeholders;
  readonly columns: readonly OutputColumn[];
}

interface PreparedText {
  /** Kept once the text has had to be parsed twice, since a tree that lives long is costly garbage. */
  statements?: readonly ParsedStatement[];
  readonly bindings: Binding[];
}

/** The sizes of entries are rough guesses, in bytes. */
const CAPACITY = 48 * 2 ** 20;
const SHAPE_BYTES = 256 * 1024;
const SMALL_PLAN_BYTES = 32 * 1024;
const TEXT_BYTES = 16 * 1024;
const BYTES_PER_CHARACTER = 40;
const LONGEST_TEXT = 32 * 1024;

const BINDINGS_PER_TEXT = 8;
const PLANS_PER_SHAPE = 4;
/** A plan is kept until one of its filters lets this many times more rows through, or fewer. */
const TOLERATED_FACTOR = 4;
/** So few matches in a sample are mostly noise. */
const NOISE_MATCHES = 4;
/** With no table as large as this, trying the samples would cost more than a poorer plan could. */
const GUARDED_ROWS = 100_000;

/**
 * The one cache of what queries can reuse. A text leads to its bindings, and a binding to its *shape*: the normalized
 * query without its constants, which texts that differ only in literals share. A shape leads to plans and their code.
 * Each binding and plan lists its assumptions, which are checked for every run. No row is ever kept.
 */
export class PreparedQueries<Code> {
  private readonly entries = new LRUCache<string, object>({ maxSize: CAPACITY });

  constructor(private readonly newCode: () => Code) {}

  /** Whether the text is known to be one query. */
  isQuery(text: string): boolean {
    return Boolean(this.known(text)?.bindings.length);
  }

  parse(text: string): readonly ParsedStatement[] {
    const known = this.known(text);
    const statements = known?.statements ?? parseSql(text);
    if (known) known.statements = statements;
    else if (text.length <= LONGEST_TEXT) {
      this.entries.set(`text ${text}`, { bindings: [] }, { size: TEXT_BYTES + BYTES_PER_CHARACTER * text.length });
    }
    return statements;
  }

  /** The run of a query that needs no parsing, binding or planning. */
  find(text: string, inputs: RunInputs, options: PhysicalOptions): PreparedRun<Code> | undefined {
    for (const { tables, shape, placeholders, columns, inputs: assumed } of this.known(text)?.bindings ?? []) {
      if (!holdIn(tables, inputs.catalog) || !assumed.holdIn(inputs)) continue;
      const values = placeholders.valuesIn(inputs);
      const plans = this.entries.get(keyOf(shape, options)) as PreparedPlan<Code>[] | undefined;
      const found = isWorthKeeping(shape, values) && plans?.find((plan) => suits(plan, values, inputs));
      if (found) return { plan: { ...found.plan, values }, code: found.code, tables, columns };
    }
  }

  /** Plans a text that is one query, and keeps its binding. `bound` was bound through `inputs`, which this closes. */
  prepare(
    text: string,
    bound: Query,
    inputs: StatementInputs,
    context: PlanContext,
    options: PhysicalOptions,
  ): PreparedRun<Code> {
    const columns = outputColumnsOf(bound);
    const { shape, placeholders, planned } = this.planShape(bound, inputs.catalog, context, options);
    inputs.close();
    const bindings = isWorthKeeping(shape, placeholders.values) && this.known(text)?.bindings;
    if (bindings)
      keepNewest(bindings, { inputs, tables: planned.tables, shape, placeholders, columns }, BINDINGS_PER_TEXT);
    return { ...planned, columns };
  }

  /** Plans a query by its shape alone. */
  plan(query: Query, catalog: Catalog, context: PlanContext, options: PhysicalOptions): Planned<Code> {
    return this.planShape(query, catalog, context, options).planned;
  }

  /** One of the plans by which the planner itself folds constants or tries a sample. */
  smallPlan(key: string, make: () => GenericPlan): { readonly plan: GenericPlan; readonly code: Code } {
    return this.obtain(`small ${key}`, SMALL_PLAN_BYTES, () => ({ plan: make(), code: this.newCode() }));
  }

  private planShape(
    query: Query,
    catalog: Catalog,
    context: PlanContext,
    options: PhysicalOptions,
  ): { shape: string; placeholders: Placeholders; planned: Planned<Code> } {
    const placeholders = new Placeholders();
    const generic = { ...query, plan: placeholders.inPlan(normalize(query, context).plan) };
    const { values } = placeholders;
    const shape = shapeKey(generic);
    const { tables, evaluator } = context;
    const plans = isWorthKeeping(shape, values)
      ? this.obtain<PreparedPlan<Code>[]>(keyOf(shape, options), SHAPE_BYTES, () => [])
      : [];
    let found = plans.find((plan) => suits(plan, values, { catalog, evaluator }));
    if (!found) {
      const estimator = new Estimator(context);
      const plan = planNormalized(generic, context, estimator, options);
      const isGuarded = tables.some(({ estimates }) => estimates.rowCount >= GUARDED_ROWS);
      found = { plan, code: this.newCode(), tables, trials: isGuarded ? estimator.trials : [] };
      keepNewest(plans, found, PLANS_PER_SHAPE);
    }
    return { shape, placeholders, planned: { plan: { ...found.plan, values }, code: found.code, tables } };
  }

  private known(text: string): PreparedText | undefined {
    return text.length > LONGEST_TEXT ? undefined : (this.entries.get(`text ${text}`) as PreparedText | undefined);
  }

  private obtain<Entry extends object>(key: string, size: number, make: () => Entry): Entry {
    const known = this.entries.get(key) as Entry | undefined;
    if (known) return known;
    const made = make();
    this.entries.set(key, made, { size: size + key.length });
    return made;
  }
}

function keyOf(shape: string, { joinMode, shares }: PhysicalOptions): string {
  return `${joinMode} ${shares} ${shape}`;
}

function keepNewest<T>(items: T[], added: T, most: number): void {
  if (items.unshift(added) > most) items.pop();
}

function holdIn(tables: readonly ScannedTable[], catalog: Catalog): boolean {
  return tables.every((table) => table.key.isSystem || table.holdsFor(tableIn(catalog, table.key)));
}

function suits<Code>(
  { tables, trials }: PreparedPlan<Code>,
  values: readonly Value[],
  { catalog, evaluator }: Pick<RunInputs, 'catalog' | 'evaluator'>,
): boolean {
  return holdIn(tables, catalog) && trials.every((trial) => isAsSelective(trial, values, evaluator));
}

function isAsSelective({ scan, predicates, matched }: Trial, values: readonly Value[], evaluator: Evaluator): boolean {
  const current = mapChanged(predicates, (predicate) => withExamples(predicate, values));
  if (current === predicates) return true;
  const now = evaluator.trySample(scan, current);
  const ratio = ((now?.matched ?? matched) + NOISE_MATCHES) / (matched + NOISE_MATCHES);
  return ratio <= TOLERATED_FACTOR && ratio >= 1 / TOLERATED_FACTOR;
}

import { LRUCache } from 'lru-cache';
import type { Value } from '../../core/types/value.ts';
import { valueKey } from '../../core/types/value.ts';
import type { Catalog, Evaluator } from '../catalog.ts';
import type { PlanContext } from '../context.ts';
import { Estimator } from '../estimate/estimator.ts';
import type { Trial } from '../estimate/sampler.ts';
import type { Expr } from '../logical/expr.ts';
import { mapChanged } from '../logical/expr.ts';
import type { Query } from '../logical/plan.ts';
import { tablesScannedBy } from '../logical/traverse.ts';
import { normalize } from '../optimize.ts';
import { type ParsedStatement, parseSql } from '../parse/parse.ts';
import type { PhysicalOptions } from '../physical/lower.ts';
import { type GenericPlan, planNormalized, type QueryPlan } from '../plan-query.ts';
import { tableIn } from '../relations.ts';
import type { ScannedTable } from '../scanned-table.ts';
import { type OutputColumn, outputColumnsOf } from '../typing/result-types.ts';
import type { WritePlan } from '../write-plan.ts';
import { Placeholders, withExamples } from './placeholders.ts';
import type { RunInputs } from './run-value.ts';
import { isWorthKeeping, shapeKey } from './shape-key.ts';
import type { StatementInputs } from './statement-inputs.ts';
import type { Member, Outline, Relatives } from './text-families.ts';
import { outlineOfText, TextFamily } from './text-families.ts';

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
  /** Whether the samples gave about the same counts, by the values of the placeholders that were tried. */
  readonly verdicts: Map<string, boolean>;
}

/** One run of a query or a write: its queries, and for a write the steps that use them. */
export interface PreparedStatement<Code> {
  readonly queries: readonly PreparedRun<Code>[];
  readonly write?: WritePlan;
}

/** A statement that can be prepared, as it was bound. */
export interface Preparable {
  readonly queries: readonly Query[];
  readonly write?: WritePlan;
}

/** What a text was bound and normalized to. */
interface Binding {
  readonly inputs: StatementInputs;
  readonly tables: readonly ScannedTable[];
  readonly queries: readonly BoundQuery[];
  readonly write?: WritePlan;
}

/** A shape, and how to get the values of its placeholders. */
interface BoundQuery {
  readonly shape: string;
  readonly placeholders: Placeholders;
  readonly columns: readonly OutputColumn[];
  readonly tables: readonly ScannedTable[];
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
const VERDICTS_PER_PLAN = 128;
const LONGEST_VERDICT_KEY = 200;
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

  private lastOutlined: { readonly text: string; readonly outline?: Outline } | undefined;

  constructor(private readonly newCode: () => Code) {}

  /** Whether the text is known to be one query, or one write of rows. */
  kindOf(text: string): 'query' | 'write' | undefined {
    const binding = this.known(this.relativesOf(text)?.member ?? text)?.bindings[0];
    return binding && (binding.write ? 'write' : 'query');
  }

  /** The text as one of a family, unless it has bindings of its own. That then takes its place in the calls below. */
  relativesOf(text: string): Relatives | undefined {
    if (this.known(text)?.bindings.length) return undefined;
    if (text.length > LONGEST_TEXT) return undefined;
    if (this.lastOutlined?.text !== text) this.lastOutlined = { text, outline: outlineOfText(text) };
    const { outline } = this.lastOutlined;
    if (!outline) return undefined;
    const family = this.obtain(`family ${outline.pattern}`, 2 * text.length, () => new TextFamily(outline));
    const member = family.memberFor(outline);
    if (member) this.obtain<PreparedText>(`member ${member.key}`, sizeOfText(member.key), () => ({ bindings: [] }));
    return member && { family, member };
  }

  parse(text: string): readonly ParsedStatement[] {
    const known = this.known(text);
    const statements = known?.statements ?? parseSql(text);
    if (known) known.statements = statements;
    else if (text.length <= LONGEST_TEXT) {
      this.entries.set(`text ${text}`, { bindings: [] }, { size: sizeOfText(text) });
    }
    return statements;
  }

  /** The run of a statement that needs no parsing, binding or planning. */
  find(text: string | Member, inputs: RunInputs, options: PhysicalOptions): PreparedStatement<Code> | undefined {
    const runOf = ({ shape, placeholders, columns, tables }: BoundQuery): PreparedRun<Code> | undefined => {
      const values = placeholders.valuesIn(inputs);
      const plans = this.entries.get(keyOf(shape, options)) as PreparedPlan<Code>[] | undefined;
      const found = isWorthKeeping(shape, values) ? plans?.find((plan) => suits(plan, values, inputs)) : undefined;
      return found && { plan: { ...found.plan, values }, code: found.code, tables, columns };
    };
    for (const binding of this.known(text)?.bindings ?? []) {
      if (!holdIn(binding.tables, inputs.catalog) || !binding.inputs.holdIn(inputs)) continue;
      const queries = binding.queries.map(runOf);
      if (queries.every((query) => query !== undefined)) return { queries, write: binding.write };
    }
  }

  /** Plans a text that is one statement, and keeps its binding. That was made through `inputs`, which this closes. */
  prepare(
    text: string | Member,
    { queries, write }: Preparable,
    inputs: StatementInputs,
    context: PlanContext,
    options: PhysicalOptions,
  ): PreparedStatement<Code> {
    const made = queries.map((query) => ({
      columns: outputColumnsOf(query),
      ...this.planShape(query, inputs.catalog, context, options),
    }));
    inputs.close();
    const bindings =
      made.every(({ shape, placeholders }) => isWorthKeeping(shape, placeholders.values)) && this.known(text)?.bindings;
    const bound = made.map(({ planned, ...query }) => ({ ...query, tables: planned.tables }));
    if (bindings) keepNewest(bindings, { inputs, tables: context.tables, queries: bound, write }, BINDINGS_PER_TEXT);
    return { queries: made.map(({ planned, columns }) => ({ ...planned, columns })), write };
  }

  /** Plans a query by its shape alone. */
  plan(query: Query, catalog: Catalog, context: PlanContext, options: PhysicalOptions): Planned<Code> {
    return this.planShape(query, catalog, context, options).planned;
  }

  /** One of the plans by which the planner itself folds constants or tries a sample. */
  smallPlan(key: string, make: () => GenericPlan): { readonly plan: GenericPlan; readonly code: Code } {
    return this.obtain(`small ${key}`, SMALL_PLAN_BYTES, () => ({ plan: make(), code: this.newCode() }));
  }

  /** What a cluster has made of a normalized query, whose `key` names its constants and its tables' loadings. */
  distributed<Stages extends object>(key: string, make: () => Stages): Stages {
    return isWorthKeeping(key, []) ? this.obtain(`stages ${key}`, SHAPE_BYTES, make) : make();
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
    const { evaluator } = context;
    const tables = tablesScannedBy(generic.plan);
    const plans = isWorthKeeping(shape, values)
      ? this.obtain<PreparedPlan<Code>[]>(keyOf(shape, options), SHAPE_BYTES, () => [])
      : [];
    let found = plans.find((plan) => suits(plan, values, { catalog, evaluator }));
    if (!found) {
      const estimator = new Estimator(context);
      const plan = planNormalized(generic, context, estimator, options);
      const isGuarded = tables.some(({ estimates }) => estimates.rowCount >= GUARDED_ROWS);
      found = { plan, code: this.newCode(), tables, trials: isGuarded ? estimator.trials : [], verdicts: new Map() };
      keepNewest(plans, found, PLANS_PER_SHAPE);
    }
    return { shape, placeholders, planned: { plan: { ...found.plan, values }, code: found.code, tables } };
  }

  private known(text: string | Member): PreparedText | undefined {
    if (typeof text !== 'string') return this.entries.get(`member ${text.key}`) as PreparedText | undefined;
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

function sizeOfText(text: string): number {
  return TEXT_BYTES + BYTES_PER_CHARACTER * text.length;
}

function keyOf(shape: string, { joinMode, shares }: PhysicalOptions): string {
  return `${joinMode} ${shares} ${shape}`;
}

function keepNewest<T>(items: T[], added: T, most: number): void {
  if (items.unshift(added) > most) items.pop();
}

function holdIn(tables: readonly ScannedTable[], catalog: Catalog): boolean {
  return tables.every((table) => {
    if (table.isStored) return table.holdsFor(tableIn(catalog, table.key));
    return table.key.name !== catalog.given?.name || table.holdsFor(catalog.given);
  });
}

function suits<Code>(
  { tables, trials, verdicts }: PreparedPlan<Code>,
  values: readonly Value[],
  { catalog, evaluator }: Pick<RunInputs, 'catalog' | 'evaluator'>,
): boolean {
  if (!holdIn(tables, catalog)) return false;
  return trials.every((trial, place) => {
    const current = mapChanged(trial.predicates, (predicate) => withExamples(predicate, values));
    if (current === trial.predicates) return true;
    const key = `${place} ${current.flatMap(examplesIn).map(valueKey)}`;
    const verdict = verdicts.get(key) ?? isAsSelective(trial, current, evaluator);
    if (verdicts.size >= VERDICTS_PER_PLAN) verdicts.clear();
    if (key.length <= LONGEST_VERDICT_KEY) verdicts.set(key, verdict);
    return verdict;
  });
}

function examplesIn(expr: Expr): Value[] {
  if (expr.kind === 'placeholder') return [expr.example];
  return [...(expr.kind === 'inList' && expr.slots ? expr.values : []), ...expr.args.flatMap(examplesIn)];
}

function isAsSelective({ scan, matched }: Trial, current: readonly Expr[], evaluator: Evaluator): boolean {
  const now = evaluator.trySample(scan, current);
  const ratio = ((now?.matched ?? matched) + NOISE_MATCHES) / (matched + NOISE_MATCHES);
  return ratio <= TOLERATED_FACTOR && ratio >= 1 / TOLERATED_FACTOR;
}

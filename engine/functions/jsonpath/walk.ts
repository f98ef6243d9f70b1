import { QuoinError } from '../../../core/errors.ts';
import { negated } from '../../../core/jsonpath/parse.ts';
import type { Expression, JsonPath, PathNode, Predicate, Step, Subscript } from '../../../core/jsonpath/tree.ts';
import type { Condition } from '../../../core/sql-states.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { checkInterrupt } from '../../../planner/interrupts.ts';
import { compareItems, matchesRegex, type SimplePredicate, type Truth, truthOf } from './conditions.ts';
import { faultIn, PathFault } from './faults.ts';
import { Container, Gauge, type Item, isArray, isNumber, isObject, jsonOf, typeOf } from './items.ts';
import { applyMethod } from './methods.ts';
import { calculate } from './numbers.ts';
import { idOf } from './object-ids.ts';

/** What a path sees besides its document. */
export interface Surroundings {
  readonly variable: (name: string) => Item | undefined;
  /** How many documents the variables lie in. `keyvalue` numbers the objects that it makes after those. */
  readonly documentCount: number;
  /** Whether a time without a zone may meet one that has a zone. */
  readonly usesZones: boolean;
}

/** Takes an item, and gives true if it wants no more. Whatever feeds one gives true likewise. */
type Sink = (item: Item) => boolean;

/** What the steps around an expression have set. */
interface Place {
  /** A part that is missing gives no item, instead of a fault: in lax mode, and below `.**`. */
  forgives: boolean;
  /** A fault will not be reported: the call is silent, or this is inside a condition. */
  isQuiet: boolean;
  /** The meanings of `@` and `last`. */
  current: Item;
  lastIndex: number;
}

const ONE_IS_ENOUGH: Sink = () => true;
const STEPS_BETWEEN_CHECKS = 1024;

/** One run of a path over a document. Its methods throw a PathFault where the data does not fit the path. */
export class Walk {
  private readonly isLax: boolean;
  private lastDocument: number;
  private readonly place: Place;
  private stepCount = 0;

  constructor(
    private readonly path: JsonPath,
    private readonly root: Item,
    private readonly surroundings: Surroundings,
    isQuiet: boolean,
  ) {
    this.isLax = !path.isStrict;
    this.place = { forgives: this.isLax, isQuiet, current: root, lastIndex: -1 };
    this.lastDocument = surroundings.documentCount;
  }

  /** After a fault, `found` has the items that came before it. */
  collect(found: Item[], node: PathNode = this.path.body, unwraps = false): Item[] {
    const gauge = new Gauge();
    const add: Sink = (item) => {
      gauge.add(typeof item === 'string' ? item.length : 0);
      found.push(item);
      return false;
    };
    this.evaluate(node, unwraps ? (item) => (isArray(item) ? item.values.some(add) : add(item)) : add);
    return found;
  }

  /** A strict path must be free of faults to its end. */
  exists(node: PathNode = this.path.body): boolean {
    return this.isLax ? this.evaluate(node, ONE_IS_ENOUGH) : this.collect([], node).length > 0;
  }

  private evaluate(node: PathNode, sink: Sink): boolean {
    switch (node.kind) {
      case 'literal':
        return sink(node.json);
      case '$':
        return sink(this.root);
      case '@':
        return sink(this.place.current);
      case 'last':
        return sink(String(this.place.lastIndex));
      case 'variable':
        return sink(this.surroundings.variable(node.name) ?? missingVariable(node.name));
      case 'chain':
        return this.evaluate(node.head, (item) => this.follow(node.steps, 0, item, sink, this.isLax));
      case 'sign':
        return this.operands(node.operand).some((item) => {
          if (isNumber(item)) return sink(node.operator === '-' ? negated(item) : item);
          if (sink === ONE_IS_ENOUGH) return false;
          throw new PathFault(
            'sql_json_number_not_found',
            `the sign ${node.operator} met a value of type ${typeOf(item)}.`,
          );
        });
      case 'arithmetic':
        return sink(this.arithmetic(node));
      default:
        return sink(String(this.test(node) ?? null));
    }
  }

  private operands(node: PathNode): Item[] {
    return node.kind === 'literal' ? [node.json] : this.collect([], node, this.isLax);
  }

  private arithmetic({ operator, left, right }: Extract<Expression, { kind: 'arithmetic' }>): string {
    const [a, b] = [this.operands(left), this.operands(right)].map((items, side) => {
      if (items.length === 1 && isNumber(items[0])) return items[0];
      const message = `the ${side === 0 ? 'left' : 'right'} side of ${operator} is not a single number.`;
      throw new PathFault('singleton_sql_json_item_required', message);
    });
    checkInterrupt();
    return calculate(operator, a, b);
  }

  /** Takes an item through the steps from `index` on. With `unwraps`, a step that wants no array takes its elements. */
  private follow(steps: readonly Step[], index: number, item: Item, sink: Sink, unwraps: boolean): boolean {
    this.countStep();
    if (index === steps.length) return sink(item);
    const step = steps[index];
    if (unwraps && isArray(item) && !takesArrays(step)) {
      return item.values.some((element) => this.follow(steps, index, element, sink, false));
    }
    const next: Sink = (found) => this.follow(steps, index + 1, found, sink, this.isLax);
    switch (step.kind) {
      case 'member': {
        if (!isObject(item)) return this.misfit('sql_json_member_not_found', `.${step.key}`, 'an object', item);
        const value = item.member(step.key);
        if (value !== undefined) return next(value);
        if (this.place.forgives) return false;
        throw new PathFault('sql_json_member_not_found', `an object has no key ${step.key}.`);
      }
      case '.*':
        return isObject(item)
          ? item.values.some(next)
          : this.misfit('sql_json_object_not_found', '.*', 'an object', item);
      case '[*]':
      case 'subscripts': {
        if (!isArray(item) && !this.isLax)
          return this.misfit('sql_json_array_not_found', 'a subscript', 'an array', item);
        const elements = isArray(item) ? item.values : [item];
        return step.kind === 'subscripts' ? this.pick(step.subscripts, elements, next) : elements.some(next);
      }
      case '.**':
        return this.with('forgives', true, () => this.descend(step, item, 0, next));
      case 'filter':
        return this.with('current', item, () => this.test(step.predicate)) === true && next(item);
      case 'method':
        if (step.name === 'type') return next(`"${typeOf(item)}"`);
        if (step.name === 'keyvalue') return this.pairs(item, next);
        if (step.name !== 'size') return next(applyMethod(step, item, this.surroundings.usesZones));
        if (isArray(item)) return next(String(item.values.length));
        return this.isLax ? next('1') : this.misfit('sql_json_array_not_found', '.size()', 'an array', item);
    }
  }

  private misfit(condition: Condition, step: string, wanted: string, item: Item): false {
    if (this.place.forgives) return false;
    throw new PathFault(condition, `${step} takes ${wanted}, and met a value of type ${typeOf(item)}.`);
  }

  private pick(subscripts: readonly Subscript[], elements: readonly Item[], next: Sink): boolean {
    const last = elements.length - 1;
    const takeRange = ({ from, to }: Subscript): boolean => {
      const start = this.indexOf(from);
      const end = to ? this.indexOf(to) : start;
      if (!this.place.forgives && (start < 0 || start > end || end > last)) {
        const range = to ? `${start} to ${end}` : start;
        throw new PathFault('invalid_sql_json_subscript', `[${range}] is outside an array of ${elements.length}.`);
      }
      for (let index = Math.max(start, 0); index <= Math.min(end, last); index++)
        if (next(elements[index])) return true;
      return false;
    };
    return this.with('lastIndex', last, () => subscripts.some(takeRange));
  }

  private indexOf(node: PathNode): number {
    const [item, another] = this.collect([], node);
    const index =
      item !== undefined && another === undefined && isNumber(item) ? Number.parseInt(item, 10) : Number.NaN;
    if (index === (index | 0)) return index;
    throw new PathFault('invalid_sql_json_subscript', 'a subscript is not a single number that fits an INTEGER.');
  }

  /** `.**{last}` gives the scalars at every level but the item's own. */
  private descend(levels: Extract<Step, { kind: '.**' }>, item: Item, level: number, next: Sink): boolean {
    this.countStep();
    const { from, to } = levels;
    const isLeaf = from === Infinity && to === Infinity && level > 0 && !(item instanceof Container);
    let isDone = false;
    const take = (): void => {
      isDone = (level >= from || isLeaf) && next(item);
    };
    // As in PostgreSQL, a quiet fault on the container that `.**` starts from is forgotten.
    if (level === 0 && this.place.isQuiet && item instanceof Container) faultIn(take);
    else take();
    if (isDone) return true;
    return (
      level < to && item instanceof Container && item.values.some((part) => this.descend(levels, part, level + 1, next))
    );
  }

  private pairs(item: Item, next: Sink): boolean {
    if (!isObject(item)) {
      throw new PathFault(
        'sql_json_object_not_found',
        `.keyvalue() takes an object, and met a value of type ${typeOf(item)}.`,
      );
    }
    const id = idOf(item);
    return item.keys.some((key, index) =>
      next(new Container(`{"id": ${id}, "key": ${key}, "value": ${jsonOf(item.values[index])}}`, ++this.lastDocument)),
    );
  }

  private test(predicate: Predicate): Truth {
    return truthOf(predicate, (simple) => {
      let truth: Truth;
      faultIn(() => {
        truth = this.with('isQuiet', true, () => this.testItems(simple));
      });
      return truth;
    });
  }

  private testItems(predicate: SimplePredicate): Truth {
    if (predicate.kind === 'exists') return this.exists(predicate.operand);
    if (predicate.kind === 'like_regex')
      return this.any(this.operands(predicate.operand), (item) => matchesRegex(predicate, item));
    const { operator, left, right } = predicate;
    const lefts = this.operands(left);
    const rights = operator === 'starts with' ? this.collect([], right) : this.operands(right);
    return this.any(lefts, (a) => this.any(rights, (b) => compareItems(operator, a, b, this.surroundings.usesZones)));
  }

  /** In lax mode one true outweighs all unknowns, and in strict mode one unknown outweighs all. */
  private any(items: readonly Item[], test: (item: Item) => Truth): Truth {
    const decisive = this.isLax ? true : undefined;
    let outcome: Truth = false;
    for (const item of items) {
      this.countStep();
      const truth = test(item);
      if (truth === decisive) return truth;
      if (truth !== false) outcome = truth;
    }
    return outcome;
  }

  private with<Key extends keyof Place, T>(key: Key, value: Place[Key], work: () => T): T {
    const before = this.place[key];
    this.place[key] = value;
    try {
      return work();
    } finally {
      this.place[key] = before;
    }
  }

  private countStep(): void {
    if (++this.stepCount % STEPS_BETWEEN_CHECKS === 0) checkInterrupt();
  }
}

function takesArrays(step: Step): boolean {
  if (step.kind === 'method') return step.name === 'type' || step.name === 'size';
  return step.kind === '[*]' || step.kind === 'subscripts' || step.kind === '.**';
}

function missingVariable(name: string): never {
  throw new QuoinError('undefined_path_variable', `The JSON path's variable ${quoteText(name)} is given no value.`);
}

// Random documents, and random SQL/JSON paths that mostly find something in them.

import type { Random } from '../random.ts';

const KEYS = ['a', 'b', 'é"'];
const NUMBERS = ['0', '1', '2', '-1', '2.50', '-0.5', '1e3', '0.001', '3000000000', '1e40', '12345.678'];
const TIMES = [
  '2024-02-29',
  '2024-03-01 00:00:00',
  '2024-02-29T23:30:00.125-00:30',
  '2024-02-29 12:00:00.5 +05',
  '2024-02-29T12:00:00Z',
  '1999-12-31 23:59:59.95',
  '12:00:00',
  '13:00:00.55+01',
  '23:59:59.9EST',
];
const TEXTS = [
  '',
  'a',
  'ab',
  'Ab\nb',
  '😀',
  '\uffee',
  '1',
  ' 2 ',
  '1.5e2',
  '0b11',
  'NaN',
  'true',
  'no',
  '29.02.2024',
  ...TIMES,
];
const METHODS = `type() size() keyvalue() keyvalue().value abs() floor() ceiling() double() number() integer() bigint()
  boolean() string() decimal() decimal(4,1) decimal(3,-1) decimal(2)`.split(/\s+/);
const TIME_METHODS =
  `datetime() datetime() datetime() date() time() time(1) time_tz() time_tz(0) timestamp() timestamp(1)
  timestamp_tz() timestamp_tz(2) datetime("DD.MM.YYYY") datetime("YYYY-MM-DD") datetime("HH24:MI:SS.FF1TZH")`.split(
    /\s+/,
  );
const PATTERNS = ['"^a"', '"b$" flag "m"', '"^A.+b" flag "is"', '"b.b"', '"." flag "q"', '"\\\\d{2}"'];

export function randomDocument(random: Random, depth = 3): string {
  const part = (): string => randomDocument(random, depth - 1);
  const keys = (): string[] => KEYS.filter(() => random.chance(0.8));
  return random.weighted(
    [depth, () => `[${random.several(0, 4, part)}]`],
    [depth, () => `{${keys().map((key) => `${JSON.stringify(key)}: ${part()}`)}}`],
    [depth < 3 ? 3 : 0.5, () => scalar(random)],
  );
}

function scalar(random: Random): string {
  return random.weighted(
    [4, () => random.pick(NUMBERS)],
    [4, () => JSON.stringify(random.pick(TEXTS))],
    [1, () => random.pick(['true', 'false', 'null'])],
  );
}

interface Place {
  readonly depth: number;
  readonly inFilter?: boolean;
  readonly inSubscript?: boolean;
}

export class PathMaker {
  constructor(
    private readonly random: Random,
    /** What a path may start from, besides `$` and `@`. */
    private readonly variables: readonly string[],
  ) {}

  path(isPredicate = this.random.chance(0.15)): string {
    const mode = this.random.pick(['', '', '', 'lax ', 'strict ']);
    return mode + (isPredicate ? this.predicate({ depth: 2 }) : this.expression({ depth: 2 }));
  }

  private expression(place: Place): string {
    const { random } = this;
    const inner = (): string => this.expression({ ...place, depth: place.depth - 1 });
    const nests = place.depth > 0 ? 1 : 0;
    return random.weighted(
      [12, () => this.chain(place)],
      [place.depth < 2 ? 4 : 0.2, () => scalar(random)],
      [nests, () => `${inner()} ${random.pick([...'+-*/%'])} ${inner()}`],
      [nests / 2, () => `${random.pick([...'+-'])}${inner()}`],
      [nests / 2, () => `(${inner()})${this.step(place)}`],
    );
  }

  private chain(place: Place): string {
    const { random } = this;
    const head = place.inFilter && random.chance(0.8) ? '@' : random.pick(['$', '$', '$', '$', ...this.variables]);
    const steps = random.several(place.inFilter ? 0 : 1, 2, () => this.step(place));
    const method = random.weighted(
      [5, () => ''],
      [2, () => `.${random.pick(METHODS)}`],
      [
        1,
        () =>
          ` ? (@.datetime().type() != "").${random.pick(TIME_METHODS)}${random.pick(['', '', '.string()', '.type()'])}`,
      ],
    );
    return head + steps.join('') + method;
  }

  private step(place: Place): string {
    const { random } = this;
    const depth = place.depth - 1;
    const index = (): string =>
      random.chance(depth >= 0 ? 0.15 : 0)
        ? this.expression({ ...place, depth, inSubscript: true })
        : random.pick(['0', '0', '1', '2', '-1', '0.9', 'last', 'last - 1']);
    return random.weighted(
      [4, () => random.pick(['.a', '.b', '."é\\""'])],
      [3, () => '[*]'],
      [2, () => '.*'],
      [3, () => random.pick(['.**', '.**', '.**{1}', '.**{last}', '.**{2 to last}', '.**{0 to 1}'])],
      [2, () => `[${random.several(1, 2, () => (random.chance(0.3) ? `${index()} to ${index()}` : index()))}]`],
      [depth >= 0 ? 4 : 0, () => ` ? (${this.predicate({ ...place, depth, inFilter: true })})`],
    );
  }

  private predicate(place: Place): string {
    const { random } = this;
    const value = (): string => this.expression({ ...place, depth: Math.min(place.depth, 1) });
    const inner = (): string => this.predicate({ ...place, depth: place.depth - 1 });
    const comparison = (): string => random.pick(['==', '!=', '<>', '<', '<=', '>', '>=']);
    const nests = place.depth > 0 ? 1 : 0;
    return random.weighted(
      [6, () => `${value()} ${comparison()} ${value()}`],
      [1, () => `${place.inFilter ? '@' : '$.**'}.datetime() ${comparison()} "${random.pick(TIMES)}".datetime()`],
      [1, () => `${value()} starts with ${random.pick(['"a"', '"2024"', ...this.variables])}`],
      [1, () => `${value()} like_regex ${random.pick(PATTERNS)}`],
      [1, () => `exists (${value()})`],
      [2 * nests, () => `${inner()} ${random.pick(['&&', '||'])} ${inner()}`],
      [nests, () => `!(${inner()})`],
      [nests, () => `(${inner()}) is unknown`],
    );
  }
}

/** The path with a slip of the pen, which may or may not leave it valid. */
export function misspelled(random: Random, path: string): string {
  const characters = [...path];
  const slip = random.pick(['', '', ...'$@.*[]()?!"\\,-+ 01e_x{}', ' /**/', 'last', '\\u00e9']);
  characters.splice(random.between(0, characters.length), random.between(0, 1), slip);
  return characters.join('');
}

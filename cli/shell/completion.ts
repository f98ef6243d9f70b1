import { readdirSync } from 'node:fs';
import type { CompleterResult } from 'node:readline';
import type { RelationInfo } from '../../api/index.ts';
import { isPlainName, quoteName } from '../statements.ts';
import { printable } from '../terminal.ts';

const KEYWORDS =
  `all analyze and as asc avg between by case cast coalesce count create cross cube date delete desc describe distinct
  drop else end except exists explain extract false filter first following from full group grouping having ilike in
  inner insert intersect interval into is join last lateral left like limit max min natural not null nulls offset on or
  order over partition preceding range recursive replace right rollup rows select set sum summarize table then timestamp true
  truncate union update using values view when where window with`.split(/\s+/);

function completePath(typed: string): CompleterResult {
  const folder = typed.slice(0, typed.lastIndexOf('/') + 1);
  try {
    const paths = readdirSync(folder || '.', { withFileTypes: true }).map(
      (entry) => `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`,
    );
    return [paths.filter((path) => path.startsWith(typed) && printable(path) === path), typed];
  } catch {
    return [[], typed];
  }
}

/** The completions of the word that ends `line`, and that word. */
export function complete(
  line: string,
  relations: readonly RelationInfo[],
  commands: readonly string[],
): CompleterResult {
  if (/^\.[\w-]*$/.test(line)) return [commands.filter((command) => command.startsWith(line)), line];
  if (/^(?:\.load|[.\\]save)\s/.test(line)) return completePath(/[^\s="']*$/.exec(line)?.[0] ?? '');
  const inQuotes = line.split('"').length % 2 === 0;
  const word = (inQuotes ? /"[^"]*$/ : /[\p{L}\p{M}\d_]*$/u).exec(line)?.[0] ?? '';
  const before = line.slice(0, line.length - word.length);
  const qualifier = /([\p{L}\d_]+)\.$/u.exec(before)?.[1].toLowerCase();

  const tables = relations.map(({ name }) => name);
  const columnsOf = (some: readonly RelationInfo[]): string[] =>
    some.flatMap(({ columns }) => columns.map(({ name }) => name));
  let names = [...tables, ...columnsOf(relations)];
  let keywords: readonly string[] = [];
  if (qualifier !== undefined) {
    // A qualifier that is no table's name is an alias, which could stand for any.
    const named = relations.filter(({ name }) => name.toLowerCase() === qualifier);
    names = columnsOf(named.length > 0 ? named : relations);
  } else if (/(\b(from|join|into|update|table)|^\.schema)\s+$/i.test(before)) names = tables;
  else keywords = KEYWORDS;

  const spelled = names
    .filter((name) => printable(name) === name)
    .map((name) => (inQuotes || !isPlainName(name) ? quoteName(name) : name));
  const shouted = word !== word.toLowerCase() && word === word.toUpperCase();
  const matches = [...spelled, ...keywords.map((keyword) => (shouted ? keyword.toUpperCase() : keyword))]
    .filter((candidate) => candidate.toLowerCase().startsWith(word.toLowerCase()))
    // Unquoted names match whatever their case, so what was typed can stay.
    .map((candidate) => (inQuotes ? candidate : word + candidate.slice(word.length)));
  return [[...new Set(matches)].sort(), word];
}

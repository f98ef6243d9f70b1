/**
 * PostgreSQL's parser folds names to lower case, cuts them to 63 bytes and forgets their quotes. Quoin keeps all
 * three, so this pass finds each name of the tree among the words of the text and puts the word back as it was typed.
 */

interface Word {
  /** In UTF-8 bytes, like the tree's locations. */
  readonly location: number;
  /** In UTF-16 units. */
  readonly index: number;
  readonly typed: string;
}

const MAX_NAME_BYTES = 63;

/** Names, and whatever may hold text that looks like one. The parser's own scanner costs nine times this whole pass. */
const TOKEN =
  /--[^\n\r]*|\/\*|[eE]'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'|'[^']*'|\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$|\d[\w.]*|((?:"[^"]*")+|[A-Za-z_\u0080-\uffff][\w$\u0080-\uffff]*)/gs;

/** The fields that hold a user's name, or a list of them. */
const NAME_FIELDS: ReadonlySet<string> = new Set([
  ...['relname', 'aliasname', 'ctename', 'colname', 'subname', 'newname', 'conname', 'idxname'],
  ...['pk_attrs', 'fk_del_set_cols', 'including'],
  ...['fields', 'colnames', 'aliascolnames', 'usingClause', 'colNames', 'aliases', 'objects', 'keys', 'fk_attrs'],
]);

/** An expression may end in keywords that have no location, and its alias may repeat one: `case … end as End`. */
const KEYWORDS_THEN_AS = /^\w+(?:[\s)]+(?:precision|with|without|time|zone|row|preceding|following|end))*[\s)]+as\s+$/i;

type Tree = Record<string, unknown>;

/** Changes the statements' trees in place. */
export function restoreSpelling(statements: readonly { stmt?: object; stmt_location?: number }[], text: string): void {
  const words = wordsByParsedName(text);
  if (words.size === 0) return;
  const speller = new Speller(words, text);
  for (const { stmt, stmt_location } of statements) speller.visit(stmt as Tree, stmt_location ?? 0, false);
}

/** The words of the text under the name that the parser makes of them, for the names that it may have changed. */
function wordsByParsedName(text: string): Map<string, Word[]> {
  const words = new Map<string, Word[]>();
  const changed = new Map<string, Word[]>();
  const isAscii = Buffer.byteLength(text) === text.length;
  let index = 0;
  let location = 0;
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [token, typed] = match;
    if (token === '/*') TOKEN.lastIndex = endOfComment(text, TOKEN.lastIndex);
    else if (token[0] === '$') TOKEN.lastIndex = text.indexOf(token, TOKEN.lastIndex) + token.length;
    if (typed === undefined) continue;
    location += isAscii ? match.index - index : Buffer.byteLength(text.slice(index, match.index));
    index = match.index;
    const name = parsedName(typed, isAscii);
    const alike = words.get(name) ?? [];
    if (alike.push({ location, index, typed }) === 1) words.set(name, alike);
    if (name !== typed) changed.set(name, alike);
  }
  return changed;
}

/** Block comments nest. */
function endOfComment(text: string, start: number): number {
  const delimiter = /\/\*|\*\//g;
  delimiter.lastIndex = start;
  for (let depth = 1; depth > 0; ) depth += delimiter.exec(text)?.[0] === '/*' ? 1 : -1;
  return delimiter.lastIndex || text.length;
}

function parsedName(typed: string, isAscii: boolean): string {
  let name: string;
  if (typed[0] === '"') name = typed.slice(1, -1).replaceAll('""', '"');
  else name = isAscii ? typed.toLowerCase() : typed.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  if (isAscii) return name.slice(0, MAX_NAME_BYTES);
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(MAX_NAME_BYTES)).read);
}

/**
 * Many names have no location of their own. But a node lists its fields in the order of the text, so each name is the
 * first fitting word after whatever came before it.
 */
class Speller {
  private readonly words: ReadonlyMap<string, readonly Word[]>;
  private readonly text: string;
  /** The items of SET, where the name comes before the value, unlike in a select list. */
  private readonly assignments = new Set<Tree>();

  constructor(words: ReadonlyMap<string, readonly Word[]>, text: string) {
    this.words = words;
    this.text = text;
  }

  /** Returns a location past everything that the node is known to cover. */
  visit(node: Tree, from: number, inNameField: boolean): number {
    const assigning = node.UpdateStmt ?? node.onConflictClause ?? node.MergeWhenClause;
    if (assigning) this.noteAssignments(assigning as Tree);
    if ((node.IndexElem as Tree | undefined)?.name) return this.spell(node.IndexElem as Tree, 'name', from);
    const located = typeof node.location === 'number' && node.location >= 0;
    const start = located ? (node.location as number) : from;
    let at = start;
    const command = node.AlterTableCmd as Tree | undefined;
    if (command?.name) at = this.spell(command, 'name', at);
    const column = node.JsonTableColumn as Tree | undefined;
    if (column?.name) this.spell(column, 'name', column.location as number);
    // A foreign key lists its own columns after the table that it refers to.
    for (const field in node.fk_attrs ? { conname: undefined, fk_attrs: undefined, ...node } : node) {
      const value = node[field];
      if (typeof value === 'string') {
        if (NAME_FIELDS.has(field) || (inNameField && field === 'sval')) at = this.spell(node, field, at);
      } else if (typeof value === 'object' && value !== null) {
        // DELETE has a `usingClause` too, but of tables, which have locations.
        const holdsNames = NAME_FIELDS.has(field) || (inNameField && !located);
        at = Math.max(at, this.visit(value as Tree, at, holdsNames));
      }
    }
    const target = node.ResTarget as Tree | undefined;
    if (target?.name) {
      const isAlias = target.val !== undefined && !this.assignments.has(target);
      at = this.spell(target, 'name', isAlias ? at : (target.location as number));
    }
    return located ? Math.max(at, start + 1) : at;
  }

  private noteAssignments({ targetList = [] }: Tree): void {
    for (const { ResTarget } of targetList as { ResTarget: Tree }[]) this.assignments.add(ResTarget);
  }

  private spell(node: Tree, field: string, from: number): number {
    const words = this.words.get(node[field] as string);
    if (!words) return from;
    let low = 0;
    for (let high = words.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      if (words[middle].location < from) low = middle + 1;
      else high = middle;
    }
    const next = field === 'name' ? words[low + 1] : undefined;
    if (next && KEYWORDS_THEN_AS.test(this.text.slice(words[low].index, next.index))) low++;
    node[field] = words[low].typed;
    return words[low].location + 1;
  }
}

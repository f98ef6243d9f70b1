import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { ENDLESS, folderWith, HAS_PSEUDO_TERMINAL, Terminal } from './command.ts';

const CTRL_C = '\x03';
const CTRL_D = '\x04';
const CTRL_Z = '\x1a';
const UP = '\x1b[A';
const PROMPT = 'quoin> ';

const folder = folderWith({
  'sales.csv': 'region,amount\nnorth,10.50\nsouth,200.00\n',
  'more sales.csv': 'junk\na;b\n1;2\n',
  'hostile.jsonl': `${JSON.stringify({ 'n\x1b]0;x\x07': '\x1b[31;9mred\x9b2J\u202e' })}\n`,
});
const terminals: Terminal[] = [];
afterAll(() => {
  for (const terminal of terminals) terminal.kill();
});

function open(...args: string[]): Terminal {
  terminals.push(new Terminal(folder, args));
  return terminals[terminals.length - 1];
}

describe.runIf(HAS_PSEUDO_TERMINAL)('on a terminal', () => {
  it('the shell takes statements over several lines, completes names and remembers', async () => {
    const shell = open('sales.csv');
    await shell.type('', 'Loaded sales: 2 rows', PROMPT);
    await shell.type("select ';' as mark, -- why;\r", '...> ');
    await shell.type('sum(amo', 'amo');
    await shell.type('\t', 'unt');
    await shell.type(') from sal', 'sal');
    await shell.type('\t', 'es');
    await shell.type(';\r', ';    │ 210.50', '1 row', PROMPT);
    await shell.type('select nope;\r', 'Error (NAME)', '^', PROMPT);
    await shell.type(`${UP}${UP}\r`, '210.50', PROMPT);
    await shell.type(CTRL_D);
    expect(await shell.exited).toBe(0);

    const next = open();
    await next.type('', PROMPT);
    await next.type(UP, "select ';' as mark, sum(amount) from sales;");
  });

  it('the shell shows the rules of a table, and wide rows vertically', async () => {
    const shell = open();
    await shell.type('', PROMPT);
    await shell.type(
      'create table a (id int generated always as identity primary key, "N" int check ("N" > 0));\r',
      'Done',
    );
    await shell.type(
      `create table "b""" (a int references a on delete cascade, s text default E'\\x1b[9m');\r`,
      'Done',
    );
    await shell.type(
      'create unique index low on "b""" (lower(s)) where a > 1; create index by_a on "b""" (a);\r',
      'Done',
      'Done',
    );
    await shell.type(
      '\\d A\r',
      'id  INTEGER NOT NULL GENERATED ALWAYS AS IDENTITY',
      'PRIMARY KEY (id)',
      'CHECK ("N" > 0)',
      'Referenced by:\n  b"  FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE',
    );
    await shell.type('\\d "b"""\r', 'TEXT DEFAULT', 'Indexes:\n  low   UNIQUE (lower(s)) WHERE a > 1\n  by_a  (a)');
    await shell.type('begin; insert into a values (default, 7); summarize a;\r', '─ row 2', 'min             │ 7');
    await shell.type("summarize 'hostile.jsonl';\r", '│ \\u001b[31;9mred', '1 row');
    await shell.type('\\x off\rsummarize a;\r', 'more columns did not fit');
    await shell.type('\\x\rselect 1 as one, null as 東京;\r', 'one  │ 1\n東京 │ NULL');
    await shell.type('.tables\r', 'a   1 row, 2 columns\nb"  0 rows, 2 columns\nquoin*> ');
    expect(shell.raw).not.toContain('\x1b[31;9m');
  });

  it('the shell keeps a transaction open across lines, and rolls it back on leaving', async () => {
    const shell = open('sales.csv');
    const count = "select 'rows=' || count(*) from sales;\r";
    await shell.type('', PROMPT);
    await shell.type('begin;\r', 'quoin*> ');
    await shell.type('delete from sales returning upper(region);\r', 'NORTH', 'Done: 2 rows', 'quoin*> ');
    await shell.type('.save out.csv\r', 'Run a query first');
    await shell.type('select nope;\r.tables\r', 'Error (NAME)', '0 rows', 'quoin*> ');
    await shell.type(`rollback;\r${count}`, 'Rolled back.', PROMPT, 'rows=2');
    await shell.type('START TRANSACTION ISOLATION LEVEL SERIALIZABLE; .5;\r', 'Error (SYNTAX)', 'quoin*> ');
    await shell.type('.load sales.csv --mode append\rsavepoint a; delete from sales; rollback to a;\r', 'Done: 4 rows');
    await shell.type(`commit;\r${count}commit;\r`, 'Committed.', 'rows=4', 'No transaction is open.');
    await shell.type('with gone as (delete from sales returning 1) select 1;\r.save out.csv\r', 'Error (READ_ONLY)');
    await shell.type('begin read only; drop table sales;\r', 'Error (READ_ONLY)', 'quoin*> ');
    await shell.type(CTRL_D, 'The open transaction was rolled back.');
    expect(await shell.exited).toBe(0);
  });

  it('the shell saves the last query, and never runs a write twice', async () => {
    const shell = open('sales.csv');
    await shell.type('', PROMPT);
    await shell.type("insert into sales values ('east', 1);\r\\save out.csv\r", 'Run a query first', PROMPT);
    await shell.type('.max-rows 1\rselect region from sales;\r\\save "my out.csv"\r', 'Wrote 3 rows to my out.csv');
    expect(readFileSync(join(folder, 'my out.csv'), 'utf8')).toBe('region\nnorth\nsouth\neast\n');
  });

  it('the shell has dot commands', async () => {
    const shell = open();
    await shell.type('', PROMPT);
    await shell.type('.load more="more sales.csv" --skip 1\r', 'Loaded more: 1 row', PROMPT);
    await shell.type('.tables\r', 'more  1 row, 2 columns');
    await shell.type('.load sal', 'sal');
    await shell.type('\t', 'es.csv');
    await shell.type('\r', 'Loaded sales', PROMPT);
    await shell.type('.schema MORE\r', 'a  BIGINT');
    await shell.type(
      '.timer on\r.format jsonl\rinsert into more values (3, 4); select max(a) as m from more;\r',
      'Done: 1 row',
      '{"m":3}',
      'Time: ',
    );
    await shell.type('.load more="more sales.csv" --skip 1 --mode append\r', 'Loaded more: 1 row', PROMPT);
    await shell.type('.format table\r.max-rows 2\rtable more;\r', '3 rows, the first 2 shown; .max-rows');
    await shell.type('.load --bogus x\r', "unknown option '--bogus'");
    await shell.type('.nope\r.help\r', 'no command .nope', 'list the tables');
    await shell.type('.quit\r');
    expect(await shell.exited).toBe(0);
  });

  it('Ctrl-C cancels a query or a line, and keeps the shell', async () => {
    const shell = open();
    await shell.type('', PROMPT);
    await shell.type(`${ENDLESS};\rcreate table pasted (n int);\rdrop`, '% Running');
    await shell.type(CTRL_C, 'Error (CANCELLED)', PROMPT);
    await shell.type('\\d\r', 'There are no tables', PROMPT);
    await shell.type("select 'unclosed\r", '...> ');
    await shell.type(`more${CTRL_C}`, PROMPT);
    await shell.type('select 6 * 7;\r', '42');
    await shell.type('exit\r');
    expect(await shell.exited).toBe(0);
  });

  it('the shell keeps its tables when it is suspended and brought back', async () => {
    const shell = new Terminal(folder, ['東京=sales.csv', 'sales.csv'], 'set -m; "$@"; echo suspended; fg');
    terminals.push(shell);
    await shell.type('', PROMPT);
    await shell.type(CTRL_Z, 'suspended', PROMPT);
    await shell.type('.tables\r', '東京   2 rows', 'sales  2 rows');
  });

  it('Ctrl-C ends a single command', async () => {
    const command = open('-c', ENDLESS);
    await command.type('', '% Running');
    await command.type(CTRL_C, 'CANCELLED');
    expect(await command.exited).toBe(130);
  });

  it('a long or wide result is cut, with a count', async () => {
    const command = open(
      '-c',
      "select n, repeat('語', 100) as wide, null as none from generate_series(1, 5000) as t(n)",
    );
    await command.exited;
    const lines = command.screen.trimEnd().split('\n').slice(-41);
    expect(lines[0]).toBe(` 1 │ ${'語'.repeat(33)}…  │ NULL`);
    expect(lines[40]).toContain('5,000 rows, the first 40 shown');
  });

  it('control characters never arrive raw, in any format or in an error', async () => {
    const shell = open('hostile.jsonl');
    await shell.type('', PROMPT);
    for (const format of ['table', 'csv', 'json', 'jsonl', 'markdown'])
      await shell.type(`.format ${format}\rtable hostile;\r`, 'u009b2J');
    await shell.type('.schema\rselect v::int from hostile h(v);\r', 'TEXT', 'Error (DATA)', PROMPT);
    for (const raw of ['\x1b]0', '\x07', '\x1b[31;9m', '\x9b', '\u202e']) expect(shell.raw).not.toContain(raw);
  });
});

// Numbered writes, each to several tables, so that a client's last number says exactly what all of them must hold.

import { createHash } from 'node:crypto';
import type { Database } from '../../dist/api/index.js';

export const CLIENTS = [0, 1, 2, 3];
const KEPT_EVENTS = 20;
/** Such writes replace a table, and so commit by a checkpoint. */
const REPLACE_EVERY = 23;
const MARK_ROWS = 5000;

export interface Finding {
  readonly last: number;
  readonly total: number;
  readonly events: unknown[][];
  readonly marks: unknown[][];
}

export type Report =
  | { readonly kind: 'opening' | 'opened' }
  | { readonly kind: 'found'; readonly findings: readonly Finding[] }
  | { readonly kind: 'resolved'; readonly client: number; readonly number: number };

const marksOf = (client: number, number: number): string =>
  `create table marks_${client} as select ${number} as number, n from generate_series(1, ${MARK_ROWS}) n`;

export const SET_UP = `
  create table events (client int, number int, digest text, primary key (client, number));
  create table accounts (client int primary key, last int, total bigint);
  insert into accounts values ${CLIENTS.map((client) => `(${client}, 0, 0)`)};
  ${CLIENTS.map((client) => marksOf(client, 0)).join(';')}`;

export function writeOf(client: number, number: number): string {
  return `
    insert into events values (${client}, ${number}, md5('${number}'));
    delete from events where client = ${client} and number = ${number - KEPT_EVENTS};
    update accounts set last = ${number}, total = total + ${number} where client = ${client};
    ${number % REPLACE_EVERY === 0 ? `drop table marks_${client}; ${marksOf(client, number)}` : ''}`;
}

export async function findingsIn(db: Database): Promise<Finding[]> {
  const rowsOf = async (sql: string): Promise<unknown[][]> => (await db.query(sql)).arrays();
  const findings: Finding[] = [];
  for (const client of CLIENTS) {
    const [[last, total]] = (await rowsOf(`select last, total from accounts where client = ${client}`)) as number[][];
    const events = await rowsOf(`select number, digest from events where client = ${client} order by 1`);
    const marks = await rowsOf(`select number, count(*) from marks_${client} group by 1`);
    findings.push({ last, total, events, marks });
  }
  return findings;
}

export function expectedAfter(last: number): Finding {
  const count = Math.min(last, KEPT_EVENTS);
  const numbers = Array.from({ length: count }, (_, at) => last - count + 1 + at);
  return {
    last,
    total: (last * (last + 1)) / 2,
    events: numbers.map((number) => [number, createHash('md5').update(String(number)).digest('hex')]),
    marks: [[last - (last % REPLACE_EVERY), MARK_ROWS]],
  };
}

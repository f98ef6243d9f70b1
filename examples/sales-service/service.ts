import Fastify, { type FastifyInstance, type FastifyReply } from 'fastify';
import { type Database, type ErrorCode, type QueryOptions, QuoinError, sql } from 'quoin';

export interface Sale {
  readonly id: number;
  readonly region: string;
  readonly product: string;
  readonly amount: number;
}

export interface ServiceOptions {
  /** Fetches all the sales, on each refresh, and at the very first start. */
  readonly fetchSales: () => Promise<readonly Sale[]>;
  readonly timeoutMs: number;
}

/** A report that clients write themselves is cut off here. */
const MAX_REPORT_ROWS = 10_000;

const STATUS_OF: Partial<Record<ErrorCode, number>> = {
  SYNTAX: 400,
  NAME: 400,
  TYPE: 400,
  UNSUPPORTED: 400,
  DATA: 400,
  INPUT: 400,
  LIMIT: 400,
  READ_ONLY: 403,
  BUSY: 503,
  OUT_OF_MEMORY: 503,
  STORAGE: 503,
  TIMEOUT: 504,
};

const CREATE_SALES = `create table sales (
  id bigint primary key,
  region text not null,
  product text not null,
  amount decimal(12, 2) not null check (amount >= 0)
)`;

const SALES_BODY = {
  type: 'array',
  items: {
    type: 'object',
    required: ['id', 'region', 'product', 'amount'],
    additionalProperties: false,
    properties: {
      id: { type: 'integer' },
      region: { type: 'string' },
      product: { type: 'string' },
      amount: { type: 'number' },
    },
  },
};
const REPORT_BODY = { type: 'object', required: ['sql'], properties: { sql: { type: 'string' } } };
const REVENUE_QUERY = { type: 'object', properties: { product: { type: 'string' } } };

export async function createService(db: Database, { fetchSales, timeoutMs }: ServiceOptions): Promise<FastifyInstance> {
  if (!(await db.tables()).some(({ name }) => name === 'sales')) {
    const sales = await fetchSales();
    // In one transaction, so that a crash cannot leave an empty table for the next start to trust.
    await db.transaction(async (tx) => {
      await tx.query(CREATE_SALES);
      await tx.load('sales', sales, { mode: 'append' });
    });
  }

  /** Ties a query to its request: it stops at the timeout, or as soon as the client hangs up. */
  function limitsFor(reply: FastifyReply): QueryOptions {
    const hangUp = new AbortController();
    reply.raw.once('close', () => hangUp.abort());
    return { signal: hangUp.signal, timeoutMs, readOnly: true };
  }

  const app = Fastify();

  app.get<{ Querystring: { product?: string } }>(
    '/revenue',
    { schema: { querystring: REVENUE_QUERY } },
    async ({ query: { product } }, reply) => {
      const wanted = product === undefined ? sql`true` : sql`product = ${product}`;
      const revenue = sql`select region, sum(amount) as revenue from sales where ${wanted} group by 1 order by 1`;
      return (await db.query(revenue, limitsFor(reply))).rows();
    },
  );

  app.post<{ Body: { sql: string } }>('/report', { schema: { body: REPORT_BODY } }, async ({ body }, reply) => {
    let rows: unknown[] = [];
    for await (const batch of db.stream(body.sql, [], limitsFor(reply))) {
      rows = rows.concat(batch.rows());
      if (rows.length > MAX_REPORT_ROWS) break;
    }
    return { rows: rows.slice(0, MAX_REPORT_ROWS), truncated: rows.length > MAX_REPORT_ROWS };
  });

  // Sending a batch again changes nothing, so a client that got no answer can retry. An answer means that it is stored.
  app.put<{ Body: Sale[] }>('/sales', { schema: { body: SALES_BODY } }, async ({ body }) => {
    const { rowCount } = await db.load('sales', body, { mode: 'append', onConflict: 'update' });
    return { rowCount };
  });

  app.post('/refresh', async () => {
    // Fetched first, since other writes wait while a transaction is open.
    const sales = await fetchSales();
    // Queries read the old rows until the new ones are all in.
    return db.transaction(async (tx) => {
      await tx.query('truncate sales');
      return { rowCount: (await tx.load('sales', sales, { mode: 'append' })).rowCount };
    });
  });

  app.setErrorHandler((error, _request, reply) => {
    if (!(error instanceof QuoinError)) throw error;
    return reply.status(STATUS_OF[error.code] ?? 500).send({ code: error.code, message: error.message });
  });
  return app;
}

import { Database } from 'quoin';
import { createService, type Sale } from './service.ts';

const REGIONS = ['north', 'south', 'east', 'west'];
const PRODUCTS = ['tea', 'coffee', 'cocoa'];

/** Stands in for a query to the system of record. */
async function fetchSales(): Promise<Sale[]> {
  const pick = (names: readonly string[]): string => names[Math.floor(Math.random() * names.length)];
  const sale = (id: number): Sale => ({
    id,
    region: pick(REGIONS),
    product: pick(PRODUCTS),
    amount: Math.ceil(Math.random() * 50),
  });
  return Array.from({ length: 200_000 }, (_, id) => sale(id));
}

const db = await Database.open({ path: process.env.DATA_DIR ?? 'sales-data', memoryLimit: '1GB' });
const app = await createService(db, { fetchSales, timeoutMs: 2000 });
const address = await app.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 3000) });
console.log(`Try: curl '${address}/revenue?product=tea'`);
const example = JSON.stringify([{ id: 1, region: 'north', product: 'tea', amount: 9.5 }]);
console.log(`Or: curl -X PUT --json '${example}' ${address}/sales`);

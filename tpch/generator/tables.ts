// The eight tables, column by column. The long numbers are dbgen's seeds, one for each random column.

import type { Data } from 'apache-arrow';
import type { Sizes } from '../scale.ts';
import * as words from '../words.ts';
import { writeAscii } from './bytes.ts';
import { bigints, dates, dictionaryOf, integers, money } from './columns.ts';
import { numberedNames, type Rows } from './rows.ts';

export type TpchTable = 'region' | 'nation' | 'part' | 'supplier' | 'partsupp' | 'customer' | 'orders' | 'lineitem';

type Columns = Record<string, Data>;

export interface TableRecipe {
  /** How many entities the table describes: parts for partsupp, orders for lineitem, and otherwise its rows. */
  entities(sizes: Sizes): number;
  /** How many rows an entity has, on average. */
  readonly rowsPerEntity: number;
  /** The columns for a run of entities, which are numbered from `first`. */
  columns(rows: Rows, first: number, sizes: Sizes): Columns;
}

/** 1992-01-01 and 1995-06-17, in days since 1970. */
const FIRST_DAY = 8035;
const TODAY = 9298;
const MOST_LINES = 7;

const regionNames = dictionaryOf(words.REGIONS);
const nationNames = dictionaryOf(words.NATIONS);
const manufacturers = dictionaryOf([1, 2, 3, 4, 5].map((number) => `Manufacturer#${number}`));
const brands = dictionaryOf(words.BRANDS);
const types = dictionaryOf(words.TYPES);
const containers = dictionaryOf(words.CONTAINERS);
const segments = dictionaryOf(words.SEGMENTS);
const priorities = dictionaryOf(words.PRIORITIES);
const orderStatuses = dictionaryOf(['F', 'O', 'P']);
const lineStatuses = dictionaryOf(['F', 'O']);
const returnFlags = dictionaryOf(['R', 'A', 'N']);
const shipInstructions = dictionaryOf(words.SHIP_INSTRUCTIONS);
const shipModes = dictionaryOf(words.SHIP_MODES);

function retailPrice(part: number): number {
  return 90_000 + (((part / 10) | 0) % 20_001) + 100 * (part % 1000);
}

/** One of the four suppliers of a part. */
function supplierOf(part: number, choice: number, suppliers: number): number {
  return ((part + choice * ((suppliers >> 2) + (((part - 1) / suppliers) | 0))) % suppliers) + 1;
}

function region(rows: Rows): Columns {
  const keys = rows.compute((row) => row);
  return { r_regionkey: integers(keys), r_name: regionNames(keys), r_comment: rows.comments(1500869201, 28, 115) };
}

function nation(rows: Rows): Columns {
  const keys = rows.compute((row) => row);
  return {
    n_nationkey: integers(keys),
    n_name: nationNames(keys),
    n_regionkey: integers(Int32Array.from(words.REGION_OF_NATION)),
    n_comment: rows.comments(606179079, 28, 115),
  };
}

/** The first five colours of a shuffle. */
function partNames(rows: Rows): Data {
  return rows.drawnTexts(709314158, words.COLORS.length, 55, (random, bytes, at) => {
    const colors = words.COLORS.slice();
    let end = at;
    for (let index = 0; index < 5; index++) {
      const other = random.uniform(index, colors.length - 1);
      end = writeAscii(bytes, index === 0 ? end : writeAscii(bytes, end, ' '), colors[other]);
      colors[other] = colors[index];
    }
    return end;
  });
}

function part(rows: Rows, first: number): Columns {
  const keys = rows.compute((row) => first + row);
  const makers = rows.uniform(1, 0, 4);
  return {
    p_partkey: integers(keys),
    p_name: partNames(rows),
    p_mfgr: manufacturers(makers),
    p_brand: brands(rows.uniform(46831694, 0, 4).map((brand, row) => 5 * makers[row] + brand)),
    p_type: types(rows.picks(1841581359, words.TYPES)),
    p_size: integers(rows.uniform(1193163244, 1, 50)),
    p_container: containers(rows.picks(727633698, words.CONTAINERS)),
    p_retailprice: money(keys.map(retailPrice)),
    p_comment: rows.comments(804159733, 5, 22),
  };
}

/** One supplier in a thousand has a customer's verdict written over its comment. */
function supplierComments(rows: Rows): Data {
  const comments = rows.comments(1341315363, 25, 100);
  const { values: bytes, valueOffsets: offsets } = comments;
  const room = (row: number): number => offsets[row + 1] - offsets[row] - 'Customer Complaints'.length;
  const chances = rows.uniform(202794285, 1, 10_000);
  const kinds = rows.uniform(753643799, 0, 100);
  const gaps = new Int32Array(rows.count);
  rows.draw(263032577, 1, (random, row) => {
    gaps[row] = random.uniform(0, room(row));
  });
  rows.draw(715851524, 1, (random, row) => {
    if (chances[row] > 10) return;
    const end = writeAscii(bytes, offsets[row] + random.uniform(0, room(row) - gaps[row]), 'Customer ');
    writeAscii(bytes, end + gaps[row], kinds[row] < 50 ? 'Complaints' : 'Recommends');
  });
  return comments;
}

function supplier(rows: Rows, first: number): Columns {
  const keys = rows.compute((row) => first + row);
  const nations = rows.picks(110356601, words.NATIONS);
  return {
    s_suppkey: integers(keys),
    s_name: numberedNames('Supplier#', keys),
    s_address: rows.addresses(706178559),
    s_nationkey: integers(nations),
    s_phone: rows.phones(884434366, nations),
    s_acctbal: money(rows.uniform(962338209, -99_999, 999_999)),
    s_comment: supplierComments(rows),
  };
}

function partsupp(parts: Rows, first: number, sizes: Sizes): Columns {
  const rows = parts.details(new Int32Array(parts.count).fill(4), 4);
  const keys = rows.compute((row) => first + (row >> 2));
  return {
    ps_partkey: integers(keys),
    ps_suppkey: integers(rows.compute((row) => supplierOf(keys[row], row & 3, sizes.suppliers))),
    ps_availqty: integers(rows.uniform(1671059989, 1, 9999)),
    ps_supplycost: money(rows.uniform(1051288424, 100, 100_000)),
    ps_comment: rows.comments(1961692154, 49, 198),
  };
}

function customer(rows: Rows, first: number): Columns {
  const keys = rows.compute((row) => first + row);
  const nations = rows.picks(1489529863, words.NATIONS);
  return {
    c_custkey: integers(keys),
    c_name: numberedNames('Customer#', keys),
    c_address: rows.addresses(881155353),
    c_nationkey: integers(nations),
    c_phone: rows.phones(1521138112, nations),
    c_acctbal: money(rows.uniform(298370230, -99_999, 999_999)),
    c_mktsegment: segments(rows.picks(1140279430, words.SEGMENTS)),
    c_comment: rows.comments(1335826707, 29, 116),
  };
}

/** What orders and lineitem both need: an order's total and status come from its lines. */
interface OrderLines {
  readonly orderDays: Int32Array;
  readonly lines: Rows;
  /** For each line, the position of its order. */
  readonly owners: Int32Array;
  readonly parts: Int32Array;
  readonly quantities: Int32Array;
  readonly prices: Int32Array;
  readonly discounts: Int32Array;
  readonly taxes: Int32Array;
  readonly shipDays: Int32Array;
}

function orderLines(orders: Rows, sizes: Sizes): OrderLines {
  const orderDays = orders.uniform(1066728069, FIRST_DAY, FIRST_DAY + 2405);
  const lines = orders.details(orders.uniform(1434868289, 1, MOST_LINES), MOST_LINES);
  const owners = lines.groups();
  const parts = lines.uniform(1808217256, 1, sizes.parts);
  const quantities = lines.uniform(209208115, 1, 50);
  const delays = lines.uniform(1769349045, 1, 121);
  return {
    orderDays,
    lines,
    owners,
    parts,
    quantities,
    prices: lines.compute((line) => quantities[line] * retailPrice(parts[line])),
    discounts: lines.uniform(554590007, 0, 10),
    taxes: lines.uniform(721958466, 0, 8),
    shipDays: lines.compute((line) => orderDays[owners[line]] + delays[line]),
  };
}

/** Eight of every 32 keys are used. They outgrow INTEGER from scale 358 up. */
function orderKeys(positions: Int32Array, first: number, sizes: Sizes): Data {
  const keyOf = (number: number): number => 4 * number - 3 * (number & 7);
  if (keyOf(sizes.orders) < 2 ** 31) return integers(positions.map((position) => keyOf(first + position)));
  return bigints(Float64Array.from(positions, (position) => keyOf(first + position)));
}

function orders(rows: Rows, first: number, sizes: Sizes): Columns {
  const { orderDays, owners, prices, discounts, taxes, shipDays } = orderLines(rows, sizes);
  const totals = new Int32Array(rows.count);
  // Bit 0: a line has shipped. Bit 1: a line has not. Less one, that is the position of F, O or P.
  const seen = new Int32Array(rows.count);
  for (let line = 0; line < owners.length; line++) {
    const discounted = ((prices[line] * (100 - discounts[line])) / 100) | 0;
    totals[owners[line]] += ((discounted * (100 + taxes[line])) / 100) | 0;
    seen[owners[line]] |= shipDays[line] <= TODAY ? 1 : 2;
  }
  // Every third customer places no orders.
  const buyerNear = (key: number): number => (key % 3 !== 0 ? key : key === sizes.customers ? key - 1 : key + 1);
  return {
    o_orderkey: orderKeys(rows.groups(), first, sizes),
    o_custkey: integers(rows.uniform(851767375, 1, sizes.customers).map(buyerNear)),
    o_orderstatus: orderStatuses(rows.compute((row) => seen[row] - 1)),
    o_totalprice: money(totals),
    o_orderdate: dates(orderDays),
    o_orderpriority: priorities(rows.picks(591449447, words.PRIORITIES)),
    o_clerk: numberedNames('Clerk#', rows.uniform(1171034773, 1, sizes.clerks)),
    o_shippriority: integers(new Int32Array(rows.count)),
    o_comment: rows.comments(276090261, 19, 78),
  };
}

function lineitem(orders: Rows, first: number, sizes: Sizes): Columns {
  const { orderDays, lines, owners, parts, quantities, prices, discounts, taxes, shipDays } = orderLines(orders, sizes);
  const supplierChoices = lines.uniform(2095021727, 0, 3);
  const commitDelays = lines.uniform(904914315, 30, 90);
  const transitDays = lines.uniform(373135028, 1, 30);
  const receiptDays = lines.compute((line) => shipDays[line] + transitDays[line]);
  const flags = new Int32Array(lines.count);
  lines.draw(717419739, 1, (random, line) => {
    flags[line] = receiptDays[line] <= TODAY ? random.uniform(0, 1) : 2;
  });
  return {
    l_orderkey: orderKeys(owners, first, sizes),
    l_partkey: integers(parts),
    l_suppkey: integers(lines.compute((line) => supplierOf(parts[line], supplierChoices[line], sizes.suppliers))),
    l_linenumber: integers(lines.positions(1)),
    l_quantity: money(lines.compute((line) => 100 * quantities[line])),
    l_extendedprice: money(prices),
    l_discount: money(discounts),
    l_tax: money(taxes),
    l_returnflag: returnFlags(flags),
    l_linestatus: lineStatuses(lines.compute((line) => Number(shipDays[line] > TODAY))),
    l_shipdate: dates(shipDays),
    l_commitdate: dates(lines.compute((line) => orderDays[owners[line]] + commitDelays[line])),
    l_receiptdate: dates(receiptDays),
    l_shipinstruct: shipInstructions(lines.picks(1371272478, words.SHIP_INSTRUCTIONS)),
    l_shipmode: shipModes(lines.picks(675466456, words.SHIP_MODES)),
    l_comment: lines.comments(1095462486, 10, 43),
  };
}

export const RECIPES: Readonly<Record<TpchTable, TableRecipe>> = {
  region: { entities: () => words.REGIONS.length, rowsPerEntity: 1, columns: region },
  nation: { entities: () => words.NATIONS.length, rowsPerEntity: 1, columns: nation },
  part: { entities: (sizes) => sizes.parts, rowsPerEntity: 1, columns: part },
  supplier: { entities: (sizes) => sizes.suppliers, rowsPerEntity: 1, columns: supplier },
  partsupp: { entities: (sizes) => sizes.parts, rowsPerEntity: 4, columns: partsupp },
  customer: { entities: (sizes) => sizes.customers, rowsPerEntity: 1, columns: customer },
  orders: { entities: (sizes) => sizes.orders, rowsPerEntity: 1, columns: orders },
  lineitem: { entities: (sizes) => sizes.orders, rowsPerEntity: 4, columns: lineitem },
};

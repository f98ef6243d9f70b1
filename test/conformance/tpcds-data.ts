/**
 * Seeded data for the TPC-DS schema, as SQL for DuckDB. It is not the benchmark's own data: the domains are small and
 * hold the values that the queries ask for, so that most queries return rows even at a small size.
 */

const FIRST_DATE_KEY = 2_450_815;
/** 1998 to 2002. Sales fall within these, and shipments and returns a little later. */
const SALES_DAYS = 1826;
const LINES_PER_ORDER = 16;

/** The values of a column, by the end of its name. */
const WORDS: Record<string, string> = {
  _cust_flag: 'Y,N',
  _city: 'Edgewood,Fairview,Midway,Oakland',
  _country: 'United States,United States,United States,Canada',
  ca_county: 'Rush County,Toole County,Jefferson County,Dona Ana County,Williamson County,Orange County',
  _county: 'Williamson County,Williamson County,Orange County',
  ca_state: 'GA,IL,CA,TX,OH,KY,NM,VA,MS,TN,IN,OR',
  _state: 'TN,TN,GA',
  _zip: '85669,86197,24128,76232,65084,87816,83926,77556,31904,35709',
  cd_credit_rating: 'Good,Low Risk,High Risk,Unknown',
  hd_buy_potential: '>10000,Unknown,1001-5000',
  i_brand: 'amalgimporto #1,edu packscholar #1,exportiimporto #1,scholaramalgamalg #14,exportiunivamalg #9',
  i_category: 'Jewelry,Men,Music,Women,Books,Children,Electronics,Sports,Home',
  i_class: 'maternity,accessories,classical,computers,stereo,personal,portable,shirts,dresses',
  i_color: 'powder,khaki,brown,floral,deep,light,peach,purple,slate,burnished,midnight,orange',
  i_size: 'N/A,extra large,large,medium,petite,small',
  i_units: 'Ounce,Oz,Bunch,Ton,N/A,Dozen,Box,Pound,Pallet,Gross',
  _channel_dmail: 'Y,N',
  _channel_email: 'Y,N',
  _channel_event: 'Y,N',
  _channel_tv: 'Y,N',
  s_store_name: 'ese,able,ought',
  sm_carrier: 'DHL,BARIAN,UPS',
  web_company_name: 'pri,able',
};

/** The least and greatest values of a number, by the end of its name. */
const RANGES: Record<string, [number, number]> = {
  _birth_month: [1, 12],
  _birth_day: [1, 28],
  _birth_year: [1930, 1990],
  _dep_count: [0, 7],
  _vehicle_count: [-1, 4],
  i_current_price: [0.5, 100],
  s_number_employees: [200, 300],
  s_market_id: [7, 8],
  wp_char_count: [4900, 5300],
  _quantity_on_hand: [0, 1000],
  _quantity: [1, 100],
  _return_amt: [1, 20_000],
  _return_amount: [1, 20_000],
  _ext_list_price: [1, 20_000],
  _coupon_amt: [0, 2000],
  _net_profit: [-500, 2500],
  _wholesale_cost: [1, 100],
};

/** The table that a foreign key refers to, by the end of its name. */
const REFERENCES: Record<string, string> = {
  _item_sk: 'item',
  _customer_sk: 'customer',
  _cdemo_sk: 'customer_demographics',
  _hdemo_sk: 'household_demographics',
  _addr_sk: 'customer_address',
  _store_sk: 'store',
  _promo_sk: 'promotion',
  _time_sk: 'time_dim',
  _reason_sk: 'reason',
  _call_center_sk: 'call_center',
  _catalog_page_sk: 'catalog_page',
  _ship_mode_sk: 'ship_mode',
  _warehouse_sk: 'warehouse',
  _web_page_sk: 'web_page',
  _web_site_sk: 'web_site',
  _income_band_sk: 'income_band',
};

export interface TpcdsColumn {
  readonly name: string;
  readonly type: string;
  readonly notNull: boolean;
}

export function rowCounts(storeSales: number): Record<string, number> {
  const share = (divisor: number, least: number): number => Math.max(least, Math.round(storeSales / divisor));
  return {
    store_sales: storeSales,
    catalog_sales: share(2, 1),
    web_sales: share(3, 1),
    store_returns: share(4, 1),
    catalog_returns: share(8, 1),
    web_returns: share(12, 1),
    inventory: share(1, 1),
    item: share(200, 150),
    customer: share(50, 300),
    customer_address: share(100, 200),
    customer_demographics: share(20, 400),
    household_demographics: 720,
    date_dim: SALES_DAYS + 365,
    time_dim: 1440,
    store: 6,
    promotion: 30,
    reason: 30,
    call_center: 4,
    catalog_page: 100,
    ship_mode: 10,
    warehouse: 4,
    web_page: 20,
    web_site: 6,
    income_band: 20,
  };
}

function byEnding<T>(table: Record<string, T>, name: string): T | undefined {
  return Object.entries(table).find(([ending]) => name.endsWith(ending))?.[1];
}

/** A number from 0 to `count - 1` that depends only on `of` and the salt. */
function draw(of: string, salt: string, count: number): string {
  return `(hash(concat(${of}, '${salt}')) % ${count})::int`;
}

function oneOf(index: string, values: readonly (string | number)[]): string {
  return `[${values.map((value) => `'${value}'`)}][1 + (${index}) % ${values.length}]`;
}

const DAY = "(date '1998-01-01' + i::int)";

/** Columns that follow from the row's number `i`. */
const DERIVED: Record<string, string> = {
  d_date_sk: `${FIRST_DATE_KEY} + i`,
  d_date: DAY,
  d_year: `year(${DAY})`,
  d_moy: `month(${DAY})`,
  d_dom: `day(${DAY})`,
  d_qoy: `quarter(${DAY})`,
  d_dow: `dayofweek(${DAY})`,
  d_day_name: `dayname(${DAY})`,
  d_quarter_name: `concat(year(${DAY}), 'Q', quarter(${DAY}))`,
  d_month_seq: `(year(${DAY}) - 1900) * 12 + month(${DAY}) - 1`,
  d_week_seq: '5114 + (i + 4) // 7',
  t_time: 'i * 60',
  t_hour: 'i // 60',
  t_minute: 'i % 60',
  t_meal_time: "case when i // 60 between 6 and 9 then 'breakfast' when i // 60 between 17 and 20 then 'dinner' end",
  cd_gender: oneOf('i', ['M', 'F']),
  cd_marital_status: oneOf('i // 2', ['M', 'S', 'D', 'W']),
  cd_education_status: oneOf('i // 8', ['2 yr Degree', '4 yr Degree', 'Advanced Degree', 'College', 'Unknown']),
  ca_gmt_offset: oneOf('i', [-5, -5, -6, -7]),
  s_gmt_offset: oneOf('i', [-5, -5, -6]),
  i_manager_id: oneOf('i // 3', [1, 8, 28, 40]),
  i_manufact_id: oneOf('i', [128, 350, 977, 738, 750, 129, 270, 677, 940, 821, 694]),
  i_product_name: "concat('product ', i)",
  ib_lower_bound: 'i * 10000',
  ib_upper_bound: 'i * 10000 + 9999',
  r_reason_desc: "concat('reason ', i + 1)",
};

/** The SELECT that gives a table's rows. */
export function tpcdsRows(table: string, columns: readonly TpcdsColumn[], counts: Record<string, number>): string {
  const isFact = /_(sales|returns)$/.test(table);
  const values = columns.map((column, place) => {
    const isOwnKey = place === 0 && !isFact && table !== 'inventory';
    const value =
      DERIVED[column.name] ??
      (isOwnKey ? 'i + 1' : (isFact && factValue(table, column.name, counts)) || plainValue(table, column, counts));
    const isComplete = column.notNull || column.name in DERIVED || counts[table] < 50;
    return isComplete ? value : `case when ${draw('i', `${column.name} null`, 50)} > 0 then ${value} end`;
  });
  return `select ${values.join(', ')} from range(${counts[table]}) as numbers(i)`;
}

/**
 * A return repeats the keys of a sale. The three channels share their orders' customers, items and rough dates,
 * since many queries look for someone who bought the same thing in two of them.
 */
function factValue(table: string, name: string, counts: Record<string, number>): string | undefined {
  const line = table.endsWith('returns') ? '(i * 4)' : 'i';
  const order = `(${line} // ${LINES_PER_ORDER})`;
  const delay = table === 'store_sales' ? '0' : `${draw(order, table, 2)} * ${draw(order, 'delay', 90)}`;
  const sold = `${FIRST_DATE_KEY} + ${draw(order, 'day', SALES_DAYS)} + ${delay}`;
  if (/_(ticket|order)_number$/.test(name)) return `${order} + 1`;
  if (name.endsWith('_item_sk'))
    return `1 + (${draw(order, 'item', counts.item)} + ${line} % ${LINES_PER_ORDER} * 7) % ${counts.item}`;
  if (name.endsWith('_sold_date_sk')) return sold;
  if (name.endsWith('_date_sk')) return `${sold} + ${draw('i', name, 130)}`;
  if (name.endsWith('_customer_sk')) return `1 + ${draw(order, 'customer', counts.customer)}`;
  const target = /_([ch]demo|addr|store|time)_sk$/.test(name) ? byEnding(REFERENCES, name) : undefined;
  return target && `1 + ${draw(order, target, counts[target])}`;
}

function plainValue(table: string, { name, type }: TpcdsColumn, counts: Record<string, number>): string {
  if (table === 'inventory' && name.endsWith('_sk')) return inventoryKey(name, counts);
  const random = (count: number): string => draw('i', name, count);
  const target = byEnding(REFERENCES, name);
  if (target) return `1 + ${random(counts[target])}`;
  if (name.endsWith('_date_sk')) return `${FIRST_DATE_KEY} + ${random(SALES_DAYS)}`;
  if (type === 'DATE') return `date '1998-01-01' + ${random(SALES_DAYS)}`;
  if (type === 'VARCHAR') {
    const words = byEnding(WORDS, name)?.split(',');
    if (words) return oneOf(random(words.length), words);
    return name.endsWith('_id') ? "concat('ID', lpad(i::text, 8, '0'))" : `concat('${name.slice(-6)} ', ${random(40)})`;
  }
  const [least, greatest] = byEnding(RANGES, name) ?? (type === 'INTEGER' ? [1, 5] : [1, 200]);
  if (type === 'INTEGER') return `${least} + ${random(greatest - least + 1)}`;
  return `${least} + ${random((greatest - least) * 100)} * 0.01`;
}

/** Each week, the stock of the first items in every warehouse. */
function inventoryKey(name: string, counts: Record<string, number>): string {
  const weeks = Math.floor(SALES_DAYS / 7);
  if (name === 'inv_date_sk') return `${FIRST_DATE_KEY} + i % ${weeks} * 7`;
  if (name === 'inv_warehouse_sk') return `1 + i // ${weeks} % ${counts.warehouse}`;
  return `1 + i // ${weeks * counts.warehouse} % ${counts.item}`;
}

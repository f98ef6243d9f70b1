import { relations } from 'drizzle-orm';
import * as pg from 'drizzle-orm/pg-core';

export const people = pg.pgTable('people', {
  id: pg.serial().primaryKey(),
  name: pg.varchar({ length: 40 }).notNull().unique(),
  bossId: pg.integer('boss_id'),
  code: pg.char({ length: 4 }),
  active: pg.boolean().default(true),
  born: pg.date(),
  token: pg.uuid(),
  tags: pg.text().array(),
  settings: pg.jsonb(),
});

export const orders = pg.pgTable('orders', {
  id: pg.integer().primaryKey().generatedAlwaysAsIdentity(),
  personId: pg.integer('person_id'),
  total: pg.numeric({ precision: 10, scale: 2 }),
  units: pg.numeric({ precision: 10 }),
  big: pg.bigint({ mode: 'bigint' }),
  small: pg.bigint({ mode: 'number' }),
  weight: pg.real(),
  share: pg.doublePrecision(),
  placed: pg.timestamp({ withTimezone: true }),
  shipped: pg.timestamp({ precision: 3 }),
  seen: pg.timestamp({ withTimezone: true, mode: 'string' }),
  slot: pg.time(),
  wait: pg.interval(),
  sizes: pg.numeric().array(),
  note: pg.json(),
});

export const schema = {
  people,
  orders,
  ofPeople: relations(people, ({ one, many }) => ({
    orders: many(orders),
    boss: one(people, { fields: [people.bossId], references: [people.id] }),
  })),
  ofOrders: relations(orders, ({ one }) => ({
    person: one(people, { fields: [orders.personId], references: [people.id] }),
  })),
};

/** In the words of drizzle-kit. */
export const MIGRATIONS = [
  `CREATE TABLE "people" ("id" serial PRIMARY KEY NOT NULL, "name" varchar(40) NOT NULL, "boss_id" integer, "code" char(4),
    "active" boolean DEFAULT true, "born" date, "token" uuid, "tags" text[], "settings" jsonb DEFAULT '{}'::jsonb,
    CONSTRAINT "people_name_unique" UNIQUE("name"));
  --> statement-breakpoint
  CREATE TABLE "orders" ("id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "orders_id_seq" INCREMENT BY 1
      MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
    "person_id" integer, "total" numeric(10, 2), "units" numeric(10), "big" bigint, "small" bigint, "weight" real,
    "share" double precision, "placed" timestamp with time zone, "shipped" timestamp (3), "seen" timestamp with time zone,
    "slot" time, "wait" interval, "sizes" numeric[]);
  --> statement-breakpoint
  ALTER TABLE "orders" ADD CONSTRAINT "orders_person_id_people_id_fk" FOREIGN KEY ("person_id")
    REFERENCES "public"."people"("id") ON DELETE cascade ON UPDATE no action;`,
  `ALTER TABLE "orders" ADD COLUMN "note" json;--> statement-breakpoint
  CREATE INDEX "by_person" ON "orders" USING btree ("person_id");`,
];

export const PEOPLE = [
  {
    name: 'Ada',
    code: 'ab',
    born: '1990-02-03',
    token: '0b6f3c1e-8a52-4c57-9d0e-2f4a6b8c0d1e',
    tags: ['new', 'a "b"'],
    settings: { theme: 'dark', sizes: [1, 2] },
  },
  { name: 'Bea', bossId: 1, active: false, tags: [], settings: 'plain' },
  { name: 'Cy\n"\\' },
];

export const PURCHASES = [
  {
    personId: 1,
    total: '12.30',
    units: '7',
    big: 4_000_000_000_000n,
    small: 5,
    weight: 0.1,
    share: 1 / 3,
    placed: new Date('2024-03-04T05:06:07.089Z'),
    shipped: new Date('2024-03-05T00:00:00Z'),
    seen: '2024-03-04 05:06:07.123456+02',
    slot: '09:30',
    wait: '1 day 2 hours',
    sizes: ['1.50', '2'],
    note: { b: 1, a: [true] },
  },
  { personId: 1, total: '4.00' },
  { personId: 2, total: '8.05', note: [] },
  { total: '1.00' },
];

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { HOURS_OF_ABBREVIATION, PLACE_OF_ABBREVIATION } from '../../core/types/zone-abbreviations.ts';
import { sample } from './judge.ts';

const day = (days) => new Date(days * 86_400_000).toISOString().slice(0, 10);
const randomDays = (min, max) => fc.sample(fc.integer({ min, max }), { seed: 1, numRuns: 120 }).map(day);

const RECENT = sample('date', [
  '1901-01-01',
  '1969-12-31',
  '2000-02-29',
  '2021-01-03',
  '2024-12-30',
  '2099-12-31',
  ...randomDays(-25_000, 47_000),
]);
const EDGES = [
  '0001-01-01',
  '1900-02-28',
  '1900-03-01',
  '2000-12-31',
  '2001-01-01',
  '2024-01-31',
  '2024-02-29',
  '2100-03-01',
];
const FAR = sample('date', [
  ...EDGES,
  '4000-01-01 BC',
  '0001-12-31 BC',
  '0101-06-15 BC',
  '20000-02-29',
  '270000-01-01',
  ...randomDays(-700_000, 2_900_000),
]);
const DATES = sample('date', EDGES);
const MOMENTS = [
  '1969-12-31 23:59:59.999999',
  '1970-01-01',
  '2024-01-31 12:00:00.5',
  '2023-03-31 00:30:07',
  '2021-01-01 13:05:09.012345',
  '0044-03-15 11:00 BC',
];
const TIMESTAMPS = sample('timestamp', MOMENTS);
const INSTANTS = sample('timestamptz', MOMENTS);
const TIMES = sample('time', ['00:00', '00:00:00.000001', '12:30:45.5', '23:59:59.999999', '24:00']);
const INTERVALS = sample('interval', [
  '0',
  '1 month',
  '-1 month',
  '1 year 2 mons 3 days 04:05:06.789',
  '-13 months 45 days -30 hours',
  '90 days',
  '36 hours',
  '-0.000001 sec',
  '200 years',
  '30 days',
]);

const CALENDAR_FIELDS = 'year quarter month day dow isodow doy week isoyear decade century millennium'.split(' ');
const CLOCK_FIELDS = 'hour minute second milliseconds microseconds'.split(' ');
const UNITS =
  'microseconds milliseconds second minute hour day week month quarter year decade century millennium'.split(' ');
const extracts = (fields) => fields.map((field) => `extract(${field} from $a)`);
const EPOCH = 'extract(epoch from $a)';

export function timeTests({ agree, scalarOf }) {
  describe('dates and times', () => {
    it.each([RECENT, FAR])('have their calendar fields', (a) =>
      agree({ a }, [
        ...extracts([...CALENDAR_FIELDS, 'julian']),
        EPOCH,
        "date_part('hour', $a)",
        '$a',
        '$a::text::date',
        "$a + interval '1 month'",
        "$a - interval '11 months 1 day'",
        ...UNITS.slice(5).map((unit) => `date_trunc('${unit}', $a)`),
        'make_date(extract(year from $a)::int, extract(month from $a)::int, 30)',
      ]),
    );

    it('have their clock fields', async () => {
      await agree({ a: TIMESTAMPS }, [
        ...extracts([...CALENDAR_FIELDS, ...CLOCK_FIELDS]),
        EPOCH,
        "date_part('seconds', $a)",
        "date_part('epoch', $a)",
        '$a::date',
        '$a::time',
        '$a::timestamptz',
      ]);
      await agree({ a: INSTANTS }, [
        ...extracts(['timezone', 'hour']),
        '$a::date',
        '$a::timestamp',
        "to_timestamp(date_part('epoch', $a))",
      ]);
      await agree({ a: TIMES }, [...extracts(CLOCK_FIELDS), EPOCH, '$a::interval']);
      await agree({ a: INTERVALS }, [
        ...extracts([...CLOCK_FIELDS, ...'day week month quarter year decade century millennium'.split(' ')]),
        EPOCH,
        '$a::time',
      ]);
    });

    it('refuse a field that they lack', () =>
      expect(scalarOf("select extract(hour from date '2024-01-01')")).rejects.toThrow(/DATE has no field "hour"/));

    it('move by days and intervals', async () => {
      await agree({ a: DATES, b: sample('int', [-(2 ** 31), -366, 0, 1, 100_000]) }, ['$a + $b', '$b + $a', '$a - $b']);
      for (const a of [DATES, TIMESTAMPS, INSTANTS, TIMES])
        await agree({ a, b: INTERVALS }, ['$a + $b', '$b + $a', '$a - $b']);
      await agree({ a: DATES, b: TIMES }, ['$a + $b', '$b + $a']);
      await agree(
        { a: TIMESTAMPS, b: sample('interval', ['178000000 years', '-2147483648 days', '2000000000 hours']) },
        ['$a + $b'],
      );
    });

    it('are subtracted', async () => {
      for (const a of [DATES, TIMESTAMPS, INSTANTS])
        await agree({ a, b: a }, ['$a - $b', 'age($a, $b)', 'greatest($a, $b)']);
      await agree({ a: TIMES, b: TIMES }, ['$a - $b']);
    });

    it('are right at both ends of time', () => {
      const a = sample('timestamp', [
        '4714-12-31 01:02 BC',
        '1970-01-01',
        '290000-12-30 23:00',
        '294246-11-30 00:00:01',
      ]);
      return agree({ a, b: a }, [
        '$a - $b',
        'age($a, $b)',
        "date_bin('7 hours', $a, $b)",
        "date_trunc('month', $a)",
        'extract(doy from $a)',
        'extract(minute from $a)',
        "$a + interval '1 month 1 hour'",
        '$a::date',
        '$a::time',
      ]);
    });

    it('refuse a year far out of range in a named zone', () =>
      agree({ a: sample('text', ['999999-01-01 10:00 Europe/Paris BC']) }, ['$a::timestamptz']));

    it('overlap', () => {
      const a = sample('date', ['2024-01-01', '2024-02-01', '2024-03-01']);
      return agree({ a, b: a, c: a, d: a }, [
        '($a, $b) overlaps ($c, $d)',
        'isfinite($a)',
        '$a::timestamp at local',
        "date_add($a, '1 month')",
      ]);
    });

    it('are truncated and binned', async () => {
      await agree(
        { a: TIMESTAMPS },
        UNITS.map((unit) => `date_trunc('${unit}', $a)`),
      );
      const b = sample('text', [...UNITS, 'HOURS', 'fortnight']);
      await agree({ a: TIMESTAMPS, b }, ['date_trunc($b, $a)', "date_trunc($b, $a::timestamptz, 'Asia/Kolkata')"]);
      await agree({ a: INTERVALS, b }, ['date_trunc($b, $a)']);
      await agree(
        { a: TIMESTAMPS, b: sample('interval', ['15 minutes', '7 days', '1 day -1 hour', '1 month', '0', '-1 hour']) },
        ["date_bin($b, $a, '2001-02-03 00:02:30')"],
      );
    });

    it('are made from their fields', () =>
      agree({ a: sample('int', [-5, 0, 2, 12, 24, 2024]), b: sample('int', [-1, 0, 2, 29, 31, 60]) }, [
        ...[
          'make_date($a, 2, $b)',
          'make_date(2023, $a, $b)',
          'make_time($a, $b, 0)',
          'make_timestamp($a, 1, 2, 3, 4, $b)',
          'make_interval($a, $b, $a, $b, $a, $b, 1.5)',
        ],
        ...[
          "make_timestamptz(2024, 7, 1, $a, $b, 0, 'Europe/Paris')",
          "make_timestamptz(2024, 7, 1, $a, $b, 0, '+02')",
          "make_timestamptz(2024, 7, 1, $a, $b, 0, '-0530')",
          'to_timestamp($a * 1e6 + $b / 8.0)',
        ],
      ]));

    it('change time zone, even as clocks change', async () => {
      const nights = ['2024-03-10', '2024-11-03', '2024-03-31', '2024-10-27', '2011-12-30', '2024-04-06'];
      const values = nights.flatMap((night) =>
        ['00:59:59.999999', '01:00', '01:30', '02:00', '02:30', '03:00', '06:00', '07:00', '15:00'].map(
          (time) => `${night} ${time}`,
        ),
      );
      const zones = [
        'America/New_York',
        'europe/berlin',
        'Australia/Lord_Howe',
        'Pacific/Apia',
        'UTC',
        'PST',
        'ART',
        'AET',
        'UTC+3',
        '-05:30',
        '+100',
        '+200',
        '5:99',
        'Nowhere/Else',
        'CET-1CEST,M3.5.0,M10.5.0/3',
        'AEST-10AEDT,M10.1.0,M4.1.0/3',
        'abc5def',
        'a5b4:30,J70,307/1:30',
        '<+03>-3',
        'a5b,M13.1.0,M1.1.0',
      ];
      const a = sample('timestamp', values);
      await agree({ a }, [
        ...zones.flatMap((zone) => [`$a at time zone '${zone}'`, `$a::timestamptz at time zone '${zone}'`]),
        "$a at time zone interval '-8 hours'",
      ]);
      await agree({ a, b: sample('text', zones) }, [
        '$a at time zone $b',
        '$a::timestamptz at time zone $b',
        "date_trunc('day', $a::timestamptz, $b)",
      ]);
    });

    it('know every abbreviation of a zone, in the years when it meant another offset too', async () => {
      const b = sample('text', ['msk', ...HOURS_OF_ABBREVIATION.keys(), ...PLACE_OF_ABBREVIATION.keys()]);
      const both = ['$a at time zone $b', '$a::timestamptz at time zone $b', "($a || ' ' || $b)::timestamptz"];
      await agree({ a: sample('timestamp', ['1981-07-15 09:00', '2013-01-15 09:00']), b }, both);
      const nights = [
        '2011-03-26 22:30',
        '2011-03-26 23:00',
        '2011-03-27 01:59',
        '2011-03-27 02:30',
        '2014-10-25 22:00',
      ];
      const a = sample('timestamp', [...nights, '2014-10-26 00:30', '2014-10-26 01:30', '1990-07-01', '280000-07-01']);
      await agree({ a, b: sample('text', ['MSK', 'Europe/Moscow', 'CLT']) }, [
        ...both,
        "date_trunc('day', $a::timestamptz, $b)",
      ]);
    });

    it('are written and change zone rightly when a few lie far from the rest', () => {
      const far = ['0044-03-15 11:00 BC', '0001-01-01', '9999-12-31 23:59:59.999999', '10000-01-01'];
      const edges = ['1999-12-31 23:59:59', '2000-01-01', '2024-03-10 07:00', '2040-01-01', '2040-07-01'];
      return agree({ a: sample('timestamp', [...far, ...edges]) }, [
        '$a',
        '$a::date',
        "to_char($a, 'YYYY-MM-DD HH24 Mon')",
        "$a at time zone 'America/New_York'",
        "$a::timestamptz at time zone 'America/New_York'",
      ]);
    });

    it('are read from text', () => {
      const a = sample('text', [
        ...[
          '2024-02-29',
          '2023-02-29',
          '2024-13-01',
          '0000-01-01',
          '2024-1-5',
          ' 2024-01-05 ',
          '20240105',
          '240105',
          '1/8/1999',
          '01/02/03',
          '2024/01/05',
          '2024.01.05',
        ],
        ...[
          'January 8, 1999',
          '8 Jan 1999',
          '1999-Jan-08',
          '08-Jan-99',
          'Mon, 08 Jan 2024 10:00:00 GMT',
          '0099-01-08 BC',
          'epoch',
          '',
          'soon',
          '2024-01',
        ],
        ...[
          '2024-01-05T10:20:30Z',
          '2024-01-05 10:20:30.1234567+05:30',
          '2024-01-05 10:20-0800',
          '2024-01-05 24:00',
          '2024-01-05 24:01',
          '2024-01-05 23:59:60',
        ],
        ...[
          '2024-07-05 10:20 Europe/Paris',
          '2024-01-05 10:20 PST',
          '2024-01-05 12:30 am',
          '2024-01-05 1:30 PM',
          '20240105T102030',
          '2024-01-05 10:61',
          '2024-01-05 10:20 +16',
          '2024-01-05 10:20 PST+03:00',
          '2025-03-01 00:00:00.0000017',
          '1999.008 102030-08',
          'J2451187',
          'Wed Jul 11 10:51:14 GMT-4 2001',
          '100000312 allballs',
        ],
      ]);
      return agree({ a }, ['$a::date', '$a::timestamp', '$a::timestamptz']);
    });

    it('go to text and back', async () => {
      const anyTime = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true });
      const texts = [
        ...fc.sample(anyTime, { seed: 2, numRuns: 60 }).map((date) => date.toISOString()),
        ...MOMENTS.slice(0, -1),
      ];
      await agree(
        { a: sample('text', [...texts, '2024-01-05 10:20:30', '2023-02-29 10:20:30', '2024-01-05 10:20:305']) },
        ['$a::timestamp'],
      );
      await agree({ a: sample('timestamp', texts) }, ['$a', '$a::timestamptz', '$a::date']);
    });

    it('read a time of day', () =>
      agree(
        {
          a: sample('text', [
            '4:05',
            '04:05:06.789',
            '040506',
            '4:05 pm',
            '12:00 am',
            '13:00 pm',
            '24:00:01',
            '04:05:06-08',
            '2024-01-05 10:20',
            '2024-01-05',
            '5',
            '',
          ]),
        },
        ['$a::time'],
      ));
  });

  describe('intervals', () => {
    it('add, scale and justify', async () => {
      await agree({ a: INTERVALS, b: INTERVALS }, [
        '$a + $b',
        '$a - $b',
        '-$a',
        'greatest($a, $b)',
        'least($a, $b)',
        ...['hours', 'days', 'interval'].map((unit) => `justify_${unit}($a - $b)`),
      ]);
      await agree({ a: INTERVALS, b: sample('float8', [0, 1, -3, 0.5, 1 / 3, 2.7, 7, 1e12, 'NaN']) }, [
        '$a * $b',
        '$b * $a',
        '$a / $b',
      ]);
    });

    it('are read from text', () => {
      const a = sample('text', [
        ...[
          '1',
          '1.5 years',
          '1.5 months',
          '1.5 weeks',
          '-1.25 days',
          '1 day 2 hours ago',
          '@ 1 minute',
          '1-2',
          '-1-2 +3 -4:05:06',
          '3 4:05',
          '100:00',
          '1:02.5',
        ],
        ...[
          '1d2h',
          '2 decades 1 century',
          '10 ms 5 us',
          '1 day, 2 hours',
          'P1Y2M3DT4H5M6.5S',
          'P2W',
          'PT-90M',
          'P',
          '',
          '1 day 1 day',
          '1 lightyear',
          '1:60',
          '3000000000 days',
          '- 1 day',
        ],
      ]);
      return agree({ a }, ['$a::interval']);
    });
  });

  describe('date templates', () => {
    const templates = [
      ...[
        'YYYY-MM-DD HH24:MI:SS',
        'YY"Q"Q é',
        'Month MONTH month Mon MON mon',
        'Day DAY dy Dy D ID',
        'FMDay, FMMonth FMDDth, YYYY',
        'HH12:MI am P.M. HH',
      ],
      ...[
        'MS US FF1 FF4 SSSS',
        'DDD IDDD WW IW W J CC',
        'IYYY IY YYY Y Y,YYY',
        'BC a.d. RM rm FMRM',
        'TZ tz OF TZH:TZM',
        'FMMM/FMDD DDTH',
        '',
      ],
    ];

    it('write', async () => {
      for (const a of [TIMESTAMPS, INSTANTS]) await agree({ a, b: sample('text', templates) }, ['to_char($a, $b)']);
      await agree({ a: RECENT }, [
        "to_char($a, 'YYYY-MM')",
        "to_char($a + time '13:05:09', 'DD/MM/YY \"Q\"Q é HH24:MI:SS')",
      ]);
      await agree({ a: INTERVALS, b: sample('text', ['HH24:MI:SS', 'YYYY MM DD', 'HH12 FMMI MS', 'Day']) }, [
        'to_char($a, $b)',
      ]);
      await agree({ a: sample('interval', ['-14 mons', '-1 year', '0', '1 year', '5 mons']) }, ["to_char($a, 'RM Q')"]);
      const common = [
        'Mon MONTH FMMonth RM MM FMMM Q',
        'Dy DAY FMDay D ID DDth FMDD DDD IYYY-IW',
        'HH HH12 FMHH24 am P.M. MI:SS.MS US',
      ];
      const b = sample('time', ['00:00', '12:01:02.345678', '23:59:59']);
      await agree(
        { a: RECENT, b },
        common.map((template) => `to_char($a + $b, '${template}')`),
      );
      await agree({ a: TIMES }, ["to_char($a, 'HH12:MI AM')"]);
    });

    it('read', async () => {
      const pairs = [
        ...[
          '2024-02-29|YYYY-MM-DD',
          '2023-02-29|YYYY-MM-DD',
          '20240229|YYYYMMDD',
          '5 dec 2000|DD Mon YYYY',
          'March 5, 99|Month DD, YY',
          '1/2/2024|MM-DD-YYYY',
          '2024|YYYY-MM-DD',
        ],
        ...[
          '2024-02-29 13:05:09.12|YYYY-MM-DD HH24:MI:SS.MS',
          '2024-02-29 01:05 pm|YYYY-MM-DD HH:MI AM',
          '2024-02-29 13:05|YYYY-MM-DD HH12:MI',
          '2024-02-29T25|YYYY-MM-DD"T"HH24',
        ],
        ...[
          '2024 366|YYYY DDD',
          '2024 36613|YYYY SSSSQ',
          '2024 00 3661|YYYY HH24 SSSS',
          '0 21|YYYY CC',
          '2024 03 100|YYYY MM DDD',
          '2024 01 100|YYYY MM DDD',
          '2024 05 100|YYYY DD DDD',
          '2024 02 05 100|YYYY MM DD DDD',
          '2024 02 031|YYYY MM DDD',
          '2024 03 10|YYYY MM WW',
          '2020-53-7|IYYY-IW-ID',
          '2460000|J',
          '0044-03-15 BC|YYYY-MM-DD BC',
          '2024-01-05 10:00 -05:30|YYYY-MM-DD HH24:MI TZH:TZM',
          ...['2024-03', '2024 -03', '2024--03', '2024 - 03', '2024+03'].flatMap((text) =>
            ['YYYY-TZH', 'YYYY  TZH', 'YYYY OF', 'YYYY-TZ', 'YYYY MM'].map((template) => `${text}|${template}`),
          ),
          '2024 y 03|YYYY"y"MM',
          '2024 03|YYYY"y"MM',
          '2024-01-05 10:00+02|YYYY-MM-DD HH24:MIOF',
        ],
        ...[
          'Friday 5th January 2024|Day DDth Month YYYY',
          '  2024   01|YYYY MM',
          'abc|YYYY',
          '01.1234|SS.MS',
          '01.5|SS.FF2',
          '20 24|CC YY',
          '2024-10|YYYY-IW',
          '2024-01 10:30|YYYY-MM HH24:MM',
          '2024-Foo|YYYY-Mon',
          '10:20:30.000123|HH24:MI:SS.US',
          '2024 IX|YYYY RM',
        ],
        ...[
          '2020 1 BC|IYYY IW BC',
          '5 1|IW ID',
          '2020 1 9|IYYY IW ID',
          '5 BC|CC BC',
          '100|DDD',
          '2020 10 3661|YYYY HH24 SSSS',
        ],
      ];
      const operands = "split_part($a, '|', 1), split_part($a, '|', 2)";
      await agree({ a: sample('text', pairs) }, [`to_date(${operands})`, `to_timestamp(${operands})`]);
      await agree({ a: sample('text', ['15:59', '16:00', '1:60']) }, ["to_timestamp('2020 ' || $a, 'YYYY TZH:TZM')"]);
    });
  });
}

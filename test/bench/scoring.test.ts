import { describe, expect, it } from 'vitest';
import { drawChart } from '../../bench/report/chart.ts';
import { formatResult } from '../../bench/report/tables.ts';
import { ratioOf, Scorecard } from '../../bench/scorecard.ts';
import { serialShare } from '../../bench/suites/breakdown.ts';
import { runTrials } from '../../bench/trials.ts';

const outcome = (ms: number, value = 1) => ({ ms, answer: { columns: ['n'], rows: [[value]] } });

describe('the benchmark', () => {
  it('runs each text once on each engine, changing who goes first', async () => {
    const log: string[] = [];
    const engine = (name) => ({
      async run(sql) {
        log.push(name + sql);
        return () => outcome(0).answer;
      },
    });
    const schedule = { warmUps: 1, rounds: 2, firstSeed: 1 };
    const warmUps = [];
    for await (const trial of runTrials({ a: engine('a'), b: engine('b') }, [{ name: 'Q', sql: String }], schedule))
      warmUps.push(trial.warmUp);
    expect(log).toEqual(['a1', 'b1', 'b2', 'a2', 'a3', 'b3']);
    expect(warmUps).toEqual([true, false, false]);
  });

  it("scores warm medians against DuckDB's better mode, and gives a wrong answer no ratio", () => {
    const scorecard = new Scorecard();
    for (const ms of [1000, 1, 2, 9]) {
      const duckdb = { duckdb: outcome(8), 'duckdb-compressed': outcome(6) };
      const warmUp = ms === 1000;
      scorecard.add({ query: 'right', sql: '', warmUp, outcomes: { quoin: outcome(ms), ...duckdb } });
      scorecard.add({ query: 'wrong', sql: '', warmUp, outcomes: { quoin: outcome(ms, warmUp ? 2 : 1), ...duckdb } });
    }
    const result = { title: 'Test', scores: scorecard.scores(), figures: [] };
    expect(result.scores.map(ratioOf)).toEqual([3, undefined]);
    expect(formatResult(result)).toMatch(/1 of 2 queries.*WRONG/s);
    expect(drawChart(result)).not.toMatch(/NaN|undefined/);
  });

  it('counts as serial all time with fewer than two threads at work', () => {
    const spans = [
      ['UM', 0, 1],
      ['PP 1', 1, 9],
      ['PP 2', 2, 8],
      ['UM', 9, 10],
    ];
    expect(serialShare({ timeline: spans.map(([lane, startMs, endMs]) => ({ lane, startMs, endMs })) })).toBeCloseTo(
      0.4,
    );
  });
});

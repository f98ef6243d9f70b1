import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Database, renderProfile } from '../../dist/api/index.js';
import { loadTpch, TPCH_QUERIES, tpchQuery } from '../../dist/tpch/index.js';
import { HAS_CHROMIUM, openInChromium } from '../support/chromium.ts';

const HOSTILE = `</title></text></pre><img src=x onerror=alert(1)>&'`;

let db: Database;
beforeAll(async () => {
  db = await Database.open({ workers: 2, joinMode: 'distributed' });
  await loadTpch(db, { scale: 0.01 });
  await db.load(HOSTILE, [{ [HOSTILE]: 1 }]);
});
afterAll(() => db.close());

async function profileOf(sql: string): Promise<string> {
  return renderProfile(await db.explain(sql, [], { analyze: true }), { sql, title: sql });
}

/** Runs in the browser, on each page. */
const INSPECT = `(page) => {
  const all = (selector, root = page) => [...root.querySelectorAll(selector)];
  const boxes = (selector, root) => all(selector, root).map((element) => element.getBoundingClientRect());
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const within = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  const [nodes, frames] = [boxes('.node > rect'), boxes('.fragment > rect')];
  return {
    operators: all('.operator').map((text) => text.textContent),
    lanes: all('.lane > text').map((text) => text.textContent),
    broadcasts: all('.edge.broadcast').length,
    overlaps: [nodes, frames].flatMap((group) => group.filter((a) => group.some((b) => overlap(a, b)))).length,
    strays: nodes.filter((node) => !frames.some((frame) => within(node, frame))).length,
    spills: all('.node').flatMap((node) => boxes('text', node).filter((text) => !within(text, boxes('rect', node)[0]))).length,
    foreign: all('img, script, link').length,
    sql: page.querySelector('#sql').textContent,
  };
}`;

function inspectInChromium(pages: string[]) {
  const dom = openInChromium(
    `<meta charset="utf-8"><body><script>
      const findings = ${JSON.stringify(pages).replaceAll('<', '\\u003c')}.map((source) => {
        const frame = document.body.appendChild(Object.assign(document.createElement('iframe'), { width: 4000 }));
        frame.contentDocument.write(source);
        frame.contentDocument.close();
        return (${INSPECT})(frame.contentDocument);
      });
      document.body.textContent = encodeURIComponent(JSON.stringify(findings));
    </script>`,
    '--dump-dom',
  );
  return JSON.parse(decodeURIComponent(/<body>(%[^<]*)/.exec(dom)[1]));
}

describe('the profile page', () => {
  it('marks an estimate that is ten times off, and no nearer one', async () => {
    const plan = await db.explain('select * from nation', [], { analyze: true });
    const withEstimate = (estimatedRows) => renderProfile({ ...plan, root: { ...plan.root, estimatedRows } });
    expect(await withEstimate(250)).toContain('10× off</text>');
    expect(await withEstimate(249)).not.toContain('class="node bad"');
  });

  it('does not blame an estimate for the rows that a join filter drops', async () => {
    const plan = await db.explain(tpchQuery(20), [], { analyze: true });
    const nodesOf = (node) => [node, ...node.children.flatMap(nodesOf)];
    const aggregation = nodesOf(plan.root).find(({ operator }) => operator === 'UMRowAggregation');
    expect(aggregation.estimatedRows).toBeGreaterThan(10 * aggregation.actualRows);
    const page = await renderProfile({ ...plan, root: aggregation });
    expect(page).toContain('est. ≤');
    expect(page).not.toContain('class="node bad"');
    expect(plan.root.thinned).toBeUndefined();
  });

  it('draws a plan that was not run, without a timeline', async () => {
    const page = await renderProfile(await db.explain(tpchQuery(2)));
    expect(page).toContain('>UMRowAggregation</text>');
    expect(page).not.toMatch(/<svg id="timeline"|NaN|undefined/);
  });

  it("draws every fragment, even one that only puts another's groups in a hash map", async () => {
    for (const { number } of TPCH_QUERIES) {
      const plan = await db.explain(tpchQuery(number));
      const [graph] = /<svg id="plan".*?<\/svg>/s.exec(await renderProfile(plan));
      for (const { id } of plan.fragments) expect(graph).toMatch(new RegExp(`>Fragment ${id}\\b`));
    }
  });

  it('refuses what is not a plan', async () => {
    await expect(renderProfile('select 1')).rejects.toMatchObject({ code: 'INPUT' });
  });
});

describe.runIf(HAS_CHROMIUM)('the profile page in Chromium', () => {
  it('lays out all 22 queries cleanly, and shows names and SQL as text', async () => {
    const queries = [
      ...TPCH_QUERIES.map(({ number }) => tpchQuery(number)),
      `select * from "${HOSTILE}" where "${HOSTILE}" > 0`,
      `select * from nation where n_name <> '${'東京😀'.repeat(20)}'`,
    ];
    const pages = [];
    for (const sql of queries) pages.push(await profileOf(sql));
    const findings = inspectInChromium(pages);
    expect(findings).toMatchObject(queries.map((sql) => ({ sql, overlaps: 0, strays: 0, spills: 0, foreign: 0 })));
    expect(findings[1].operators).toEqual(expect.arrayContaining(['UMRowAggregation', 'HashJoin', 'Scan']));
    expect(findings[8].lanes).toEqual(expect.arrayContaining(['UM', 'PP 1']));
    expect(findings[8].broadcasts).toBeGreaterThan(0);
  });
});

import { Graph, layout, type Point } from '@dagrejs/dagre';
import type { Explanation, FragmentSummary, PlanNode } from '../../planner/explain/explanation.ts';
import { hueOf, milliseconds, rowCount } from './figures.ts';
import { html, type Markup } from './markup.ts';

const NODE_WIDTH = 232;
const LINE_HEIGHT = 14;
const DETAIL_COLUMNS = 34;
const DETAIL_LINES = 3;
/** An estimate this many times off is marked. */
export const BAD_ESTIMATE = 10;

/** Its centre, and its size. */
interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

/** Each computation once, however many readers it has. */
function distinctNodes(root: PlanNode): PlanNode[] {
  const nodes = new Map([[root.id, root]]);
  for (const node of nodes.values())
    for (const child of node.children) if (!nodes.has(child.id)) nodes.set(child.id, child);
  return [...nodes.values()];
}

/** The detail as a few short lines. The whole of it is in the node's tooltip. */
function detailLines({ detail }: PlanNode): string[] {
  const line = new RegExp(`\\S.{0,${DETAIL_COLUMNS - 1}}(?= |$)|\\S{1,${DETAIL_COLUMNS}}`, 'gu');
  const lines = detail.replace(/\s+/g, ' ').trim().match(line) ?? [];
  if (lines.length <= DETAIL_LINES) return lines;
  return [...lines.slice(0, DETAIL_LINES - 1), `${lines[DETAIL_LINES - 1].replace(/.$/u, '')}…`];
}

/** How many times too high or too low the estimate was. */
function estimateError({ estimatedRows, actualRows = estimatedRows }: PlanNode): number {
  const ratio = Math.max(1, estimatedRows) / Math.max(1, actualRows);
  return Math.max(ratio, 1 / ratio);
}

function drawNode(node: PlanNode, { x, y, width, height }: Box): Markup {
  const { operator, detail, estimatedRows, actualRows } = node;
  const error = estimateError(node);
  const bad = error >= BAD_ESTIMATE;
  const estimate = `est. ${rowCount(estimatedRows)}${bad ? `, ${rowCount(error)}× off` : ''}`;
  return html`<g class="node${bad && ' bad'}" transform="translate(${x - width / 2} ${y - height / 2})">
    <title>${operator} ${detail}</title>
    <rect width="${width}" height="${height}" rx="6"/>
    <text class="operator" x="9" y="17">${operator}</text>
    <text class="place ${node.runsOn}" x="${width - 9}" y="17">${node.runsOn}</text>
    ${detailLines(node).map((line, index) => html`<text class="detail" x="9" y="${32 + index * LINE_HEIGHT}">${line}</text>`)}
    ${actualRows !== undefined && html`<text x="9" y="${height - 8}">${rowCount(actualRows)} ${actualRows === 1 ? 'row' : 'rows'}</text>`}
    <text class="estimate" x="${width - 9}" y="${height - 8}">${estimate}</text>
  </g>`;
}

function drawFragment({ id, runsOn, builds, profile }: FragmentSummary, { x, y, width, height }: Box): Markup {
  const heading = [
    `Fragment ${id} ${runsOn === 'UM' ? 'at the UM' : 'on the PPs'}`,
    profile && milliseconds(profile.elapsedMs),
  ];
  return html`<g class="fragment ${runsOn}" style="--hue: ${hueOf(id)}" transform="translate(${x - width / 2} ${y - height / 2})">
    <rect width="${width}" height="${height}" rx="10"/>
    <text x="10" y="15">${heading.filter(Boolean).join(' · ')}</text>
    ${builds.length > 0 && html`<text class="builds" x="10" y="${height - 7}">builds ${builds.join(' + ')}</text>`}
  </g>`;
}

/** Rows range from one to millions, so thickness follows their square root. */
function drawEdge(child: PlanNode, points: readonly Point[], mostRows: number): Markup {
  const rows = child.actualRows ?? child.estimatedRows;
  const [first, ...rest] = points;
  // Each bend is the control point of a curve between the middles of its two segments.
  const curves = rest.map(({ x, y }, index) => {
    const next = rest[index + 1];
    return next ? html` Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}` : html` L${x} ${y}`;
  });
  const kind = child.broadcast ? 'broadcast' : 'streamed';
  return html`<path class="edge ${kind}" stroke-width="${1.5 + 16 * Math.sqrt(rows / mostRows)}" d="M${first.x} ${first.y}${curves}">
    <title>${rowCount(rows)} rows, ${kind}</title></path>`;
}

/** The operators, grouped into their fragments, with rows flowing upwards. */
export function drawGraph({ root, fragments }: Explanation): Markup {
  const nodes = distinctNodes(root);
  const drawn = fragments.filter(({ id }) => nodes.some((node) => node.fragment === id));
  const graph = new Graph({ compound: true }).setGraph({
    ranksep: 16,
    nodesep: 14,
    edgesep: 14,
    marginx: 4,
    marginy: 4,
  });
  for (const { id } of drawn) graph.setNode(`fragment ${id}`, {});
  for (const node of nodes) {
    graph.setNode(`${node.id}`, { width: NODE_WIDTH, height: 42 + LINE_HEIGHT * detailLines(node).length });
    graph.setParent(`${node.id}`, `fragment ${node.fragment}`);
  }
  // A heavy edge is kept straight, so that each pipeline stands as one column.
  for (const node of nodes) {
    for (const child of node.children)
      graph.setEdge(`${node.id}`, `${child.id}`, { weight: child.fragment === node.fragment ? 8 : 1 });
  }
  layout(graph);

  const mostRows = nodes.reduce((most, node) => Math.max(most, node.actualRows ?? node.estimatedRows), 1);
  const { width, height } = graph.graph();
  return html`<svg id="plan" viewBox="0 0 ${width} ${height}" width="${width}" role="img" aria-label="The query plan">
    ${drawn.map((fragment) => drawFragment(fragment, graph.node(`fragment ${fragment.id}`)))}
    ${nodes.map((node) => node.children.map((child) => drawEdge(child, graph.edge(`${node.id}`, `${child.id}`).points, mostRows)))}
    ${nodes.map((node) => drawNode(node, graph.node(`${node.id}`)))}
  </svg>`;
}

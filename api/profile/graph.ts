import stringWidth from 'string-width';
import { required } from '../../core/errors.ts';
import type { Explanation, FragmentSummary, PlanNode } from '../../core/explanation.ts';
import { hueOf, milliseconds, rowCount } from './figures.ts';
import { type Box, GUTTER, layOut, PADDING, readersFirst } from './layout.ts';
import { html, type Markup } from './markup.ts';

const NODE_WIDTH = 232;
/** Where edges rise from one operator to the next: between the two parts of a fragment's heading. */
const RISER_X = 158;
const HEADING_HEIGHT = 24;
const BUILDS_HEIGHT = 24;
const LINE_HEIGHT = 14;
const DETAIL_COLUMNS = 34;
const DETAIL_LINES = 3;
/** An estimate this many times off is marked. */
export const BAD_ESTIMATE = 10;

/** The text as at most `most` short lines. The whole of it is in the node's tooltip. */
function wrapped(text: string, most: number): string[] {
  const hasWideCharacters = stringWidth(text) > [...text].length;
  const columns = hasWideCharacters ? DETAIL_COLUMNS / 2 : DETAIL_COLUMNS;
  const line = new RegExp(`\\S.{0,${columns - 1}}(?= |$)|\\S{1,${columns}}`, 'gu');
  const lines = text.replace(/\s+/g, ' ').trim().match(line) ?? [];
  if (lines.length <= most) return lines;
  return [...lines.slice(0, most - 1), `${lines[most - 1].replace(/.$/u, '')}…`];
}

function linesOf({ detail, joinFilters = [] }: PlanNode): { text: string; look: string }[] {
  const filters = joinFilters.flatMap(({ keys, fragment }) => wrapped(`${keys} in fragment ${fragment}`, 2));
  return [
    ...wrapped(detail, DETAIL_LINES).map((text) => ({ text, look: 'detail' })),
    ...filters.map((text) => ({ text, look: 'detail join-filter' })),
  ];
}

/** How many times too high or too low the estimate was. An upper bound can only be too low. */
function estimateError({ estimatedRows, actualRows = estimatedRows, thinned }: PlanNode): number {
  const ratio = Math.max(1, actualRows) / Math.max(1, estimatedRows);
  return thinned ? ratio : Math.max(ratio, 1 / ratio);
}

function drawNode(node: PlanNode, { x, y, width, height }: Box): Markup {
  const { operator, detail, estimatedRows, actualRows } = node;
  const error = estimateError(node);
  const bad = error >= BAD_ESTIMATE;
  const isUpperBound = node.thinned && actualRows !== undefined && actualRows < estimatedRows / 2;
  const estimate = `est. ${isUpperBound ? '≤ ' : ''}${rowCount(estimatedRows)}${bad ? `, ${rowCount(error)}× off` : ''}`;
  return html`<g class="node${bad && ' bad'}" transform="translate(${x} ${y})">
    <title>${operator} ${detail}</title>
    <rect width="${width}" height="${height}" rx="6"/>
    <text class="operator" x="9" y="17">${operator}</text>
    ${linesOf(node).map(({ text, look }, index) => html`<text class="${look}" x="9" y="${32 + index * LINE_HEIGHT}">${text}</text>`)}
    ${actualRows !== undefined && html`<text x="9" y="${height - 8}">${rowCount(actualRows)} ${actualRows === 1 ? 'row' : 'rows'}</text>`}
    <text class="estimate" x="${width - 9}" y="${height - 8}">${estimate}</text>
  </g>`;
}

/** Side by side if one pass builds several things. */
function drawBuilds({ id, builds }: FragmentSummary, width: number, row: number, prefix = ''): Markup[] {
  const share = (width - PADDING) / builds.length;
  const y = HEADING_HEIGHT + row * BUILDS_HEIGHT;
  return builds.map(
    (
      name,
      index,
    ) => html`<g class="build" style="--hue: ${hueOf(id)}" transform="translate(${PADDING + index * share} ${y})">
      <rect width="${share - PADDING}" height="18" rx="9"/><text x="${(share - PADDING) / 2}" y="13">${prefix}${name}</text></g>`,
  );
}

/** What a fragment builds is drawn above its operators, and what its sequels build of that is above it in turn. */
function drawFragment(fragment: FragmentSummary, sequels: readonly FragmentSummary[], box: Box): Markup {
  const { id, runsOn, profile } = fragment;
  const { x, y, width, height } = box;
  return html`<g class="fragment ${runsOn}" style="--hue: ${hueOf(id)}" transform="translate(${x} ${y})">
    <rect width="${width}" height="${height}" rx="10"/>
    <text x="${PADDING}" y="16">Fragment ${id} ${runsOn === 'UM' ? 'at the UM' : 'on the PPs'}</text>
    ${profile && html`<text class="elapsed" x="${width - PADDING}" y="16">${milliseconds(profile.elapsedMs)}</text>`}
    ${sequels.map((sequel, row) => drawBuilds(sequel, width, row, `Fragment ${sequel.id}: `))}
    ${drawBuilds(fragment, width, sequels.length)}
  </g>`;
}

/** From a child to its reader: straight up where it lies just below, and otherwise through the gutter at the right. */
function routeBetween(child: Box, reader: Box, isNext: boolean): Markup {
  if (isNext) return html`M${child.x + RISER_X} ${child.y}L${reader.x + RISER_X} ${reader.y + reader.height}`;
  const [startY, endX, endY] = [child.y + 21, reader.x + reader.width, reader.y + 21];
  if (child.x - endX > NODE_WIDTH) {
    // A second reader may be columns away. Its edge keeps to the gap above the child's row, clear of the operators.
    const lane = child.y - 5;
    return html`M${child.x} ${startY}Q${child.x - GUTTER / 2} ${lane} ${child.x - GUTTER} ${lane}H${endX + GUTTER}
      Q${endX + GUTTER / 2} ${endY} ${endX} ${endY}`;
  }
  const [startX, pull] = child.x > endX ? [child.x, -GUTTER] : [child.x + child.width, GUTTER];
  return html`M${startX} ${startY}C${startX + pull} ${startY} ${endX + GUTTER} ${endY} ${endX} ${endY}`;
}

function rowsOf(node: PlanNode): number {
  return node.actualRows ?? node.estimatedRows;
}

/** The operators, grouped into their fragments. */
export function drawGraph({ root, fragments }: Explanation): Markup {
  const summaries = new Map(fragments.map((fragment) => [fragment.id, fragment]));
  const summaryOf = (id: number): FragmentSummary => required(summaries.get(id), `fragment ${id}`);
  const nodes = readersFirst(root);
  // A sequel has no operator, and so no box. It only stores another fragment's rows anew, as groups in a hash map.
  const sequels = fragments.filter(({ id }) => !nodes.some((node) => node.fragment === id));
  const sequelsOf = (id: number): FragmentSummary[] => sequels.filter(({ dependsOn }) => dependsOn.includes(id));
  const { boxes, frames, width, height } = layOut(nodes, {
    nodeWidth: NODE_WIDTH,
    nodeHeight: (node) => 42 + LINE_HEIGHT * linesOf(node).length,
    headingHeight: (id) =>
      HEADING_HEIGHT + BUILDS_HEIGHT * (sequelsOf(id).length + Math.min(1, summaryOf(id).builds.length)),
  });
  const boxOf = (node: PlanNode): Box => required(boxes.get(node.id), 'the place of a plan node');
  const mostRows = nodes.reduce((most, node) => Math.max(most, rowsOf(node)), 1);

  const drawEdge = (child: PlanNode, reader: PlanNode): Markup => {
    const [from, to] = [boxOf(child), boxOf(reader)];
    const isBetween = ({ x, y }: Box): boolean => x === from.x && y > to.y && y < from.y;
    const isNext =
      from.y > to.y && (child.fragment === reader.fragment || from.x === to.x) && ![...boxes.values()].some(isBetween);
    const kind = child.broadcast ? 'broadcast' : 'streamed';
    // Rows range from one to millions, so thickness follows their square root.
    const thickness = 1.5 + 22 * Math.sqrt(rowsOf(child) / mostRows);
    return html`<path class="edge ${kind}" stroke-width="${thickness}" d="${routeBetween(from, to, isNext)}">
      <title>${rowCount(rowsOf(child))} rows, ${kind}</title></path>`;
  };

  return html`<svg id="plan" viewBox="-2 -2 ${width + 4} ${height + 4}" width="${width}" role="img" aria-label="The query plan">
    ${[...frames].map(([id, frame]) => drawFragment(summaryOf(id), sequelsOf(id), frame))}
    ${nodes.map((node) => node.children.map((child) => drawEdge(child, node)))}
    ${nodes.map((node) => drawNode(node, boxOf(node)))}
  </svg>`;
}

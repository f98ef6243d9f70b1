// A fragment is a box with its operators stacked, and rows flowing up. What it streams lies below it, and what is
// broadcast to it lies to its right, so a query's main pipeline is the left column.

import type { PlanNode } from '../../core/explanation.ts';

export interface Box {
  x: number;
  y: number;
  readonly width: number;
  readonly height: number;
}

export interface Measures {
  readonly nodeWidth: number;
  nodeHeight(node: PlanNode): number;
  headingHeight(fragment: number): number;
}

export interface Layout {
  /** By node id. */
  readonly boxes: ReadonlyMap<number, Box>;
  /** By fragment id. */
  readonly frames: ReadonlyMap<number, Box>;
  readonly width: number;
  readonly height: number;
}

export const PADDING = 10;
export const GUTTER = 44;
const NODE_GAP = 16;
const FRAME_GAP = 20;

/** Each computation once, however many readers it has, and before its children. */
export function readersFirst(root: PlanNode): PlanNode[] {
  const finished = new Map<number, PlanNode>();
  const visit = (node: PlanNode): void => {
    if (finished.has(node.id)) return;
    for (const child of node.children.toReversed()) visit(child);
    finished.set(node.id, node);
  };
  visit(root);
  return [...finished.values()].reverse();
}

/** Each fragment's nodes in tiers from the top. A tier has several where one pass feeds several operators. */
function tiersOf(nodes: readonly PlanNode[]): Map<number, PlanNode[][]> {
  const fragments = new Map<number, PlanNode[][]>();
  const depths = new Map<number, number>();
  for (const node of nodes) {
    const depth = depths.get(node.id) ?? 0;
    const tiers = fragments.get(node.fragment) ?? [];
    tiers[depth] = [...(tiers[depth] ?? []), node];
    fragments.set(node.fragment, tiers);
    for (const { id, fragment } of node.children) {
      if (fragment === node.fragment) depths.set(id, Math.max(depths.get(id) ?? 0, depth + 1));
    }
  }
  return fragments;
}

/** Takes the nodes in the order of {@link readersFirst}. */
export function layOut(nodes: readonly PlanNode[], { nodeWidth, nodeHeight, headingHeight }: Measures): Layout {
  const fragments = tiersOf(nodes);
  const boxes = new Map<number, Box>();
  const frames = new Map<number, Box>();
  /** A column's boxes count their x from its left edge until the widths of all columns are known. */
  const columns: { boxes: Box[]; bottom: number }[] = [];

  const place = (fragment: number, columnIndex: number, wantedTop: number): void => {
    if (frames.has(fragment)) return;
    columns[columnIndex] ??= { boxes: [], bottom: 0 };
    const column = columns[columnIndex];
    const tiers = fragments.get(fragment) ?? [];
    const top = Math.max(wantedTop, column.bottom);
    let y = top + headingHeight(fragment);
    const inputs: { child: PlanNode; y: number; below: boolean }[] = [];
    for (const tier of tiers) {
      tier.forEach((node, position) => {
        const box = { x: PADDING + position * (nodeWidth + PADDING), y, width: nodeWidth, height: nodeHeight(node) };
        boxes.set(node.id, box);
        column.boxes.push(box);
        for (const child of node.children) {
          const below = child === node.children[0] && node === tiers[tiers.length - 1][0];
          if (child.fragment !== fragment) inputs.push({ child, y, below });
        }
      });
      y += Math.max(...tier.map(nodeHeight)) + NODE_GAP;
    }
    const width = PADDING + Math.max(...tiers.map((tier) => tier.length)) * (nodeWidth + PADDING);
    const frame = { x: 0, y: top, width, height: y - NODE_GAP + PADDING - top };
    frames.set(fragment, frame);
    column.boxes.push(frame);
    column.bottom = top + frame.height + FRAME_GAP;
    for (const { child, y, below } of inputs)
      if (!below) place(child.fragment, columnIndex + 1, y - headingHeight(child.fragment));
    for (const { child, below } of inputs) if (below) place(child.fragment, columnIndex, 0);
  };
  place(nodes[0].fragment, 0, 0);

  let left = 0;
  for (const column of columns) {
    for (const box of column.boxes) box.x += left;
    left = GUTTER + Math.max(...column.boxes.map((box) => box.x + box.width));
  }
  return { boxes, frames, width: left, height: Math.max(...columns.map((column) => column.bottom)) - FRAME_GAP };
}

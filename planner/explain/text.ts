import type { FragmentSummary, PlanNode } from '../../core/explanation.ts';

/** An indented tree of operators, and then a line for each fragment. */
export function planText(root: PlanNode, fragments: readonly FragmentSummary[]): string {
  const lines: string[] = [];
  const shown = new Set<number>();
  const show = (node: PlanNode, depth: number): void => {
    const rows = `${node.estimatedRows} rows${node.actualRows === undefined ? '' : `, ${node.actualRows} actual`}`;
    const place = `${node.runsOn}, fragment ${node.fragment}${node.broadcast ? ', broadcast' : ''}`;
    const filters = node.joinFilters?.map(({ keys, fragment }) => `; ${keys} in the hash map of fragment ${fragment}`);
    const detail = shown.has(node.id) ? 'as above' : printable(node.detail + (filters?.join('') ?? ''));
    lines.push(`${'  '.repeat(depth)}${`${node.operator} ${detail}`.trim()}  [${rows}; ${place}]`);
    if (shown.has(node.id)) return;
    shown.add(node.id);
    for (const child of node.children) show(child, depth + 1);
  };
  show(root, 0);
  return [...lines, ...fragments.map(fragmentLine)].join('\n');
}

function fragmentLine({ id, runsOn, builds, dependsOn, profile }: FragmentSummary): string {
  const reads = dependsOn.length > 0 ? `, from ${dependsOn.join(', ')}` : '';
  const line = `Fragment ${id} on the ${runsOn === 'UM' ? 'UM' : 'PPs'}: ${builds.join(' and ')}${reads}`;
  if (!profile) return line;
  const passes = profile.passes > 1 ? `, ${profile.passes} passes` : '';
  return `${line}  [${profile.elapsedMs.toFixed(2)} ms, ${(profile.bytes / 1e6).toFixed(1)} MB${passes}]`;
}

/** A name or a literal may hold a newline or a terminal's escape. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

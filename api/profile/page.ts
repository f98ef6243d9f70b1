import type { Explanation, FragmentSummary } from '../../core/explanation.ts';
import { hueOf, milliseconds } from './figures.ts';
import { BAD_ESTIMATE, drawGraph } from './graph.ts';
import { html, Markup } from './markup.ts';
import type { ProfileOptions } from './render.ts';
import { drawTimeline } from './timeline.ts';

// The HTML page of a profile.

const STYLE = new Markup(`
  body { margin: 24px; font: 14px/1.45 system-ui, sans-serif; color: #1f2733; background: #fff; }
  h1 { margin: 0; font-size: 20px; }
  h2 { margin: 24px 0 8px; font-size: 15px; }
  p { margin: 4px 0 8px; color: #556070; }
  pre { margin: 0; padding: 12px; overflow-x: auto; font-size: 12px; background: #f5f6f8; border-radius: 6px; }
  table { border-collapse: collapse; font-size: 13px; }
  th, td { padding: 4px 18px 4px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #e4e7ec; }
  th, td:not(:last-child) { white-space: nowrap; }
  .number { text-align: right; }
  svg { display: block; font-size: 11px; fill: #1f2733; }
  #plan { max-width: 100%; }
  #timeline { max-width: 1600px; }
  .legend span { margin-right: 18px; white-space: nowrap; }
  .key { display: inline-block; width: 22px; height: 10px; margin-right: 6px; border-radius: 3px; }
  .key.PP { border: 1px solid #667085; }
  .key.UM { border: 2px dashed #667085; }
  .key.streamed { height: 6px; background: #8794a7; }
  .key.broadcast { height: 6px; background: #e07b00; }
  .key.bad { border: 2px solid #d92d20; }
  .key.hue { width: 10px; background: hsl(var(--hue) 65% 72%); }
  .fragment > rect { fill: hsl(var(--hue) 70% 95%); stroke: hsl(var(--hue) 45% 60%); }
  .fragment.UM > rect { stroke-width: 2; stroke-dasharray: 6 4; }
  .fragment text { font-weight: 600; fill: hsl(var(--hue) 55% 28%); }
  .elapsed { text-anchor: end; }
  .build rect { fill: hsl(var(--hue) 65% 84%); }
  .build text { text-anchor: middle; font-size: 10px; font-weight: 400; }
  .edge { fill: none; stroke: #8794a7; opacity: 0.75; }
  .edge.broadcast { stroke: #e07b00; }
  .node rect { fill: #fff; stroke: #98a2b3; }
  .operator { font-size: 12.5px; font-weight: 600; }
  .detail { font: 10.5px ui-monospace, Menlo, Consolas, monospace; fill: #475467; }
  .join-filter { fill: #b35c00; }
  .estimate { text-anchor: end; fill: #667085; }
  .node.bad rect { stroke: #d92d20; stroke-width: 2; }
  .node.bad .estimate { font-weight: 600; fill: #d92d20; }
  .span rect { fill: #d0d5dd; stroke: #fff; stroke-width: 0.5; }
  .span.job rect { fill: hsl(var(--hue) 65% 78%); }
  .tick path { stroke: #e4e7ec; }
  .tick text { text-anchor: middle; fill: #667085; }
`);

const KERNELS_SHOWN = 4;

const LEGEND = [
  ['PP', 'fragment on the worker threads (PPs)'],
  ['UM', 'fragment at the coordinator (UM)'],
  ['streamed', 'streamed, thicker with more rows'],
  ['broadcast', 'broadcast'],
  ['bad', `estimate ${BAD_ESTIMATE}× off or more`],
];

function summary(timings: Readonly<Record<string, number>>): Markup {
  const phases = Object.entries(timings);
  const total = phases.reduce((sum, [, ms]) => sum + ms, 0);
  return html`<p><b>${milliseconds(total)}</b>: ${phases.map(([phase, ms]) => `${phase} ${milliseconds(ms)}`).join(', ')}</p>`;
}

function fragmentRow({ id, runsOn, builds, profile }: FragmentSummary): Markup | undefined {
  if (!profile) return undefined;
  const { elapsedMs, compileMs, copyMs, bytes, passes, kernels } = profile;
  const numbers = [...[elapsedMs, compileMs, copyMs].map(milliseconds), `${(bytes / 1e6).toFixed(1)} MB`, passes];
  const slowest = kernels.toSorted((a, b) => b.ms - a.ms).slice(0, KERNELS_SHOWN);
  return html`<tr><td><i class="key hue" style="--hue: ${hueOf(id)}"></i>${id}</td><td>${runsOn}</td><td>${builds.join(' + ')}</td>
    ${numbers.map((number) => html`<td class="number">${number}</td>`)}
    <td>${slowest.map(({ name, ms }) => `${name} ${milliseconds(ms)}`).join(', ')}</td></tr>`;
}

function fragmentTable(fragments: readonly FragmentSummary[]): Markup {
  return html`<h2>Fragments</h2><p>Copying and kernels are summed over threads.</p>
    <table><tr><th>fragment</th><th>runs on</th><th>builds</th>
    ${['elapsed', 'compile', 'copy', 'heap', 'passes'].map((title) => html`<th class="number">${title}</th>`)}<th>slowest kernels</th></tr>
    ${fragments.map(fragmentRow)}</table>`;
}

export function drawPage(explanation: Explanation, { title = 'Query profile', sql }: ProfileOptions): string {
  const { timings, timeline, fragments, text } = explanation;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>${title}</h1>
${timings && summary(timings)}
${timeline && html`<h2>Timeline</h2><p>Grey is the UM's own work, such as planning and compiling. Each colour is a fragment.</p>${drawTimeline(timeline)}`}
<h2>Plan</h2>
<p class="legend">${LEGEND.map(([look, meaning]) => html`<span><i class="key ${look}"></i>${meaning}</span> `)}</p>
<p>Orange text is a join filter: the scan drops the keys that are not in that fragment's hash map. An estimate with ≤ leaves this out.</p>
${drawGraph(explanation)}
${timings && fragmentTable(fragments)}
${sql !== undefined && html`<h2>SQL</h2><pre id="sql">${sql}</pre>`}
<h2>The plan as text</h2>
<pre>${text}</pre>
</body>
</html>
`.source;
}

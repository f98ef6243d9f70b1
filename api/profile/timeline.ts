import type { TimelineSpan } from '../../core/explanation.ts';
import { hueOf, milliseconds } from './figures.ts';
import { html, type Markup } from './markup.ts';

const WIDTH = 1200;
const LEFT = 44;
const RIGHT = 32;
const LANE_HEIGHT = 26;
const CHARACTER_WIDTH = 6.5;

/** Round times from zero, at most ten of them. */
function ticksUpTo(endMs: number): number[] {
  const decade = 10 ** Math.floor(Math.log10(endMs / 10));
  const step = decade * ([1, 2, 5].find((factor) => endMs / (decade * factor) <= 10) ?? 10);
  return Array.from({ length: Math.floor(endMs / step) + 1 }, (_, index) => Number((index * step).toPrecision(3)));
}

/** A lane for the UM and for each PP, with a bar for each stretch of work, in its fragment's colour. */
export function drawTimeline(spans: readonly TimelineSpan[]): Markup {
  const processors = [...new Set(spans.map((span) => span.lane))].filter((lane) => lane !== 'UM');
  const lanes = ['UM', ...processors.sort((a, b) => a.length - b.length || (a < b ? -1 : 1))];
  const endMs = spans.reduce((end, span) => Math.max(end, span.endMs), 0.001);
  const xOf = (ms: number): number => LEFT + ((WIDTH - LEFT - RIGHT) * ms) / endMs;
  const bottom = lanes.length * LANE_HEIGHT;

  const drawSpan = ({ label, fragment, startMs, endMs }: TimelineSpan): Markup => {
    const width = Math.max(0.5, xOf(endMs) - xOf(startMs));
    const name = fragment === undefined ? label : `Fragment ${fragment}: ${label}`;
    const shown = [name, fragment === undefined ? '' : `${fragment}`].find(
      (text) => text.length * CHARACTER_WIDTH + 4 < width,
    );
    const look = fragment === undefined ? html`class="span"` : html`class="span job" style="--hue: ${hueOf(fragment)}"`;
    return html`<g ${look} transform="translate(${xOf(startMs)} 2)"><title>${name}, ${milliseconds(endMs - startMs)}</title>
      <rect width="${width}" height="${LANE_HEIGHT - 4}" rx="2"/>${shown && html`<text x="3" y="15">${shown}</text>`}</g>`;
  };

  return html`<svg id="timeline" viewBox="0 0 ${WIDTH} ${bottom + 20}" role="img" aria-label="What each thread did when">
    ${ticksUpTo(endMs).map((ms) => html`<g class="tick"><path d="M${xOf(ms)} 0V${bottom + 3}"/><text x="${xOf(ms)}" y="${bottom + 16}">${String(ms)} ms</text></g>`)}
    ${lanes.map(
      (lane, index) => html`<g class="lane" transform="translate(0 ${index * LANE_HEIGHT})"><text y="17">${lane}</text>
      ${spans.filter((span) => span.lane === lane).map(drawSpan)}</g>`,
    )}
  </svg>`;
}

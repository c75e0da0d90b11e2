import xmlbuilder from 'xmlbuilder';

export interface Panel {
  title: string;
  /** A muted bar is a figure from elsewhere, shown for scale. */
  bars: { label: string; value: number; muted?: boolean }[];
}

const MARGIN = 20;
const ROW = 26;
const BAR = { height: 18, longest: 440 };
const LETTER_WIDTH = 7.6;
const VALUE_WIDTH = 70;
const MAX_LABEL = 48;

/** Horizontal bars as SVG, one panel below the other. Each panel has its own scale, which starts at zero. */
export function barChart(panels: readonly Panel[]): string {
  const labels = panels.flatMap(({ bars }) => bars.map(({ label }) => shortened(label).length));
  const left = MARGIN + Math.ceil(Math.max(...labels) * LETTER_WIDTH) + 10;
  const width = left + BAR.longest + VALUE_WIDTH;
  const height = MARGIN + panels.reduce((sum, { bars }) => sum + (bars.length + 1) * ROW + MARGIN, 0);
  const svg = xmlbuilder.create('svg', { headless: true, invalidCharReplacement: '\uFFFD' }).att({
    xmlns: 'http://www.w3.org/2000/svg',
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    role: 'img',
    'font-family': 'sans-serif',
    'font-size': 13,
    fill: '#1f2933',
  });
  svg.ele('title', panels.map(({ title }) => title).join('; '));
  svg.ele('rect', { width, height, fill: 'white' });

  let top = MARGIN;
  for (const { title, bars } of panels) {
    svg.ele('text', { x: MARGIN, y: top + 14, 'font-weight': 'bold', 'font-size': 14 }, title);
    const most = Math.max(...bars.map(({ value }) => value)) || 1;
    for (const { label, value, muted } of bars) {
      top += ROW;
      const length = Math.round((BAR.longest * value) / most);
      svg.ele('text', { x: left - 10, y: top + 14, 'text-anchor': 'end' }, shortened(label));
      svg.ele('rect', { x: left, y: top, width: length, height: BAR.height, fill: muted ? '#b8c2cc' : '#2b6cb0' });
      svg.ele('text', { x: left + length + 6, y: top + 14 }, String(value));
    }
    top += ROW + MARGIN;
  }
  return `${svg.end({ pretty: true })}\n`;
}

/** The end of a path tells files apart. */
function shortened(label: string): string {
  return label.length > MAX_LABEL ? `…${label.slice(1 - MAX_LABEL).toWellFormed()}` : label;
}

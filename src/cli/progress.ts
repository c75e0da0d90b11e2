import type { RunEvent } from '../platform/runs/run.js';
import { eventLines } from './event-lines.js';
import { colourOf, duration, paint, plain } from './output.js';

export interface Progress {
  show(event: RunEvent): void;
  end(): void;
}

/** Live rows on a terminal; plain lines elsewhere, and wherever the scripts' own output is wanted. */
export async function openProgress(verbose: boolean, steps?: number): Promise<Progress> {
  if (verbose || !process.stderr.isTTY || process.env.TERM === 'dumb') return plainLines(verbose);
  const { createLogUpdate } = await import('log-update');
  return liveRows(createLogUpdate(process.stderr, { showCursor: true }), steps);
}

/** Lines are gathered for a moment, since each write wakes the reader and holds up the run. */
function plainLines(verbose: boolean): Progress {
  const lines: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  const flush = (): void => {
    clearTimeout(timer);
    timer = undefined;
    if (lines.length > 0) process.stderr.write(`${lines.splice(0).join('\n')}\n`);
  };
  return {
    show(event) {
      if (event.type !== 'operation' && !(verbose && event.type === 'log')) return;
      for (const line of eventLines(event, process.stderr)) lines.push(line);
      timer ??= setTimeout(flush, FRAME_MS);
    },
    end: flush,
  };
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

interface Row {
  label: string;
  operation: string;
  status: string;
  since: number;
  seconds: number;
  lastLine: string;
}

function liveRows(update: ((text: string) => void) & { done(): void }, steps: number | undefined): Progress {
  const rows = new Map<string, Row>();
  let finished = 0;
  const colour = (name: Parameters<typeof paint>[0], text: string): string => paint(name, text, process.stderr);

  function draw(): void {
    const [height, columns] = [process.stderr.rows || 24, process.stderr.columns || 80];
    const all = [...rows.values()];
    const room = Math.max(3, height - 4);
    const pressing = all.filter(({ status }) => status !== 'done').slice(0, room);
    const fitting = new Set(
      [...pressing, ...all.toReversed()]
        .filter((row, index) => index < pressing.length || row.status === 'done')
        .slice(0, room),
    );
    const shown = all.filter((row) => fitting.has(row));
    const [labels, operations] = (['label', 'operation'] as const).map((key) =>
      Math.max(0, ...shown.map((row) => row[key].length)),
    ) as [number, number];
    const lines = shown.map(({ label, operation, status, since, seconds, lastLine }) => {
      const isRunning = status === 'running';
      const mark = isRunning
        ? SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length]
        : status === 'done'
          ? '✔'
          : '✖';
      const time = duration(seconds + (isRunning ? (Date.now() - since) / 1000 : 0));
      const text = plain(`${label.padEnd(labels)}  ${operation.padEnd(operations)}  ${time}`).slice(0, columns - 3);
      const detail = isRunning ? lastLine : status === 'done' ? '' : status;
      return `${colour(colourOf(status), mark ?? '')} ${text}${colour('dim', `  ${detail}`.slice(0, columns - 3 - text.length))}`;
    });
    const total = steps !== undefined && finished <= steps ? ` of ${steps}` : '';
    if (rows.size > 0) update([...lines, colour('dim', `${finished}${total} operations done`)].join('\n'));
  }

  const timer = setInterval(draw, FRAME_MS).unref();
  return {
    show(event) {
      if (event.type !== 'operation' && event.type !== 'log') return;
      const { label, operation } = event;
      const row = rows.get(label) ?? {
        label,
        operation,
        status: 'running',
        since: Date.now(),
        seconds: 0,
        lastLine: '',
      };
      rows.set(label, row);
      if (event.type === 'log')
        row.lastLine = plain(event.text.trimEnd().split('\n').at(-1) ?? '').replaceAll('\t', ' ');
      else
        Object.assign(row, {
          operation,
          status: event.status,
          since: Date.now(),
          seconds: row.seconds + (event.seconds ?? 0),
          lastLine: '',
        });
      if (event.type === 'operation' && event.status === 'done') finished++;
    },
    end() {
      clearInterval(timer);
      draw();
      update.done();
    },
  };
}

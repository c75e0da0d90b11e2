import type { RunEvent } from '../platform/runs/run.js';
import { colourOf, duration, paint, plain } from './output.js';

/** An event as lines of text, in the colours that the stream can show. */
export function eventLines(event: RunEvent, stream: NodeJS.WriteStream): string[] {
  if (event.type === 'element') return [];
  if (event.type === 'run') return [paint('bold', `run ${event.status}`, stream)];
  const name = `${event.label}.${event.operation}`;
  if (event.type === 'log') {
    return event.text
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => `${paint('dim', `${name} |`, stream)} ${plain(line)}`);
  }
  const { status, attempt, seconds } = event;
  const remark =
    status === 'running'
      ? attempt > 1
        ? ` (attempt ${attempt})`
        : ''
      : seconds === undefined
        ? ''
        : ` (${duration(seconds)})`;
  return [`${plain(name)} ${paint(colourOf(status), status, stream)}${remark}`];
}

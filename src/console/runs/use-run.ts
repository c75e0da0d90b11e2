import { useEffect, useRef, useState } from 'preact/hooks';
import { get, isPassing, path, request } from '../api/client.js';
import type { Run, RunEvent } from '../api/types.js';
import { type Loaded, useLoad } from '../ui/hooks.js';
import { RunRecord } from './run-record.js';

const REDRAW_MS = 120;
const POLL_MS = 1500;

export function isLive({ status }: Run): boolean {
  return status === 'running' || status === 'queued' || status === 'interrupted';
}

/** Server-sent events. `EventSource` cannot send a token. */
async function* eventsOf(id: string, after: number, signal: AbortSignal): AsyncGenerator<RunEvent[]> {
  const response = await request(path`/runs/${id}/events?after=${after}`, { signal });
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const blocks = (rest + piece.value).split('\n\n');
    rest = blocks.pop()!;
    yield blocks
      .filter((block) => block.startsWith('id: '))
      .map((block) => JSON.parse(block.slice(block.indexOf('\ndata: ') + 7)));
  }
}

/** Follows a run, also when it goes on after a rest or a lost connection. */
export function useRun(id: string): { run: Loaded<Run>; record: RunRecord } {
  const [record] = useState(() => new RunRecord());
  const [, setDrawn] = useState(0);
  const [round, setRound] = useState(0);
  // Only a run that is done can never go on.
  const isDone = useRef(false);
  const run = useLoad(() => get<Run>(path`/runs/${id}?elements=false`), [], {
    every: POLL_MS,
    until: ({ status }) => status === 'done',
  });
  isDone.current = run.data?.status === 'done';

  useEffect(() => {
    const leaving = new AbortController();
    let retry: ReturnType<typeof setTimeout> | undefined;
    async function follow(): Promise<void> {
      const isLast = isDone.current;
      try {
        for await (const events of eventsOf(id, record.position, leaving.signal)) {
          for (const event of events) record.take(event);
          if (events.some(({ type }) => type === 'run')) run.reload();
        }
        if (isLast) return;
      } catch (error) {
        // A stream that breaks off throws a TypeError. Any refusal also reaches the user through `run`.
        if (!isPassing(error) && !(error instanceof TypeError)) return;
      }
      if (!leaving.signal.aborted) retry = setTimeout(() => void follow(), POLL_MS);
    }
    void follow();
    const redraw = setInterval(() => setDrawn(record.position), REDRAW_MS);
    return () => {
      leaving.abort();
      clearTimeout(retry);
      clearInterval(redraw);
    };
  }, [round]);

  const reload = (): void => {
    run.reload();
    setRound((count) => count + 1);
  };
  return { run: { ...run, reload }, record };
}

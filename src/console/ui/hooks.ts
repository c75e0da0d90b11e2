import { useEffect, useState } from 'preact/hooks';
import { isPassing } from '../api/client.js';

const RETRY_MS = 2000;

export interface Loaded<Data> {
  data?: Data;
  error?: unknown;
  /** `data` and `error` are still those of earlier dependencies. */
  pending: boolean;
  reload: () => void;
}

/** Loads when `dependencies` change, `after` a pause, and again `every` so many ms `until` the data is final. Outlasts a server's absence. */
export function useLoad<Data>(
  load: () => Promise<Data>,
  dependencies: unknown[],
  { every, until, after = 0 }: { every?: number; until?: (data: Data) => boolean; after?: number } = {},
): Loaded<Data> {
  const [state, setState] = useState<{ data?: Data; error?: unknown; of?: unknown[] }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let isWanted = true;
    let timer = setTimeout(() => void attempt(), after);
    async function attempt(): Promise<void> {
      let next = every;
      try {
        const data = await load();
        if (until?.(data)) next = undefined;
        if (isWanted) setState({ data, of: dependencies });
      } catch (error) {
        if (isPassing(error)) next = RETRY_MS;
        else if (isWanted) setState({ error, of: dependencies });
      }
      if (isWanted && next) timer = setTimeout(() => void attempt(), next);
    }
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [...dependencies, every, round]);
  const pending = !state.of?.every((one, index) => one === dependencies[index]);
  return { data: state.data, error: state.error, pending, reload: () => setRound((count) => count + 1) };
}

export interface Action {
  busy: boolean;
  error?: unknown;
  start: (work: () => Promise<unknown>) => void;
}

/** Follows work that the user sets off. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'start'>>({ busy: false });
  const start = (work: () => Promise<unknown>): void => {
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error }),
    );
  };
  return { ...state, start };
}

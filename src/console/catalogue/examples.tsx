import type { JSX } from 'preact';
import { list, path, send } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { Csar } from '../api/types.js';
import { Await, Problem } from '../ui/feedback.js';
import { useAction, useLoad } from '../ui/hooks.js';
import { Section } from '../ui/layout.js';
import { go } from '../ui/router.js';

/** The CSARs that come with topoplan. Picking one adds it to the catalogue. */
export function Examples(): JSX.Element | null {
  const examples = useLoad(() => list<{ name: string; description: string }>('/examples'), []);
  const { start, busy, error } = useAction();
  const add = async (name: string) => go(path`/csars/${(await send<Csar>('POST', path`/examples/${name}`)).id}`);
  if (!useSession().mayChange) return null;
  return (
    <Section title="Start from an example">
      <Problem error={error} />
      <Await loaded={examples}>
        {(all) => (
          <div class="cards">
            {all.map(({ name, description }) => (
              <button type="button" class="card" disabled={busy} onClick={() => start(() => add(name))}>
                <h3>{name}</h3>
                <p class="muted">{description.replace(/\[([^\]]*)\]\([^)]*\)|[*`]/g, '$1')}</p>
              </button>
            ))}
          </div>
        )}
      </Await>
    </Section>
  );
}

import { scratchCli } from '../support/cli.js';
import { probe } from '../support/probe.js';

export const JOIN = ['pre_configure_target', 'add_source', 'add_target'];
export const PART = ['remove_source', 'remove_target'];

export function labels(splits: Record<string, string[]>) {
  const policies = Object.entries(splits).map(([name, targets]) => ({
    [name]: { type: 'topoplan.policies.Split', targets },
  }));
  return { policies };
}

/** A database in the split `data`, and a web server that needs it in `front`. */
export function teams({ web = {}, db = {}, topology = {} } = {}) {
  const cli = scratchCli();
  const app = probe(cli);
  const source = app.csar(
    'source',
    { db, web: { needs: ['db'], links: [...JOIN, ...PART], ...web } },
    { topology: { ...labels({ data: ['db'], front: ['web'] }), ...topology } },
  );
  return { cli, app, source, ...watcher(cli, app) };
}

export function watcher(cli, app) {
  const status = () => cli.json('status', 'shop');
  return {
    started: async () =>
      (await status()).nodes.map(({ id, state }) => (state === 'started' ? id : `${id} ${state}`)).toSorted(),
    links: async (name) =>
      (await status()).relationships
        .filter((link) => link.name === name)
        .map(({ source, target }) => `${source}>${target}`)
        .toSorted(),
    /** The model is true if an update finds nothing to do. */
    expectSettled: async () => {
      app.clear();
      await cli.run('update', 'shop');
      app.expectRan([]);
    },
  };
}

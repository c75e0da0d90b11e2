import { randomBytes } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { scratchCli } from './cli.js';
import type { Postgres } from './postgres.js';
import { serve } from './server.js';
import { startSshdPool } from './sshd.js';

/** A new database and a pool of SSH hosts, `lab`. Members have nothing else in common but the key. */
export async function cluster(postgres: Postgres, hosts: number) {
  const pool = await startSshdPool(hosts);
  onTestFinished(() => pool.stop());
  const env: NodeJS.ProcessEnv = {
    TOPOPLAN_DATABASE_URL: await postgres.database(),
    TOPOPLAN_KEY: randomBytes(32).toString('base64'),
  };

  function member() {
    const cli = scratchCli();
    Object.assign(cli.env, env);
    cli.locations({ lab: pool.location });
    return cli;
  }

  async function server(...options: (string | number)[]) {
    const api = await serve(member(), ...options);
    env.TOPOPLAN_TOKEN ??= api.token;
    const logged = (message: string) => api.log.filter(({ msg }) => msg === message);
    /** Signals the server and its workers, as the loss or the pause of their machine would. */
    const signal = (name: NodeJS.Signals) => {
      const dead = logged('worker died').map(({ worker }) => worker);
      const workers = logged('worker started').flatMap(({ worker }) => (dead.includes(worker) ? [] : [worker]));
      for (const pid of [...workers, api.child.pid]) process.kill(pid, name);
    };
    let isFrozen = false;
    const freeze = (on = true) => {
      isFrozen = on;
      signal(on ? 'SIGSTOP' : 'SIGCONT');
    };
    onTestFinished(() => (isFrozen ? freeze(false) : undefined));
    return { ...api, logged, freeze, kill: () => signal('SIGKILL') };
  }

  return { pool, env, member, server };
}

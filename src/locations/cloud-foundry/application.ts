import { OperationError } from '../../hosts/operation-error.js';
import { asText, own, type Values } from '../../tosca/value.js';
import type { Tenant } from '../driver.js';
import { waitFor } from '../wait-for.js';
import type { Api } from './api.js';
import { bitsOf } from './bits.js';

interface Build {
  guid: string;
  state: string;
  error: string | null;
  droplet: { guid: string } | null;
}

interface Instance {
  state: string;
  details?: string | null;
}

/** The platform sets these itself, and refuses them. */
const RESERVED = /^(VCAP_|VMC_|PORT$)/i;

/** One application on the foundation. Each method first looks how far an earlier call got. */
export class Application {
  readonly #api: Api;
  readonly #guid: string;
  readonly #path: string;
  readonly #tenant: Tenant;

  constructor(api: Api, guid: string, tenant: Tenant) {
    this.#api = api;
    this.#guid = guid;
    this.#path = `apps/${guid}`;
    this.#tenant = tenant;
  }

  /** Uploads and stages the code, and makes the result the one to run. */
  async stage(): Promise<void> {
    const api = this.#api;
    const [begun] = await api.list<Build>('builds', { app_guids: this.#guid, states: 'STAGING,STAGED' });
    const { guid } = begun ?? (await api.call<Build>('POST', 'builds', { package: { guid: await this.#upload() } }));
    this.#tenant.log('Staging\n');
    const droplet = await this.#waitFor('staging', 15, async () => {
      const { state, error, droplet } = await api.call<Build>('GET', `builds/${guid}`);
      if (state === 'FAILED') throw new OperationError('staging-failed', `Staging failed: ${error}. ${this.#logsHint}`);
      return state === 'STAGED' && (droplet ?? undefined);
    });
    await api.call('PATCH', `${this.#path}/relationships/current_droplet`, { data: { guid: droplet.guid } });
  }

  async start(): Promise<void> {
    const api = this.#api;
    const path = `${this.#path}/environment_variables`;
    const { var: present } = await api.call<{ var: Values }>('GET', path);
    const wanted = environmentOf(this.#tenant);
    const changes = Object.keys({ ...present, ...wanted })
      .filter((name) => own(present, name) !== own(wanted, name))
      .map((name) => [name, own(wanted, name) ?? null]);
    // Variables count from the next start. Stopping first, a crash in between cannot leave it running with old ones.
    if (changes.length > 0 || (await this.#instances()).some(({ state }) => state === 'CRASHED')) await this.stop();
    if (changes.length > 0) await api.call('PATCH', path, { var: Object.fromEntries(changes) });
    await api.call('POST', `${this.#path}/actions/start`);
    await this.#waitFor('the application to run', 5, async () => {
      const instances = await this.#instances();
      if (instances.some(({ state, details }) => state === 'CRASHED' || (state === 'DOWN' && details))) {
        throw this.#notRunning('start-failed', instances);
      }
      return allRun(instances);
    });
  }

  /** Waits until no instance is left that could still write to a database. */
  async stop(): Promise<void> {
    if (!(await this.#api.find(this.#path))) return;
    await this.#api.call('POST', `${this.#path}/actions/stop`);
    await this.#waitFor('the application to stop', 5, async () =>
      (await this.#instances()).every(({ state }) => state === 'DOWN'),
    );
  }

  async probe(): Promise<void> {
    const instances = await this.#instances();
    if (!allRun(instances)) throw this.#notRunning('unhealthy', instances);
  }

  async #upload(): Promise<string> {
    const api = this.#api;
    const bits = await bitsOf(this.#tenant.template, this.#tenant.files);
    const relationships = { app: { data: { guid: this.#guid } } };
    const { guid } = await api.call<{ guid: string }>('POST', 'packages', { type: 'bits', relationships });
    const form = new FormData();
    form.set('resources', '[]');
    form.set('bits', new Blob([bits], { type: 'application/zip' }), 'package.zip');
    this.#tenant.log(`Uploading ${bits.length} bytes\n`);
    await api.call('POST', `packages/${guid}/upload`, form);
    return this.#waitFor('the upload to be processed', 15, async () => {
      const { state, data } = await api.call<{ state: string; data: { error?: string } }>('GET', `packages/${guid}`);
      if (state === 'FAILED' || state === 'EXPIRED') {
        throw new OperationError('upload-failed', `The platform did not take the artifact: ${data.error ?? state}.`);
      }
      return state === 'READY' && guid;
    });
  }

  async #instances(): Promise<Instance[]> {
    return (await this.#api.find<{ resources: Instance[] }>(`${this.#path}/processes/web/stats`))?.resources ?? [];
  }

  #waitFor<T>(what: string, minutes: number, look: () => Promise<T | undefined | false>): Promise<T> {
    return waitFor(what, { minutes, signal: this.#api.signal }, look);
  }

  #notRunning(code: string, instances: Instance[]): OperationError {
    const states = instances.map(({ state, details }) => state.toLowerCase() + (details ? ` (${details})` : ''));
    return new OperationError(code, `The application is ${states.join(', ') || 'gone'}. ${this.#logsHint}`);
  }

  get #logsHint(): string {
    return `See "cf logs ${this.#tenant.token} --recent".`;
  }
}

export function environmentOf({ variables }: Tenant): Record<string, string> {
  const allowed = Object.entries(variables).filter(([name]) => !RESERVED.test(name));
  return Object.fromEntries(allowed.map(([name, value]) => [name, asText(value)]));
}

function allRun(instances: Instance[]): boolean {
  return instances.length > 0 && instances.every(({ state }) => state === 'RUNNING');
}

import { type RequestHandler, Router } from 'express';
import type { Logger } from 'pino';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Run } from '../platform/runs/run.js';
import { refusal } from '../tosca/diagnostics.js';
import type { Context } from './context.js';
import { authorise } from './http/guards.js';

/** The server's request log, its Prometheus metrics and its probes. */
export class Observability {
  readonly #registry = new Registry();
  readonly #requests = new Histogram({
    name: 'topoplan_http_request_seconds',
    help: 'How long requests took',
    labelNames: ['method', 'route', 'status'],
    registers: [this.#registry],
  });
  readonly #runs = new Counter({
    name: 'topoplan_runs_total',
    help: 'Runs that this server took to their end, or to a wait',
    labelNames: ['kind', 'status'],
    registers: [this.#registry],
  });
  readonly #runSeconds = new Histogram({
    name: 'topoplan_run_seconds',
    help: 'How long this server drove a run',
    labelNames: ['kind'],
    buckets: [0.1, 0.5, 2, 10, 60, 300, 1800],
    registers: [this.#registry],
  });
  readonly #open = new Gauge({
    name: 'topoplan_runs_open',
    help: 'Runs that this server drives or has queued',
    labelNames: ['state'],
    registers: [this.#registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  noteRun({ kind, status }: Pick<Run, 'kind' | 'status'>, seconds: number): void {
    this.#runs.inc({ kind, status });
    this.#runSeconds.observe({ kind }, seconds);
  }

  /** Bodies, queries and headers are never logged, as they may hold secrets. */
  noteRequests(log: Logger): RequestHandler {
    return (request, response, next) => {
      const { method, path } = request;
      const stop = this.#requests.startTimer();
      response.once('close', () => {
        const status = response.statusCode;
        const route = (request.route as { path: string } | undefined)?.path ?? 'other';
        const ms = Math.round(stop({ method, route, status }) * 1000);
        const isRoutine = method === 'GET' && status < 400;
        log[isRoutine ? 'debug' : 'info']({ method, path, status, ms, user: response.locals.user }, 'request');
      });
      next();
    };
  }

  routes({ platform, scheduler, closing }: Context): Router {
    return Router()
      .get('/healthz', (_request, response) => void response.json({ status: 'ok' }))
      .get('/readyz', async (_request, response) => {
        if (closing.aborted) throw refusal('stopping', 'The server is stopping.');
        await platform.store.db.selectFrom('store_format').select('version').execute();
        response.json({ status: 'ready' });
      })
      .get('/metrics', async (request, response) => {
        await authorise(platform, request, 'viewer');
        for (const [state, count] of Object.entries(scheduler.counts)) this.#open.set({ state }, count);
        response.type(this.#registry.contentType).send(await this.#registry.metrics());
      });
  }
}

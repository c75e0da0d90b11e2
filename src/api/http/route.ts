/** A route is declared once. The router validates by its schemas, and the OpenAPI document is made from them. */
import { promisify } from 'node:util';
import express, { type Request, type Response, Router } from 'express';
import { z } from 'zod';
import type { Role, Token } from '../../platform/tokens.js';
import { Refusal } from '../../tosca/diagnostics.js';
import type { Context } from '../context.js';
import { MAX_BODY_MIB, MIB } from '../limits.js';
import { authorise } from './guards.js';
import type { JsonText } from './json-text.js';

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Call<Params extends string = never, Query = unknown, Body = unknown> extends Context {
  params: Record<Params, string>;
  query: Query;
  body: Body;
  token: Token;
  request: Request;
  response: Response;
  /** Aborts when the client leaves or the server stops. */
  signal: AbortSignal;
}

export interface Route<
  Path extends string = string,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Reply extends z.ZodType = z.ZodType,
> {
  /** The `operationId`. */
  id: string;
  method: 'get' | 'post' | 'put' | 'delete';
  path: Path;
  summary: string;
  description?: string;
  /** The least that may call it. */
  role: Role;
  query?: Query;
  headers?: z.ZodObject;
  /** Of a JSON body. */
  body?: Body;
  /** The body is a file, which the handler reads. */
  upload?: boolean;
  /** Of a JSON reply. */
  reply?: Reply;
  /** The media type of a reply that the handler writes itself. */
  streams?: string;
  /** What each status means. The handler sets any but 200 and 204. */
  statuses?: Record<number, string>;
  handle(
    call: Call<ParamsOf<Path>, z.output<Query>, z.output<Body>>,
  ): Promise<z.input<Reply> | JsonText<z.input<Reply>>>;
}

export function route<
  Path extends string,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Reply extends z.ZodType = z.ZodVoid,
>(declaration: Route<Path, Query, Body, Reply>): Route {
  return declaration as unknown as Route;
}

/** Whatever its type says: `curl -d` calls everything a form. */
export const readJson: (request: Request, response: Response) => Promise<unknown> = promisify(
  express.json({ limit: MAX_BODY_MIB * MIB, type: () => true }),
);

export function parsed<Schema extends z.ZodType>(schema: Schema, value: unknown, part: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new Refusal(
    result.error.issues.slice(0, 100).map(({ path, message }) => ({
      severity: 'error',
      code: 'bad-request',
      message: `${[part, ...path.map(String)].join('.')}: ${message}`,
    })),
  );
}

/** Aborts when the response is over, or the server stops. */
export function signalOf(response: Response, closing: AbortSignal): AbortSignal {
  // Not AbortSignal.any, which would keep an entry on `closing` for every request.
  const controller = new AbortController();
  const abort = (): void => {
    closing.removeEventListener('abort', abort);
    controller.abort();
  };
  closing.addEventListener('abort', abort);
  response.once('close', abort);
  if (closing.aborted || response.closed) abort();
  return controller.signal;
}

export function routerOf(routes: readonly Route[], context: Context): Router {
  const router = Router();
  for (const declared of routes) {
    router[declared.method](declared.path.replaceAll(/\{(\w+)\}/g, ':$1'), async (request, response) => {
      response.set('Cache-Control', 'no-store');
      const token = await authorise(context.platform, request, declared.role);
      if (declared.headers) parsed(declared.headers, request.headers, 'header');
      const query = parsed(declared.query ?? z.strictObject({}), request.query, 'query');
      if (declared.body) await readJson(request, response);
      const body = declared.body && parsed(declared.body, request.body ?? {}, 'body');
      const signal = signalOf(response, context.closing);
      const reply = await declared.handle({
        ...context,
        params: request.params,
        query,
        body,
        token,
        request,
        response,
        signal,
      });
      if (declared.reply) response.type('json').send(typeof reply === 'string' ? reply : JSON.stringify(reply));
      else if (!declared.streams) response.status(204).end();
    });
  }
  return router;
}

import { Router } from 'express';
import type { Context } from '../context.js';
import { csarRoutes } from './csars.js';
import { instanceRoutes } from './instances.js';
import { planRoutes } from './plans.js';
import { type ContainerOptions, links } from './resources.js';

/** The routes of the OpenTOSCA container that its clients use. They send no token. */
export function containerRouter(context: Context, options: ContainerOptions): Router {
  return Router()
    .get('/', ({ host }, response) => void response.json(links(`http://${host}`, ['csars'])))
    .use(csarRoutes(context, options), planRoutes(context, options), instanceRoutes(context));
}

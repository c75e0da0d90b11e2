import { isDeepStrictEqual } from 'node:util';
import type { Instance, Model } from '../../model/model.js';
import { type Application, restoreModel } from '../../store/applications.js';
import { type Rereader, rereadInstances } from '../../store/rereading.js';
import type { Platform } from '../platform.js';
import { recent } from './recent.js';

const MODELS_REMEMBERED = 8;

const memoryOf = recent<{ reread: Rereader<Instance>; last?: { instances: Instance[]; model: Model } }>(
  MODELS_REMEMBERED,
  (store, application) => ({ reread: rereadInstances(store, application) }),
);

/** An application's model as it is now, only to be looked at. While it does not change, it is the same object. */
export async function readModel({ store }: Platform, { id, release, settings }: Application): Promise<Model> {
  const memory = memoryOf(store, id);
  const instances = await memory.reread();
  const { last } = memory;
  if (
    last?.instances === instances &&
    last.model.release === release &&
    isDeepStrictEqual(last.model.settings, settings)
  )
    return last.model;
  const used = new Set([release, ...instances.map((instance) => instance.release)]);
  const known = new Map([...(last?.model.releases ?? [])].filter(([key]) => used.has(key)));
  const model = await restoreModel(store, id, { release, settings, instances }, known);
  memory.last = { instances, model };
  return model;
}

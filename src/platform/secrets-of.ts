import { instancesOf, isNode, type Model } from '../model/model.js';
import { Secrets } from '../model/secrets.js';
import { ModelView } from '../model/views.js';
import type { Values } from '../tosca/value.js';

/** Knows every secret that the models hold. */
export function secretsOf(...models: Model[]): Secrets {
  const secrets = new Secrets();
  for (const model of new Set(models)) {
    for (const { inputs } of model.releases.values()) secrets.learn(inputs);
    const view = new ModelView(model);
    for (const instance of instancesOf(model)) {
      secrets.learn(view.attributes(instance));
      for (const outputs of Object.values(instance.outputs)) secrets.learn(outputs);
      if (isNode(instance) && instance.allocation) secrets.learn(instance.allocation as Values);
    }
  }
  return secrets;
}
